"""ALTER TABLE and RENAME, with the rules of each platform that a migration can trip over."""

from asnutil.db2 import statements as st
from asnutil.db2.model import LOBS, NUMBERS, Column, DataType, Index
from asnutil.sandbox import storage
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.objects import Relation
from asnutil.sandbox.sql.definitions import add_foreign_keys, add_key, base_table, check_columns, initial_value, unused
from asnutil.sandbox.sql.expr import Expr, constant
from asnutil.sandbox.sql.values import DATETIMES, is_binary, is_string, moment
from asnutil.sandbox.storage import stored_name, table_name
from asnutil.sandbox.subsystem import Subsystem


def alter_table(subsystem: Subsystem, statement: st.AlterTable) -> None:
    relation = base_table(subsystem, (statement.schema, statement.table))
    versioned = subsystem.platform == "zos" and any(
        not isinstance(each, st.AddKey | st.DropKey | st.SetDataCapture) for each in statement.alterations
    )
    if versioned and relation.key in subsystem.written:
        raise Rejected(-910, f"{relation.table} has uncommitted changes of data; COMMIT comes between data and DDL")
    for alteration in statement.alterations:
        relation = _altered(subsystem, relation, alteration)
    if statement.restart is not None:
        relation = relation._replace(identity=(statement.restart, relation.identity[1]))
        subsystem.sqlite.execute("DELETE FROM identities WHERE schema = ? AND name = ?", relation.key)
    subsystem.save(add_foreign_keys(subsystem, relation, statement.foreign_keys))
    if versioned:
        subsystem.altered.add(relation.key)


def _altered(subsystem: Subsystem, relation: Relation, alteration: st.Alteration) -> Relation:
    table = relation.table
    match alteration:
        case st.AddColumn(column):
            return _add_column(subsystem, relation, column)
        case st.AddKey(key):
            return add_key(subsystem, relation, key, not _in_named_space(subsystem, relation))
        case st.DropKey(name):
            gone = [key for key in table.indexes if (key.name == name if name else key.kind == "primary")]
            made = [i for i in relation.indexes if i.definition.name in (key.name for key in gone)]
            for each in made:
                storage.drop_index(subsystem.sqlite, (each.schema, each.definition.name))
            relation = relation._replace(indexes=tuple(each for each in relation.indexes if each not in made))
            relation = relation._replace(foreign_keys=tuple(key for key in relation.foreign_keys if key.name != name))
            return relation.keyed([key for key in table.indexes if key not in gone])
        case st.SetDataCapture(on):
            return relation._replace(table=table._replace(data_capture=on))
    check_columns(table, (alteration.column,))
    old = table.columns[alteration.column]
    match alteration:
        case st.SetDefault(_, default):
            new = old._replace(default=old.type.implicit_default if default == "" else default)
            initial_value(subsystem, relation, new)
            return relation.changed({**table.columns, old.name: new})
        case st.SetType(_, type):
            _check_type_change(subsystem, old, type)
            return _rewritten(subsystem, relation, old, old._replace(type=type))
        case st.SetNullable(_, nullable):
            if subsystem.platform == "zos":
                raise Rejected(-104, "Db2 for z/OS has no ALTER for whether a column may be null")
            return _rewritten(subsystem, relation, old, old._replace(nullable=nullable))
        case st.RenameColumn(_, name):
            return _rename_column(subsystem, relation, old.name, name)
    return _drop_column(subsystem, relation, old.name)


def _in_named_space(subsystem: Subsystem, relation: Relation) -> bool:
    space = subsystem.space((relation.table.database, relation.table.tablespace))
    return subsystem.platform == "zos" and not (space and space.implicit)


def _in_storage(subsystem: Subsystem, relation: Relation, clause: str) -> None:
    if relation.stored:
        subsystem.sqlite.execute(f"ALTER TABLE {table_name(relation.key)} {clause}")


def _add_column(subsystem: Subsystem, relation: Relation, column: Column) -> Relation:
    if column.name in relation.table.columns:
        raise Rejected(-612, f"{relation.table} already has a column {column.name}")
    if not column.nullable and column.default is None and not column.generated:
        raise Rejected(-193, f"the new column {column.name} is NOT NULL, and has no default")
    if column.generated and relation.stored:
        raise unsupported("a new generated column in a table that has had rows")
    value = constant(initial_value(subsystem, relation, column))
    if subsystem.platform == "zos" and column.default == column.type.implicit_default and column.type.name in DATETIMES:
        value = constant(moment("0001-01-01-00.00.00", column.type.name))  # old rows do not get the current time
    _in_storage(subsystem, relation, f"ADD COLUMN {stored_name(column.name)} DEFAULT ({value})")
    if column.type.name in LOBS and _in_named_space(subsystem, relation):
        relation = relation._replace(lobs_pending=(*relation.lobs_pending, column.name))
    return relation.changed({**relation.table.columns, column.name: column})


