"""CREATE, DROP and GRANT. Each rule is a small function of the subsystem and the statement."""

import sqlite3
from collections.abc import Sequence
from itertools import count

from asnutil.db2 import statements as st
from asnutil.db2.model import LOBS, Column, Index, Table
from asnutil.db2.sql import qualified
from asnutil.db2.statements import Name
from asnutil.sandbox import storage
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.objects import Relation, StoredIndex, Trigger
from asnutil.sandbox.sql import spaces
from asnutil.sandbox.sql.changes import Changes, default
from asnutil.sandbox.sql.expr import TEXT, UNTYPED, Expr
from asnutil.sandbox.sql.queries import Queries, renamed
from asnutil.sandbox.subsystem import Subsystem

CATALOG_SCHEMAS = ("SYSIBM", "SYSCAT", "SYSIBMADM", "SYSPROC")
_KINDS = {"TABLE": "TX", "VIEW": "V", "ALIAS": "A"}


def full(subsystem: Subsystem, name: Name) -> Name:
    return name[0] or subsystem.context.schema, name[1]


def base_table(subsystem: Subsystem, name: Name, kinds: str = "T") -> Relation:
    relation = subsystem.existing(full(subsystem, name))
    if relation.table.schema in CATALOG_SCHEMAS:
        raise Rejected(-607, f"{relation.table} is a catalog table")
    if relation.table.kind not in kinds:
        raise Rejected(-156, f"{relation.table} is not the kind of object that this statement takes")
    return relation


def unused(subsystem: Subsystem, name: Name) -> Name:
    name = full(subsystem, name)
    if name[0] in CATALOG_SCHEMAS:
        raise Rejected(-607, f"the schema {name[0]} is the catalog's")
    if subsystem.relation(name):
        raise Rejected(-601, f"{'.'.join(name)} already exists")
    return name


def check_columns(table: Table, names: tuple[str, ...]) -> None:
    for name in names:
        if name not in table.columns:
            raise Rejected(-205, f"{name} is not a column of {table}")


def initial_value(subsystem: Subsystem, relation: Relation, column: Column) -> object:
    """What existing rows get in a new column. Working it out also checks the default."""
    if column.default is None:
        return None
    try:
        sql = subsystem.context.assign(default(subsystem, relation, column), column).sql
        return subsystem.sqlite.execute(f"SELECT {sql}").fetchall()[0][0]
    except (Rejected, sqlite3.OperationalError):
        raise Rejected(
            -574, f"the default {column.default:.40} does not suit {column.name}, which is {column.type}"
        ) from None


def create_table(subsystem: Subsystem, table: Table, identity: tuple[int, int] = (1, 1)) -> Relation:
    schema, name = unused(subsystem, (table.schema, table.name))
    space = spaces.place(subsystem, table._replace(schema=schema))
    placed = table._replace(schema=schema, name=name, database=space.database, tablespace=space.name, indexes=())
    relation = Relation(placed, identity=identity)
    for column in table.columns.values():
        initial_value(subsystem, relation, column)
    if subsystem.platform == "zos" and not space.implicit:
        relation = relation._replace(lobs_pending=tuple(c.name for c in table.columns.values() if c.type.name in LOBS))
    for key in table.indexes:
        relation = add_key(subsystem, relation, key, subsystem.platform == "luw" or space.implicit)
    subsystem.save(relation)
    spaces.save(subsystem, space)
    return relation


def add_key(subsystem: Subsystem, relation: Relation, key: Index, automatic: bool) -> Relation:
    """Db2 makes the key's index itself, but for a table in a z/OS table space that was named."""
    table = relation.table
    check_columns(table, key.columns)
    if key.kind == "primary" and relation.primary_key:
        raise Rejected(-624, f"{table} already has a primary key")
    if key.name and key.name in (other.name for other in table.indexes):
        raise Rejected(-601, f"the constraint {key.name} already exists")
    taken = {(table.schema, other.name) for other in (*table.indexes, *(each.definition for each in relation.indexes))}
    stem = f"{table.name[:110]}_#_" if subsystem.platform == "zos" else f"SQL_{table.name[:110]}_"
    names = ((table.schema, f"{stem}{n}" if n else key.name) for n in count(not key.name))
    schema, name = next(name for name in names if name not in taken and not subsystem.linked("INDEX", name))
    key = key._replace(name=key.name or name)
    relation = relation.keyed([*table.indexes, key])
    if automatic and key in relation.keys_pending:
        return add_index(subsystem, relation, StoredIndex(schema, Index(name, "unique", key.columns)))
    return relation


