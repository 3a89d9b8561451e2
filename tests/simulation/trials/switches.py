"""ASNQCUT SWITCH."""

from functools import partial

from tests.simulation import applications, events, judge
from tests.simulation.judge import require
from tests.simulation.layouts import PARENT
from tests.simulation.trials.common import expect_zero, live_feed, trial
from tests.simulation.world import GRACE


@trial("healthy", "switched", "refused")
def switch(world):
    """SWITCH, killed at any point, never switches when a row is missing or a counter is behind."""
    random = world.random
    chosen = live_feed(world)
    old, new = chosen.source, chosen.target
    forward = [feed for feed in world.feeds if feed.target == new]
    for _ in range(random.randrange(6)):
        applications.draw_ticket(world, old)
    if random.random() < 0.6:
        events.mend_all(world)
        world.disturb()
        world.calm_down()
    stragglers = random.random() < 0.4
    healthy = judge.healthy(world) and world.layout.shape == "way back" and not stragglers
    stops = _signals(world, chosen, "CAPSTOP")

    def straggle():
        """An application that nobody stopped. After the stop of the subscriptions, nothing can see it."""
        if random.random() < 0.15 and old in world.layout.writers and _signals(world, chosen, "CAPSTOP") == stops:
            random.choice([applications.transaction, applications.draw_ticket])(world, old)

    world.definitions += 1
    parm = f"SWITCH DB={new} TABLES=APP.* RUNNOW=Y WAIT={GRACE} {world.ignore}"
    report = world.job_with_kills("ASNQCUT", parm, chance=0.6, within=8, meanwhile=straggle if stragglers else None)
    world.disturb()
    expect_zero(healthy, report)
    switched = report.result.get("switched")
    require(switched or report.rc, "SWITCH ends with 0, and has not switched")
    if switched:
        _judge(world, forward, old, new)
    _follow(world, forward, old, new)
    if report.rc == 0:
        _way_back_flows(world, forward)
    return "healthy" if healthy else "switched" if switched else "refused"


def _signals(world, feed, *subtypes):
    sql = f"SELECT SIGNAL_SUBTYPE FROM ASN.IBMQREP_SIGNAL WHERE SIGNAL_INPUT_IN = '{feed.name}' ORDER BY SIGNAL_TIME"
    sent = (row["SIGNAL_SUBTYPE"].strip() for row in world.query(feed.source, sql))
    return [subtype for subtype in sent if subtype in subtypes]


def _judge(world, forward, old, new):
    for feed in forward:
        wrong = judge.differing(world, feed)
        require(not wrong, f"SWITCH has switched, and the keys {sorted(wrong)} of {feed.name} differ")
    given_out = max([0, *world.tickets[old]])
    ticket = applications.draw_ticket(world, new)
    require(ticket > given_out, f"the sequence goes on with {ticket}, and {old} has given out {given_out}")
    used = max([0, *judge.rows(world, old, PARENT), *judge.rows(world, new, PARENT)])
    insert, look = f"INSERT INTO APP.{PARENT} (N) VALUES (-1)", f"SELECT ID FROM APP.{PARENT} WHERE N = -1"
    key = world.value(new, insert, look, keep=False)
    require(key and key > used, f"the first INSERT at {new} gets the key {key}, and {used} is in use")


def _follow(world, forward, old, new):
    """The applications go where changes flow from. A switch that is half done is called off."""
    for feed in world.feeds:
        if sent := _signals(world, feed, "CAPSTART", "CAPSTOP") if world.layout.shape != "bidirectional" else ():
            feed.stopped = sent[-1] == "CAPSTOP"
    if world.layout.shape != "way back":
        for feed in forward:
            if feed.stopped and new not in world.layout.writers:
                world.faults["stopped", feed] = partial(events.start_feed, world, feed)
        return
    backs = [world.layout.opposite(feed) for feed in forward]
    if all(feed.stopped for feed in forward) and not any(back.stopped for back in backs):
        for feed, back in zip(forward, backs, strict=True):
            world.faults.pop(("stopped", feed), None)
            back.excused |= judge.differing(world, back)
        events.move_applications(world, new)
    elif old in world.layout.writers:
        for back in backs:
            if not back.stopped:
                events.stop_feed(world, back)


def _way_back_flows(world, forward):
    if world.faults or world.lost:  # they have had no time to show
        return
    for back in map(world.layout.opposite, forward):
        key = applications.probe(world, back)
        require(key not in judge.differing(world, back), f"SWITCH ends with 0, and {back.name} does not deliver {key}")
