"""The SQL that leads from the picture as it was read to the picture as the script left it, and back."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from asnutil.asnclp import picture
from asnutil.asnclp.picture import INCIDENTAL, PARENTS_FIRST, Kind, RowKey, Rows, Schema, Script, records
from asnutil.db2.database import Record
from asnutil.db2.dialect import dialect
from asnutil.db2.plan import COMMIT, Step, count_is, guard
from asnutil.db2.sql import equals, identifier, literal, literals, update
from asnutil.messages import Message
from asnutil.zos.cards import WIDTH

STOPPED = ("I", "N")
_QUEUES = {picture.SUBS: picture.SENDQUEUES, picture.TARGETS: picture.RECVQUEUES}
_MEMBERS = {queues: members for members, queues in _QUEUES.items()}
_HEADS = {picture.SRC_COLS: picture.SUBS, picture.TRG_COLS: picture.TARGETS, **{kind: kind for kind in _QUEUES}}
_LOADS = "When the subscription starts, Q Apply's load replaces the rows that the existing target table has."
_PAIR_LOADS = "If a pair starts with a load, the table at the starting side replaces the rows of the other."
_TAKES_EFFECT = "A running engine keeps the old values until the subscription or queue is reinitialised or restarted."
_literal = lru_cache(2**10, typed=True)(literal)


class Change(NamedTuple):
    schema: Schema
    kind: Kind
    key: RowKey
    old: Rows | None
    new: Rows | None

    @property
    def table(self) -> str:
        return self.schema.control.name(self.kind.table)

    @property
    def identity(self) -> Record:
        return dict(zip(self.kind.key, self.key, strict=True))

    @property
    def where(self) -> list[str]:
        return [equals(*pair) for pair in self.identity.items()]

    @property
    def altered(self) -> Record:
        """The new values of a row that stays. The rows for columns are replaced instead."""
        return picture.changed(self.old, self.new) if isinstance(self.old, dict) and isinstance(self.new, dict) else {}

    @property
    def replaced(self) -> Record:
        return {column: records(self.old)[0].get(column) for column in self.altered}

    def inverse(self) -> "Change":
        return self._replace(old=self.new, new=self.replaced or self.old)


class Plan(NamedTuple):
    """A script's work. Its steps are made as they are read, because a pattern can yield a million."""

    script: Script
    ddl: Sequence[Step]
    changes: Sequence[Change]
    signals: Sequence[Step]
    guards: Sequence[Step] = ()  # besides those that the changes need in both directions

    def steps(self, brief: bool = False) -> Iterator[Step]:
        """`brief` leaves out the rows for single columns, which no report shows."""
        db = self.script.db
        if not (self.ddl or self.changes or self.signals):
            return
        yield from map(Step, dialect(db.platform).SESSION)
        # Tables that this script makes cannot be asked yet; their own plan has a guard.
        yield guard(db.server, [_as_planned(change) for change in self.changes[:1] if change.schema.stored])
        yield from self.guards
        if self.ddl:  # z/OS refuses DDL in a unit of work that has read the same table
            yield from (COMMIT, *self.ddl)
        yield from _rows(db.server, self.changes, brief)
        yield from self.signals
        if self.changes or self.signals:
            yield COMMIT

    def undo(self) -> "Plan":
        """Of the rows alone: no table is dropped, and a signal cannot be called back."""
        return Plan(self.script, (), [change.inverse() for change in self.changes], ())


def net(schema: Schema) -> Iterator[tuple[Script, Change] | Message]:
    """Each definition that ends up other than it was, or the error if CREATE found it with other values."""
    for (kind, key), script in schema.touched.items():
        old, new = schema.before(kind).get(key), schema.now(kind).get(key)
        conflict = schema.conflicts.get((kind, key))
        ignored = INCIDENTAL if conflict else ()
        if old is not new and not (old and new and not picture.differences(kind, old, new, ignored)):
            yield conflict or (script, Change(schema, kind, key, old, new))


