"""A table as DDL would leave it. ValueError says why a change does not fit the table."""

from asnutil.db2 import statements as st
from asnutil.db2.model import Column, Index, Table


def with_index(table: Table, index: Index) -> Table:
    """A key and the unique index that enforces it are one."""
    if missing := [column for column in index.columns if column not in table.columns]:
        raise ValueError(f"{table.name} has no column {missing[0]}")
    twins = (have for have in table.indexes if have.columns == index.columns and have.unique and index.unique)
    if twin := next(twins, None):
        key, named = (twin, index) if twin.kind == "primary" else (index, twin)
        index = named._replace(kind=key.kind)
    return table._replace(indexes=(*(have for have in table.indexes if have is not twin), index))


def without_index(table: Table, name: str) -> Table:
    """With no name, without its primary key."""
    kept = (index for index in table.indexes if (index.name != name if name else index.kind != "primary"))
    return table._replace(indexes=tuple(kept))


def altered(table: Table, alteration: st.Alteration) -> Table:
    match alteration:
        case st.AddColumn(column):
            return table._replace(columns={**table.columns, column.name: column})
        case st.AddKey(key):
            return with_index(table, key)
        case st.DropKey(name):
            return without_index(table, name)
        case st.SetDataCapture(on):
            return table._replace(data_capture=on)
        case st.SetEnforced() | st.ChangePartitions():
            return table
    return _with_column_changed(table, alteration)


def _with_column_changed(table: Table, change: st.ColumnChange) -> Table:
    name = change.column
    if name not in table.columns:
        raise ValueError(f"{table.name} has no column {name}")
    if isinstance(change, st.DropColumn):
        table = table._replace(indexes=tuple(index for index in table.indexes if name not in index.columns))
    elif isinstance(change, st.RenameColumn):
        table = table._replace(indexes=tuple(_renamed(index, change) for index in table.indexes))
    columns = [_changed(column, change) if column.name == name else column for column in table.columns.values()]
    return table._replace(columns={column.name: column for column in columns if column})


def _changed(column: Column, change: st.ColumnChange) -> Column | None:
    match change:
        case st.SetType(_, data_type):
            return column._replace(type=data_type)
        case st.SetDefault(_, default):
            return column._replace(default=column.type.implicit_default if default == "" else default)
        case st.SetNullable(_, nullable):
            return column._replace(nullable=nullable)
        case st.SetGenerated(_, generation):
            return column._replace(generated=generation.when if generation else "")
        case st.RenameColumn(_, name):
            return column._replace(name=name)
        case st.DropColumn():
            return None
    return column


def _renamed(index: Index, change: st.RenameColumn) -> Index:
    def named(columns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(change.new_name if name == change.column else name for name in columns)

    return index._replace(columns=named(index.columns), descending=named(index.descending))
