"""ALTER TABLE and RENAME, with the rules of each platform that a migration can trip over."""

from asnutil.db2 import statements as st
from asnutil.db2.model import LOBS, NUMBERS, Column, DataType, Index
from asnutil.sandbox import counters, storage
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.objects import Relation, StoredForeignKey, StoredIndex
from asnutil.sandbox.sql import foreign_keys, integrity, spaces
from asnutil.sandbox.sql.creates import add_key, check_default, with_generation
from asnutil.sandbox.sql.generated import computed, default, initial_value
from asnutil.sandbox.sql.lookup import base_table, check_columns, unused
from asnutil.sandbox.sql.typed_sql import Expr, constant
from asnutil.sandbox.sql.values import DATETIMES, is_binary, is_string, moment
from asnutil.sandbox.storage import stored_name, table_name
from asnutil.sandbox.subsystem import Subsystem

# On z/OS these give the table a new version of its rows.
_VERSIONING = st.AddColumn | st.SetType | st.SetDefault | st.SetNullable | st.RenameColumn | st.DropColumn


def alter_table(subsystem: Subsystem, statement: st.AlterTable) -> None:
    relation = base_table(subsystem, (statement.schema, statement.table))
    versioned = subsystem.platform == "zos" and any(isinstance(each, _VERSIONING) for each in statement.alterations)
    if versioned:
        if relation.key in subsystem.written:
            raise Rejected(-910, f"{relation.table} has uncommitted changes of data; COMMIT comes between data and DDL")
        spaces.check_nothing_pending(subsystem, relation.table)
    for alteration in statement.alterations:
        relation = _altered(subsystem, relation, alteration)
    computed(subsystem, relation)  # which fails if an expression has lost its column
    subsystem.save(relation)
    foreign_keys.add(subsystem, relation.key, statement.foreign_keys)
    if versioned:
        subsystem.altered.add(relation.key)


def _altered(subsystem: Subsystem, relation: Relation, alteration: st.Alteration) -> Relation:
    match alteration:
        case st.AddColumn():
            return _add_column(subsystem, relation, alteration)
        case st.AddKey(key):
            return add_key(subsystem, relation, key, not _in_named_space(subsystem, relation))
        case st.DropKey(name):
            return _drop_constraint(subsystem, relation, name)
        case st.SetEnforced():
            return foreign_keys.set_enforced(subsystem, relation, alteration)
        case st.SetDataCapture(on):
            return relation._replace(table=relation.table._replace(data_capture=on))
        case st.ChangePartitions(verb):
            spaces.change_partitions(subsystem, relation.table, verb)
            return relation
    check_columns(relation.table, (alteration.column,))
    return _column_altered(subsystem, relation, relation.table.columns[alteration.column], alteration)


def _column_altered(subsystem: Subsystem, relation: Relation, old: Column, change: st.ColumnChange) -> Relation:
    match change:
        case st.SetDefault(_, value):
            new = old._replace(default=old.type.implicit_default if value == "" else value)
            check_default(subsystem, new, given=bool(value))
            return relation.with_column(new)
        case st.SetType(_, type):
            _check_type_change(subsystem, old, type)
            if old.identity:
                counters.change_type(subsystem, relation.key, type)
            return _rewritten(subsystem, relation, old, old._replace(type=type))
        case st.SetNullable(_, nullable):
            if subsystem.platform == "zos":
                raise Rejected(-104, "Db2 for z/OS has no ALTER for whether a column may be null")
            return _rewritten(subsystem, relation, old, old._replace(nullable=nullable))
        case st.SetGenerated(_, generation):
            return _set_generated(subsystem, relation, old, generation)
        case st.SetNumbering(_, numbering):
            if not old.identity:
                raise Rejected(-190, f"{old.name} is no identity column")
            counters.alter(subsystem, counters.IDENTITY, relation.key, numbering)
            return relation
        case st.RenameColumn(_, name):
            return _rename_column(subsystem, relation, old, name)
    return _drop_column(subsystem, relation, old)


def _in_named_space(subsystem: Subsystem, relation: Relation) -> bool:
    space = subsystem.space((relation.table.database, relation.table.tablespace))
    return subsystem.platform == "zos" and not (space and space.implicit)


def _in_storage(subsystem: Subsystem, relation: Relation, clause: str) -> None:
    if relation.stored:
        subsystem.sqlite.execute(f"ALTER TABLE {table_name(relation.key)} {clause}")