def add_foreign_keys(subsystem: Subsystem, relation: Relation, keys: tuple[st.ForeignKey, ...]) -> Relation:
    added = (
        key._replace(name=key.name or f"FK{number}", parent=base_table(subsystem, key.parent).key)
        for number, key in enumerate(keys, len(relation.foreign_keys) + 1)
    )
    return relation._replace(foreign_keys=(*relation.foreign_keys, *added))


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
    same = [old for _, old, _ in relation.indexes if old[2:] == index[2:] and old.unique >= index.unique]
    if subsystem.platform == "zos" or not same:  # LUW only warns, with +605, and makes no second index
        subsystem.save(add_index(subsystem, relation, StoredIndex(name[0], index, statement.nulls_distinct)))


def create_auxiliary(subsystem: Subsystem, statement: st.CreateAuxiliaryTable) -> None:
    base = base_table(subsystem, statement.base)
    check_columns(base.table, (statement.column,))
    subsystem.save(create_table(subsystem, statement.table)._replace(bases=(base.key,), query=statement.column))


def _result_columns(items: Sequence[Expr]) -> dict[str, Column]:
    columns = {i.name: Column(i.name, TEXT if i.type == UNTYPED else i.type, i.nullable) for i in items}
    if len(columns) < len(items) or "" in columns:
        raise Rejected(-153, "each column of the query needs a name of its own", "42908")
    return columns


def create_table_as(subsystem: Subsystem, statement: st.CreateTableLike) -> None:
    query = Queries(subsystem, statement.query)
    columns = _result_columns(query.enclosed(query.query).items)
    name = qualified(*create_table(subsystem, statement.table._replace(columns=columns)).key)
    if statement.with_data and subsystem.platform == "zos":
        raise Rejected(-104, "Db2 for z/OS has no WITH DATA; create the table WITH NO DATA, and INSERT")
    if statement.with_data:
        subsystem.sqlite.execute(Changes(subsystem, f"INSERT INTO {name} {statement.query}").change()[1])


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
    subsystem.save(relation._replace(triggers=(*relation.triggers, Trigger(*name, statement.text))))


def create_database(subsystem: Subsystem, name: str) -> None:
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
                grants = [
                    old._replace(
                        privileges=tuple(p for p in old.privileges if old[:2] != given[:2] or p not in given.privileges)
                    )
                    for old in grants
                ]
            elif given not in grants:
                grants.append(given)
        subsystem.save(relation._replace(grants=tuple(grant for grant in grants if grant.privileges)))


def drop(subsystem: Subsystem, statement: st.Drop) -> None:
    kind = statement.kind
    name = statement.name if kind in ("DATABASE", "TABLESPACE") else full(subsystem, statement.name)
    holders = subsystem.linked(kind, name)
    if not (holders or subsystem.definition("TABLE" if kind in _KINDS else kind, name)):
        if statement.if_exists:
            return
        raise Rejected(-204, f"{'.'.join(filter(None, name))} is an undefined name")
    if kind in _KINDS:
        _drop_relation(subsystem, base_table(subsystem, name, _KINDS[kind]))
    elif kind == "INDEX":
        relation = subsystem.existing(holders[0])
        relation = relation._replace(
            indexes=tuple(i for i in relation.indexes if (i.schema, i.definition.name) != name)
        )
        if subsystem.platform == "luw" and relation.keys_pending:
            raise Rejected(-669, f"the index {'.'.join(name)} enforces a key, and cannot be dropped", "42917")
        storage.drop_index(subsystem.sqlite, name)
        subsystem.save(relation)
    elif kind == "TRIGGER":
        relation = subsystem.existing(holders[0])
        subsystem.save(relation._replace(triggers=tuple(t for t in relation.triggers if t[:2] != name)))
    else:
        for space in subsystem.spaces(name[1]) if kind == "DATABASE" else ():
            drop(subsystem, st.Drop("TABLESPACE", space, True))
        for table in holders:
            drop(subsystem, st.Drop("TABLE", table, True))
        subsystem.define(kind, name, None)


def _drop_relation(subsystem: Subsystem, relation: Relation) -> None:
    subsystem.remove(relation.key)
    for dependent in map(subsystem.relation, subsystem.linked("BASE", relation.key)):
        if dependent and dependent.table.kind != "A":
            _drop_relation(subsystem, dependent)
    if space := subsystem.space((relation.table.database, relation.table.tablespace)):
        if space.implicit:
            subsystem.define("TABLESPACE", (space.database, space.name), None)
        else:
            spaces.save(subsystem, space)
