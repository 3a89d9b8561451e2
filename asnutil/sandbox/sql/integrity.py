"""Holds rows to their foreign keys. As in Db2, a statement is judged once all its rows have changed."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from asnutil.db2.database import Record
from asnutil.db2.model import Column
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.objects import Relation, StoredForeignKey
from asnutil.sandbox.sql.values import converter
from asnutil.sandbox.storage import compared_name, stored_name, table_name
from asnutil.sandbox.subsystem import Subsystem

Values = tuple[Any, ...]


class Relationship(NamedTuple):
    child: Relation
    key: StoredForeignKey
    parent: Relation

    def __str__(self) -> str:
        return f"{self.child.table}.{self.key.name}"


def to_parents(subsystem: Subsystem, child: Relation) -> list[Relationship]:
    return [Relationship(child, key, subsystem.existing(key.parent)) for key in child.foreign_keys if key.checked]


def to_children(subsystem: Subsystem, parent: Relation) -> list[Relationship]:
    children = [subsystem.existing(name) for name in sorted(set(subsystem.linked("PARENT", parent.key)))]
    return [
        Relationship(child, key, parent)
        for child in children
        for key in child.foreign_keys
        if key.parent == parent.key and key.checked
    ]


def watched_columns(subsystem: Subsystem, relation: Relation) -> list[str]:
    """Those whose values the functions below need of a changed row."""
    own = [name for key in relation.foreign_keys if key.checked for name in key.columns]
    referred_to = [name for link in to_children(subsystem, relation) for name in link.key.parent_columns]
    return list(dict.fromkeys(own + referred_to))


def inserted(subsystem: Subsystem, relation: Relation, rows: Sequence[Record]) -> None:
    for link in to_parents(subsystem, relation):
        _check_parents(subsystem, link, _keys(rows, link.key.columns))


def updated(subsystem: Subsystem, relation: Relation, old: Sequence[Record], new: Sequence[Record]) -> None:
    for link in to_parents(subsystem, relation):
        _check_parents(subsystem, link, _keys(new, link.key.columns))
    for link in to_children(subsystem, relation):
        gone = _keys(old, link.key.parent_columns) - _keys(new, link.key.parent_columns)
        for values in gone:
            if _has_child(subsystem, link, values) and not _has_parent(subsystem, link, values):
                raise Rejected(-531, f"the parent key has dependent rows under {link}, and cannot be updated")


def deleted(subsystem: Subsystem, relation: Relation, rows: Sequence[Record]) -> None:
    """Apply the delete rules. RESTRICT is checked before what cascades, and NO ACTION after it."""
    waiting, no_action = deque([(relation, rows)]), []
    while waiting:
        parent, gone = waiting.popleft()
        for link in sorted(to_children(subsystem, parent), key=lambda link: link.key.delete_rule != "R"):
            keys = _keys(gone, link.key.parent_columns)
            if link.key.delete_rule == "R":
                _check_childless(subsystem, link, keys)
            elif link.key.delete_rule == "A":
                no_action.append((link, keys))
            elif link.key.delete_rule == "N":
                _set_null(subsystem, link, keys)
            elif cascaded := _cascade(subsystem, link, keys):
                waiting.append((link.child, cascaded))
    for link, keys in no_action:
        _check_childless(subsystem, link, keys)


def check_all_rows(subsystem: Subsystem, child: Relation, key: StoredForeignKey) -> None:
    if not (key.checked and child.stored):
        return
    link = Relationship(child, key, subsystem.existing(key.parent))
    sql = f"SELECT DISTINCT {', '.join(map(stored_name, key.columns))} FROM {table_name(child.key)}"
    for values in subsystem.sqlite.execute(sql).fetchall():
        if None not in values and not _has_parent(subsystem, link, values):
            raise Rejected(-667, f"{link} cannot be enforced, because a row has no parent in {link.parent.table}")


def _keys(rows: Sequence[Record], columns: Sequence[str]) -> set[Values]:
    """A key with a null in it neither has nor needs a match."""
    keys = {tuple(row[name] for name in columns) for row in rows}
    return {key for key in keys if None not in key}


def _check_parents(subsystem: Subsystem, link: Relationship, keys: set[Values]) -> None:
    if not all(_has_parent(subsystem, link, values) for values in keys):
        raise Rejected(-530, f"the value of the foreign key {link} is no key of {link.parent.table}")


def _check_childless(subsystem: Subsystem, link: Relationship, keys: set[Values]) -> None:
    if any(_has_child(subsystem, link, values) for values in keys):
        raise Rejected(-532, f"the relationship {link} restricts the deletion of a row of {link.parent.table}")


def _cascade(subsystem: Subsystem, link: Relationship, keys: set[Values]) -> list[Record]:
    names = watched_columns(subsystem, link.child)
    head, tail = f"DELETE FROM {table_name(link.child.key)}", f"RETURNING {', '.join(map(stored_name, names))}"
    rows = [row for values in keys for row in _on_children(subsystem, link, values, head, tail)]
    return [dict(zip(names, row, strict=True)) for row in rows]


def _set_null(subsystem: Subsystem, link: Relationship, keys: set[Values]) -> None:
    nullable = [name for name in link.key.columns if link.child.table.columns[name].nullable]
    head = f"UPDATE {table_name(link.child.key)} SET {', '.join(f'{stored_name(name)} = NULL' for name in nullable)}"
    for values in keys:
        _on_children(subsystem, link, values, head)


# Looking rows up


def _has_parent(subsystem: Subsystem, link: Relationship, values: Values) -> bool:
    head = f"SELECT 1 FROM {table_name(link.parent.key)}"
    return bool(_on_rows(subsystem, link.parent, link.key.parent_columns, values, head, "LIMIT 1"))


def _has_child(subsystem: Subsystem, link: Relationship, values: Values) -> bool:
    return bool(_on_children(subsystem, link, values, f"SELECT 1 FROM {table_name(link.child.key)}", "LIMIT 1"))


def _on_children(subsystem: Subsystem, link: Relationship, values: Values, head: str, tail: str = "") -> list[Values]:
    child = link.child
    if child.stored:  # without an index, each parent would cost a scan
        keys = ", ".join(compared_name(child.table.columns[name]) for name in link.key.columns)
        index = _index_name(child, link.key)
        subsystem.sqlite.execute(f"CREATE INDEX IF NOT EXISTS {index} ON {table_name(child.key)} ({keys})")
    return _on_rows(subsystem, child, link.key.columns, values, head, tail)


def _on_rows(
    subsystem: Subsystem, relation: Relation, names: Sequence[str], values: Values, head: str, tail: str
) -> list[Values]:
    if not relation.stored:
        return []
    columns = [relation.table.columns[name] for name in names]
    where = " AND ".join(f"{compared_name(column)} = ?" for column in columns)
    bound = list(_as_stored(subsystem, columns, values))
    return subsystem.sqlite.execute(f"{head} WHERE {where} {tail}", bound).fetchall()


def _as_stored(subsystem: Subsystem, columns: Sequence[Column], values: Values) -> Iterator[Any]:
    """The two ends of a foreign key may differ in type. A value that the column cannot hold matches nothing."""
    for column, value in zip(columns, values, strict=True):
        try:
            yield converter(column.type, subsystem.platform, column.name)(value)
        except Rejected:
            yield None


def _index_name(child: Relation, key: StoredForeignKey) -> str:
    return table_name(child.key, f".FOREIGN.{key.name}")


def drop_index(subsystem: Subsystem, child: Relation, key: StoredForeignKey) -> None:
    subsystem.sqlite.execute(f"DROP INDEX IF EXISTS {_index_name(child, key)}")
