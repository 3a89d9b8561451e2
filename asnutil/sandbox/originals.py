"""Objects as a real subsystem's catalog shows them, and their like in the sandbox. No row of a table is read here."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from asnutil.db2 import catalog
from asnutil.db2 import statements as st
from asnutil.db2.catalog import Selection
from asnutil.db2.database import Database, Row, read
from asnutil.db2.dialect import dialect
from asnutil.db2.grammar import DdlError, columns
from asnutil.db2.grammar.reader import DdlReader
from asnutil.db2.model import Counter, DataType, Index, Name, Table
from asnutil.db2.sql import literals
from asnutil.sandbox import counters
from asnutil.sandbox.objects import Relation, Space, StoredIndex, StoredTrigger
from asnutil.sandbox.sql import foreign_keys, spaces
from asnutil.sandbox.subsystem import Subsystem


class Original(NamedTuple):
    relation: Relation
    views: list[Name]  # that stand on it
    identity: Counter | None
    pending: list[str]  # the changes that wait in its table space


def tables(source: Database, selection: Selection, only: Collection[Name] | None = None) -> dict[Name, Original]:
    speech = dialect(source.platform)
    index_rows = catalog.rows_by_table(source, speech.INDEXES, selection)
    expressions = catalog.rows_by_table(source, speech.EXPRESSIONS, selection)
    views = catalog.rows_by_table(source, speech.VIEWS, selection)
    grants, triggers = catalog.grants(source, selection), catalog.triggers(source, selection)
    reorg_pending, identities = catalog.reorg_pending(source, selection), catalog.identities(source, selection)
    pending = catalog.pending_changes(source, selection)
    found = {}
    for key, table in catalog.tables(source, selection).items():
        if only is not None and key not in only:
            continue
        relation = Relation(
            table._replace(indexes=tuple(index for index in table.indexes if index.kind == "primary")),
            indexes=tuple(_indexes(table, index_rows[key])),
            grants=tuple(grant._replace(kind=grant.kind.replace("USER", "")) for grant in grants.get(key, ())),
            triggers=tuple(StoredTrigger(t.schema, t.name, "", t.time, t.event) for t in triggers.get(key, ())),
            expressions=_expressions(expressions[key]),
            reorg_pending=key in reorg_pending,
        )
        on_it = sorted({(schema.rstrip(), name.rstrip()) for schema, name in views[key]})
        found[key] = Original(relation, on_it, identities.get(key), pending.get(key, []))
    return found


def _indexes(table: Table, rows: list[Row]) -> Iterator[StoredIndex]:
    details = {name.rstrip(): (schema.rstrip(), rule) for schema, name, rule, *_ in rows}
    for index in table.indexes:
        schema, rule = details[index.name]
        if set(index.columns) <= set(table.columns):  # an index on an expression has keys that are no columns
            yield StoredIndex(schema, index, nulls_distinct=rule == "N")


def _expressions(rows: list[Row]) -> dict[str, str]:
    """A column whose expression cannot be read stays computed, and a change to its table is refused by name."""
    found = {}
    for name, text in rows:
        with suppress(DdlError):
            if expression := columns.generation(DdlReader(text or "")).expression:
                found[name.rstrip()] = expression
    return found


def define(subsystem: Subsystem, original: Original) -> None:
    subsystem.save(original.relation)
    if original.identity:
        type = original.relation.table.columns[original.identity.column].type
        counters.save(subsystem, counters.Stored(original.identity, type))


def define_surroundings(subsystem: Subsystem, source: Database, originals: Collection[Original]) -> None:
    """Table spaces, and views by name only: what matters to a migration is that they are there."""
    pending = {}
    for original in originals:
        table = original.relation.table
        pending[table.database, table.tablespace] = original.pending
        for name in original.views:
            view = subsystem.relation(name) or Relation(Table(*name, {}, kind="V"))
            if original.relation.key not in view.bases:
                subsystem.save(view._replace(bases=(*view.bases, original.relation.key)))
    for space in _spaces(source, {database for database, _ in pending}):
        name = space.database, space.name
        if name in pending or not subsystem.space(name):
            spaces.save(subsystem, space._replace(pending=pending.get(name, ())))


def _spaces(source: Database, databases: set[str]) -> Iterator[Space]:
    """All of them on LUW. On z/OS those of these databases, whose names a new table space must avoid."""
    if source.platform == "luw":
        for name, size in read(source, "the catalog", dialect("luw").TABLESPACES):
            yield Space("", name.rstrip(), size // 1024)
        return
    selected = "DBNAME, NAME, PGSIZE, TYPE, IMPLICIT, PARTITIONS"
    sql = f"SELECT {selected} FROM SYSIBM.SYSTABLESPACE WHERE DBNAME IN ({literals(sorted(databases))})"
    for database, name, page, kind, implicit, partitions in read(source, "the catalog", sql):
        yield Space(database.rstrip(), name.rstrip(), page, kind, implicit == "Y", partitions)


def define_foreign_keys(subsystem: Subsystem, source: Database, new: Collection[Name]) -> None:
    """Those that have a new table at one end, and any table of the sandbox at the other."""
    for key in catalog.foreign_keys(source):
        child, parent = subsystem.relation(key.child), subsystem.relation(key.parent)
        if not (child and parent and key.parent_columns and (key.child in new or key.parent in new)):
            continue
        constraints = [set(constraint.columns) for constraint in parent.table.indexes]
        if subsystem.platform == "luw" and set(key.parent_columns) not in constraints:
            # The reader of tables shows a UNIQUE constraint only as its index.
            unique = Index(f"UNIQUE{len(constraints)}", "unique", key.parent_columns)
            subsystem.save(parent.keyed([*parent.table.indexes, unique]))
        given = st.ForeignKeyClause(
            key.name, key.parent, key.delete_rule, key.columns, key.parent_columns, key.enforced
        )
        foreign_keys.add(subsystem, key.child, [given])


def define_sequences(subsystem: Subsystem, source: Database, schemas: Iterable[str]) -> None:
    for name, counter in catalog.sequences(source, Selection(set(schemas))).items():
        if not counters.find(subsystem, counters.SEQUENCE, name):
            counters.save(subsystem, counters.Stored(counter, _holding(counter)))


def _holding(counter: Counter) -> DataType:
    """The catalog gives a sequence's type only as a number of its own."""
    largest = max(counter.maximum, -counter.minimum - 1)
    return DataType("INTEGER" if largest < 2**31 else "BIGINT") if largest < 2**63 else DataType("DECIMAL", 31)
