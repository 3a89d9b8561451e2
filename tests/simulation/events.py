"""What befalls a site. An event that leaves a fault notes how to mend it. To add one, write a function."""

import shutil
from functools import partial

from tests.simulation import applications, judge
from tests.simulation.layouts import PARENT
from tests.simulation.world import apply, capture

EVENTS = {}


def event(weight):
    def register(function):
        EVENTS[function] = weight
        return function

    return register


def _for_good(world, *fault):
    """A fault that nobody mends."""
    world.faults[fault] = partial(_for_good, world, *fault)


def _feed(world):
    return world.random.choice(world.feeds)


def _pure_targets(world):
    return sorted({feed.target for feed in world.feeds} - {feed.source for feed in world.feeds})


@event(12)
def mend(world):
    if world.faults:
        world.faults.pop(world.random.choice(list(world.faults)))()


def mend_all(world):
    for fault in list(world.faults):
        world.faults.pop(fault)()


def mend_flow(world):
    """Whatever keeps messages from moving."""
    for fault in [fault for fault in world.faults if fault[0] == "flow"]:
        world.faults.pop(fault)()
    start_everything(world)


# Engines and queues


def _start(world, engine):
    if not world.running(engine):
        world.start(engine)


@event(4)
def stop_engine(world, engine=None):
    engine = engine or world.random.choice(world.every_engine)
    world.command(engine, "STOP")
    world.faults["flow", engine] = partial(_start, world, engine)


@event(2)
def slow_engine(world):
    engine = world.random.choice(world.every_engine)
    world.slow_down(engine)
    world.faults["flow", "slow", engine] = partial(world.slow_down, engine, False)


def _start_queue(world, engine, queue):
    _start(world, engine)
    world.command(engine, "STARTQ", queue)


@event(3)
def stop_either_end(world):
    feed = _feed(world)
    stop_queue(world, world.random.choice([capture(feed.source), apply(feed.target)]), feed.queue)


def stop_queue(world, engine, queue):
    world.command(engine, "STOPQ", queue)
    world.faults["flow", engine, queue] = partial(_start_queue, world, engine, queue)


def restart_capture(world, db, point):
    world.command(capture(db), "STOP")
    world.start(capture(db), point["lsn"], point["maxcmtseq"])


@event(3)
def stall_channel(world):
    queue = _feed(world).queue
    world.channel(queue, "hold")
    world.faults["flow", queue] = partial(world.channel, queue, "release")


@event(2)
def start_everything(world):
    """As after an error action."""
    for feed in world.feeds:
        _start(world, capture(feed.source))
        _start_queue(world, apply(feed.target), feed.queue)


@event(2)
def lose_messages(world):
    feed = _feed(world)
    world.channel(feed.queue, "hold")
    applications.transaction(world, feed.source if feed.source in world.layout.writers else None)
    if world.channel(feed.queue, "lose"):
        world.lost.add(feed.queue)
    world.channel(feed.queue, "release")


# Restores


def _file(db):
    return f"sandbox/subsystems/{db}.sqlite"


@event(2)
def back_up(world):
    for chosen in _pure_targets(world):
        world.disconnect()
        world.note("cp", _file(chosen), f"{chosen}.backup")
        shutil.copy(_file(chosen), f"{chosen}.backup")
        world.backups[chosen] = world.definitions, {feed: set(feed.excused) for feed in world.feeds}


@event(2)
def restore(world, wanted=None):
    """A backup is only used while the definitions are as they were."""
    usable = [db for db, (definitions, _) in world.backups.items() if definitions == world.definitions]
    if not usable:
        return
    db = wanted if wanted in usable else world.random.choice(usable)
    world.command(apply(db), "STOP")
    world.disconnect()
    world.note("cp", f"{db}.backup", _file(db))
    shutil.copy(f"{db}.backup", _file(db))
    for feed in world.feeds:
        if feed.target == db:
            feed.excused |= world.backups[db][1][feed]
            world.lost.add(feed.queue)
    world.faults["flow", apply(db)] = partial(_start, world, apply(db))


