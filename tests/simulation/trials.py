"""The rules. A trial runs a program, holds its verdict against the rows, and returns the outcome to count.

To give a program a place, write a trial: `world.job` runs it, and `require` states what its code promises.
"""

from typing import NamedTuple

from tests.simulation import applications, events, judge
from tests.simulation.judge import require
from tests.simulation.layouts import LEVELS
from tests.simulation.world import GRACE, apply, capture

REPEATS = "ASNU587W"


class Trial(NamedTuple):
    run: object
    outcomes: tuple[str, ...]  # each of them has to occur, or the rule was not really tried


TRIALS = {}


def trial(*outcomes):
    def register(function):
        TRIALS[function.__name__] = Trial(function, outcomes)
        return function

    return register


def ignore(world):
    return "IGNORE=APP.*.SECRET" if world.layout.private else ""


def live_feed(world):
    """Not one on standby, unless there is no other."""
    return world.random.choice([feed for feed in world.feeds if not judge.on_standby(world, feed)] or world.feeds)


def expect_zero(healthy, report):
    require(not (healthy and report.rc), f"the site is healthy and quiet, and {report.program} ends with {report.rc}")


def verdict(report, healthy):
    return "healthy" if healthy else "zero" if report.rc == 0 else "alarm"


@trial("healthy", "zero", "alarm")
def ready(world):
    """READY AFTER= ends with 0: each target holds all that its source had committed by then."""
    chosen = live_feed(world)
    one_queue = world.random.random() < 0.3
    feeds = [f for f in world.feeds if f.target == chosen.target and (f.queue == chosen.queue or not one_queue)]
    healthy = judge.healthy(world) and not any(feed.stopped for feed in feeds)
    committed = {feed: judge.due(world, feed) for feed in feeds}
    recvq = f"RECVQ={chosen.queue}" if one_queue else ""
    wait = GRACE if healthy else world.random.choice([0, GRACE, GRACE])
    later = set()

    def meanwhile():
        if world.random.random() < 0.3:
            events.mend_flow(world)
            world.disturb()
        later.update(applications.transaction(world))

    parm = f"READY DB={chosen.target} {recvq} AFTER=NOW WAIT={wait} {ignore(world)}"
    report = world.job("ASNQCUT", parm, meanwhile=meanwhile if not healthy and world.random.random() < 0.5 else None)
    expect_zero(healthy, report)
    for feed in feeds if report.rc == 0 else ():
        lacking = [key for key in judge.undelivered(world, feed, committed[feed]) if (feed.table, key) not in later]
        require(not lacking, f"READY ends with 0, and {feed.name} has not delivered the keys {lacking}")
    return verdict(report, healthy)


@trial("healthy", "zero", "alarm")
def health(world):
    """HEALTH ends with 0: a row written to each source arrives, whole."""
    if world.random.random() < 0.8:
        world.calm_down()
    healthy, shown = judge.healthy(world), world.quiet
    db = world.random.choice(list(world.layout.platforms))
    report = world.job("ASNQSTAT", f"HEALTH DB={db} {ignore(world)}")
    expect_zero(healthy, report)
    for feed in world.feeds if report.rc == 0 and shown else ():
        if db in (feed.source, feed.target) and not judge.on_standby(world, feed):
            key = applications.probe(world, feed)
            require(
                key not in judge.differing(world, feed), f"HEALTH ends with 0, and {feed.name} does not deliver {key}"
            )
    return verdict(report, healthy)


def _picked(world, feed):
    return f"DB={feed.source} SUBNAME={feed.name} {ignore(world)}"


@trial("healthy", "equal", "different")
def compare(world):
    """ASNTDIFF ends, on still tables: its code says whether they are equal."""
    if world.random.random() < 0.3:
        events.stray_write(world)
    feed = live_feed(world)
    shared = judge.has_foreign_rows(world, feed)
    healthy = judge.healthy(world) and not shared
    before = judge.everything(world)
    live = world.random.choice(["LIVE=N", ""])
    report = world.job("ASNTDIFF", f"{_picked(world, feed)} {live}")
    require(judge.everything(world) == before, "the tables changed while ASNTDIFF ran")
    expect_zero(healthy, report)
    if keys := judge.differing(world, feed):
        require(
            report.rc >= 8 or (feed.keys and report.rc), f"ASNTDIFF ends with {report.rc}, and {sorted(keys)} differ"
        )
        return "different"
    if not shared and not any(fault[0] == "drift" for fault in world.faults):
        require(report.rc < 8, f"ASNTDIFF ends with {report.rc}, and the tables are equal")
    return "healthy" if healthy else "equal"


