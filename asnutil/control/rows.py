"""Where the model is stored: each record's table, and the way from a row to a record and back."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from functools import cached_property, lru_cache
from itertools import chain
from operator import attrgetter
from sys import intern
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, TypeVar, get_args

from asnutil.control.letters import OPEN_STATES, SignalState
from asnutil.control.model import (
    PLAIN,
    WITH_COLUMNS,
    ApplyHalf,
    CaptureHalf,
    ColumnMapping,
    Options,
    ReceiveEnd,
    SendEnd,
    SentSignal,
    Signal,
    SourceColumn,
)
from asnutil.control.state import Control
from asnutil.db2.database import Record, Row, stream
from asnutil.db2.sql import identifiers, literals
from asnutil.messages import control as msg

R = TypeVar("R", bound=NamedTuple)
_REMEMBERED = 4096
_options = attrgetter("options")

SIGNALS = "IBMQREP_SIGNAL"
ABOUT_A_SUBSCRIPTION = f"SIGNAL_TYPE = 'CMD' AND SIGNAL_SUBTYPE IN ({literals(PLAIN + WITH_COLUMNS)})"
_MAY_BE_BLANK = frozenset({"COLUMN_DELIMITER", "STRING_DELIMITER", "RECORD_DELIMITER", "DECIMAL_POINT"})
STILL_OPEN = f"SIGNAL_STATE IN ({literals(OPEN_STATES)})"


class Layout(Generic[R]):
    """How one kind of record lies in its table. `renamed` gives the columns that differ from their fields' names."""

    def __init__(self, table: str, record: type[R], key: tuple[str, ...], **renamed: str) -> None:
        self.table, self.record = table, record
        self.key = key  # the columns that find a record; for those of columns, their subscription
        stored = [field for field in record._fields if field not in ("options", "columns")]
        self.fields = {renamed.get(field, field.upper()): field for field in stored}  # by column
        self.field_values: Callable[[R], Row] = attrgetter(*stored)

    def column(self, field: str) -> str:
        return next(column for column, its_field in self.fields.items() if its_field == field)

    @cached_property
    def _readers(self) -> dict[str, Callable[[Any], Any]]:
        """By column, what makes its field's value. A null leaves the field's default."""
        types, defaults = self.record.__annotations__, self.record._field_defaults
        return {column: _reader(types[field], defaults.get(field, "")) for column, field in self.fields.items()}

    def with_values(self, record: R, values: Record) -> R:
        """The record with new values, which are given by IBM's names for the columns."""
        changed: Record = {self.fields[c]: self._readers[c](value) for c, value in values.items() if c in self.fields}
        if options := {column: value for column, value in values.items() if column not in self.fields}:
            changed["options"] = _shared(tuple({**record._asdict()["options"], **options}.items()))
        return record._replace(**changed)

    def to_row(self, record: R) -> Record:
        """With null for an empty field. The caller leaves out the columns that its level lacks."""
        row = dict(zip(self.fields, map(_stored, self.field_values(record)), strict=True))
        row.update(_options(record).items())
        return row

    def to_columns(self, records: Sequence[R]) -> dict[str, Sequence[object]]:
        """The same for many at once, and much faster: each column's values, in the records' order."""
        by_field = zip(*map(self.field_values, records), strict=True)
        found: dict[str, Sequence[object]] = {
            column: list(map(_stored, values)) for column, values in zip(self.fields, by_field, strict=True)
        }
        options = list(map(_options, records))
        for column in dict.fromkeys(chain.from_iterable(filter(None, options))):
            found[column] = [its_options.get(column) for its_options in options]
        return found

    def read(self, control: Control, *, without_key: bool = False) -> Iterator[tuple[Row, R]]:
        """Each row's key and record, in one query and without locks, so that no engine waits for us.

        A column that an older level lacks leaves its field's default.
        """
        if not control.has(self.table):
            raise msg.NO_TABLES.error(db=control.db.name, schema=control.schema, table=self.table)
        present = [name for name in control.tables[self.table].columns if not (without_key and name in self.key)]
        columns = [column for column in self.fields if column in present]
        others = [column for column in present if column not in self.fields]
        sql = f"SELECT {identifiers([*self.key, *columns, *others])} FROM {control.name(self.table)} WITH UR"
        make: Callable[..., R] = self.record
        readers = [(self.fields[column], self._readers[column]) for column in columns]

        @lru_cache(_REMEMBERED)
        def options(values: Row) -> Options:
            given = zip(others, values, strict=True)
            return MappingProxyType({c: value if c in _MAY_BE_BLANK else _unpadded(value) for c, value in given})

        @lru_cache(_REMEMBERED)  # many tables have the same columns, which then share one record
        def record(values: Row) -> R:
            fields = {field: read(value) for (field, read), value in zip(readers, values, strict=False)}
            return make(**fields, options=options(values[len(columns) :]))

        size = len(self.key)
        for row in stream(control.db, f"{control.schema}.{self.table}", sql):
            yield _unpadded_key(row[:size]), record(row[size:])


def _reader(annotation: Any, default: Any) -> Callable[[Any], Any]:
    kind = (get_args(annotation) or [annotation])[0]  # X of X | None

    def text(value: Any) -> Any:
        return (value and intern(str(value).rstrip(" "))) or default

    @lru_cache(_REMEMBERED)
    def other(padded: Any) -> Any:
        value = _unpadded(padded)
        if value is None or value == "":
            return default
        return value == "Y" if kind is bool else kind(value)

    return text if kind is str else other


