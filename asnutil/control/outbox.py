"""Signals as SQL. Each INSERT carries its conditions, so it sends nothing elsewhere, late or a second time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from asnutil.control import rows, signals
from asnutil.control.findings import remedies
from asnutil.control.identity import identity
from asnutil.control.letters import State
from asnutil.control.model import ADDCOL, CAPSTART, ApplyHalf, Signal
from asnutil.control.signals import Standing
from asnutil.control.state import Control
from asnutil.db2 import times
from asnutil.db2.plan import COMMIT, Allow, Edit, Risk, Step, count_is, count_of, guard
from asnutil.db2.sql import equals, literal, literals, where_clause
from asnutil.messages import signals as msg

MAX_ADDCOLS = 20  # in one transaction


class Outbox:
    """A Q Capture's signal table. Make one before its pending signals are read: what comes later is not planned for."""

    def __init__(self, control: Control, conditions: Sequence[str] = ()) -> None:
        """Every INSERT carries the engine's identity and these conditions, such as that the DDL before it is whole."""
        self.control = control
        self.table = control.name(rows.SIGNALS)
        self.conditions = [*identity(control), *conditions]
        self.since = f"SIGNAL_TIME >= {literal(times.stamp(times.server_time(control.db).now))}"
        # Two jobs at once would not see each other's uncommitted rows. Each commit frees the lock.
        self.lock = Step(f"LOCK TABLE {self.table} IN EXCLUSIVE MODE")

    @property
    def input_limit(self) -> int:
        if not self.control.has(rows.SIGNALS, "SIGNAL_INPUT_IN"):
            return signals.INPUT_LIMIT
        return self.control.tables[rows.SIGNALS].columns["SIGNAL_INPUT_IN"].type.length

    def steps(
        self,
        subs: Mapping[str, Standing],
        wanted: Iterable[Signal],
        conditions: Mapping[str, Sequence[str]] | None = None,
    ) -> list[Step]:
        """The INSERTs for signals that passed check(), with more `conditions` by subscription. No last COMMIT."""
        planned: list[Step] = []
        earlier: dict[str, list[Signal]] = defaultdict(list)
        addcols = 0
        for sub, row, hazards in self._rows(subs, wanted):
            if row.subtype == ADDCOL:
                if addcols and addcols % MAX_ADDCOLS == 0:
                    planned += [COMMIT, self.lock]
                addcols += 1
            own = (conditions or {}).get(sub.name, ())
            planned.append(self.insert(row, [*self.as_planned(sub, row, earlier[sub.name]), *own], hazards))
            earlier[sub.name].append(row)
        return [self.lock, *planned] if planned else []

    def _rows(
        self, subs: Mapping[str, Standing], wanted: Iterable[Signal]
    ) -> Iterator[tuple[Standing, Signal, tuple[str, ...]]]:
        for signal in wanted:
            sub = subs[signal.subname]
            first, *others = signals.rows(sub, signal, self.input_limit)
            yield sub, first, signals.hazards(sub, signal)
            yield from ((sub, row, ()) for row in others)

    def as_planned(self, sub: Standing, row: Signal, earlier: Sequence[Signal] = ()) -> list[str]:
        """Conditions: its state is the same, no other signal waits for it, and this one has not been sent since.

        `earlier` are the rows that the same script inserts for the subscription before this one.
        """
        state = equals("STATE", str(sub.stored_state or sub.state))
        known = [signal for signal in (*sub.pending, *earlier) if row.columns or not signal.columns]
        unfinished = f"({rows.STILL_OPEN} OR ({_is(row)} AND {self.since}))"
        new_columns = row.columns if row.subtype == ADDCOL else ()
        return [
            *(f"NOT ({self.has_columns(sub.name, [column])})" for column in new_columns if column not in sub.columns),
            count_is(self.control.name(rows.CAPTURE_HALVES.table), 1, equals("SUBNAME", sub.name), state),
            f"{count_of(self.table, _about(row), rows.ABOUT_A_SUBSCRIPTION, unfinished)} <= {len(known)}",
            *(self.was_sent(before) for before in earlier[-1:]),
        ]

    def was_sent(self, row: Signal) -> str:
        """A condition: such a row was inserted since the plan, and Q Capture has not failed or pruned it."""
        return f"{count_of(self.table, _is(row), self.since, _NOT_FAILED)} > 0"

    def has_columns(self, subname: str, columns: Sequence[str], *conditions: str) -> str:
        """A condition: these columns are subscribed."""
        named = [f"SRC_COLNAME IN ({literals(columns)})"] if columns else []
        table = self.control.name(rows.SOURCE_COLUMNS.table)
        return count_is(table, len(columns), equals("SUBNAME", subname), *named, *conditions)

    def has_key(self, subname: str, key: Sequence[str]) -> str:
        table = self.control.name(rows.SOURCE_COLUMNS.table)
        no_others = count_is(table, len(key), equals("SUBNAME", subname), "IS_KEY > 0")
        return f"{self.has_columns(subname, key, 'IS_KEY > 0')} AND {no_others}"

    def undo(
        self, reversals: Iterable[tuple[Standing, Signal, Signal]], only_if: Mapping[str, Sequence[str]] | None = None
    ) -> list[Step]:
        """Guards and INSERTs for each subscription, its signal, and the signal that takes that back. No COMMIT."""
        server = self.control.db.server
        guards, inserts = [], []
        for sub, done, back in reversals:
            conditions, steps = self._undoing(sub, done, back, (only_if or {}).get(sub.name, ()))
            guards.append(guard(server, conditions))
            inserts += steps
        return [guard(server, self.conditions), self.lock, *guards, *inserts] if inserts else []

    def _undoing(
        self, sub: Standing, done: Signal, back: Signal, only_if: Sequence[str]
    ) -> tuple[list[str], list[Step]]:
        """A guard's conditions and the INSERTs that take a signal back: once, and only if it was the last one."""
        sent = signals.rows(sub, done, self.input_limit)
        result = signals.after(sub, done)
        first, *others = signals.rows(result, back, self.input_limit)
        evidence = self.was_sent(sent[0])
        if done.columns and set(result.key) != set(sub.key):  # the key outlasts the signal's row
            evidence = f"({evidence} OR ({self.has_key(sub.name, result.key)}))"

        def not_yet(row: Signal) -> str:
            return f"{count_of(self.table, _is(row), self.since)} <= {sent.count(row)}"

        since_then = count_of(self.table, _about(done), rows.ABOUT_A_SUBSCRIPTION, self.since)
        conditions = [evidence, f"{since_then} <= {len(sent)}", not_yet(first), *only_if]
        steps = [self.insert(first, conditions, signals.hazards(result, back))]
        steps += [self.insert(row, [self.was_sent(first), not_yet(row)]) for row in others]
        return conditions, steps

    def insert(self, row: Signal, conditions: Sequence[str], hazards: tuple[str, ...] = ()) -> Step:
        # A statement for each row: Q Capture finds a signal again by its time.
        values = {
            "SIGNAL_TYPE": "CMD",
            "SIGNAL_SUBTYPE": row.subtype,
            "SIGNAL_INPUT_IN": row.input,
            "SIGNAL_STATE": "P",
        }
        where = where_clause(*self.conditions, *conditions)
        sql = (
            f"INSERT INTO {self.table}\n  (SIGNAL_TIME, {', '.join(values)})\n"
            f"SELECT CURRENT TIMESTAMP, {literals(values.values())}\nFROM SYSIBM.SYSDUMMY1\n{where}"
        )
        edit = Edit(self.table, "", None, values)
        return Step(sql, f"signal {row.subtype}", row.input, hazards, [edit], must_change=True)


