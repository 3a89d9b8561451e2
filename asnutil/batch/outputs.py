"""The names of a job's script, undo script and log."""

import os
from collections.abc import Iterable, Mapping
from itertools import count

from asnutil.batch import claims
from asnutil.batch.job import Job
from asnutil.batch.keywords import ASNPATH, SQLOUT
from asnutil.batch.log import Log
from asnutil.messages import batch as msg
from asnutil.zos.files import is_data_set


class Outputs:
    """HLQ.qualifiers.SQL and its kin, or SQLOUT=. Making one checks the names, so do it before connecting."""

    def __init__(
        self, job: Job, *qualifiers: str, named: Mapping[str, str] | None = None, log: Log | None = None
    ) -> None:
        """`named` gives some kinds of output a location of their own, and `log` is one that several scripts share."""
        self._job = job
        self._named = dict(named or {})
        self._script = _script_location(job, ".".join(qualifiers))
        self._claimed: set[str] = set()
        for kind in dict.fromkeys(["SQL", "LOG", *self._named]):
            try:
                claims.check_name(job, self.location(kind))
            except ValueError as reason:
                raise msg.BAD_OUTPUT.error(name=self.name(kind), reason=reason) from None
        self.log = log or Log(job, self.location("LOG"))
        self.log.scripts.append(self.location("SQL"))

    def location(self, kind: str) -> str:
        """Of SQL, BAK, LOG or another three letters."""
        return self._named.get(kind) or _with_ending(self._script, kind)

    def name(self, kind: str) -> str:
        return self._job.files.shown(self.location(kind))

    def exists(self, kind: str) -> bool:
        return self._job.files.exists(self.location(kind))

    def next_archive(self) -> str:
        """The first of the kinds U01, U02 and so on that is free. They lie beside OLD, and hold older undo scripts."""
        kinds = (f"U{number:02}" for number in count(1))
        kind = next(kind for kind in kinds if not self._job.files.exists(_with_ending(self.location("OLD"), kind)))
        self._named[kind] = _with_ending(self.location("OLD"), kind)
        return kind

    def claim(self, *kinds: str) -> None:
        """Refuse now whatever of these could not be replaced, and keep other jobs off them while the log records."""
        for kind in kinds:
            if kind not in self._claimed:
                claims.claim(self._job, self.location(kind))
                claims.hold(self._job, self.location(kind), self.log.held)
                self._claimed.add(kind)

    def write(self, kind: str, lines: Iterable[str], *, private: bool = False) -> None:
        """The log gets what is replaced, unless this kind of output holds users' data."""
        self.claim(kind)
        if not private and self.exists(kind):
            self.log.copy(self.location(kind))
        self._job.files.write(self.location(kind), lines)
        self._job.report.outputs.append(self.name(kind))
        self._job.report.say(msg.WROTE(name=self.name(kind)))


def _script_location(job: Job, tail: str) -> str:
    path = job.parameters[ASNPATH]
    if script := job.parameters.get(SQLOUT):
        return script.rstrip("'") if is_data_set(script) else script
    if is_data_set(path):
        return f"""{path.rstrip("'.")}.{tail}.SQL"""
    if os.sep in tail:
        raise msg.BAD_OUTPUT.error(name=f"{tail}.SQL", reason=f"a file name cannot hold {os.sep}")
    return os.path.normpath(os.path.join(path, f"{tail}.SQL"))


def _with_ending(location: str, ending: str) -> str:
    return location[:-3] + (ending.lower() if location[-3:].islower() else ending)