@lru_cache(_REMEMBERED)
def _shared(options: tuple[tuple[str, Any], ...]) -> Options:
    return MappingProxyType(dict(options))


@lru_cache(_REMEMBERED, typed=True)
def _stored(value: object) -> object:
    if type(value) is str:
        return value or None
    if isinstance(value, bool):
        return "Y" if value else "N"
    return value.value if isinstance(value, Enum) else value


@lru_cache(_REMEMBERED)
def _unpadded_key(key: Row) -> Row:
    return tuple(map(_unpadded, key))


def _unpadded(value: Any) -> Any:
    return intern(value.rstrip(" ")) if isinstance(value, str) else value


SEND_ENDS = Layout("IBMQREP_SENDQUEUES", SendEnd, ("SENDQ",), map_name="PUBQMAPNAME")
RECEIVE_ENDS = Layout("IBMQREP_RECVQUEUES", ReceiveEnd, ("RECVQ",), map_name="REPQMAPNAME")
CAPTURE_HALVES = Layout(
    "IBMQREP_SUBS",
    CaptureHalf,
    ("SUBNAME",),
    name="SUBNAME",
    load_phase="HAS_LOADPHASE",
    ignore_triggers="IGNTRIG",
    ignore_cascades="IGNCASDEL",
    ignore_set_null="IGNSETNULL",
    adds_columns="REPL_ADDCOL",
)
APPLY_HALVES = Layout(
    "IBMQREP_TARGETS",
    ApplyHalf,
    ("SUBNAME", "RECVQ"),
    name="SUBNAME",
    federated_server="FEDERATED_TGT_SRVR",
    load_phase="HAS_LOADPHASE",
    ok_sqlstates="OKSQLSTATES",
)
SOURCE_COLUMNS = Layout(
    "IBMQREP_SRC_COLS", SourceColumn, ("SUBNAME",), name="SRC_COLNAME", key_position="IS_KEY", flags="COL_OPTIONS_FLAG"
)
COLUMN_MAPPINGS = Layout(
    "IBMQREP_TRG_COLS",
    ColumnMapping,
    ("SUBNAME", "RECVQ"),
    target="TARGET_COLNAME",
    source="SOURCE_COLNAME",
    position="TARGET_COLNO",
    before_image="BEF_TARG_COLNAME",
)


def send_ends(control: Control) -> dict[str, SendEnd]:
    return dict(sorted((end.sendq, end) for _, end in SEND_ENDS.read(control)))


def receive_ends(control: Control) -> dict[str, ReceiveEnd]:
    return dict(sorted((end.recvq, end) for _, end in RECEIVE_ENDS.read(control)))


def capture_halves(control: Control) -> dict[str, CaptureHalf]:
    """By name, in order."""
    columns = _by_subscription(SOURCE_COLUMNS, control)
    halves = {}
    for key, half in CAPTURE_HALVES.read(control):
        halves[half.name] = half._replace(columns=tuple(sorted(columns[key], key=lambda column: column.name)))
    return dict(sorted(halves.items()))


def apply_halves(control: Control) -> dict[tuple[str, str], ApplyHalf]:
    """By name and receive queue, in order."""
    columns = _by_subscription(COLUMN_MAPPINGS, control)
    halves = {}
    for key, half in APPLY_HALVES.read(control):
        in_order = sorted(columns[key], key=lambda column: (column.position or 0, column.target))
        halves[half.name, half.recvq] = half._replace(columns=tuple(in_order))
    return dict(sorted(halves.items()))


def _by_subscription(layout: Layout[R], control: Control) -> dict[Row, list[R]]:
    found = defaultdict(list)
    for key, column in layout.read(control, without_key=True):
        found[key].append(column)
    return found


def stray_columns(control: Control, halves: Layout[Any], columns: Layout[Any]) -> set[Row]:
    """The keys of subscriptions that are gone, but whose rows for columns were left behind."""
    same = " AND ".join(f"H.{column} = C.{column}" for column in halves.key)
    gone = f"C WHERE NOT EXISTS (SELECT 1 FROM {control.name(halves.table)} H WHERE {same}) WITH UR"
    found = control.read(columns.table, f"DISTINCT {identifiers(halves.key)}", gone)
    return {tuple(row.values()) for row in found}


def names_where(control: Control, condition: str) -> list[str]:
    """The subscriptions and publications that a user's condition on Q Capture's rows picks."""
    return sorted(row["SUBNAME"] for row in control.read(CAPTURE_HALVES.table, "SUBNAME", f"WHERE ({condition})"))


def signals(control: Control, *conditions: str) -> list[SentSignal]:
    """Those about subscriptions, oldest first."""
    columns = "SIGNAL_TIME, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN, SIGNAL_STATE"
    where = " AND ".join([ABOUT_A_SUBSCRIPTION, *conditions])
    found = []
    for row in control.read(SIGNALS, columns, f"WHERE {where} ORDER BY SIGNAL_TIME WITH UR"):
        subtype, text = row["SIGNAL_SUBTYPE"], row["SIGNAL_INPUT_IN"] or ""
        subname, *named = [text] if subtype in PLAIN else [part.strip() for part in text.split(";")]
        signal = Signal(subtype, subname, tuple(named))
        found.append(SentSignal(row["SIGNAL_TIME"], signal, SignalState(row["SIGNAL_STATE"])))
    return found