@event(1)
def restore_earlier(world):
    """To a moment at which one queue was behind the others."""
    feed = _feed(world)
    behind = feed.queue
    world.channel(behind, "hold")
    for _ in range(6):
        applications.transaction(world)
    world.wait(11)
    back_up(world)
    world.channel(behind, "release")
    for _ in range(2):
        applications.transaction(world)
        world.wait(world.random.choice([1, 11, 600]))
    restore(world, feed.target)


# Subscriptions


def signal(world, verb, feed, more=""):
    """Whether it was sent."""
    world.definitions += 1
    return bool(world.job("ASNQSIG", f"{verb} DB={feed.source} SUBNAME={feed.name} RUNNOW=Y {more}").changed)


def both_ways(world, feed):
    return [feed, world.layout.opposite(feed)] if world.layout.shape == "bidirectional" else [feed]


def stop_feed(world, feed):
    if signal(world, "CAPSTOP", feed):
        for each in both_ways(world, feed):
            each.stopped = True


def start_feed(world, feed):
    sent = signal(world, "CAPSTART", feed)
    if not sent and "ALLOW=GAP" in "".join(world.last_report.lines):
        for each in both_ways(world, feed):
            each.excused |= judge.differing(world, each)
        sent = signal(world, "CAPSTART", feed, "ALLOW=GAP")
        if world.layout.shape != "way back":  # the verdicts rightly warn of it. After a switch they must not
            _for_good(world, "gap")
    if sent:
        for each in both_ways(world, feed):
            each.stopped = False
        if feed.load == "E":
            world.faults["awaits its load", feed] = partial(load_feed, world, feed)


def load_feed(world, feed):
    world.definitions += 1
    world.job("ASNQLOAD", f"DB={feed.source} SUBNAME={feed.name} RUNNOW=Y WAIT=10 ALLOW=DELETES {world.ignore}")


@event(2)
def stop_subscription(world):
    feed = _feed(world)
    if not feed.stopped:
        stop_feed(world, feed)
        world.faults["stopped", feed] = partial(start_feed, world, feed)


@event(2)
def restart_subscription(world):
    """One that an error has stopped."""
    for feed in world.feeds:
        if not feed.stopped and judge.states(world, feed) == "II":
            start_feed(world, feed)


@event(6)
def switch_sites(world):
    """By hand, and whether the other site has caught up or not."""
    if world.layout.shape != "way back":
        return
    [old] = world.layout.writers
    for feed in world.feeds:
        world.faults.pop(("stopped", feed), None)
        if feed.source == old:
            stop_feed(world, feed)
        else:
            feed.excused |= judge.differing(world, feed)  # what had not arrived stays at the old site
            start_feed(world, feed)
    move_applications(world, "B" if old == "A" else "A")


@event(2)
def move_for_good(world):
    """To a target that has no way back."""
    if world.layout.shape == "one way" and all(judge.states(world, feed) == "AA" for feed in world.feeds):
        for feed in world.feeds:
            world.faults.pop(("stopped", feed), None)
            stop_feed(world, feed)
        _for_good(world, "moved")
        move_applications(world, "B")


def move_applications(world, db):
    world.layout.writers = [db]
    world.note(f"# the applications move to {db}")


# Rows


@event(4)
def stray_write(world):
    applications.transaction(world, _feed(world).target, anywhere=True)


@event(2)
def cause_conflict(world, feed=None):
    """The target has a row that the source then inserts."""
    feed = feed or _feed(world)
    if feed.source in world.layout.writers:
        key = next(world.new_keys[feed.source])
        for db, number in ((feed.target, 1), (feed.source, 5)):
            applications.insert(world, db, feed.table, key, {"N": number})


# Tables


def _alter(world, db, table, change):
    world.definitions += 1
    return world.sql(db, f"ALTER TABLE APP.{table} {change}")


