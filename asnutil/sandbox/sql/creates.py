"""CREATE and GRANT. Each rule is a small function of the subsystem and the statement."""

import sqlite3
from collections.abc import Sequence
from itertools import chain, count

from asnutil.db2 import statements as st
from asnutil.db2.model import LOBS, ZONED, Column, Grant, Index, Table
from asnutil.db2.sql import qualified
from asnutil.db2.times import stamp
from asnutil.sandbox import counters, storage
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.objects import Relation, StoredIndex, StoredTrigger
from asnutil.sandbox.sql import foreign_keys, spaces
from asnutil.sandbox.sql.dml import Changes
from asnutil.sandbox.sql.drops import drop
from asnutil.sandbox.sql.generated import computed, initial_value, unsuitable_default
from asnutil.sandbox.sql.lookup import CATALOG_SCHEMAS, base_table, check_columns, full, unused
from asnutil.sandbox.sql.queries import Queries, renamed
from asnutil.sandbox.sql.typed_sql import TEXT, UNTYPED, Expr
from asnutil.sandbox.subsystem import Subsystem


def create_table(subsystem: Subsystem, statement: st.CreateTable) -> None:
    relation = _new_table(subsystem, statement.table, statement.ranges)
    for column, generation, default_given in statement.definitions:
        check_default(subsystem, column, default_given)
        if generation:
            relation = with_generation(subsystem, relation, column, generation)
    if relation.expressions:
        computed(subsystem, relation)  # which checks them
        subsystem.save(relation)
    foreign_keys.add(subsystem, relation.key, statement.foreign_keys)


def _new_table(subsystem: Subsystem, table: Table, ranges: st.RangePartitions | None = None) -> Relation:
    schema, _ = unused(subsystem, (table.schema, table.name))
    check_columns(table, ranges.columns if ranges else ())
    space = spaces.place(subsystem, table._replace(schema=schema), ranges)
    relation = Relation(table._replace(schema=schema, database=space.database, tablespace=space.name, indexes=()))
    relation = relation._replace(created=stamp(subsystem.context.now))
    if subsystem.platform == "zos" and not space.implicit:
        relation = relation._replace(lobs_pending=tuple(c.name for c in table.columns.values() if c.type.name in LOBS))
    for key in table.indexes:
        relation = add_key(subsystem, relation, key, subsystem.platform == "luw" or space.implicit)
    subsystem.save(relation)
    spaces.save(subsystem, space)
    return relation


def check_default(subsystem: Subsystem, column: Column, given: bool) -> None:
    """z/OS takes no character constant as the default of a LOB, a binary string or a timestamp with a zone."""
    characters = given and (column.default or "").startswith("'")
    zoneless = column.type.name == ZONED and column.default == "''"
    if subsystem.platform == "zos" and characters and (zoneless or column.type.name in (*LOBS, "BINARY", "VARBINARY")):
        raise unsuitable_default(column)
    initial_value(subsystem, column)


def with_generation(subsystem: Subsystem, relation: Relation, column: Column, generation: st.Generation) -> Relation:
    if generation.expression:
        return relation._replace(expressions={**relation.expressions, column.name: generation.expression})
    if column.identity or generation.identity is not None:
        if counters.find(subsystem, counters.IDENTITY, relation.key):
            raise Rejected(-372, f"{relation.table} already has an identity column", "428C1")
        counters.create(subsystem, relation.key, column.name, column.type, generation.identity or {})
    return relation


def create_table_like(subsystem: Subsystem, statement: st.CreateTableLike) -> None:
    if statement.query:
        _create_table_as(subsystem, statement)
        return
    model = subsystem.existing(full(subsystem, statement.like)).table.columns
    columns = {name: column._replace(generated="", computed=False) for name, column in model.items()}
    _new_table(subsystem, statement.table._replace(columns=columns))


def add_key(subsystem: Subsystem, relation: Relation, key: Index, automatic: bool) -> Relation:
    """Db2 makes the key's index itself, but for a table in a z/OS table space that was named."""
    table = relation.table
    check_columns(table, key.columns)
    if key.kind == "primary" and relation.primary_key:
        raise Rejected(-624, f"{table} already has a primary key")
    if key.name and key.name in (other.name for other in table.indexes):
        raise Rejected(-601, f"the constraint {key.name} already exists")
    schema, name = table.schema, _index_name(subsystem, relation, key.name)
    key = key._replace(name=key.name or name)
    relation = relation.keyed([*table.indexes, key])
    if automatic and key in relation.keys_pending:
        return add_index(subsystem, relation, StoredIndex(schema, Index(name, "unique", key.columns)))
    return relation


def _index_name(subsystem: Subsystem, relation: Relation, wanted: str) -> str:
    """The constraint's own name if it is free, or else one in the style of those that Db2 makes."""
    table = relation.table
    taken = {key.name for key in table.indexes} | {index.definition.name for index in relation.indexes}
    stem = f"{table.name[:110]}_#_" if subsystem.platform == "zos" else f"SQL_{table.name[:110]}_"
    names = chain([wanted] if wanted else [], (f"{stem}{number}" for number in count(1)))
    return next(name for name in names if name not in taken and not subsystem.linked("INDEX", (table.schema, name)))


def add_index(subsystem: Subsystem, relation: Relation, new: StoredIndex) -> Relation:
    subsystem.check_reorganised(relation)
    if relation.stored:
        try:
            storage.create_index(subsystem.sqlite, relation.table, *new)
        except sqlite3.IntegrityError:
            raise Rejected(
                -603, f"{relation.table} has rows with the same {', '.join(new.definition.columns)}"
            ) from None
    table = relation.table._replace(incomplete=relation.table.incomplete and not new.definition.unique)
    return relation._replace(table=table, indexes=(*relation.indexes, new))


