"""ASNQLOAD."""

from tests.simulation import applications, events, judge
from tests.simulation.judge import require
from tests.simulation.trials.common import live_feed, only_the_applications_wrote, trial
from tests.simulation.world import apply, capture


@trial("loaded E", "loaded I", "loaded N", "refused")
def load(world):
    """ASNQLOAD, under writes and killed at any point: a target that it has loaded converges."""
    random, chosen = world.random, live_feed(world)
    share = 0.9 if chosen.load == "N" else 0.6
    feeds = [feed for feed in world.feeds if feed.queue == chosen.queue and (feed is chosen or random.random() < share)]
    _get_ready(world, chosen)
    allow = "ALLOW=DELETES" if random.random() < 0.9 else ""
    opposite = world.layout.opposite(chosen)
    if chosen.target in world.layout.writers and (not opposite or opposite.stopped):
        # No control table shows that the applications run there, and ALLOW=DELETES asks for the loss.
        return "not judged"
    if allow and world.layout.shape == "three tiers":
        allow += ",TWOWAY"  # the third tier follows the load
    before, written = judge.everything(world), set()
    exceptions = judge.exceptions(world, chosen.target)

    def meanwhile():
        if random.random() < 0.4:
            written.update(applications.transaction(world))

    world.definitions += 1
    parm = f"DB={chosen.source} SUBNAME={','.join(feed.name for feed in feeds)} RUNNOW=Y WAIT=15 {allow} {world.ignore}"
    report = world.job_with_kills("ASNQLOAD", parm, chance=0.6, within=10, meanwhile=meanwhile)
    world.disturb()
    only_the_applications_wrote(world, before, written)
    for feed in feeds:
        feed.stopped = feed.stopped and judge.states(world, feed)[0] == "I"
    if report.rc > 4:
        _left_unfinished(world, feeds, before)
        return "refused"
    if point := report.result["restart"]:
        events.restart_capture(world, chosen.source, point)
    events.mend_flow(world)
    if not allow or judge.exceptions(world, chosen.target) != exceptions:  # a refused change says so itself
        return "not judged"
    for feed in feeds:
        wrong = judge.differing(world, feed)
        require(not wrong, f"{feed.name} was loaded, and the keys {sorted(wrong)} differ")
    return f"loaded {chosen.load}"


def _get_ready(world, feed):
    """As a user would, most of the time."""
    random = world.random
    if random.random() < 0.8:
        events.mend_flow(world)
        world.disturb()
        world.calm_down()
    if feed.load == "N" and random.random() < 0.9:
        events.stop_queue(world, apply(feed.target), feed.queue)
        if random.random() < 0.6:
            events.stop_engine(world, capture(feed.source))


def _left_unfinished(world, feeds, before):
    """With no load phase, no control table shows that a copy was begun and given up."""
    after = judge.everything(world)
    for feed in feeds:
        if feed.load == "N":
            feed.excused.update(judge.changed(before[feed.target, feed.table], after[feed.target, feed.table]))
