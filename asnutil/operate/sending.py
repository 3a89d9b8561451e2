"""Plans signals from a Q Capture's rows, and follows them afterwards."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asnutil.control import signals
from asnutil.control.letters import TargetType
from asnutil.control.model import ADD_KEY, PLAIN, REDEFINE_KEY, WITH_COLUMNS, Signal
from asnutil.control.outbox import Outbox
from asnutil.control.sides import QCAP
from asnutil.control.signals import Standing
from asnutil.db2 import catalog
from asnutil.db2.database import Record
from asnutil.db2.plan import COMMIT, Step, count_is, guard
from asnutil.db2.sql import equals, literal, literals
from asnutil.db2.times import shown
from asnutil.messages import REFUSED, Message, nearest
from asnutil.messages import signals as msg
from asnutil.messages.control import NO_TABLES
from asnutil.operate import handshake
from asnutil.operate.health import proxied
from asnutil.operate.topology import Engine, Link, Topology

SIGNALS = "IBMQREP_SIGNAL"
_REDEFINE = next(function for function in handshake.FUNCTIONS if function.name == REDEFINE_KEY)
_OPEN = "SIGNAL_STATE IN ('P', 'R')"
_COMMANDS = ("SIGNAL_TYPE = 'CMD'", f"SIGNAL_SUBTYPE IN ({literals([*PLAIN, *WITH_COLUMNS])})")


class Sent(NamedTuple):
    """A row of IBMQREP_SIGNAL."""

    time: str
    signal: Signal
    state: str


class Subject(NamedTuple):
    sub: Standing  # as it will be once the pending signals are done
    row: Record
    pending: list[Sent]


class Plan(NamedTuple):
    notes: list[Message]
    steps: list[Step]
    undo: list[Step]
    rows: set[Signal]  # what the steps insert
    pending: list[Sent]  # earlier signals of the same subscriptions

    @property
    def refused(self) -> bool:
        return any(note.rc >= REFUSED for note in self.notes)


def _input_limit(capture: Engine) -> int:
    if not capture.control.has(SIGNALS, "SIGNAL_INPUT_IN"):
        if proxied(capture):
            raise msg.AT_REMOTE_SOURCE.error(engine=capture, server=proxied(capture))
        raise NO_TABLES.error(db=capture.db.name, schema=capture.control.schema, table=SIGNALS)
    return capture.control.tables[SIGNALS].columns["SIGNAL_INPUT_IN"].type.length


def _sent(capture: Engine, *conditions: str) -> list[Sent]:
    columns = "SIGNAL_TIME, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN, SIGNAL_STATE"
    found = []
    for row in capture.rows(SIGNALS, columns, *_COMMANDS, *conditions, rest="ORDER BY SIGNAL_TIME"):
        subtype, text = row["SIGNAL_SUBTYPE"], row["SIGNAL_INPUT_IN"] or ""
        subname, *named = [text] if subtype in PLAIN else [part.strip() for part in text.split(";")]
        found.append(Sent(row["SIGNAL_TIME"], Signal(subtype, subname, tuple(named)), row["SIGNAL_STATE"]))
    return found


def _subjects(capture: Engine, wanted: Sequence[Signal]) -> tuple[dict[str, Subject], list[Message]]:
    """The signals' subscriptions, and a refusal for each name that has none."""
    columns = "SUBNAME, STATE, SUBTYPE, TARGET_TYPE, HAS_LOADPHASE, SOURCE_OWNER, SOURCE_NAME, SENDQ"
    rows = {row["SUBNAME"]: row for row in capture.rows("IBMQREP_SUBS", columns)}
    pending: dict[str, list[Sent]] = defaultdict(list)
    for waiting in _sent(capture, _OPEN):
        pending[waiting.signal.subname].append(waiting)
    found = {}
    missing: list[Message] = []
    for _, name, with_columns in wanted:
        if not (row := rows.get(name)):
            missing.append(msg.NO_SUBSCRIPTION(end=capture, subname=name, hint="" if missing else nearest(name, rows)))
            continue
        sub = Standing(name, row["STATE"], row["SUBTYPE"], row["TARGET_TYPE"], row["HAS_LOADPHASE"])
        if with_columns:
            sub = _with_columns(capture, sub, row)
        sub = sub._replace(stored_state=sub.state, pending=tuple(p.signal for p in pending[name]))
        for waiting in pending[name]:
            sub = signals.after(sub, waiting.signal)
        found[name] = Subject(sub, row, pending[name])
    return found, missing


def _with_columns(capture: Engine, sub: Standing, row: Record) -> Standing:
    listed = capture.rows("IBMQREP_SRC_COLS", "SRC_COLNAME, IS_KEY", equals("SUBNAME", sub.name), rest="ORDER BY 2, 1")
    owner, name = row["SOURCE_OWNER"], row["SOURCE_NAME"]
    return sub._replace(
        columns=tuple(column["SRC_COLNAME"] for column in listed),
        key=tuple(column["SRC_COLNAME"] for column in listed if column["IS_KEY"]),
        source=catalog.tables(capture.db, catalog.Selection([owner], [name])).get((owner, name)),
    )


