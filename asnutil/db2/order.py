"""In which order tables can be written, given their foreign keys."""

from collections.abc import Collection, Iterable
from graphlib import CycleError, TopologicalSorter

from asnutil.db2.model import ForeignKey, Key


def parents_first(tables: Collection[Key], foreign_keys: Iterable[ForeignKey]) -> list[tuple[Key, ...]]:
    """Groups of tables, each after all that it refers to. A group of several is a cycle, which has no such order."""
    edges = [(key.child, key.parent) for key in foreign_keys if key.child in tables and key.parent in tables]
    group: dict[Key, tuple[Key, ...]] = {table: (table,) for table in sorted(tables)}
    while True:
        sorter: TopologicalSorter[tuple[Key, ...]] = TopologicalSorter(dict.fromkeys(group.values(), ()))
        for child, parent in edges:
            if group[child] != group[parent]:
                sorter.add(group[child], group[parent])
        try:
            return list(sorter.static_order())
        except CycleError as error:
            cycle = tuple(sorted({table for member in error.args[1] for table in member}))
            group.update(dict.fromkeys(cycle, cycle))
