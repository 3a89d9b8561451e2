"""An engine's parameters: those that differ from their defaults, and changes to them."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from asnutil.control import levels
from asnutil.control.findings import remedies
from asnutil.control.identity import OWN_NAMES, identity
from asnutil.control.levels import Level
from asnutil.control.state import Control
from asnutil.control.table_definitions import built_in
from asnutil.db2.model import Column
from asnutil.db2.plan import COMMIT, Allow, Plan, Risk, guard
from asnutil.messages import AsnError, Message, nearest
from asnutil.messages import parameters as msg
from asnutil.migrate import value_changes
from asnutil.migrate.value_changes import LEVEL_COLUMNS, ValueChange

_LEVELS = (*LEVEL_COLUMNS, "POSSIBLE_LEVEL")
_HIGHEST = {"SMALLINT": 2**15 - 1, "INTEGER": 2**31 - 1, "BIGINT": 2**63 - 1}
_KEEP_CASE = re.compile(r".*_PATH|PWDFILE|NMI_SOCKET_NAME|EIF_CONN[12]")
_CHOICES = {"STARTMODE": ("WARMSI", "WARMNS", "COLD"), "LOB_SEND_OPTION": ("I", "S")}
_OF_BOTH = "AUTOSTOP LOGREUSE LOGSTDOUT MONITOR_INTERVAL MONITOR_LIMIT PRUNE_INTERVAL TERM TRACE_LIMIT"
_CHGPARMS = {  # what a running engine can be told
    "QCAP": f"{_OF_BOTH} COMMIT_INTERVAL MEMORY_LIMIT SIGNAL_LIMIT SLEEP_INTERVAL".split(),
    "QAPP": f"{_OF_BOTH} DEADLOCK_RETRIES WARNTXLATENCY WARNTXEVTS WARNTXRESET".split(),
}


class Typed(NamedTuple):
    """A value as the user gave it."""

    text: str
    quoted: bool = False  # it then keeps its case, and NULL and DEFAULT are plain text


class Parameter(NamedTuple):
    name: str
    value: object
    default: object


def unusual(control: Control) -> list[Parameter]:
    """Those that differ from their defaults. Levels, and the names that have no default, are left out."""
    found = []
    for name, column in _columns(control).items():
        parameter = Parameter(name, control.parms[name], _default(column))
        if name not in (*_LEVELS, *OWN_NAMES) and parameter.value != parameter.default:
            found.append(parameter)
    return found


def changes(control: Control, wanted: Mapping[str, Typed]) -> list[ValueChange]:
    """All that is wrong with them is refused together."""
    columns, row, refusals = _columns(control), {}, []
    for name, typed in wanted.items():
        try:
            _check_name(control, name, columns)
            row[name] = _value(columns[name], typed)
        except ValueError as reason:
            refusals.append(msg.CANNOT_SET(control=control, name=name, reason=reason))
    if refusals:
        raise AsnError(*refusals)
    return value_changes.to_parameters(control, row)


def plan(control: Control, wanted: list[ValueChange]) -> Plan:
    db, here = control.db, identity(control)
    if not wanted:
        return Plan(db, f"{control}: nothing to do.", [])
    steps = [
        guard(db.server, [*here, *value_changes.still_needed(control, wanted)]),
        *value_changes.steps(control, wanted, here),
    ]
    undo = [guard(db.server, here), *value_changes.undo_steps(control, wanted, here), COMMIT]
    cold = any((change.column, change.new) == ("STARTMODE", "COLD") for change in wanted)
    risks = [Risk(Allow.GAP, msg.COLD_START(control=control))] if cold else []
    note = "It leaves a value that is no longer the one that the script set."
    return Plan(db, f"Changes parameters of {control}.", [*steps, COMMIT], undo, note, risks)


def to_take_effect(control: Control, wanted: list[ValueChange]) -> Iterator[Message]:
    """An engine reads its table only when it starts."""
    side = control.side
    at_once = [change for change in wanted if change.column in _CHGPARMS[side.name] and change.new is not None]
    if at_once:
        settings = " ".join(f"{change.column}={change.new}".lower() for change in at_once)
        yield msg.CHGPARMS(engine=side.engine, command=remedies.tell_engine(control, f"chgparms {settings}"))
    if later := [change.column for change in wanted if change not in at_once]:
        yield msg.AT_NEXT_START(engine=side.engine, names=", ".join(later))


def _defined(control: Control, level: Level) -> Mapping[str, Column]:
    return built_in(control.side.name, control.db.platform, level).tables[control.side.parms].table.columns


def _columns(control: Control) -> dict[str, Column]:
    """The table's own, whose types and defaults are those of the installed code."""
    control.supported_levels()
    return dict(control.tables[control.side.parms].columns)


def _check_name(control: Control, name: str, columns: Mapping[str, Column]) -> None:
    if name in _LEVELS:
        raise ValueError("it is a level, which only ASNCATM and ASNQFALL change")
    if name in OWN_NAMES:
        raise ValueError("the engine's messages and its place in the log are on that queue manager and its queues")
    active = control.levels.active
    later = (level for level in levels.known(control.db.platform) if name in _defined(control, level))
    needed = None if name in _defined(control, active) else next(later, None)
    job = remedies.at(f"asncatm UPGRADE {control.side.name}", control)
    if needed:
        raise ValueError(f"it needs level {needed}, and {active} is active. Run: {job} ACTIVATE={needed}")
    if name not in columns and name in _defined(control, active):
        raise ValueError(f"{control.side.parms} lacks its column. Run: {job}")
    if name not in columns:
        raise ValueError(f"there is no such parameter.{nearest(name, columns)}".rstrip(".?"))


def _default(column: Column) -> object:
    text = column.default
    if text is None:
        return None
    if text.startswith("'"):
        return text[1:-1].replace("''", "'").rstrip()
    return int(text) if re.fullmatch(r"-?[0-9]+", text) else text


def _value(column: Column, typed: Typed) -> object:
    word = "" if typed.quoted else typed.text.upper()
    if word in ("NULL", "DEFAULT"):
        value = _default(column) if word == "DEFAULT" else None
        if value is None and not column.nullable:
            raise ValueError("it must have a value")
        return value
    if column.type.name in _HIGHEST:
        return _number(column, typed.text)
    return _text(column, typed.text if typed.quoted or _KEEP_CASE.fullmatch(column.name) else word)


def _number(column: Column, text: str) -> int:
    highest = _HIGHEST[column.type.name]
    if not re.fullmatch("[0-9]{1,19}", text) or int(text) > highest:
        raise ValueError(f"give a whole number from 0 to {highest}")
    return int(text)


def _text(column: Column, text: str) -> str:
    if column.type.name not in ("CHAR", "VARCHAR") or column.type.bit:
        raise ValueError(f"its type is {column.type}, and only numbers and text can be set")
    choices = _CHOICES.get(column.name) or (("Y", "N") if _default(column) in ("Y", "N") else ())
    if choices and text not in choices:
        raise ValueError(f"give {' or '.join(choices)}")
    if len(text.encode()) > column.type.length:
        raise ValueError(f"it holds at most {column.type.length} bytes")
    return text.rstrip(" ")
