"""Signals to Q Capture: their rules and their SQL, as functions of plain data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from asnutil.db2.model import LOBS, Table
from asnutil.db2.plan import COMMIT, Step
from asnutil.db2.sql import literals, qualified
from asnutil.messages import Message, nearest
from asnutil.messages import signals as msg

CAPSTART, CAPSTOP, LOADDONE, REINIT_SUB = PLAIN = ("CAPSTART", "CAPSTOP", "LOADDONE", "REINIT_SUB")
ADDCOL, ADD_KEY, REDEFINE_KEY = WITH_COLUMNS = ("ADDCOL", "ADD_REPL_KEY_COL", "REDEFINE_REPL_KEY")

INPUT_LIMIT = 500  # SIGNAL_INPUT_IN in IBM's scripts, for callers with no catalog to ask
MAX_KEY_CHANGES = 40  # in one transaction
MAX_ADDCOLS = 20  # in one transaction
STORED_PROCEDURE = 5  # a TARGET_TYPE
_STOPPED = ("I", "N")


class Subscription(NamedTuple):
    """A row of IBMQREP_SUBS. The last three fields matter only to the signals that name columns."""

    name: str
    state: str
    subtype: str = "U"
    target_type: int | None = 1
    load_phase: str = "N"
    columns: tuple[str, ...] = ()  # those subscribed
    key: tuple[str, ...] = ()  # in the key's order
    source: Table | None = None  # None if the catalog lacks it


class Signal(NamedTuple):
    subtype: str
    subname: str
    columns: tuple[str, ...] = ()

    @property
    def input(self) -> str:
        return ";".join((self.subname, *self.columns))


def after(sub: Subscription, signal: Signal) -> Subscription:
    """The subscription once Q Capture has acted on the signal."""
    if signal.subtype == CAPSTART and sub.state in _STOPPED:
        return sub._replace(state="L" if sub.load_phase == "E" else "A")
    if signal.subtype == CAPSTOP:
        return sub._replace(state="I")
    if signal.subtype == LOADDONE and sub.state == "L":
        return sub._replace(state="A")
    if signal.subtype == ADDCOL:
        return sub._replace(columns=sub.columns + _without(signal.columns[:1], sub.columns))
    if signal.subtype == ADD_KEY:
        return sub._replace(key=sub.key + _without(signal.columns, sub.key))
    return sub._replace(key=signal.columns) if signal.subtype == REDEFINE_KEY else sub


def _without(columns: Iterable[str], known: Sequence[str]) -> tuple[str, ...]:
    return tuple(column for column in columns if column not in known)


def check(sub: Subscription, signal: Signal) -> list[Message]:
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


def _unfit(sub: Subscription, signal: Signal) -> Iterator[str]:
    if signal.subtype == LOADDONE and sub.load_phase != "E":
        yield f"its HAS_LOADPHASE is {sub.load_phase}, and only a manual load (E) ends with this signal"
    elif signal.subtype not in (CAPSTART, CAPSTOP) and sub.state in _STOPPED:
        yield f"it is not active (state {sub.state}); start it with CAPSTART first"
    if signal.subtype not in WITH_COLUMNS:
        return
    if sub.state not in ("A", *_STOPPED):
        yield f"it is in state {sub.state}; wait until it is active"
    if sub.target_type == STORED_PROCEDURE:
        yield "its target is a stored procedure"
    if sub.subtype == "P" and signal.subtype != ADDCOL:
        yield "it is peer-to-peer"
    if not sub.source:
        yield "its source table is not in the catalog"
    if ";" in sub.name:
        yield "its name holds a semicolon, which separates the parts of a signal"


def _unfit_column(sub: Subscription, signal: Signal, name: str) -> str:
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


def _done(sub: Subscription, signal: Signal) -> str:
    if signal.subtype == REINIT_SUB or after(sub, signal) != sub:
        return ""
    if signal.subtype in PLAIN:
        return f"its state is {sub.state}"
    return "the columns are subscribed" if signal.subtype == ADDCOL else f"its key is {', '.join(sub.key)}"


def rows(sub: Subscription, signal: Signal, limit: int = INPUT_LIMIT) -> list[Signal]:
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


def undo(sub: Subscription, signal: Signal) -> Signal | None:
    """The signal that brings the subscription back, if there is one."""
    if signal.subtype in (ADD_KEY, REDEFINE_KEY) and sub.key:
        return Signal(REDEFINE_KEY, sub.name, sub.key)
    opposite = {CAPSTART: CAPSTOP, CAPSTOP: CAPSTART}.get(signal.subtype)
    return Signal(opposite, sub.name) if opposite else None


def step(schema: str, row: Signal, hazards: tuple[str, ...] = ()) -> Step:
    # A statement for each row: Q Capture finds a signal again by its time.
    return Step(
        f"INSERT INTO {qualified(schema, 'IBMQREP_SIGNAL')}\n"
        "  (SIGNAL_TIME, SIGNAL_TYPE, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN,\n  SIGNAL_STATE)\n"
        f"VALUES (CURRENT TIMESTAMP, {literals(['CMD', row.subtype, row.input, 'P'])})",
        f"signal {row.subtype}",
        row.input,
        hazards,
    )


def steps(
    schema: str, subs: Mapping[str, Subscription], wanted: Iterable[Signal], limit: int = INPUT_LIMIT
) -> list[Step]:
    """The INSERTs for signals that passed check(). The caller adds the last COMMIT."""
    planned: list[Step] = []
    addcols = 0
    for signal in wanted:
        sub = subs[signal.subname]
        for n, row in enumerate(rows(sub, signal, limit)):
            if row.subtype == ADDCOL:
                if addcols and addcols % MAX_ADDCOLS == 0:
                    planned.append(COMMIT)
                addcols += 1
            planned.append(step(schema, row, () if n else _hazards(sub, signal)))
    return planned


def _hazards(sub: Subscription, signal: Signal) -> tuple[str, ...]:
    if signal.subtype == CAPSTART and sub.load_phase == "I":
        return ("Q Apply loads the target table again, which by default replaces its rows.",)
    if signal.subtype == CAPSTOP:
        return ("Changes made while a subscription is stopped are never sent; the target then needs a load.",)
    if signal.subtype == REDEFINE_KEY and sub.source:
        unique = (index for index in sub.source.indexes if index.unique)
        if not any(set(index.columns) <= set(signal.columns) for index in unique):
            return (f"No unique index of {sub.source} proves that the new key finds one row.",)
    return ()
