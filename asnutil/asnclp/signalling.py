"""START, STOP, LOAD DONE and ALTER ADD COLUMN, which are signals to Q Capture under ASNQSIG's rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce

from asnutil.asnclp import subscriptions, tables
from asnutil.asnclp.changes import Change
from asnutil.asnclp.maps import require
from asnutil.asnclp.picture import SENDQUEUES, SIGNAL, SRC_COLS, SUBS, WAITING, Schema, Script, like, records
from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import Session
from asnutil.control import signals
from asnutil.control.model import ADDCOL, CAPSTART, CAPSTOP, LOADDONE, Signal
from asnutil.control.outbox import Outbox
from asnutil.control.signals import Standing
from asnutil.db2.plan import Step, count_is, guard
from asnutil.db2.sql import literals
from asnutil.messages import asnclp as msg

_SUBTYPES = {"start": CAPSTART, "stop": CAPSTOP, "load": LOADDONE}
_NAMES_IN_A_GUARD = 500


def _stored(capture: Schema, name: str) -> Standing:
    row = require(capture, SUBS, name)
    return Standing(name, row["STATE"], row["SUBTYPE"], row.get("TARGET_TYPE"), row["HAS_LOADPHASE"])


def _send(session: Session, capture: Schema, sub: Standing, signal: Signal) -> None:
    if not capture.control.has(SIGNAL):
        raise msg.DAMAGED.error(schema=capture, item=SIGNAL)
    # Those that are waiting count as done, so that a rerun does not send them again.
    sub = reduce(signals.after, capture.pending(sub.name) + capture.signals[sub.name], sub)
    if objections := signals.check(sub, signal):
        session.say(*objections)
    else:
        capture.signals[sub.name] += signals.rows(sub, signal)
        capture.signal_scripts[sub.name] = capture.script


def start_or_stop(session: Session, command: Command) -> None:
    capture, (verb, _, noun) = session.capture(), command.kind.partition("_")
    names = command.all("name")
    if not names:
        matches = like(command.get("like")).fullmatch
        names = tuple(n for (n,), row in capture.heads(SUBS) if matches(n) and row.get("TARGET_NAME"))
    if not names:
        raise msg.MISSING.error(schema=capture, noun="subscription like", name=command.get("like"), hint="")
    for name in sorted(names):
        subscriptions.require_kind(capture, name, publication=noun == "pub")
        _send(session, capture, _stored(capture, name), Signal(_SUBTYPES[verb], name))


def add_column(session: Session, command: Command) -> None:
    capture, names = session.capture(), command.all("name")
    if not names:
        key = session.qualified(capture.server, command.get("table"))
        names = tuple(name for (name,) in capture.find(SUBS, **subscriptions.named("SOURCE", key)))
        if not names:
            raise msg.MISSING.error(schema=capture, noun="subscription for", name=".".join(key), hint="")
    for name in names:
        row = require(capture, SUBS, name)
        if command.has("name"):
            subscriptions.require_kind(capture, name, publication=command.words.endswith("PUB"))
        if command.has("map") and require(capture, SENDQUEUES, command.get("map"))["SENDQ"] != row["SENDQ"]:
            raise msg.INVALID.error(subject=f"Subscription {name}", reason="it belongs to another queue map")
        sub = _stored(capture, name)._replace(
            columns=tuple(column["SRC_COLNAME"] for column in records(capture.now(SRC_COLS).get((name,)))),
            source=tables.existing(capture, subscriptions.table_of(row, "SOURCE")),
        )
        _send(session, capture, sub, Signal(ADDCOL, name, command.all("columns")))


def steps(capture: Schema) -> Iterator[tuple[Script, list[Step]]]:
    wanted: dict[Script, list[Signal]] = defaultdict(list)
    subs = {}
    for name, script in capture.signal_scripts.items():
        sent = capture.signals[name]
        # STOP and START end where they began, so only a START that still waits shows that they have run.
        repeated = capture.pending(name)[-1:] == sent[-1:] and not any(signal.columns for signal in sent)
        if not repeated:
            wanted[script] += sent
            subs[name] = _stored(capture, name)._replace(pending=tuple(capture.pending(name)))
    for script, chosen in wanted.items():
        yield script, Outbox(capture.control).steps(subs, chosen)


def guards(changes: Sequence[Change]) -> list[Step]:
    """They fail if a signal waits for a subscription that is dropped: it would act on the next one of that name."""
    dropped: dict[Schema, list[str]] = defaultdict(list)
    for schema, kind, key, old, _ in changes:
        if kind == SUBS and old and (kind, key) in schema.removed and schema.control.has(SIGNAL):
            dropped[schema].append(key[0])
    subname = "SUBSTR(SIGNAL_INPUT_IN CONCAT ';', 1, LOCATE(';', SIGNAL_INPUT_IN CONCAT ';'))"
    found = []
    for schema, names in dropped.items():
        for at in range(0, len(names), _NAMES_IN_A_GUARD):
            listed = literals(f"{name};" for name in names[at : at + _NAMES_IN_A_GUARD])
            none_waits = count_is(schema.control.name(SIGNAL), 0, WAITING, f"{subname} IN ({listed})")
            found.append(guard(schema.db.server, [none_waits]))
    return found
