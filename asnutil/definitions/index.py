"""Finds records by the values of their fields, without looking through all of them each time."""

from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any

from asnutil.definitions.kinds import Name


class RecordIndex:
    def __init__(self, fields: Iterable[str], records: Mapping[Name, Any]) -> None:
        self._values = attrgetter(*fields)
        self._names: dict[Any, list[Name]] = {}
        for name, record in records.items():
            self.add(name, record)

    def add(self, name: Name, record: Any) -> None:
        self._names.setdefault(self._values(record), []).append(name)

    def remove(self, name: Name, record: Any) -> None:
        self._names[self._values(record)].remove(name)

    def find(self, *values: object) -> list[Name]:
        return sorted(self._names.get(values if len(values) > 1 else values[0], ()))
