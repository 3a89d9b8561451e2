"""The names of a job's script, undo script and log."""

import os
from collections.abc import Iterable, Mapping

from asnutil.batch.job import Job
from asnutil.batch.keywords import ASNPATH, SQLOUT, verbatim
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
        path, tail = job.parameters[ASNPATH], ".".join(qualifiers)
        if script := job.parameters.get(SQLOUT):
            self._script = script.rstrip("'") if is_data_set(script) else script
        elif is_data_set(path):
            self._script = f"""{path.rstrip("'.")}.{tail}.SQL"""
        elif os.sep in tail:
            raise msg.BAD_OUTPUT.error(name=f"{tail}.SQL", reason=f"a file name cannot hold {os.sep}")
        else:
            self._script = os.path.normpath(os.path.join(path, f"{tail}.SQL"))
        for kind in dict.fromkeys(["SQL", "LOG", *self._named]):
            self._check(self.location(kind))
        self.log = log or Log(job, self.location("LOG"))

    def _check(self, location: str) -> None:
        files = self._job.files
        try:
            folder = os.path.dirname(files.name(location))
            if folder and not os.path.isdir(folder):
                raise ValueError(f"there is no directory {folder}")
            for name, given in self._job.parameters.given.items():
                if (
                    name != SQLOUT.name
                    and given.value
                    and files.resolved(verbatim(given.value)) == files.resolved(location)
                ):
                    raise ValueError(f"it is what {name}= names")
        except ValueError as reason:
            raise msg.BAD_OUTPUT.error(name=files.shown(location), reason=reason) from None

    def location(self, kind: str) -> str:
        """Of SQL, BAK, LOG or another three letters."""
        return self._named.get(kind) or self._script[:-3] + (kind.lower() if self._script.endswith("sql") else kind)

    def name(self, kind: str) -> str:
        return self._job.files.shown(self.location(kind))

    def write(self, kind: str, lines: Iterable[str], *, private: bool = False) -> None:
        """The log gets what is replaced, unless this kind of output holds users' data."""
        files = self._job.files
        if not private and files.exists(self.location(kind)):
            self.log.flush(f"Earlier content of {self.name(kind)}:")
            files.append(self.log.location, (f"  {line.rstrip()}" for line in files.lines(self.location(kind))))
        files.write(self.location(kind), lines)
        self._job.report.outputs.append(self.name(kind))
        self._job.report.say(msg.WROTE(name=self.name(kind)))
