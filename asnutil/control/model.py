"""The definitions of Q Replication as plain data: the ends of queues, the halves of subscriptions, and signals.

A field is named after its column unless rows.py says otherwise, and is empty where the column is null. `options`
holds the columns that no program reasons about, by IBM's names, so that a definition can be written back whole.
"""

from collections.abc import Mapping
from itertools import pairwise
from types import MappingProxyType
from typing import Any, NamedTuple

from asnutil.control.letters import (
    Action,
    LoadPhase,
    MappingType,
    MessageFormat,
    QueueState,
    SignalState,
    State,
    Subtype,
    TargetType,
)
from asnutil.db2.model import Key
from asnutil.db2.sql import identifier
from asnutil.db2.tokens import tokens

Options = Mapping[str, Any]
NO_OPTIONS: Options = MappingProxyType({})

CAPSTART, CAPSTOP, LOADDONE, REINIT_SUB = PLAIN = ("CAPSTART", "CAPSTOP", "LOADDONE", "REINIT_SUB")
ADDCOL, ADD_KEY, REDEFINE_KEY = WITH_COLUMNS = ("ADDCOL", "ADD_REPL_KEY_COL", "REDEFINE_REPL_KEY")
VERSION_COLUMNS = ("ibmqrepVERTIME", "ibmqrepVERNODE")  # by which peers settle their conflicts


class Whereabouts(NamedTuple):
    """Where one end of a queue says that the other is. Any part may be empty."""

    alias: str
    server: str
    schema: str

    @property
    def database(self) -> str:
        return (self.alias or self.server).upper()

    def __str__(self) -> str:
        return f"{self.database or '?'}.{self.schema or '?'}"


class SendEnd(NamedTuple):
    """Q Capture's end of a queue map."""

    map_name: str
    sendq: str
    recvq: str = ""
    message_format: MessageFormat = MessageFormat.COMPACT
    heartbeat_interval: int | None = None  # milliseconds
    apply_server: str = ""
    apply_alias: str = ""
    apply_schema: str = ""
    apply_level: str = ""
    state: QueueState = QueueState.ACTIVE
    state_time: str = ""
    state_info: str = ""  # the id of the message that explains the state
    options: Options = NO_OPTIONS

    @property
    def publishes(self) -> bool:
        """Whether its messages go to an application, and not to a Q Apply."""
        return self.message_format != MessageFormat.COMPACT

    @property
    def other_end(self) -> Whereabouts:
        return Whereabouts(self.apply_alias, self.apply_server, self.apply_schema)


class ReceiveEnd(NamedTuple):
    """Q Apply's end of a queue map."""

    map_name: str
    recvq: str
    sendq: str = ""
    adminq: str = ""
    capture_server: str = ""
    capture_alias: str = ""
    capture_schema: str = ""
    capture_level: str = ""
    state: QueueState = QueueState.ACTIVE
    state_time: str = ""
    state_info: str = ""
    options: Options = NO_OPTIONS

    @property
    def other_end(self) -> Whereabouts:
        return Whereabouts(self.capture_alias, self.capture_server, self.capture_schema)


class SourceColumn(NamedTuple):
    """A column that Q Capture sends."""

    name: str
    key_position: int = 0  # from 1; 0 outside the key
    flags: str = "NNNNNNNNNN"
    options: Options = NO_OPTIONS

    @property
    def sends_before_value(self) -> bool:
        return self.flags.startswith("Y")


class ColumnMapping(NamedTuple):
    """What Q Apply puts into a target column: a source column, an expression, a constant or an audit value."""

    target: str
    source: str  # a column's name, or SQL in which :NAME is a column of the source row
    is_key: bool = False
    mapping_type: MappingType = MappingType.COLUMN
    position: int | None = None
    before_image: str = ""  # the target column that gets the old value
    options: Options = NO_OPTIONS

    @property
    def source_sql(self) -> str:
        """With its colons. Empty for an audit value, which Q Apply makes itself."""
        if self.mapping_type == MappingType.COLUMN:
            return identifier(self.source)
        return self.source if self.mapping_type == MappingType.EXPRESSION else ""

    @property
    def source_columns(self) -> tuple[str, ...]:
        """Those that its value is made from: none for a constant or an audit value."""
        if self.mapping_type == MappingType.COLUMN:
            return (self.source,)
        found = tokens(self.source_sql)
        return tuple(token.name for before, token in pairwise(found) if before.text == ":")


class CaptureHalf(NamedTuple):
    """What Q Capture knows of a subscription, and the whole of a publication."""

    name: str
    sendq: str
    source_owner: str
    source_name: str
    target_server: str = ""
    target_alias: str = ""
    target_owner: str = ""
    target_name: str = ""
    target_type: TargetType | None = None
    apply_schema: str = ""
    subtype: Subtype = Subtype.UNIDIRECTIONAL
    load_phase: LoadPhase = LoadPhase.AUTOMATIC
    search_condition: str = ""
    change_condition: str = ""
    suppress_deletes: bool = False
    ignore_triggers: bool = False
    ignore_cascades: bool = False
    ignore_set_null: bool = False
    before_values: bool = False
    changed_cols_only: bool = True
    adds_columns: bool = False  # a column that is added to the source is subscribed by itself
    state: State = State.NEW
    state_time: str = ""
    state_info: str = ""
    sub_id: int | None = None  # given when it first starts
    options: Options = NO_OPTIONS
    columns: tuple[SourceColumn, ...] = ()

    @property
    def source(self) -> Key:
        return self.source_owner, self.source_name

    @property
    def target(self) -> Key:
        return self.target_owner, self.target_name

    @property
    def subgroup(self) -> str:
        """What joins the directions of a two-way definition."""
        return self.options.get("SUBGROUP") or ""

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def key(self) -> tuple[str, ...]:
        """The source columns that find a row, in the key's order."""
        keyed = sorted((column for column in self.columns if column.key_position), key=lambda c: c.key_position)
        return tuple(column.name for column in keyed)


class ApplyHalf(NamedTuple):
    """What Q Apply knows of a subscription. Its name is unique only on its receive queue."""

    name: str
    recvq: str
    source_owner: str
    source_name: str
    target_owner: str
    target_name: str
    source_server: str = ""
    source_alias: str = ""
    target_type: TargetType = TargetType.USER_TABLE
    federated_server: str = ""
    subtype: Subtype = Subtype.UNIDIRECTIONAL
    load_phase: LoadPhase = LoadPhase.NONE
    conflict_action: Action = Action.IGNORE
    error_action: Action = Action.STOP_QUEUE
    ok_sqlstates: str = ""
    ccd_condensed: bool | None = None
    ccd_complete: bool | None = None
    state: State = State.INACTIVE
    state_time: str = ""
    state_info: str = ""
    sub_id: int | None = None
    options: Options = NO_OPTIONS
    columns: tuple[ColumnMapping, ...] = ()

    @property
    def source(self) -> Key:
        return self.source_owner, self.source_name

    @property
    def target(self) -> Key:
        return self.target_owner, self.target_name

    @property
    def subgroup(self) -> str:
        """What joins the directions of a two-way definition."""
        return self.options.get("SUBGROUP") or ""

    @property
    def key(self) -> tuple[str, ...]:
        """The target columns that find a row."""
        return tuple(column.target for column in self.columns if column.is_key)


class Signal(NamedTuple):
    """A command to Q Capture about one subscription."""

    subtype: str
    subname: str
    columns: tuple[str, ...] = ()

    @property
    def input(self) -> str:
        return ";".join((self.subname, *self.columns))


class SentSignal(NamedTuple):
    time: str
    signal: Signal
    state: SignalState
