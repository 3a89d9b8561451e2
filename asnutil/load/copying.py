"""Copies one table in the order of its key, with a checkpoint at each commit."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from typing import NamedTuple, Protocol

from asnutil.db2.database import Database, Row, SqlError, stream
from asnutil.db2.values import Values
from asnutil.load.fields import DoesNotFit
from asnutil.load.journal import Checkpoint
from asnutil.load.transfers import Transfer
from asnutil.messages import AsnError
from asnutil.messages import load as msg

UNIT_ROWS = 20_000  # between commits
UNIT_BYTES = 32 * 2**20
BATCH_ROWS = 1000
_DUPLICATE = -803


class Batch(NamedTuple):
    rows: Sequence[Row]  # ready to bind
    first: Values  # the keys of its first and last rows
    last: Values
    size: int  # about so many bytes
    doubtful: int


Batches = Generator[Batch, None, None]
Reading = Callable[[Database], Batches]


class Witness(Protocol):
    def intend(self, committed: Checkpoint, intended: Checkpoint) -> None:
        """Before each commit of rows."""

    def committed(self, rows: int) -> None: ...


class TableCopy:
    def __init__(self, name: str, transfer: Transfer, resumed: Checkpoint | None, witness: Witness) -> None:
        """Unless it is resumed, it first deletes the subscription's rows from the target."""
        self.name, self.transfer, self._witness = name, transfer, witness
        self._is_resumed, self.checkpoint = resumed is not None, resumed or Checkpoint()
        # A live copy can meet a unique value twice, if one row gave it up and another took it meanwhile.
        # Q Apply has both changes, so the second row can be left to it.
        self._may_pass = not transfer.has_stricter_index
        self._is_careful = False
        self._insert_one, self._insert_many = transfer.insert(), transfer.insert(transfer.rows_at_once)
        self.cancelled = False

    def run(self, read: Callable[[Reading], Batches], target: Database) -> None:
        try:
            if not self._is_resumed:
                self._empty(target)
            while not self.checkpoint.is_last:
                self._attempt(read, target)
            found = self.transfer.target_rows(target)
        except DoesNotFit as reason:
            raise self._stopped(reason) from None
        except SqlError as error:  # Db2's text may quote a value
            raise self._stopped(f"{target.name} gave SQLCODE {error.sqlcode}, SQLSTATE {error.sqlstate}") from None
        finally:
            with suppress(SqlError):  # the connection may be gone
                target.rollback()
        if found != self.checkpoint.rows:
            raise msg.WRONG_COUNT.error(subname=self.name, copied=self.checkpoint.rows, found=found)

    def _stopped(self, reason: object) -> AsnError:
        return msg.COPY_STOPPED.error(subname=self.name, rows=self.checkpoint.rows, reason=reason)

    def _empty(self, target: Database) -> None:
        more = self.transfer.target_rows(target) > 0
        while more:
            if self.cancelled:
                raise InterruptedError
            more = self.transfer.delete_some(target, UNIT_ROWS)
            target.commit()
            self._witness.committed(0)

    def _attempt(self, read: Callable[[Reading], Batches], target: Database) -> None:
        """At a duplicate, the next attempt goes row by row from the last commit."""
        try:
            with closing(read(self._batches)) as batches:
                self._write(batches, target)
        except SqlError as error:
            if error.sqlcode != _DUPLICATE or not self._may_pass:
                raise
            target.rollback()
            self._is_careful = True

    def _batches(self, source: Database) -> Batches:
        transfer = self.transfer
        rows = stream(source, str(transfer.source), transfer.select(self.checkpoint.after))
        most = 1 if transfer.has_long_values else max(1, min(BATCH_ROWS, UNIT_BYTES // 8 // transfer.target.row_bytes))
        while fetched := list(islice(rows, most)):
            columns = zip(transfer.fields.values(), zip(*fetched, strict=True), strict=True)
            values, doubtful = zip(*(field.checked(column) for field, column in columns), strict=True)
            size = len(fetched) * transfer.target.row_bytes
            if transfer.has_long_values:
                size += sum(len(value) for value in fetched[0] if isinstance(value, str | bytes))
            keys = transfer.key_of(fetched[0]), transfer.key_of(fetched[-1])
            yield Batch(list(zip(*values, strict=True)), *keys, size, sum(doubtful))

    def _write(self, batches: Batches, target: Database) -> None:
        unit, size = self.checkpoint, 0
        for batch in batches:
            if self.cancelled:
                raise InterruptedError
            is_full = unit.rows - self.checkpoint.rows >= UNIT_ROWS or size >= UNIT_BYTES
            if is_full and batch.first != unit.after:  # a restart could not tell rows with one key apart
                self._commit(unit, target)
                size = 0
            added = self._insert(batch.rows, target)
            passed = unit.passed + len(batch.rows) - added
            unit = Checkpoint(unit.rows + added, batch.last, passed, unit.doubtful + batch.doubtful)
            size += batch.size
        self._commit(unit._replace(after=None, is_last=True), target)

    def _commit(self, unit: Checkpoint, target: Database) -> None:
        self._witness.intend(self.checkpoint, unit)
        target.commit()
        self.checkpoint = unit
        self._witness.committed(unit.rows)

    def _insert(self, rows: Sequence[Row], target: Database) -> int:
        """How many were added."""
        at_once = self.transfer.rows_at_once
        together = 0 if at_once == 1 or self._is_careful else len(rows) - len(rows) % at_once
        for at in range(0, together, at_once):
            target.execute(self._insert_many, list(chain.from_iterable(rows[at : at + at_once])))
        return together + sum(self._insert_row(row, target) for row in rows[together:])

    def _insert_row(self, row: Row, target: Database) -> bool:
        try:
            target.execute(self.transfer.insert(1, row) if self.transfer.has_long_values else self._insert_one, row)
        except SqlError as error:
            if error.sqlcode == _DUPLICATE and self._may_pass:
                return False
            raise
        return True