def _check_type_change(subsystem: Subsystem, old: Column, new: DataType) -> None:
    if old.type.name in NUMBERS and new.name in NUMBERS:
        allowed = new.holds(old.type) or new.name in ("DOUBLE", "DECFLOAT")
    elif is_string(old.type) and is_string(new):
        convertible = is_binary(old.type) == is_binary(new) or subsystem.platform == "luw"
        allowed = convertible and (old.type.name in LOBS) == (new.name in LOBS) and new.length >= old.type.length
    else:
        allowed = new.holds(old.type)
    if not allowed:
        raise Rejected(-190, f"the column {old.name} cannot change from {old.type} to {new}")


def _rewritten(subsystem: Subsystem, relation: Relation, old: Column, new: Column) -> Relation:
    """With the column's values and indexes in the form that its new definition needs."""
    relation, sqlite = relation.changed({**relation.table.columns, new.name: new}), subsystem.sqlite
    if relation.stored:
        indexes = [each for each in relation.indexes if new.name in each.definition.columns]
        for each in indexes:
            storage.drop_index(sqlite, (each.schema, each.definition.name))
        name = stored_name(new.name)
        value = subsystem.context.assign(Expr(name, old.type, nullable=old.nullable), new).sql
        if value != name:
            sqlite.execute(f"UPDATE {table_name(relation.key)} SET {name} = {value}")
        for each in indexes:
            storage.create_index(sqlite, relation.table, *each)
    lengthened = new == old._replace(type=old.type._replace(length=new.type.length))
    return (
        relation
        if old == new or (lengthened and new.type.name in ("VARCHAR", "VARGRAPHIC", *LOBS))
        else _needing_reorg(subsystem, relation)
    )


def _needing_reorg(subsystem: Subsystem, relation: Relation) -> Relation:
    return relation._replace(reorg_pending=subsystem.platform == "luw")


def _rename_column(subsystem: Subsystem, relation: Relation, old: str, new: str) -> Relation:
    if new in relation.table.columns:
        raise Rejected(-612, f"{relation.table} already has a column {new}")
    _in_storage(subsystem, relation, f"RENAME COLUMN {stored_name(old)} TO {stored_name(new)}")

    def named(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new if name == old else name for name in names)

    def rekeyed(index: Index) -> Index:
        return index._replace(columns=named(index.columns), descending=named(index.descending))

    columns = relation.table.columns
    pairs = zip(named(tuple(columns)), columns.values(), strict=True)
    indexes = tuple(each._replace(definition=rekeyed(each.definition)) for each in relation.indexes)
    relation = relation._replace(indexes=indexes, lobs_pending=named(relation.lobs_pending))
    return relation.changed({n: c._replace(name=n) for n, c in pairs}).keyed(list(map(rekeyed, relation.table.indexes)))


def _drop_column(subsystem: Subsystem, relation: Relation, name: str) -> Relation:
    columns = {other: column for other, column in relation.table.columns.items() if other != name}
    if not columns:
        raise Rejected(-195, f"{name} is the last column of {relation.table}", "42814")
    for each in relation.indexes:
        if name in each.definition.columns:
            storage.drop_index(subsystem.sqlite, (each.schema, each.definition.name))
    _in_storage(subsystem, relation, f"DROP COLUMN {stored_name(name)}")
    indexes = tuple(each for each in relation.indexes if name not in each.definition.columns)
    relation = relation._replace(indexes=indexes, lobs_pending=tuple(c for c in relation.lobs_pending if c != name))
    keys = [key for key in relation.table.indexes if name not in key.columns]
    return _needing_reorg(subsystem, relation.changed(columns).keyed(keys))


def rename_table(subsystem: Subsystem, statement: st.RenameTable) -> None:
    relation = base_table(subsystem, statement.table)
    name = unused(subsystem, (relation.table.schema, statement.new_name))
    if subsystem.linked("BASE", relation.key) or relation.triggers:
        raise Rejected(-750, f"{relation.table} cannot be renamed, because other objects depend on it", "42986")
    _in_storage(subsystem, relation, f"RENAME TO {table_name(name)}")
    subsystem.sqlite.execute("UPDATE identities SET name = ? WHERE schema = ? AND name = ?", (name[1], *relation.key))
    subsystem.remove(relation.key)
    subsystem.save(relation._replace(table=relation.table._replace(name=name[1])))