def _without_indexes(subsystem: Subsystem, relation: Relation, indexes: list[StoredIndex]) -> Relation:
    for index in indexes:
        storage.drop_index(subsystem.sqlite, index.name)
    return relation._replace(indexes=tuple(index for index in relation.indexes if index not in indexes))


def _drop_constraint(subsystem: Subsystem, relation: Relation, name: str) -> Relation:
    """A key takes with it the index that Db2 made for it, and the foreign keys that refer to it."""
    gone = [key for key in relation.table.indexes if (key.name == name if name else key.kind == "primary")]
    names, columns = {key.name for key in gone}, {key.columns for key in gone}
    relation = _without_indexes(subsystem, relation, [i for i in relation.indexes if i.definition.name in names])
    relation = foreign_keys.rewrite_own(subsystem, relation, lambda key: None if key.name == name else key)
    relation = foreign_keys.rewrite_children(subsystem, relation, lambda k: None if k.parent_columns in columns else k)
    return relation.keyed([key for key in relation.table.indexes if key not in gone])


def _add_column(subsystem: Subsystem, relation: Relation, added: st.AddColumn) -> Relation:
    column = added.column
    if column.name in relation.table.columns:
        raise Rejected(-612, f"{relation.table} already has a column {column.name}")
    if not column.nullable and column.default is None and not column.generated:
        raise Rejected(-193, f"the new column {column.name} is NOT NULL, and has no default")
    check_default(subsystem, column, added.default_given)
    value = initial_value(subsystem, column)
    if subsystem.platform == "zos" and column.default == column.type.implicit_default and column.type.name in DATETIMES:
        value = moment("0001-01-01-00.00.00", column.type.name)  # old rows do not get the current time
    _in_storage(subsystem, relation, f"ADD COLUMN {stored_name(column.name)} DEFAULT ({constant(value)})")
    if column.type.name in LOBS and _in_named_space(subsystem, relation):
        relation = relation._replace(lobs_pending=(*relation.lobs_pending, column.name))
    relation = relation.with_column(column)
    if added.generation:
        relation = with_generation(subsystem, relation, column, added.generation)
        _generate_in_all_rows(subsystem, relation, column)
    return relation


def _generate_in_all_rows(subsystem: Subsystem, relation: Relation, column: Column) -> None:
    """Db2 leaves this to the REORG or SET INTEGRITY that must follow."""
    if not relation.stored:
        return
    if column.computed:
        value = computed(subsystem, relation)[column.name]
    else:
        value = subsystem.context.assign(default(subsystem, relation, column), column).sql
    subsystem.sqlite.execute(f"UPDATE {table_name(relation.key)} AS t0 SET {stored_name(column.name)} = {value}")


def _set_generated(subsystem: Subsystem, relation: Relation, old: Column, new: st.Generation | None) -> Relation:
    if new and new.identity is None and not new.expression:  # only ALWAYS or BY DEFAULT
        if not old.generated or old.computed:
            raise Rejected(-190, f"{old.name} is no identity column, ROWID or row change timestamp")
        return relation.with_column(old._replace(generated=new.when))
    if subsystem.platform == "zos":
        raise Rejected(-104, "Db2 for z/OS has no ALTER for how a column is generated")
    if bool(new) == bool(old.generated):
        raise Rejected(-190, f"{old.name} is {'already' if new else 'not'} generated")
    if not new:
        return _ungenerated(subsystem, relation, old).with_column(old._replace(generated="", computed=False))
    column = old._replace(generated=new.when, computed=bool(new.expression), default=None)
    relation = with_generation(subsystem, relation.with_column(column), column, new)
    if column.computed:
        _generate_in_all_rows(subsystem, relation, column)
    return relation


def _ungenerated(subsystem: Subsystem, relation: Relation, column: Column) -> Relation:
    if column.identity:
        subsystem.define(counters.IDENTITY, relation.key, None)
    return relation._replace(
        expressions={name: text for name, text in relation.expressions.items() if name != column.name}
    )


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
    relation = relation.with_column(new)
    if relation.stored:
        _convert_values(subsystem, relation, old, new)
    only_longer = new == old._replace(type=old.type._replace(length=new.type.length))
    if old == new or (only_longer and new.type.name in ("VARCHAR", "VARGRAPHIC", *LOBS)):
        return relation
    return _needing_reorg(subsystem, relation)


