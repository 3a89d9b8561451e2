"""The programs that mend a target."""

from tests.simulation import applications, events, judge
from tests.simulation.judge import require
from tests.simulation.trials.common import expect_zero, live_feed, only_the_applications_wrote, picked, trial


@trial("healthy", "undone", "refused")
def repair(world):
    """ASNTREP runs with no ALLOW=: no source changes, nor any table that is live or replicates back."""
    if world.random.random() < 0.2:
        events.move_for_good(world)
    if world.random.random() < 0.6:
        events.stray_write(world)
    wrong = [feed for feed in world.feeds if judge.differing(world, feed)]
    feed = world.random.choice(wrong or world.feeds)
    opposite = world.layout.opposite(feed)
    protected = feed.target in world.layout.writers or (opposite and not opposite.stopped)
    healthy = judge.healthy(world) and not protected and not judge.has_foreign_rows(world, feed)
    before = judge.everything(world)
    script = f"repair{len(world.commands)}"
    report = world.job("ASNTREP", f"{picked(world, feed)} RUNNOW=Y SQLOUT={script}.SQL")
    expect_zero(healthy, report)
    changed = _changed(world, before, feed)
    require(not (changed and protected), f"ASNTREP changed {changed} in a table that is live or replicates back")
    require(
        feed.keys is None or all(key in feed.keys for key in changed), f"ASNTREP changed another source's {changed}"
    )
    require(report.rc or not judge.differing(world, feed), "ASNTREP ends with 0, and the tables differ")
    feed.excused.update(changed)  # changes on their way may meet these rows
    if not changed:
        return "healthy" if healthy else "refused" if report.rc >= 8 else "nothing"
    world.disturb()
    if world.random.random() < 0.3:
        return "repaired"
    world.script(feed.target, f"{script}.BAK")
    left = _changed(world, before, feed)
    require(not left, f"the undo does not restore {left}")
    return "undone"


@trial("repaired", "left")
def repair_under_writes(world):
    """ASNTREP, with applications at work and kills, spoils no row that they write."""
    feed = live_feed(world)
    applications.transaction(world, feed.target, anywhere=True)
    before, written = judge.everything(world), set()

    def meanwhile():
        if world.random.random() < 0.6:
            written.update(applications.transaction(world))

    flowing = judge.flowing(world)
    wrong = judge.differing(world, feed)
    world.job_with_kills("ASNTREP", f"{picked(world, feed)} RUNNOW=Y COMMIT_COUNT=1", meanwhile=meanwhile)
    after = judge.everything(world)
    only_the_applications_wrote(world, before, written)
    if flowing and judge.flowing(world):
        spoiled = judge.differing(world, feed) - wrong - feed.excused
        require(not spoiled, f"{sorted(spoiled)} were equal before ASNTREP ran")
    feed.excused.update(judge.changed(before[feed.target, feed.table], after[feed.target, feed.table]))
    world.disturb()
    return "repaired" if wrong - judge.differing(world, feed) else "left"


def _changed(world, before, feed):
    """The target's keys that are not as before. Only what the target feeds may have followed it."""
    after = judge.everything(world)
    followers = [feed.target, *(f.target for f in world.feeds if f.source == feed.target and f.target != feed.source)]
    for db, table in before:
        if db not in followers or (db == feed.target and table != feed.table):
            require(after[db, table] == before[db, table], f"APP.{table} changed at {db}")
    return judge.changed(before[feed.target, feed.table], after[feed.target, feed.table])


@trial("healthy", "cleared", "kept")
def clear_exceptions(world):
    """ASNQEXC CLEAR removes the exceptions only of tables that are equal, and its undo brings them back."""
    feed = live_feed(world)
    if world.random.random() < 0.7:
        events.cause_conflict(world, feed)
        world.calm_down()
        if world.random.random() < 0.5:
            world.job("ASNTREP", f"{picked(world, feed)} RUNNOW=Y")
    healthy, before = judge.healthy(world), judge.exceptions(world, feed.target)
    script = f"clear{len(world.commands)}"
    report = world.job("ASNQEXC", f"CLEAR DB={feed.target} RUNNOW=Y SQLOUT={script}.SQL {world.ignore}")
    expect_zero(healthy, report)
    after = judge.exceptions(world, feed.target)
    require(report.rc or not after, "CLEAR ends with 0, and exceptions are left")
    for each in world.feeds:
        if each.target == feed.target and after[each.name] < before[each.name]:
            require(not judge.differing(world, each), f"the exceptions of {each.name} are gone, and its tables differ")
    if after == before:
        return "healthy" if healthy else "kept" if after else "none"
    if world.random.random() < 0.3:
        world.script(feed.target, f"{script}.BAK")
        require(judge.exceptions(world, feed.target) == before, "the undo does not bring the exceptions back")
    return "cleared"
