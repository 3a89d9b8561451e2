"""The programs that only look."""

from tests.simulation import applications, events, judge
from tests.simulation.judge import require
from tests.simulation.trials.common import expect_zero, live_feed, picked, trial
from tests.simulation.world import GRACE

REPEATS, ERRORS_LOGGED = "ASNU587W", "ASNU545W"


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

    parm = f"READY DB={chosen.target} {recvq} AFTER=NOW WAIT={wait} {world.ignore}"
    report = world.job("ASNQCUT", parm, meanwhile=meanwhile if not healthy and world.random.random() < 0.5 else None)
    expect_zero(healthy, report)
    for feed in feeds if report.rc == 0 else ():
        # The target may hold something newer than was asked for.
        newer = {key for table, key in later if table == feed.table}
        newer.update(judge.changed(committed[feed], judge.due(world, feed)))
        lacking = [key for key in judge.undelivered(world, feed, committed[feed]) if key not in newer]
        require(not lacking, f"READY ends with 0, and {feed.name} has not delivered the keys {lacking}")
    return verdict(report, healthy)


@trial("healthy", "zero", "alarm")
def health(world):
    """HEALTH ends with 0: a row written to each source arrives, whole."""
    if world.random.random() < 0.8:
        world.calm_down()
    healthy, shown = judge.healthy(world), world.quiet
    db = world.random.choice(list(world.layout.platforms))
    report = world.job("ASNQSTAT", f"HEALTH DB={db} {world.ignore}")
    if report.rc and healthy and judge.errors_logged(world):  # for HOURS= it tells of them, and must of nothing else
        healthy = any(each.rc and each.id != ERRORS_LOGGED for each in report.messages)
    expect_zero(healthy, report)
    for feed in world.feeds if report.rc == 0 and shown else ():
        if db in (feed.source, feed.target) and not judge.on_standby(world, feed):
            key = applications.probe(world, feed)
            require(
                key not in judge.differing(world, feed), f"HEALTH ends with 0, and {feed.name} does not deliver {key}"
            )
    return verdict(report, healthy)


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
    report = world.job("ASNTDIFF", f"{picked(world, feed)} {live}")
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
    if world.random.random() < 0.7:
        world.random.choice([events.lose_messages, events.restore_earlier, events.restore_earlier])(world)
        world.disturb()
    harmed = [feed for feed in world.feeds if feed.queue in world.lost]
    chosen = world.random.choice(harmed or world.feeds)
    healthy = judge.healthy(world) and not chosen.stopped
    lacking = judge.undelivered(world, chosen)
    asked = world.random.choice([f"DB={chosen.source}", f"DB={chosen.target}"])
    one_target = {feed.target for feed in harmed if feed.source == chosen.source} <= {chosen.target}
    where = f"{asked} RECVQ={chosen.queue}" if one_target else f"DB={chosen.source} DIRECTION=OUT"
    report = world.job("ASNQCUT", f"RESTART {where} {world.ignore}")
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
    events.restart_capture(world, chosen.source, point)
    world.lost -= {feed.queue for feed in feeds}
    events.mend_flow(world)
    world.disturb()
    for feed in feeds:
        # A change that meets a stray row or a misfit table is refused, and says so. That is not the point's doing.
        refused = judge.exceptions(world, feed.target) != exceptions[feed.target]
        if not (refused or feed.name in named or feed.stopped):
            lacking = judge.undelivered(world, feed)
            require(not lacking, f"after the restart, {feed.name} has not delivered the keys {lacking}")