_NOT_FAILED = "SIGNAL_STATE <> 'F'"


def none_open(control: Control, subname: str) -> str:
    """A condition: Q Capture has acted on every signal for this subscription."""
    any_kind = _about(Signal(ADDCOL, subname, ("",)))
    return count_is(control.name(rows.SIGNALS), 0, any_kind, rows.ABOUT_A_SUBSCRIPTION, rows.STILL_OPEN)


def stop_has_arrived(control: Control, half: ApplyHalf) -> str:
    """A condition at the Q Apply end: the subscription is inactive, so all that it sent is applied."""
    its_row = (equals("SUBNAME", half.name), equals("RECVQ", half.recvq))
    return count_is(control.name(rows.APPLY_HALVES.table), 0, *its_row, f"STATE <> {literal(str(State.INACTIVE))}")


def gap_risks(control: Control, sub: Standing, signal: Signal) -> list[Risk]:
    """The risk of starting again a subscription that no load will bring up to date."""
    if signal.subtype != CAPSTART or not signals.leaves_gap(sub):
        return []
    repair = f"repair its target: {remedies.at('asntrep', control)} {remedies.parameter('SUBNAME', sub.name)}"
    remedy = "tell those who read its messages" if sub.target_type is None else repair
    return [Risk(Allow.GAP, msg.GAP(subname=sub.name, repair=remedy))]


def _is(row: Signal) -> str:
    return f"{equals('SIGNAL_INPUT_IN', row.input)} AND {equals('SIGNAL_SUBTYPE', row.subtype)}"


def _about(row: Signal) -> str:
    """The signals that bear on this one. Those with columns change no state, so they matter only to their own kind."""
    plain = equals("SIGNAL_INPUT_IN", row.subname)
    if not row.columns:
        return plain
    # Not LIKE: names hold underscores, and z/OS takes no ESCAPE on mixed EBCDIC data.
    start = f"{row.subname};"
    return f"({plain} OR SUBSTR(SIGNAL_INPUT_IN, 1, {len(start.encode())}) = {literal(start)})"