def _rows(server: str, changes: Sequence[Change], brief: bool) -> Iterator[Step]:
    """Children are deleted first and inserted last, for sites that have kept IBM's foreign keys."""
    ordered = sorted(changes, key=lambda change: PARENTS_FIRST.index(change.kind))
    anew = (c for c in ordered if c.old and c.new and c.kind in _HEADS and (c.kind, c.key) in c.schema.removed)
    yield from (guard(server, [condition]) for condition in dict.fromkeys(map(_stopped, anew)))
    for change in sorted(changes, key=lambda change: -PARENTS_FIRST.index(change.kind)):
        if change.old and not change.altered:
            yield from _delete(server, change)
    queues: set[str] = set()
    for change in (change for change in ordered if change.new):
        if values := change.altered:
            subject = f"{change.key[0]}: {', '.join(values)}"
            yield guard(server, [_as_planned(change)])
            yield Step(
                update(change.table, values, *change.where), f"alter {change.kind.noun}", subject, (_TAKES_EFFECT,)
            )
            continue
        if change.kind in _QUEUES and (condition := _queue_has(change, _QUEUES[change.kind], 1)) not in queues:
            queues.add(condition)
            yield guard(server, [condition])
        if not (brief and change.kind.per_column):
            yield from _insert(change)


def _as_planned(change: Change) -> str:
    conditions = [equals(*pair) for pair in change.replaced.items()]
    if change.kind in _QUEUES and not change.new:
        conditions = [f"STATE IN ({literals(STOPPED)})"]
    return count_is(change.table, len(records(change.old)), *change.where, *conditions)


def _stopped(change: Change) -> str:
    table = change.schema.control.name(_HEADS[change.kind].table)
    return count_is(table, 0, *change.where, f"STATE NOT IN ({literals(STOPPED)})")


def _queue_has(change: Change, kind: Kind, count: int) -> str:
    """The number of that table's rows that name the same queue."""
    control = change.schema.control
    row = change.identity | records(change.new or change.old)[0]
    return count_is(control.name(kind.table), count, equals(control.side.queue, row[control.side.queue]))


def _delete(server: str, change: Change) -> Iterator[Step]:
    sql = f"DELETE FROM {change.table} WHERE {' AND '.join(change.where)}"
    if change.kind.per_column:
        yield Step(sql, f"replace {change.kind.noun}", change.key[0]) if change.new else Step(sql)
        return
    unused = [_queue_has(change, _MEMBERS[change.kind], 0)] if change.kind in _MEMBERS else []
    yield guard(server, [_as_planned(change), *unused])
    yield Step(sql, f"drop {change.kind.noun}", change.key[0])


def _insert(change: Change) -> Iterator[Step]:
    # A statement for each row: z/OS has no VALUES with several.
    table, identity = change.table, change.identity
    columns = change.schema.control.tables[change.kind.table].columns
    for row in records(change.new):
        given = {c: value for c, value in (identity | row).items() if value is not None or columns[c].default}
        sql = _head(table, tuple(given)) + _filled("VALUES (", map(_literal, given.values()))
        if change.kind.per_column:
            yield Step(sql)
            continue
        loads = change.kind == picture.TARGETS and row["HAS_LOADPHASE"] == "I"
        existing = loads and (row["TARGET_OWNER"], row["TARGET_NAME"]) not in change.schema.server.planned
        hazards = (_LOADS if row["SUBTYPE"] == "U" else _PAIR_LOADS,) if existing else ()
        yield Step(sql, f"create {change.kind.noun}", _subject(change.key, row), hazards)


@lru_cache(256)
def _head(table: str, columns: tuple[str, ...]) -> str:
    return _filled(f"INSERT INTO {table} (", map(identifier, columns)) + "\n"


def _filled(start: str, items: Iterable[str]) -> str:
    """A list in lines that fit a script, which then need no wrapping."""
    lines = [start]
    for item in items:
        if len(lines[-1]) + len(item) >= WIDTH - 2:
            lines[-1:] = lines[-1].rstrip(), "  "
        lines[-1] += item + ", "
    return "\n".join(lines)[:-2] + ")"


def _subject(key: RowKey, row: Record) -> str:
    tables = [f"{row[f'{end}_OWNER']}.{row[f'{end}_NAME']}" for end in ("SOURCE", "TARGET") if row.get(f"{end}_NAME")]
    return f"{key[0]}: {' to '.join(tables)}" if tables else key[0]
