"""Signals to Q Capture: their rules, as functions of plain data."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from asnutil.control.letters import STOPPED_STATES, LoadPhase, State, Subtype, TargetType
from asnutil.control.model import (
    ADD_KEY,
    ADDCOL,
    CAPSTART,
    CAPSTOP,
    LOADDONE,
    PLAIN,
    REDEFINE_KEY,
    REINIT_SUB,
    WITH_COLUMNS,
    CaptureHalf,
    Signal,
)
from asnutil.db2.model import LOBS, Table
from asnutil.messages import Message, nearest
from asnutil.messages import signals as msg

INPUT_LIMIT = 500  # SIGNAL_INPUT_IN in IBM's scripts, for callers with no catalog to ask
MAX_KEY_CHANGES = 40  # in one transaction


class Standing(NamedTuple):
    """What signals can change in a subscription, and what decides whether they may be sent."""

    name: str
    state: State
    subtype: Subtype = Subtype.UNIDIRECTIONAL
    target_type: TargetType | None = TargetType.USER_TABLE
    load_phase: LoadPhase = LoadPhase.NONE
    columns: tuple[str, ...] = ()  # those subscribed
    key: tuple[str, ...] = ()  # in the key's order
    source: Table | None = None  # only the signals that name columns need it
    was_active: bool = False
    pending: tuple[Signal, ...] = ()  # those that Q Capture has yet to act on. They count as done in the fields above
    stored_state: State | None = None  # what its row says, if that is not `state`


def standing(half: CaptureHalf, source: Table | None = None, pending: Iterable[Signal] = ()) -> Standing:
    """As it will be once the pending signals are done."""
    sub = Standing(
        half.name,
        half.state,
        half.subtype,
        half.target_type,
        half.load_phase,
        half.column_names,
        half.key,
        source,
        # Q Capture gives a SUB_ID at the first start, and notes a message with each change of state.
        was_active=not half.state.stopped or half.sub_id is not None or bool(half.state_info),
        pending=tuple(pending),
        stored_state=half.state,
    )
    for signal in sub.pending:
        sub = after(sub, signal)
    return sub


def after(sub: Standing, signal: Signal) -> Standing:
    """The subscription once Q Capture has acted on the signal."""
    if signal.subtype == CAPSTART and sub.state in STOPPED_STATES:
        return sub._replace(state=State.LOADING if sub.load_phase == LoadPhase.MANUAL else State.ACTIVE)
    if signal.subtype == CAPSTOP:
        return sub._replace(state=State.INACTIVE, was_active=sub.was_active or sub.state not in STOPPED_STATES)
    if signal.subtype == LOADDONE and sub.state == State.LOADING:
        return sub._replace(state=State.ACTIVE)
    if signal.subtype == ADDCOL:
        return sub._replace(columns=sub.columns + _without(signal.columns[:1], sub.columns))
    if signal.subtype == ADD_KEY:
        return sub._replace(key=sub.key + _without(signal.columns, sub.key))
    return sub._replace(key=signal.columns) if signal.subtype == REDEFINE_KEY else sub


def _without(columns: Iterable[str], known: Sequence[str]) -> tuple[str, ...]:
    return tuple(column for column in columns if column not in known)


def check(sub: Standing, signal: Signal) -> list[Message]:
    """Why not to send it: refusals (code 8), or that its work is done (code 0). Empty means send it."""
    names = {"signal": signal.subtype, "subname": sub.name}
    if reasons := list(_unfit(sub, signal)):
        return [msg.WRONG_SUBSCRIPTION(**names, reason=reason) for reason in reasons]
    problems = [
        msg.WRONG_COLUMN(**names, column=column, reason=reason)
        for n, column in enumerate(signal.columns)
        if (reason := "it is named twice" if column in signal.columns[:n] else _unfit_column(sub, signal, column))
    ]
    if signal.subtype in (ADD_KEY, REDEFINE_KEY):
        old, new = sub.key, after(sub, signal).key
        changed = len({*old, *new}) if signal.subtype == REDEFINE_KEY else len(new) - len(old)
        if changed > MAX_KEY_CHANGES and new != old:
            problems.append(msg.TOO_MANY_KEY_COLUMNS(**names, count=changed, limit=MAX_KEY_CHANGES))
    done = _done(sub, signal)
    return problems or ([msg.ALREADY_DONE(**names, reason=done)] if done else [])


def _unfit(sub: Standing, signal: Signal) -> Iterator[str]:
    if signal.subtype == LOADDONE and sub.load_phase != LoadPhase.MANUAL:
        yield f"its HAS_LOADPHASE is {sub.load_phase}, and only a manual load (E) ends with this signal"
    elif signal.subtype not in (CAPSTART, CAPSTOP) and sub.state in STOPPED_STATES:
        yield f"it is not active (state {sub.state}); start it with CAPSTART first"
    if signal.subtype not in WITH_COLUMNS:
        return
    if sub.state not in (State.ACTIVE, *STOPPED_STATES):
        yield f"it is in state {sub.state}; wait until it is active"
    if sub.target_type == TargetType.STORED_PROCEDURE:
        yield "its target is a stored procedure"
    if sub.subtype == Subtype.PEER_TO_PEER and signal.subtype != ADDCOL:
        yield "it is peer-to-peer"
    if not sub.source:
        yield "its source table is not in the catalog"
    if ";" in sub.name:
        yield "its name holds a semicolon, which separates the parts of a signal"


def _unfit_column(sub: Standing, signal: Signal, name: str) -> str:
    assert sub.source
    column = sub.source.columns.get(name)
    if not column:
        return f"{sub.source} has no such column.{nearest(name, sub.source.columns)}".rstrip(".?")
    if ";" in name:
        return "its name holds a semicolon, which separates the parts of a signal"
    if signal.subtype == ADDCOL:
        fits = column.nullable or column.default is not None or name in sub.columns
        return "" if fits else "it is NOT NULL and has no default"
    if column.type.name in (*LOBS, "XML"):
        return f"it is {column.type.name}, and a key has no LOB or XML column"
    return "" if name in sub.columns else "it is not subscribed; send ADDCOL first"


def _done(sub: Standing, signal: Signal) -> str:
    if signal.subtype == REINIT_SUB or after(sub, signal) != sub:
        return ""
    if signal.subtype in PLAIN:
        return f"its state is {sub.state}"
    return "the columns are subscribed" if signal.subtype == ADDCOL else f"its key is {', '.join(sub.key)}"


def rows(sub: Standing, signal: Signal, limit: int = INPUT_LIMIT) -> list[Signal]:
    """The signal as rows of IBMQREP_SIGNAL. A key that is too long for one row goes on in ADD_REPL_KEY_COL rows."""
    if signal.subtype in PLAIN:
        return [signal]
    if signal.subtype != REDEFINE_KEY:
        new = _without(signal.columns, sub.columns if signal.subtype == ADDCOL else sub.key)
        return [signal._replace(columns=(column,)) for column in new]
    first = signal
    while len(first.input.encode()) > limit and len(first.columns) > 1:
        first = first._replace(columns=first.columns[:-1])
    return [first, *(Signal(ADD_KEY, sub.name, (column,)) for column in signal.columns[len(first.columns) :])]


def undo(sub: Standing, signal: Signal) -> Signal | None:
    """The signal that brings the subscription back, if there is one."""
    if signal.subtype in (ADD_KEY, REDEFINE_KEY) and sub.key:
        return Signal(REDEFINE_KEY, sub.name, sub.key)
    opposite = {CAPSTART: CAPSTOP, CAPSTOP: CAPSTART}.get(signal.subtype)
    return Signal(opposite, sub.name) if opposite else None


def leaves_gap(sub: Standing) -> bool:
    """Whether a start would leave out the changes since it stopped, with no load to make up for them."""
    return sub.state == State.INACTIVE and sub.load_phase == LoadPhase.NONE and sub.was_active


def hazards(sub: Standing, signal: Signal) -> tuple[str, ...]:
    if signal.subtype == CAPSTART and sub.load_phase == LoadPhase.AUTOMATIC:
        return ("Q Apply loads the target table again, which by default replaces its rows.",)
    if signal.subtype == CAPSTART and leaves_gap(sub):
        return ("Changes made while the subscription was stopped are not sent; repair the target with ASNTREP.",)
    if signal.subtype == CAPSTOP:
        return ("Changes made while a subscription is stopped are never sent; the target then needs a load.",)
    if signal.subtype == REDEFINE_KEY and sub.source:
        unique = (index for index in sub.source.indexes if index.unique)
        if not any(set(index.columns) <= set(signal.columns) for index in unique):
            return (f"No unique index of {sub.source} proves that the new key finds one row.",)
    return ()