def _convert_values(subsystem: Subsystem, relation: Relation, old: Column, new: Column) -> None:
    indexes = [index for index in relation.indexes if new.name in index.definition.columns]
    _without_indexes(subsystem, relation, indexes)
    for key in relation.foreign_keys:
        integrity.drop_index(subsystem, relation, key)
    name = stored_name(new.name)
    value = subsystem.context.assign(Expr(name, old.type, nullable=old.nullable), new).sql
    if value != name:
        subsystem.sqlite.execute(f"UPDATE {table_name(relation.key)} SET {name} = {value}")
    for index in indexes:
        storage.create_index(subsystem.sqlite, relation.table, *index)


def _needing_reorg(subsystem: Subsystem, relation: Relation) -> Relation:
    return relation._replace(reorg_pending=subsystem.platform == "luw")


def _rename_column(subsystem: Subsystem, relation: Relation, old: Column, new: str) -> Relation:
    if new in relation.table.columns:
        raise Rejected(-612, f"{relation.table} already has a column {new}")
    if old.computed:
        raise unsupported("a new name for a column that is generated from an expression")
    _in_storage(subsystem, relation, f"RENAME COLUMN {stored_name(old.name)} TO {stored_name(new)}")
    if old.identity:
        counters.rename(subsystem, relation.key, relation.table.name, new)

    def named(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new if name == old.name else name for name in names)

    def rekeyed(index: Index) -> Index:
        return index._replace(columns=named(index.columns), descending=named(index.descending))

    def to_parent(key: StoredForeignKey) -> StoredForeignKey:
        return key._replace(parent_columns=named(key.parent_columns))

    relation = foreign_keys.rewrite_own(subsystem, relation, lambda key: key._replace(columns=named(key.columns)))
    relation = foreign_keys.rewrite_children(subsystem, relation, to_parent)
    columns = [old._replace(name=new) if column == old else column for column in relation.table.columns.values()]
    indexes = tuple(index._replace(definition=rekeyed(index.definition)) for index in relation.indexes)
    relation = relation._replace(indexes=indexes, lobs_pending=named(relation.lobs_pending))
    keys = [rekeyed(key) for key in relation.table.indexes]
    return relation.changed({column.name: column for column in columns}).keyed(keys)


def _drop_column(subsystem: Subsystem, relation: Relation, column: Column) -> Relation:
    """Its indexes, keys and foreign keys go with it."""
    name, columns = column.name, dict(relation.table.columns)
    del columns[name]
    if not columns:
        raise Rejected(-195, f"{name} is the last column of {relation.table}", "42814")
    relation = _without_indexes(subsystem, relation, [i for i in relation.indexes if name in i.definition.columns])
    relation = foreign_keys.rewrite_own(subsystem, relation, lambda key: None if name in key.columns else key)
    relation = foreign_keys.rewrite_children(subsystem, relation, lambda k: None if name in k.parent_columns else k)
    relation = _ungenerated(subsystem, relation, column)
    _in_storage(subsystem, relation, f"DROP COLUMN {stored_name(name)}")
    relation = relation._replace(lobs_pending=tuple(lob for lob in relation.lobs_pending if lob != name))
    keys = [key for key in relation.table.indexes if name not in key.columns]
    return _needing_reorg(subsystem, relation.changed(columns).keyed(keys))


def rename_table(subsystem: Subsystem, statement: st.RenameTable) -> None:
    relation = base_table(subsystem, statement.table)
    name = unused(subsystem, (relation.table.schema, statement.new_name))
    if subsystem.linked("BASE", relation.key) or relation.triggers:
        raise Rejected(-750, f"{relation.table} cannot be renamed, because other objects depend on it", "42986")
    for key in relation.foreign_keys:
        integrity.drop_index(subsystem, relation, key)
    relation = foreign_keys.rewrite_children(subsystem, relation, lambda key: key._replace(parent=name))
    _in_storage(subsystem, relation, f"RENAME TO {table_name(name)}")
    for column in relation.table.columns.values():
        if column.identity:
            counters.rename(subsystem, relation.key, statement.new_name, column.name)
    subsystem.remove(relation.key)
    subsystem.save(relation._replace(table=relation.table._replace(name=statement.new_name)))
