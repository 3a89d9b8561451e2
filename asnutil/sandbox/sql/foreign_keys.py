"""The definitions of foreign keys. integrity.py holds rows to them."""

from collections.abc import Callable, Iterable
from itertools import count

from asnutil.db2 import statements as st
from asnutil.db2.model import NUMBERS, DataType, Index, Name
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.objects import Relation, StoredForeignKey
from asnutil.sandbox.sql import integrity
from asnutil.sandbox.sql.lookup import base_table, check_columns
from asnutil.sandbox.sql.values import is_string
from asnutil.sandbox.subsystem import Subsystem


def add(subsystem: Subsystem, child: Name, keys: Iterable[st.ForeignKeyClause]) -> None:
    for given in keys:
        relation = subsystem.existing(child)
        key = _resolved(subsystem, relation, given)
        integrity.check_all_rows(subsystem, relation, key)
        subsystem.save(relation._replace(foreign_keys=(*relation.foreign_keys, key)))


def _resolved(subsystem: Subsystem, child: Relation, given: st.ForeignKeyClause) -> StoredForeignKey:
    parent = base_table(subsystem, given.parent)
    wanted = given.parent_columns or parent.primary_key
    if not wanted:
        raise Rejected(-539, f"{parent.table} has no primary key")
    check_columns(child.table, given.columns)
    check_columns(parent.table, wanted)
    parent_key, key_name = unique_key(subsystem, parent, wanted)
    if len(given.columns) != len(wanted):
        raise Rejected(-538, f"the foreign key and the key of {parent.table} differ in their number of columns")
    paired = dict(zip(wanted, given.columns, strict=True))
    columns = [child.table.columns[paired[name]] for name in parent_key.columns]
    for column, name in zip(columns, parent_key.columns, strict=True):
        if _family(column.type) != _family(parent.table.columns[name].type):
            raise Rejected(-538, f"the type of {column.name} does not suit that of {parent.table}.{name}")
    if given.delete_rule == "N" and not any(column.nullable for column in columns):
        raise Rejected(-629, "SET NULL needs a column in the foreign key that may be null")
    names = tuple(column.name for column in columns)
    name = _name(child, given.name)
    return StoredForeignKey(name, parent.key, given.delete_rule, names, parent_key.columns, given.enforced, key_name)


def _name(child: Relation, given: str) -> str:
    taken = {key.name for key in child.foreign_keys} | {key.name for key in child.table.indexes}
    if given in taken:
        raise Rejected(-601, f"the constraint {given} already exists")
    names = (f"FK{number}" for number in count(len(child.foreign_keys) + 1))
    return given or next(name for name in names if name not in taken)


def _family(type: DataType) -> str:
    return "number" if type.name in NUMBERS else "string" if is_string(type) else type.name


def unique_key(subsystem: Subsystem, parent: Relation, columns: tuple[str, ...]) -> tuple[Index, Name]:
    """The key with these columns, and the name that the catalog gives it: its constraint on LUW, its index on z/OS."""
    for key in parent.table.indexes:
        if set(key.columns) == set(columns) and (subsystem.platform == "luw" or key.kind == "primary"):
            return key, ("", key.name if subsystem.platform == "luw" else "")
    for index in parent.indexes if subsystem.platform == "zos" else ():
        if index.definition.unique and set(index.definition.columns) == set(columns):
            return index.definition, (index.schema, index.definition.name)
    raise Rejected(-573, f"{parent.table} has no unique key of the columns {', '.join(columns)}")


def set_enforced(subsystem: Subsystem, relation: Relation, change: st.SetEnforced) -> Relation:
    if subsystem.platform == "zos":
        raise Rejected(-104, "Db2 for z/OS has no ALTER FOREIGN KEY; drop the key, and add it again")
    old = next((key for key in relation.foreign_keys if key.name == change.name), None)
    if not old:
        raise Rejected(-204, f"the constraint {change.name} is an undefined name")
    new = old._replace(enforced=change.enforced)
    integrity.check_all_rows(subsystem, relation, new)
    return relation._replace(foreign_keys=tuple(new if key is old else key for key in relation.foreign_keys))


Rewrite = Callable[[StoredForeignKey], StoredForeignKey | None]  # None drops the key


def rewrite_own(subsystem: Subsystem, relation: Relation, rewrite: Rewrite) -> Relation:
    kept = []
    for key in relation.foreign_keys:
        new = rewrite(key)
        if new != key:
            integrity.drop_index(subsystem, relation, key)
        if new:
            kept.append(new)
    return relation._replace(foreign_keys=tuple(kept))


def rewrite_children(subsystem: Subsystem, parent: Relation, rewrite: Rewrite) -> Relation:
    """Change the keys that refer to this table. It comes back, not yet saved, since it may refer to itself."""

    def of_parent(key: StoredForeignKey) -> StoredForeignKey | None:
        return rewrite(key) if key.parent == parent.key else key

    for name in set(subsystem.linked("PARENT", parent.key)) - {parent.key}:
        subsystem.save(rewrite_own(subsystem, subsystem.existing(name), of_parent))
    return rewrite_own(subsystem, parent, of_parent)
