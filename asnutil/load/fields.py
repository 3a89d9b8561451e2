"""One column's way from the source to the target: its values arrive exactly, or not at all."""

from collections.abc import Sequence
from typing import Any

from asnutil.db2.dialect import dialect
from asnutil.db2.model import LOBS, Column, DataType, Platform
from asnutil.db2.values import NUMBER_KINDS, fits, form_of, plain, stored

_SUBSTITUTES = ("\x1a", "\ufffd")
_SMALL_CLOB = 2**16
_MOST_BYTES = 4  # of a character


class DoesNotFit(Exception):
    """Its text names the column, and never the value."""


class Field:
    def __init__(self, source: DataType | None, column: Column, platform: Platform) -> None:
        """ValueError if no value could arrive as it is."""
        self.source, self.column, self._platform = source, column, platform
        target = column.type
        try:
            self.form = form_of(source, target)
        except ValueError as types:
            raise ValueError(f"{column.name} has the types {types}") from None
        if target.name == "ROWID" or (self.form.kind == "other" and source and source.name != target.name):
            raise ValueError(f"{column.name} is {target}, and cannot take the source's value")
        self.is_long = target.name in (*LOBS, "XML")
        self.holds_all = source is not None and target.holds(source)
        self._plain = plain(self.form)
        self._padding = target.length if target.name == "CHAR" and not target.bit else 0
        self._is_padded = source == target

    def marker(self, value: object = None) -> str:
        """The parameter marker. That of a CLOB depends on its value."""
        type = self.column.type
        if type.name.startswith("TIME"):  # as text, so that the driver cuts no digits
            return "CAST(? AS VARCHAR(40))"
        if type.name != "CLOB":
            return "?"
        size = _SMALL_CLOB  # for each value, ibm_db clears a buffer as large as its marker
        while size < _MOST_BYTES * len(str(value or "")):
            size *= 4
        return "?" if size >= type.length else f"CAST(? AS CLOB({size}){dialect(self._platform).AS_UNICODE})"

    def checked(self, values: Sequence[Any]) -> tuple[Sequence[Any], int]:
        """The values to bind, and how many of them hold a substitution character."""
        if self.form.kind != "text":
            return (values if self.holds_all else list(map(self._exact, values))), 0
        text = "".join(filter(None, values))
        if text.isascii() and self.holds_all and (self._is_padded or not self._padding) and "\x1a" not in text:
            return values, 0
        doubtful = sum(any(mark in value for mark in _SUBSTITUTES) for value in filter(None, values))
        return list(map(self._exact_text, values)), doubtful

    def _exact(self, value: Any) -> object:
        exact = self._fitting(self._plain(value))
        if self.form.kind in NUMBER_KINDS:
            return stored(exact, self.column.type)
        return exact if self.form.kind == "timestamp" else value

    def _exact_text(self, value: str | None) -> str | None:
        if value is None:
            return None
        if not fits(value, self.column, self._platform):  # its padding may be all that is too long
            value = str(self._fitting(self._plain(value)))
        # Before 3.2.9, ibm_db reads a CHAR value up to the column's length.
        return value + " " * (self._padding - len(value.encode()))

    def _fitting(self, value: Any) -> Any:
        if not fits(value, self.column, self._platform):
            raise DoesNotFit(f"{self.column.name}, {self.column.type}, cannot hold a value of the source")
        return value
