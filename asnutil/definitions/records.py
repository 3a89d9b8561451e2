"""One kind of an engine's definitions: as they are stored, and as they are to be."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from asnutil.control import rows
from asnutil.control.rows import Layout
from asnutil.control.state import Control
from asnutil.db2.database import Record
from asnutil.db2.model import STRINGS
from asnutil.definitions import differences
from asnutil.definitions.differences import Change
from asnutil.definitions.index import RecordIndex
from asnutil.definitions.kinds import HalfKind, Kind, Name
from asnutil.messages import asnclp as msg
from asnutil.messages import nearest

R = TypeVar("R", bound=NamedTuple)
_MOST_NAMES_FOR_A_HINT = 1000


class Records(Generic[R]):
    def __init__(self, kind: Kind, control: Control, *, stored: bool) -> None:
        """Tables that are yet to be made are not `stored`, and have no rows."""
        self.kind, self.control = kind, control
        self._stored = control if stored else None
        self.removed: set[Name] = set()  # also those that were made again afterwards
        self._option_defaults: dict[Layout[Any], Record] = {}
        self._indexes: dict[tuple[str, ...], RecordIndex] = {}

    @cached_property
    def before(self) -> Mapping[Name, R]:
        tables = [self.kind.layout, *([self.kind.columns] if isinstance(self.kind, HalfKind) else [])]
        for layout in tables:
            self._check(layout, dict.fromkeys(layout.key, ""))
        stored = self._stored if self._stored and all(self._stored.has(layout.table) for layout in tables) else None
        found = self.kind.read(stored).values() if stored else ()
        return {self.kind.name_of(record): record for record in found}

    @cached_property
    def after(self) -> dict[Name, R]:
        return dict(self.before)

    @property
    def is_read(self) -> bool:
        return "after" in vars(self)

    def repaired(self, control: Control) -> None:
        """Go on in tables that the plan makes whole. Their rows are read from those that are there now."""
        self.control = control
        vars(self).pop("_table_defaults", None)

    def __iter__(self) -> Iterator[R]:
        return (self.after[name] for name in sorted(self.after))

    def get(self, *name: str) -> R | None:
        return self.after.get(name)

    def require(self, *name: str) -> R:
        if name in self.after:
            return self.after[name]
        known = [other[0] for other in self.after] if len(self.after) <= _MOST_NAMES_FOR_A_HINT else []
        noun = self.kind.noun if isinstance(self.kind, HalfKind) else "queue map"
        raise msg.MISSING.error(schema=self.control, noun=noun, name=name[0], hint=nearest(name[0], known))

    def find(self, **values: object) -> list[R]:
        """By fields and properties, in the order of their names."""
        fields = tuple(values)
        if fields not in self._indexes:
            self._indexes[fields] = RecordIndex(fields, self.after)
        return [self.after[name] for name in self._indexes[fields].find(*values.values())]

    def has_column(self, column: str) -> bool:
        return self.control.has(self.kind.layout.table, column)

    def with_values(self, record: R, values: Record) -> R:
        """Of values by IBM's names for the columns, those that belong in this table."""
        columns, key = self._table_defaults.keys(), self.kind.key_columns
        own = {column: value for column, value in values.items() if column in columns and column not in key}
        changed: R = self.kind.layout.with_values(record, own)
        return changed

    def default(self, column: str) -> Any:
        return self._table_defaults.get(column)

    @cached_property
    def _table_defaults(self) -> Record:
        table = self.control.tables.get(self.kind.layout.table)
        return dict.fromkeys(table.columns) | differences.defaults(table) if table else {}

    def put(self, record: R) -> Name:
        layout, name = self.kind.layout, self.kind.name_of(record)
        old = self.after.get(name)
        self._check(layout, differences.altered(layout, old, record) if old else layout.to_row(record))
        if old:
            self._unindex(name)
        elif name in self.before:
            record = self._whole(record, self.before[name])
        self.after[name] = record
        for index in self._indexes.values():
            index.add(name, record)
        return name

    def remove(self, name: Name) -> None:
        self._unindex(name)
        del self.after[name]
        self.removed.add(name)

    def _unindex(self, name: Name) -> None:
        for index in self._indexes.values():
            index.remove(name, self.after[name])

    def _whole(self, record: Any, dropped: Any) -> Any:
        """One that takes the place of a dropped one names every option, so that no old value stays."""
        record = self._with_all_options(self.kind.layout, record)._replace(state_time=dropped.state_time)
        if isinstance(self.kind, HalfKind):
            columns = [self._with_all_options(self.kind.columns, column) for column in record.columns]
            record = record._replace(columns=tuple(columns))
        return record

    def _with_all_options(self, layout: Layout[Any], record: Any) -> Any:
        if layout not in self._option_defaults:
            found = differences.defaults(self.control.tables[layout.table])
            stored_elsewhere = {*layout.fields, *layout.key}
            self._option_defaults[layout] = {c: value for c, value in found.items() if c not in stored_elsewhere}
        return layout.with_values(record, {**self._option_defaults[layout], **record.options})

    def _check(self, layout: Layout[Any], row: Record) -> None:
        table = self.control.tables.get(layout.table)
        for name, value in row.items():
            if value is None:
                continue
            if not table or name not in table.columns:
                raise msg.DAMAGED.error(schema=self.control, item=f"{layout.table}.{name}")
            room = table.columns[name].type
            if isinstance(value, str) and room.name in STRINGS and len(value.encode()) > room.length:
                raise msg.TOO_LONG.error(value=value[:60], column=f"{layout.table}.{name}", limit=room.length)

    def changes(self) -> Iterator[Change]:
        for change in differences.changes(self.control, self.kind, self.before, self.after) if self.is_read else ():
            over_strays = not change.old and change.name in self._strays
            yield change._replace(dropped=bool(change.old) and change.name in self.removed, over_strays=over_strays)

    @cached_property
    def _strays(self) -> set[Name]:
        if not (self._stored and isinstance(self.kind, HalfKind)):
            return set()
        if not (self._stored.has(self.kind.layout.table) and self._stored.has(self.kind.columns.table)):
            return set()
        return rows.stray_columns(self._stored, self.kind.layout, self.kind.columns)
