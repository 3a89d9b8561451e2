"""A job's log: a change record that is appended as things happen, so that a cancelled job leaves one too."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from asnutil.batch.job import Job
from asnutil.db2.database import Database
from asnutil.db2.plan import Edit
from asnutil.db2.sql import quoted
from asnutil.messages import AsnError, highest
from asnutil.messages import batch as msg

_HEADER_LINES = 2


class Log:
    def __init__(self, job: Job, location: str) -> None:
        self._job, self.location = job, location
        self._logged = len(job.report.lines)
        self._pending: list[str] = []

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Copy this part of the report to the log. An error ends the part, not the job."""
        report = self._job.report
        self._pending = [f"---- {self._job.site.clock.now():%Y-%m-%d %H:%M:%S}", *report.lines[:_HEADER_LINES]]
        self._logged, first = len(report.lines), len(report.messages)
        self.flush()
        report.outputs.append(self._job.files.shown(self.location))
        try:
            with report.attempt():
                yield
            rc = highest(report.messages[first:])
            self._pending += [*self._unlogged(), f"---- ended with code {rc}"]
        finally:
            try:
                self.flush()
            except AsnError as error:
                report.say(msg.LOG_INCOMPLETE(reason=error.messages[0].text))

    def committed(self, db: Database, step: int, edits: Iterable[Edit]) -> None:
        when = f"{self._job.site.clock.now():%Y-%m-%d %H:%M:%S}"
        self.flush(f"Committed up to step {step}.", f"  On server {db.server} at {when}.", *map(_described, edits))

    def _unlogged(self) -> list[str]:
        lines = self._job.report.lines[self._logged :]
        self._logged = len(self._job.report.lines)
        return lines

    def flush(self, *notes: str) -> None:
        """Bring the log up to date, and add lines that the report does not have."""
        self._pending += [*self._unlogged(), *notes]
        if self._pending:
            self._job.files.append(self.location, self._pending)
            self._pending = []


def _described(edit: Edit) -> str:
    if edit.before is not None and edit.after is not None:
        changed = [column for column, value in edit.after.items() if edit.before.get(column) != value]
        verb, values = "Updated", [f"{c} {_shown(edit.before.get(c))} -> {_shown(edit.after[c])}" for c in changed]
    else:
        verb = "Inserted" if edit.before is None else "Deleted"
        row = edit.before or edit.after or {}
        values = [f"{column} {_shown(value)}" for column, value in row.items() if value is not None]
    return f"  {verb} {edit.table}{' ' * bool(edit.row)}{edit.row}: {', '.join(values)}"


def _shown(value: object) -> str:
    if isinstance(value, str):
        return quoted(" ".join(value.splitlines()))
    return "null" if value is None else str(value)