def _key_problems(link: Link, signal: Signal, level_only: bool) -> Iterator[Message]:
    """The restrictions on a key that concern the queue and the target."""
    if signal.subtype == REDEFINE_KEY and (reason := _too_low(link)):
        yield msg.LEVEL_TOO_LOW(subname=signal.subname, reason=reason)
    if level_only:
        return
    if link.unknown:
        yield msg.TARGET_UNCHECKED(subname=signal.subname, reason=link.unknown)
    if not link.apply:
        return
    mine = (equals("SUBNAME", signal.subname), equals("RECVQ", link.recvq))
    targets = link.apply.rows("IBMQREP_TARGETS", "TARGET_OWNER, TARGET_NAME, TARGET_TYPE", *mine)
    if not targets or targets[0]["TARGET_TYPE"] == TargetType.STORED_PROCEDURE:
        reason = "its target is a stored procedure" if targets else f"{link.apply} has no such subscription"
        yield msg.WRONG_SUBSCRIPTION(signal=signal.subtype, subname=signal.subname, reason=reason)
        return
    owner, name = targets[0]["TARGET_OWNER"], targets[0]["TARGET_NAME"]
    table = catalog.tables(link.apply.db, catalog.Selection([owner], [name])).get((owner, name))
    mapped = {row["SOURCE_COLNAME"]: row["TARGET_COLNAME"] for row in link.apply.rows("IBMQREP_TRG_COLS", "*", *mine)}
    for column in signal.columns:
        if not table or mapped.get(column, column) not in table.columns:
            reason = f"the target table {owner}.{name} lacks it"
            yield msg.WRONG_COLUMN(signal=signal.subtype, subname=signal.subname, column=column, reason=reason)


def _too_low(link: Link) -> str:
    """Why the queue cannot carry REDEFINE_REPL_KEY, if it cannot."""
    if link.publishing and link.capture:  # no Q Apply, so APPLY_LEVEL says nothing
        return handshake.engine_obstacle(link.capture, _REDEFINE)
    return handshake.obstacle(link, _REDEFINE)


def _guard(capture: Engine, subject: Subject, signal: Signal) -> Step:
    """Stops a script that is run late, twice or elsewhere."""
    name, sub = capture.control.name, subject.sub
    mine, start = equals("SUBNAME", sub.name), f"{sub.name};"
    # Not LIKE: names hold underscores, and z/OS takes no ESCAPE on mixed EBCDIC data.
    with_columns = f"SUBSTR(SIGNAL_INPUT_IN, 1, {len(start.encode())}) = {literal(start)}"
    its = f"({equals('SIGNAL_INPUT_IN', sub.name)} OR {with_columns})"
    conditions = [
        count_is(name("IBMQREP_SUBS"), 1, mine, equals("STATE", subject.row["STATE"])),
        count_is(name(SIGNALS), len(subject.pending), *_COMMANDS, _OPEN, its),
    ]
    if signal.columns and not subject.pending:
        conditions.append(count_is(name("IBMQREP_SRC_COLS"), len(sub.columns), mine))
        conditions.append(count_is(name("IBMQREP_SRC_COLS"), len(sub.key), mine, "IS_KEY > 0"))
        if sub.key:
            keys = f"IS_KEY > 0 AND SRC_COLNAME IN ({literals(sub.key)})"
            conditions.append(count_is(name("IBMQREP_SRC_COLS"), len(sub.key), mine, keys))
    if signal.subtype == REDEFINE_KEY:
        for table, row, columns in (
            (QCAP.parms, capture.control.parms, ("ARCH_LEVEL", "CURRENT_LEVEL")),
            (QCAP.queues, capture.queues[subject.row["SENDQ"]], ("SENDQ", "APPLY_LEVEL")),
        ):
            conditions.append(count_is(name(table), 1, *(equals(c, row[c]) for c in columns if c in row)))
    return guard(capture.db.server, conditions)


def plan(network: Topology, capture: Engine, wanted: Sequence[Signal]) -> Plan:
    """One refusal stops them all."""
    limit, outbox = _input_limit(capture), Outbox(capture.control)
    found, notes = _subjects(capture, wanted)
    needed = []
    undo: list[Signal] = []
    for signal in (signal for signal in wanted if signal.subname in found):
        sub, row, pending = found[signal.subname]
        notes += [msg.PENDING(signal=p.signal.subtype, input=p.signal.input, time=shown(p.time)) for p in pending]
        objections, back = signals.check(sub, signal), signals.undo(sub, signal)
        notes += objections
        if row["SENDQ"] not in capture.queues:
            reason = f"its send queue {row['SENDQ']} is not in {QCAP.queues}"
            notes.append(msg.WRONG_SUBSCRIPTION(signal=signal.subtype, subname=sub.name, reason=reason))
        elif signal.subtype in (ADD_KEY, REDEFINE_KEY):
            link = network.link(capture, row["SENDQ"])
            notes += _key_problems(link, signal, bool(objections))
            back = None if _too_low(link) else back
        if not objections:
            needed.append(signal)
            undo += filter(None, [back])
    awaited = [sent for subject in found.values() for sent in subject.pending]
    if not needed or any(note.rc >= REFUSED for note in notes):
        return Plan(notes, [], [], set(), awaited)
    subs = {name: subject.sub for name, subject in found.items()}
    guards = [_guard(capture, found[signal.subname], signal) for signal in needed]
    return Plan(
        notes,
        [*guards, *outbox.steps(subs, needed), COMMIT],
        [
            guard(capture.db.server),
            *(outbox.insert(row, []) for back in undo for row in signals.rows(subs[back.subname], back, limit)),
            COMMIT,
        ]
        if undo
        else [],
        {row for signal in needed for row in signals.rows(subs[signal.subname], signal, limit)},
        awaited,
    )


def sent_since(capture: Engine, time: str) -> list[Sent]:
    return _sent(capture, f"SIGNAL_TIME >= {literal(time)}")


def states(capture: Engine, awaited: Sequence[Sent]) -> list[Sent]:
    now = {row[:2]: row for row in sent_since(capture, min(row.time for row in awaited))}
    return [now.get(row[:2]) or row._replace(state="gone") for row in awaited]