@trial("healthy", "mended", "refused")
def restart(world):
    """RESTART gives a point: restarting there makes the targets equal."""
    if world.random.random() < 0.5:
        world.random.choice([events.lose_messages, events.restore_earlier])(world)
        world.disturb()
    harmed = [feed for feed in world.feeds if feed.queue in world.lost]
    chosen = world.random.choice(harmed or world.feeds)
    healthy = judge.healthy(world) and not chosen.stopped
    lacking = judge.undelivered(world, chosen)
    asked = world.random.choice([f"DB={chosen.source}", f"DB={chosen.target}"])
    only_one = {feed.queue for feed in harmed if feed.source == chosen.source} <= {chosen.queue}
    where = f"{asked} RECVQ={chosen.queue}" if only_one else f"DB={chosen.source} DIRECTION=OUT"
    report = world.job("ASNQCUT", f"RESTART {where} {ignore(world)}")
    points = report.result.get("restart")
    cautions = [each for each in report.result["findings"] if each["id"] != REPEATS]
    if not cautions and points:
        healthy = healthy and report.rc == 0  # repeats are a fact of a restart, and no alarm
    expect_zero(healthy, report)
    if not points:
        return "refused"
    _restart_at(world, chosen, points[0], " ".join(each["subject"] for each in cautions))
    return "healthy" if healthy else "mended" if harmed and lacking else "restarted"


def _restart_at(world, chosen, point, named):
    feeds = [feed for feed in world.feeds if feed.source == chosen.source]
    targets = sorted({feed.target for feed in feeds})
    exceptions = {db: judge.exceptions(world, db) for db in targets}
    world.command(capture(chosen.source), "STOP")
    world.start(capture(chosen.source), point["lsn"], point["maxcmtseq"])
    world.lost -= {feed.queue for feed in feeds}
    events.mend_flow(world)
    world.disturb()
    for feed in feeds:
        # A change that meets a stray row or a misfit table is refused, and says so. That is not the point's doing.
        refused = judge.exceptions(world, feed.target) > exceptions[feed.target]
        if not (refused or feed.name in named or feed.stopped):
            lacking = judge.undelivered(world, feed)
            require(not lacking, f"after the restart, {feed.name} has not delivered the keys {lacking}")


@trial("healthy", "repaired", "undone", "refused")
def repair(world):
    """ASNTREP runs with no ALLOW=: no source changes, nor any table that is live or replicates back."""
    if world.random.random() < 0.4:
        events.stray_write(world)
    wrong = [feed for feed in world.feeds if judge.differing(world, feed)]
    feed = world.random.choice(wrong or world.feeds)
    opposite = world.layout.opposite(feed)
    protected = feed.target in world.layout.writers or (opposite and not opposite.stopped)
    healthy = judge.healthy(world) and not protected and not judge.has_foreign_rows(world, feed)
    before = judge.everything(world)
    script = f"repair{len(world.commands)}"
    report = world.job("ASNTREP", f"{_picked(world, feed)} RUNNOW=Y SQLOUT={script}.SQL")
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
    if world.random.random() < 0.5:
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
    world.job_with_kills("ASNTREP", f"{_picked(world, feed)} RUNNOW=Y COMMIT_COUNT=1", meanwhile=meanwhile)
    after = judge.everything(world)
    for db in world.layout.writers:
        touched = judge.changed(before[db, feed.table], after[db, feed.table])
        stray = [key for key in touched if (feed.table, key) not in written]
        require(not stray, f"ASNTREP changed {stray} at {db}, where the applications run")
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


@trial("up", "down", "refused")
def level(world):
    """An upgrade or fall-back is accepted: the engines start, and no message is rejected."""
    random = world.random
    engine = random.choice(world.every_engine)
    present = world.levels[engine]
    wanted = random.choice([each for each in LEVELS[world.layout.platforms[engine.server]] if each != present])
    where = f"{engine.side} DB={engine.server} RUNNOW=Y"
    if wanted < present and engine.side == "QAPP":
        if world.unreported:  # no control table shows those messages
            events.mend_flow(world)
            world.unreported.clear()
        world.calm_down()
        if random.random() < 0.7:
            _lower_send_queues(world, engine, wanted)
    if random.random() < 0.9:
        world.command(engine, "STOP")
        applications.transaction(world)
        world.wait(GRACE)
    world.definitions += 1
    if wanted > present:
        report = world.job_with_kills(
            "ASNCATM",
            f"UPGRADE {where} CONTROL_TABLE_LEVEL={wanted} ACTIVATE={wanted} POSSIBLE_LEVEL={wanted}",
            within=30,
        )
    else:
        report = world.job_with_kills("ASNQFALL", f"{where} LEVEL={wanted}")
    if report.rc <= 4:
        world.command(engine, "STOP")
        world.levels[engine] = wanted
    for each in world.every_engine:
        if not world.running(each):
            world.start(each)
    applications.transaction(world)
    world.disturb()
    return "refused" if report.rc > 4 else "up" if wanted > present else "down"


def _lower_send_queues(world, engine, wanted):
    """Each Q Capture that sends to it stops, and is told to send the older format."""
    for queue, (source, target) in world.layout.queues.items():
        if apply(target) == engine and world.levels[capture(source)] > wanted:
            world.command(capture(source), "STOP")
            world.wait(GRACE)
            world.job("ASNQFALL", f"QCAP DB={source} APPLY_LEVEL={wanted} SENDQ={queue} RUNNOW=Y")
