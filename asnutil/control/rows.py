"""Where the model is stored: each record's table, and the way from a row to a record and back."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property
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

    @cached_property
    def _types(self) -> dict[str, Any]:
        annotations = self.record.__annotations__
        return {field: (get_args(annotations[field]) or [annotations[field]])[0] for field in self.fields.values()}

    def from_row(self, row: Record) -> R:
        """A column that is null, or that an older level lacks, leaves its field's default."""
        values: dict[str, Any] = {}
        options = {}
        for column, value in row.items():
            field = self.fields.get(column)
            if field is None:
                options[column] = value
            elif value is not None and value != "":
                kind = self._types[field]
                values[field] = value == "Y" if kind is bool else kind(value)
            elif field not in self.record._field_defaults:
                values[field] = ""
        make: Callable[..., R] = self.record
        return make(**values, options=MappingProxyType(options))

    def to_row(self, record: R) -> Record:
        """With null for an empty field. The caller leaves out the columns that its level lacks."""
        values = record._asdict()
        return {**values["options"], **{column: _stored(values[field]) for column, field in self.fields.items()}}

    def read(self, control: Control, *, without_key: bool = False) -> Iterator[tuple[Row, R]]:
        """Each row's key and record, in one query and without locks, so that no engine waits for us."""
        if not control.has(self.table):
            raise msg.NO_TABLES.error(db=control.db.name, schema=control.schema, table=self.table)
        columns = [name for name in control.tables[self.table].columns if not (without_key and name in self.key)]
        sql = f"SELECT {identifiers([*self.key, *columns])} FROM {control.name(self.table)} WITH UR"

        @cache  # many tables have the same columns, which then share one record
        def record(values: Row) -> R:
            given = zip(columns, values, strict=True)
            return self.from_row({name: value if name in _MAY_BE_BLANK else _unpadded(value) for name, value in given})

        size = len(self.key)
        for row in stream(control.db, f"{control.schema}.{self.table}", sql):
            yield tuple(map(_unpadded, row[:size])), record(row[size:])


def _stored(value: object) -> object:
    if isinstance(value, bool):
        return "Y" if value else "N"
    return None if value == "" else getattr(value, "value", value)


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