def _add_column(world, db, table):
    if "EXTRA" not in world.columns(db, table):
        _alter(world, db, table, "ADD COLUMN EXTRA INTEGER")


def _subscribe_column(world, table):
    for db in world.layout.platforms:
        _add_column(world, db, table)
    # Listed first, because a bidirectional pair follows one signal.
    for feed in [each for each in world.feeds if each.table == table and "EXTRA" not in judge.subscribed(world, each)]:
        # No control table shows that the column held values before it was subscribed.
        feed.excused |= {key for key, row in judge.rows(world, feed.source, table).items() if row["EXTRA"]}
        feed.excused |= judge.differing(world, feed)
        if "EXTRA" not in judge.subscribed(world, feed) and not signal(world, "ADDCOL", feed, "COLUMNS=EXTRA"):
            _for_good(world, "drift", "not subscribed", feed)


@event(3)
def add_column(world):
    feed = _feed(world)
    if "EXTRA" not in world.columns(feed.source, feed.table):
        for db in world.random.choice([[feed.source], [feed.source, feed.target], [feed.source, feed.target]]):
            _add_column(world, db, feed.table)
        world.faults["drift", "column", feed.table] = partial(_subscribe_column, world, feed.table)


def _widen(world, table, servers):
    for db in servers:
        name = world.layout.names[db]
        if world.columns(db, table).get(name) != 12:
            _alter(world, db, table, f"ALTER COLUMN {name} SET DATA TYPE VARCHAR(12)")


@event(2)
def widen_column(world):
    feed = _feed(world)
    _widen(world, feed.table, [feed.source])
    world.faults["drift", "width", feed.table] = partial(_widen, world, feed.table, world.layout.platforms)


def _capture_again(world, db, table):
    """No control table shows what was written in between."""
    for feed in world.feeds:
        if (feed.source, feed.table) == (db, table):
            feed.excused |= judge.differing(world, feed)
    _alter(world, db, table, "DATA CAPTURE CHANGES")


@event(2)
def switch_off_data_capture(world):
    feed = _feed(world)
    _alter(world, feed.source, feed.table, "DATA CAPTURE NONE")
    world.faults["drift", "capture", feed.source, feed.table] = partial(_capture_again, world, feed.source, feed.table)


@event(1)
def drop_column(world):
    feed = _feed(world)
    db = world.random.choice([feed.source, feed.target])
    if feed.table == PARENT and _alter(world, db, PARENT, "DROP COLUMN REF RESTRICT"):
        if world.layout.platforms[db] == "luw":
            world.sql(db, f"CALL SYSPROC.ADMIN_CMD('REORG TABLE APP.{PARENT}')")
        _for_good(world, "drift", "dropped", db)


@event(1)
def add_unique_index(world):
    feed = _feed(world)
    world.definitions += 1
    index = f"APP.{feed.table}_N"
    if feed.target in _pure_targets(world) and world.sql(
        feed.target, f"CREATE UNIQUE INDEX {index} ON APP.{feed.table} (N)"
    ):
        world.faults["drift", "index", feed.target, index] = partial(_drop_index, world, feed.target, index)


def _drop_index(world, db, index):
    world.definitions += 1
    world.sql(db, f"DROP INDEX {index}")


def _rename(world, db, old, new):
    world.definitions += 1
    return world.sql(db, f"RENAME TABLE APP.{old} TO {new}")


@event(1)
def take_target_away(world):
    feed = _feed(world)
    if feed.target in _pure_targets(world) and _rename(world, feed.target, feed.table, f"{feed.table}_OLD"):
        bring_back = partial(_rename, world, feed.target, f"{feed.table}_OLD", feed.table)
        world.faults["drift", "gone", feed.target, feed.table] = bring_back


PASSING = (stop_engine, slow_engine, stop_either_end, stall_channel, switch_sites, mend)
FAULTS = tuple(each for each in EVENTS if each not in (mend, start_everything, back_up, restore, restart_subscription))
