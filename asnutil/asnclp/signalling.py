"""START, STOP, LOAD DONE and ALTER ADD COLUMN, which are signals to Q Capture under ASNQSIG's rules."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce

from asnutil.asnclp.publications import require_kind
from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import CaptureSchema, Script
from asnutil.asnclp.session import Session
from asnutil.asnclp.sources import like
from asnutil.asnclp.subscriptions import invalid
from asnutil.control import rows, signals
from asnutil.control.model import ADDCOL, CAPSTART, CAPSTOP, LOADDONE, CaptureHalf, Signal
from asnutil.control.outbox import gap_risks
from asnutil.control.signals import Standing
from asnutil.db2.model import Table, dotted
from asnutil.db2.plan import Step, guard
from asnutil.messages import asnclp as msg

_SUBTYPES = {"start": CAPSTART, "stop": CAPSTOP, "load": LOADDONE}


def _standing(capture: CaptureSchema, half: CaptureHalf, source: Table | None = None) -> Standing:
    """Signals that are waiting count as done, so that a rerun does not send them again."""
    return signals.standing(half, source, capture.signals.waiting(half.name))


def _send(session: Session, capture: CaptureSchema, sub: Standing, signal: Signal) -> None:
    if not capture.control.has(rows.SIGNALS):
        raise msg.DAMAGED.error(schema=capture, item=rows.SIGNALS)
    sub = reduce(signals.after, capture.signals.added[sub.name], sub)
    if objections := signals.check(sub, signal):
        session.say(*objections)
    else:
        capture.signals.added[sub.name] += signals.rows(sub, signal)
        capture.signals.scripts[sub.name] = capture.journal


def start_or_stop(session: Session, command: Command) -> None:
    capture, (verb, _, noun) = session.capture(), command.kind.partition("_")
    names = list(command.all("name"))
    if not names:
        matches = like(command.get("like")).fullmatch
        names = [half.name for half in capture.halves if half.target_name and matches(half.name)]
    if not names:
        raise msg.MISSING.error(schema=capture, noun="subscription like", name=command.get("like"), hint="")
    for name in names:
        half = require_kind(capture, name, publication=noun == "pub")
        _send(session, capture, _standing(capture, half), Signal(_SUBTYPES[verb], name))


def add_column(session: Session, command: Command) -> None:
    capture = session.capture()
    if command.has("name"):
        chosen = [require_kind(capture, command.get("name"), publication=command.words.endswith("PUB"))]
    else:
        key = session.qualified(capture.catalog, command.get("table"))
        chosen = capture.halves.find(source=key)
        if not chosen:
            raise msg.MISSING.error(schema=capture, noun="subscription for", name=dotted(key), hint="")
    for half in chosen:
        if command.has("map") and capture.queues.require(command.get("map")).sendq != half.sendq:
            raise invalid(half.name, "it belongs to another queue map")
        sub = _standing(capture, half, capture.catalog.existing(half.source))
        _send(session, capture, sub, Signal(ADDCOL, half.name, command.all("columns")))


def to_send(capture: CaptureSchema) -> dict[str, list[Signal]]:
    """By subscription."""
    found = {}
    for name in capture.signals.scripts:
        added = capture.signals.added[name]
        # STOP and START end where they began, so only a START that still waits shows that they have run.
        has_run = capture.signals.waiting(name)[-1:] == added[-1:] and not any(signal.columns for signal in added)
        if not has_run:
            found[name] = added
    return found


def steps(capture: CaptureSchema) -> Iterator[tuple[Script, list[Step]]]:
    """The INSERTs for each script, which is given their risks too."""
    wanted: dict[Script, list[Signal]] = defaultdict(list)
    subs, ready = {}, {}
    for name, added in to_send(capture).items():
        script, half = capture.signals.scripts[name], capture.halves.require(name)
        sub = subs[name] = _standing(capture, half)
        ready[name] = script.ready_as_source.get(half.source, ())
        wanted[script] += added
        for signal in added:
            script.risks += gap_risks(capture.control, sub, signal)
            sub = signals.after(sub, signal)
    for script, chosen in wanted.items():
        outbox = capture.signals.outbox
        firsts = {signal.subname: signal for signal in reversed(chosen)}
        guards = [guard(capture.db.server, outbox.as_planned(subs[name], firsts[name])) for name in sorted(firsts)]
        lock, *inserts = outbox.steps(subs, chosen, ready)
        yield script, [lock, *guards, *inserts]
