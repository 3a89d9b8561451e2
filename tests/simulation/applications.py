"""What applications do to their tables."""

from tests.simulation import judge
from tests.simulation.judge import require
from tests.simulation.layouts import CHILD, PARENT, keys_of


def _written(world, db, table, keys):
    """No control table shows a write at a target."""
    for feed in world.feeds:
        if (feed.target, feed.table) == (db, table):
            feed.excused.update(keys)
        elif (feed.source, feed.table) == (db, table) and feed.excused.intersection(keys):
            feed.excused.update(keys)  # a row takes its past to its new key


def _values(world, db, table):
    """A value for each column but the key, as wide as the column allows."""
    random, values = world.random, {}
    for column, width in world.columns(db, table).items():
        if column == "ID":
            continue
        if column == "REF":
            parents = [key for key in sorted(judge.rows(world, db, PARENT)) if key in keys_of(db)]
            values[column] = random.choice(parents) if table == CHILD and parents else "NULL"
        elif width:
            values[column] = f"'{random.randrange(10 ** (width - 1), 10**width)}'"
        else:
            values[column] = random.choice([1, 2, 3, 4, 5, "NULL"])
    return values


def _insert(table, key, values):
    return f"INSERT INTO APP.{table} (ID, {', '.join(values)}) VALUES ({key}, {', '.join(map(str, values.values()))})"


def _change(world, db, table, anywhere):
    """A statement, and the keys that it touches."""
    random, values = world.random, _values(world, db, table)
    keys = [key for key in sorted(judge.rows(world, db, table)) if anywhere or key in keys_of(db)]
    verb = random.choices(["insert", "update", "delete", "move"], [4, 4, 2, 1])[0]
    if verb == "insert" or not keys:
        key = next(world.new_keys[db])
        return _insert(table, key, values), [key]
    key = random.choice(keys)
    if verb == "delete":
        return f"DELETE FROM APP.{table} WHERE ID = {key}", [key]
    if verb == "move":
        new = next(world.new_keys[db])
        return f"UPDATE APP.{table} SET ID = {new} WHERE ID = {key}", [key, new]
    column = random.choice(list(values))
    return f"UPDATE APP.{table} SET {column} = {values[column]} WHERE ID = {key}", [key]


def transaction(world, db=None, anywhere=False):
    """On the site's own keys, unless it writes `anywhere`. The tables and keys that it wrote."""
    random = world.random
    db = db or random.choice(world.layout.writers)
    anywhere = anywhere or world.layout.shape == "way back"
    tables = random.choices(world.layout.tables, k=random.choice([1, 1, 2, 3]))
    changes = [(table, *_change(world, db, table, anywhere)) for table in tables if world.columns(db, table)]
    if not changes or not world.sql(db, *(statement for _, statement, _ in changes)):
        return set()
    for table, _, keys in changes:
        _written(world, db, table, keys)
    return {(table, key) for table, _, keys in changes for key in keys}


def insert(world, db, table, key, values):
    if world.sql(db, _insert(table, key, values)):
        _written(world, db, table, [key])


def probe(world, feed):
    """Write a row that the feed selects, with a value in every column. Its key."""
    drawn = _values(world, feed.source, feed.table)
    values = {column: 5 if value == "NULL" or column == "N" else value for column, value in drawn.items()}
    values.pop("REF", None)
    key = next(world.new_keys[feed.source])
    insert(world, feed.source, feed.table, key, values)
    require(key in judge.rows(world, feed.source, feed.table), "the probe could not be written")
    return key


def draw_ticket(world, db):
    ticket = world.value(db, "SELECT NEXT VALUE FOR APP.TICKETS FROM SYSIBM.SYSDUMMY1")
    if ticket is not None:
        world.tickets[db].append(ticket)
    return ticket
