"""A job's log: a change record that is appended as things happen, so that a cancelled job leaves one too."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, islice
from threading import Lock

from asnutil.batch import claims
from asnutil.batch.job import Job
from asnutil.db2.database import Database
from asnutil.db2.plan import Edit
from asnutil.db2.sql import quoted
from asnutil.messages import REFUSED, AsnError, highest, passwords
from asnutil.messages import batch as msg
from asnutil.zos.files import is_data_set

_HEADER_LINES = 2
MAX_COPIED_LINES = 2000  # of an output that is replaced, so that a job that runs daily does not fill its log


class Log:
    def __init__(self, job: Job, location: str) -> None:
        self._job, self.location = job, location
        self._logged = len(job.report.lines)
        self._pending: list[str] = []
        self._flushing = Lock()  # progress comes from another thread
        self.scripts: list[str] = []  # where this part of the job would write its scripts
        self.held = job.held.enter_context(ExitStack())  # the locks on its outputs

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Copy this part of the report to the log. An error ends the part, not the job."""
        report = self._job.report
        with self.held:
            self._open()
            first = len(report.messages)
            try:
                with report.attempt(), self._job.site.progress.reported(self.flush):
                    yield
                rc = highest(report.messages[first:])
                if rc >= REFUSED:
                    self._disown_scripts()
                self._pending += [*self._unlogged(), f"---- ended with code {rc}"]
            except BaseException:
                self._disown_scripts()
                raise
            finally:
                try:
                    self.flush()
                except AsnError as error:
                    report.say(msg.LOG_INCOMPLETE(reason=error.messages[0].text))

    def _open(self) -> None:
        job, usual = self._job, self.location
        for number in count(2):
            if claims.try_to_hold(job, self.location, self.held):
                break
            self.location = _numbered(usual, number)
        try:
            claims.check_content(job, self.location)
        except ValueError as reason:
            raise msg.NOT_REPLACED.error(name=job.files.shown(self.location), reason=reason) from None
        self._pending = [f"---- {self._now()} {_who(job)}", *job.report.lines[:_HEADER_LINES]]
        self._logged = len(job.report.lines)
        if self.location != usual:
            job.report.say(msg.OTHER_LOG(usual=job.files.shown(usual), name=job.files.shown(self.location)))
        self.flush()
        job.report.outputs.append(job.files.shown(self.location))

    def _disown_scripts(self) -> None:
        """A later step or a person could take an earlier job's script for the work that this one was asked to do."""
        files, report = self._job.files, self._job.report
        for script in dict.fromkeys(self.scripts):
            with suppress(AsnError):  # the job has already said why it ends
                if files.shown(script) not in report.outputs and files.exists(script):
                    report.say(msg.NOT_THIS_JOBS(name=files.shown(script)))

    def copy(self, location: str) -> None:
        """Keep the content of an output that is about to be replaced."""
        lines = self._job.files.lines(location)
        copied = [f"  {line.rstrip()}" for line in islice(lines, MAX_COPIED_LINES)]
        left_out = sum(1 for _ in lines)
        rest = [f"  ... and {left_out} more lines."] if left_out else []
        self.flush(f"Earlier content of {self._job.files.shown(location)}:", *copied, *rest)

    def committed(self, db: Database, user: str, step: int, edits: Iterable[Edit]) -> None:
        where = f"  On server {db.server} as {user} at {self._now()}."
        self.flush(f"Committed up to step {step}.", where, *map(_described, edits))

    def flush(self, *notes: str) -> None:
        """Bring the log up to date, and add lines that the report does not have."""
        with self._flushing:
            self._pending += [*self._unlogged(), *(passwords.masked("\n".join(notes)).split("\n") if notes else ())]
            if self._pending:
                self._job.files.append(self.location, self._pending)
                self._pending = []

    def _unlogged(self) -> list[str]:
        lines = self._job.report.lines[self._logged :]
        self._logged += len(lines)
        return lines

    def _now(self) -> str:
        return f"{self._job.site.clock.now():%Y-%m-%d %H:%M:%S}"


def _numbered(location: str, number: int) -> str:
    """NAME.L02 for NAME.LOG, which is no longer than a name that z/OS has accepted."""
    name = location.rstrip("'") if is_data_set(location) else location
    return f"{name[:-3] if name.upper().endswith('.LOG') else name + '.'}L{number:02}"


def _who(job: Job) -> str:
    import getpass

    user = "unknown"
    with suppress(KeyError, OSError):  # a container's user may have no name
        user = getpass.getuser()
    name = job.site.settings.get("ASNUTIL_JOB")
    return f"user {user}, {f'job {name}, ' if name else ''}process {os.getpid()}"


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