def create_index(subsystem: Subsystem, statement: st.CreateIndex) -> None:
    relation, index = base_table(subsystem, (statement.schema, statement.table), "TX"), statement.definition
    name = full(subsystem, (statement.index_schema, index.name))
    if subsystem.linked("INDEX", name):
        raise Rejected(-601, f"the index {'.'.join(name)} already exists")
    check_columns(relation.table, index.columns)
    if relation.table.kind == "X":
        base = subsystem.existing(relation.bases[0])
        subsystem.save(base._replace(lobs_pending=tuple(c for c in base.lobs_pending if c != relation.query)))
    elif not index.columns:
        raise Rejected(-104, "the index has no columns")
    same = any(_serves_for(old.definition, index) for old in relation.indexes)
    if subsystem.platform == "zos" or not same:  # LUW only warns, with +605, and makes no second index
        subsystem.save(add_index(subsystem, relation, StoredIndex(name[0], index, statement.nulls_distinct)))


def _serves_for(old: Index, new: Index) -> bool:
    return (old.columns, old.descending) == (new.columns, new.descending) and old.unique >= new.unique


def create_auxiliary(subsystem: Subsystem, statement: st.CreateAuxiliaryTable) -> None:
    base = base_table(subsystem, statement.base)
    check_columns(base.table, (statement.column,))
    subsystem.save(_new_table(subsystem, statement.table)._replace(bases=(base.key,), query=statement.column))


def _result_columns(items: Sequence[Expr]) -> dict[str, Column]:
    columns = {i.name: Column(i.name, TEXT if i.type == UNTYPED else i.type, i.nullable) for i in items}
    if len(columns) < len(items) or "" in columns:
        raise Rejected(-153, "each column of the query needs a name of its own", "42908")
    return columns


def _create_table_as(subsystem: Subsystem, statement: st.CreateTableLike) -> None:
    query = Queries(subsystem, statement.query)
    columns = _result_columns(query.enclosed(query.query).items)
    name = qualified(*_new_table(subsystem, statement.table._replace(columns=columns)).key)
    if statement.with_data and subsystem.platform == "zos":
        raise Rejected(-104, "Db2 for z/OS has no WITH DATA; create the table WITH NO DATA, and INSERT")
    if statement.with_data:
        subsystem.sqlite.execute(Changes(subsystem, f"INSERT INTO {name} {statement.query}").change().sql)


def create_view(subsystem: Subsystem, statement: st.CreateView) -> None:
    query = Queries(subsystem, statement.query)
    columns = _result_columns(renamed(query.query().items, statement.columns))
    query.take("WITH CHECK OPTION", "WITH CASCADED CHECK OPTION", "WITH LOCAL CHECK OPTION")
    query.end()
    name = full(subsystem, statement.view)
    if statement.replace and subsystem.relation(name) and name not in query.used:
        subsystem.remove(base_table(subsystem, name, "V").key)
    view = Table(*unused(subsystem, name), columns, kind="V")
    relation = Relation(view, query=statement.query, default_schema=query.schema)
    subsystem.save(relation._replace(bases=tuple(query.used), widths=tuple(query.used.values())))


def create_alias(subsystem: Subsystem, statement: st.CreateAlias) -> None:
    alias = Table(*unused(subsystem, statement.alias), {}, kind="A")
    subsystem.save(Relation(alias, bases=(full(subsystem, statement.table),)))


def create_trigger(subsystem: Subsystem, statement: st.CreateTrigger) -> None:
    name = full(subsystem, statement.trigger)
    if subsystem.linked("TRIGGER", name):
        if not statement.replace:
            raise Rejected(-601, f"the trigger {'.'.join(name)} already exists")
        drop(subsystem, st.Drop("TRIGGER", name))
    relation = base_table(subsystem, statement.table, "TV")
    trigger = StoredTrigger(*name, statement.text, statement.time, statement.event)
    subsystem.save(relation._replace(triggers=(*relation.triggers, trigger)))


def create_sequence(subsystem: Subsystem, statement: st.CreateSequence) -> None:
    name = full(subsystem, statement.sequence)
    if counters.find(subsystem, counters.SEQUENCE, name) and not statement.replace:
        raise Rejected(-601, f"the sequence {'.'.join(name)} already exists")
    counters.create(subsystem, name, "", statement.type, statement.numbering)


def alter_sequence(subsystem: Subsystem, statement: st.AlterSequence) -> None:
    counters.alter(subsystem, counters.SEQUENCE, full(subsystem, statement.sequence), statement.numbering)


def create_database(subsystem: Subsystem, statement: st.CreateDatabase) -> None:
    name = statement.name
    if subsystem.platform == "luw":
        raise unsupported("CREATE DATABASE, which on LUW is a command,")
    if subsystem.definition("DATABASE", ("", name)):
        raise Rejected(-601, f"the database {name} already exists")
    spaces.create_database(subsystem, name)


def authorize(subsystem: Subsystem, statement: st.Authorize) -> None:
    for name in statement.tables:
        relation = subsystem.existing(full(subsystem, name))
        if relation.table.schema in CATALOG_SCHEMAS:
            continue
        grants = list(relation.grants)
        for given in statement.grants:
            given = given._replace(kind="" if given.kind == "USER" else given.kind)
            if statement.revoke:
                grants = [_revoked(old, given) for old in grants]
            elif given not in grants:
                grants.append(given)
        subsystem.save(relation._replace(grants=tuple(grant for grant in grants if grant.privileges)))


def _revoked(old: Grant, given: Grant) -> Grant:
    if (old.kind, old.grantee) != (given.kind, given.grantee):
        return old
    return old._replace(privileges=tuple(name for name in old.privileges if name not in given.privileges))
