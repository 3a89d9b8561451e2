"""Names with * in them, as SCHEMA=, SUBNAME=, TABLES= and IGNORE= take them."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from asnutil.db2.model import Key


def matches(pattern: str, name: str) -> bool:
    """Only * is special: it stands for any text."""
    if "*" not in pattern:
        return pattern == name
    return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))


class Picked(NamedTuple):
    names: list[str]
    unmatched: list[str]  # the patterns that picked nothing


def pick(patterns: Iterable[str], names: Collection[str]) -> Picked:
    """In the order of the patterns, and each name once."""
    known = dict.fromkeys(names)
    chosen: dict[str, None] = {}
    unmatched = []
    for pattern in patterns:
        found = [pattern] if pattern in known else [name for name in known if matches(pattern, name)]
        chosen.update(dict.fromkeys(found))
        if not found:
            unmatched.append(pattern)
    return Picked(list(chosen), unmatched)


class TablePattern(NamedTuple):
    owner: str
    table: str
    column: str = ""  # empty for the whole table

    def __str__(self) -> str:
        return ".".join(filter(None, self))

    def covers(self, table: Key, column: str = "") -> bool:
        """Whether it takes in this whole table or, if one is given, this column of it."""
        owner, name = table
        if not (matches(self.owner, owner) and matches(self.table, name)):
            return False
        return not self.column or (bool(column) and matches(self.column, column))


def covered(patterns: Sequence[TablePattern], table: Key, column: str = "") -> bool:
    return any(pattern.covers(table, column) for pattern in patterns)
