"""One side's query: made for a table, or a user's SELECT taken apart to nest it and to find its key and table."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from asnutil.db2.fragments import Part, fragment, text
from asnutil.db2.model import Key
from asnutil.db2.sql import identifiers, qualified

_LAST_CLAUSES = ("FOR READ", "FOR FETCH", "OPTIMIZE FOR", "WITH UR", "WITH CS", "WITH RS", "WITH RR")
_LIMITS = ("FETCH FIRST", "FETCH NEXT", "LIMIT ", "OFFSET ")
_NOT_ONE_TABLE = {"DISTINCT", "GROUP", "HAVING", "UNION", "EXCEPT", "INTERSECT"}


class Origin(NamedTuple):
    """The one table that a query takes rows from as they are."""

    table: Key  # with an empty schema if the query names none
    columns: tuple[str | None, ...]  # None for an expression; empty for *
    condition: str = ""
    condition_names: frozenset[str] = frozenset()


class RowQuery(NamedTuple):
    body: str
    key: tuple[str | int, ...] = ()  # names, or positions from 1
    origin: Origin | None = None
    common_tables: str = ""  # what stands after its WITH
    uncommitted: bool = False


class _Reference(NamedTuple):
    names: list[str]  # the parts of a dotted name
    alias: str | None


def where(condition: str) -> str:
    return f" WHERE {condition}" if condition else ""


def of_table(table: Key, columns: Sequence[str], condition: str = "", key: Sequence[int] = ()) -> RowQuery:
    body = f"SELECT {identifiers(columns)} FROM {qualified(*table)}{where(condition)}"
    return RowQuery(body, tuple(key), Origin(table, tuple(columns), condition))


def condition(sql: str, row: str = "") -> str:
    """A search condition or an expression, without its WHERE. Each :COLUMN becomes a column of the table `row`."""
    parts = fragment(sql)
    if parts and parts[0].text.upper() == "WHERE":
        del parts[0]
    qualifier = f" {row}." if row else " "
    return text(part._replace(text=qualifier, gap="") if part.text == ":" else part for part in parts)


def parse(sql: str) -> RowQuery:
    """ValueError with the reason."""
    parts = fragment(sql)
    start = _find(parts, "SELECT ")
    if start == len(parts) or (start and parts[0].text.upper() != "WITH"):
        raise ValueError("it must start with SELECT or WITH")
    common_tables, parts = text(parts[1:start]), parts[start:]
    uncommitted = _find(parts, "WITH UR") < len(parts)
    parts = parts[: _find(parts, *_LAST_CLAUSES)]
    order, limit = _find(parts, "ORDER BY"), _find(parts, *_LIMITS)
    key = tuple(map(_key_part, _items(parts[order + 2 : limit]))) if order < len(parts) else ()
    if limit < len(parts):  # the order then decides which rows there are
        return RowQuery(text(parts), key, None, common_tables, uncommitted)
    origin = None if common_tables else _origin(parts[:order])
    return RowQuery(text(parts[:order]), key, origin, common_tables, uncommitted)


def _find(parts: list[Part], *phrases: str) -> int:
    """Where the first of these one- or two-word phrases starts outside parentheses, or else the end."""
    words = ["" if part.depth else part.text.upper() for part in parts]
    for at, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=False)):
        if f"{word} {following}" in phrases or f"{word} " in phrases:
            return at
    return len(parts)


def _items(parts: list[Part]) -> list[list[Part]]:
    items: list[list[Part]] = [[]]
    for part in parts:
        if part.text == "," and not part.depth:
            items.append([])
        else:
            items[-1].append(part)
    return items


def _reference(parts: list[Part]) -> _Reference | None:
    """A dotted name and the alias after it, if that is all."""
    shape = "".join("A" if part.text.upper() == "AS" else "n" if part.name else part.text[:2] for part in parts)
    match = re.fullmatch(r"(n(?:\.n)*)(A?n)?", shape)
    if not match or parts[0].text.upper() == "CURRENT":
        return None
    names = [str(part.name) for part in parts[: match.end(1) : 2]]
    return _Reference(names, parts[-1].name if match[2] else None)


def _key_part(parts: list[Part]) -> str | int:
    parts = parts[: _find(parts, "ASC ", "DESC ", "NULLS FIRST", "NULLS LAST")]
    if re.fullmatch("[0-9]{1,4}", text(parts)):
        return int(text(parts))
    reference = _reference(parts)
    if not reference or reference.alias:
        raise ValueError(f"ORDER BY takes the names or positions of selected columns, not '{text(parts)[:80]}'")
    return reference.names[-1]


def _origin(parts: list[Part]) -> Origin | None:
    at_from, at_where = _find(parts, "FROM "), _find(parts, "WHERE ")
    table = _reference(parts[at_from + 1 : at_where])
    if not table or len(table.names) > 2 or _find(parts, *(f"{word} " for word in _NOT_ONE_TABLE)) < len(parts):
        return None
    columns = _selected(_items(parts[1:at_from]))
    rest = _without_alias(parts[at_where + 1 :], table.alias)
    if columns is None or rest is None:
        return None
    schema, name = ["", *table.names][-2:]
    return Origin((schema, name), columns, text(rest), frozenset(part.name for part in rest if part.name))


def _selected(items: list[list[Part]]) -> tuple[str | None, ...] | None:
    if any(item and item[-1].text == "*" for item in items):
        return () if len(items) == 1 else None
    references = map(_reference, items)
    return tuple(reference.names[-1] if reference else None for reference in references)


def _without_alias(parts: list[Part], alias: str | None) -> list[Part] | None:
    """A repair's statements have no correlation name. None if a subselect may need it."""
    if not alias:
        return parts
    if any(part.text.upper() == "SELECT" for part in parts):
        return None
    uses = {at for at, part in enumerate(parts[:-1]) if part.name == alias and parts[at + 1].text == "."}
    return [part._replace(text="") if at in uses or at - 1 in uses else part for at, part in enumerate(parts)]
