"""What is so, read from the rows. It uses none of the product's model, findings or comparison."""

from collections import Counter

from asnutil.messages import AsnError
from tests.simulation.world import Violation, apply

REJECTED = "ASNU269E"  # Q Apply's trace of a message above its level


def require(holds, complaint):
    if not holds:
        raise Violation(complaint)


def rows(world, db, table):
    """By key. A table that is gone has none."""
    try:
        return {row["ID"]: row for row in world.query(db, f"SELECT * FROM APP.{table}")}
    except AsnError:
        return {}


def everything(world):
    return {(db, table): rows(world, db, table) for db in world.layout.platforms for table in world.layout.tables}


def changed(old, new):
    """The keys whose rows are not the same. A new column that is null is no change."""
    return sorted(key for key in old.keys() | new.keys() if _not_null(old.get(key)) != _not_null(new.get(key)))


def _not_null(row):
    return row and {name: value for name, value in row.items() if value is not None}


def due(world, feed):
    """What the target should hold: the selected rows, under the target's names."""
    selected = filter(feed.condition.selects, rows(world, feed.source, feed.table).values())
    return {row["ID"]: {feed.columns.get(name, name): value for name, value in row.items()} for row in selected}


def _same(wanted, found):
    """In every column that both tables have, whether it is subscribed or not."""
    if wanted is None or found is None:
        return wanted is found
    return all(wanted[name] == found[name] for name in wanted.keys() & found.keys())


def differing(world, feed, wanted=None):
    """The keys in which the target is not what is due. Another source's share of it is not this feed's business."""
    wanted = due(world, feed) if wanted is None else wanted
    found = rows(world, feed.target, feed.table)
    keys = {key for key in wanted.keys() | found.keys() if feed.keys is None or key in feed.keys or key in wanted}
    return {key for key in keys if not _same(wanted.get(key), found.get(key))}


def undelivered(world, feed, wanted=None):
    return sorted(differing(world, feed, wanted) - feed.excused)


def has_foreign_rows(world, feed):
    return feed.keys is not None and any(key not in feed.keys for key in rows(world, feed.target, feed.table))


def on_standby(world, feed):
    opposite = world.layout.opposite(feed)
    return feed.stopped and opposite is not None and not opposite.stopped


def states(world, feed):
    """At Q Capture and at Q Apply, as in AA."""
    ends = ((feed.source, "SUBS"), (feed.target, "TARGETS"))
    sql = "SELECT STATE FROM ASN.IBMQREP_{} WHERE SUBNAME = '{}'"
    return "".join(row["STATE"] for db, table in ends for row in world.query(db, sql.format(table, feed.name)))


def subscribed(world, feed):
    sql = f"SELECT SRC_COLNAME FROM ASN.IBMQREP_SRC_COLS WHERE SUBNAME = '{feed.name}'"
    return {row["SRC_COLNAME"] for row in world.query(feed.source, sql)}


def exceptions(world, db):
    """How many each subscription has."""
    return Counter(row["SUBNAME"] for row in world.query(db, "SELECT SUBNAME FROM ASN.IBMQREP_EXCEPTIONS"))


def errors_logged(world):
    sql = "SELECT OPERATION FROM ASN.IBMQREP_{} WHERE OPERATION <> 'INFO'"
    return any(
        world.query(db, sql.format(table)) for db in world.layout.platforms for table in ("CAPTRACE", "APPLYTRACE")
    )


def _queues_active(world, db):
    tables = ("SENDQUEUES", "RECVQUEUES")
    return not any(world.query(db, f"SELECT STATE FROM ASN.IBMQREP_{table} WHERE STATE <> 'A'") for table in tables)


def moves(world, feed):
    """Whether its queue carries messages, once the engines and channels are mended."""
    sql = f"SELECT STATE FROM ASN.IBMQREP_RECVQUEUES WHERE RECVQ = '{feed.queue}' AND STATE = 'A'"
    return feed.queue not in world.lost and world.running(apply(feed.target)) and bool(world.query(feed.target, sql))


def flowing(world):
    """No fault is outstanding, and no change has ever been refused."""
    return (
        not (world.faults or world.lost)
        and all(world.running(engine) for engine in world.every_engine)
        and all(_queues_active(world, db) and not exceptions(world, db) for db in world.layout.platforms)
        and all(states(world, feed) == ("II" if on_standby(world, feed) else "AA") for feed in world.feeds)
    )


def healthy(world):
    """Nothing is wrong, nothing is left of what was, and that has had its time to show."""
    return world.quiet and flowing(world) and not any(differing(world, feed) for feed in world.feeds)


def no_message_rejected(world):
    for db in sorted({feed.target for feed in world.feeds}):
        found = world.query(db, f"SELECT DESCRIPTION FROM ASN.IBMQREP_APPLYTRACE WHERE DESCRIPTION LIKE '%{REJECTED}%'")
        require(not found, f"every change of level was accepted, and yet: {found}")
