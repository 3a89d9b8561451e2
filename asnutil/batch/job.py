"""A program, and what one run of it is handed."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, NamedTuple

from asnutil.batch.keywords import ALLOW, CODEPAGE, COMMON, DB, DB2_SUBSYSTEM, DEBUG, IDLE, Keyword
from asnutil.batch.parameters import Parameters
from asnutil.batch.report import Report
from asnutil.db2.database import Database, Result
from asnutil.db2.model import DataType
from asnutil.db2.plan import Allow
from asnutil.messages import Message
from asnutil.messages import batch as msg
from asnutil.site import Site
from asnutil.zos.files import Files
from asnutil.zos.names import MAX_SUBSYSTEM


class Job:
    def __init__(self, parameters: Parameters, sysin: str, site: Site, report: Report) -> None:
        self.parameters, self.sysin, self.site, self.report = parameters, sysin, site, report
        self._open: list[Database] = []
        self.claimed: set[str] = set()  # its outputs, by their resolved names
        self.held = ExitStack()  # what it lets go when it ends

    @cached_property
    def files(self) -> Files:
        return self.site.files(self.parameters[CODEPAGE])

    @property
    def allowed(self) -> tuple[Allow, ...]:
        """The words of ALLOW=."""
        return self.parameters.get(ALLOW) or ()

    def database(self, name: str | None = None) -> Database:
        """The job's connection to a database, by default the one in DB=."""
        name = name or self.parameters[DB]
        return next((db for db in self._open if db.name == name), None) or self.connect(name)

    def connect(self, name: str, login: tuple[str, str] | None = None) -> Database:
        """One more connection, even to a database that the job already uses."""
        self.site.subsystem = self._subsystem(name)
        db = self.site.connect(name, login)
        self._open.append(_Observed(db, partial(self._before, db.name)))
        return self._open[-1]

    def _subsystem(self, name: str) -> str:
        """The local subsystem through which z/OS reaches that name, if the job says."""
        if given := self.parameters.get(DB2_SUBSYSTEM):
            return given
        for candidate in (name, self.parameters.get(DB)):
            if candidate and len(candidate) <= MAX_SUBSYSTEM and f"ASNUTIL_DB_{candidate}" not in self.site.settings:
                return candidate
        return ""

    def _before(self, db: str, sql: str) -> None:
        if self.site.before_sql:
            self.site.before_sql(sql)
        self.site.progress.count(sql)
        if self.parameters[DEBUG]:
            self.report.say(msg.STATEMENT(db=db, sql=" ".join(sql.split())))

    def close(self) -> None:
        self.held.close()
        for db in self._open:
            db.close()


class Program(NamedTuple):
    name: str
    summary: str
    own_keywords: Sequence[Keyword[Any]]
    main: Callable[[Job], None]
    script: str = ""  # what SYSIN holds, if not parameters
    conflicts: Callable[[Parameters], Iterable[Message]] = lambda parameters: ()
    refuses: Sequence[str] = ()  # common keywords that would mislead if they were accepted

    @property
    def keywords(self) -> tuple[Keyword[Any], ...]:
        own = {keyword.name for keyword in self.own_keywords} | set(self.refuses)
        return (*self.own_keywords, *(keyword for keyword in IDLE if keyword.name not in own), *COMMON)

    def help(self) -> list[str]:
        width = max(len(str(keyword)) for keyword in self.keywords if not keyword.bare)
        lines = [
            f"{self.name}: {self.summary}",
            "",
            f"Usage: {self.name.lower()} [parameter ...] [--sysin FILE|-]",
            "",
        ]
        for keyword in self.keywords:
            note = " (required)" if keyword.required else f" (default {keyword.default})" if keyword.default else ""
            lines.append(f"  {keyword!s:{width}}  {keyword.help}{note}")
        return [
            *lines,
            "",
            f"SYSIN holds {self.script or 'more parameters'}.",
            "Return codes: 0 done or clean, 4 warnings, 8 differences or a refusal, 12 could not run, 16 a defect.",
        ]


class _Observed:
    """A connection that announces each statement, COMMIT and ROLLBACK before it runs."""

    def __init__(self, db: Database, before: Callable[[str], None]) -> None:
        self.name, self.platform, self.server, self.version = db.name, db.platform, db.server, db.version
        self._db, self._before = db, before

    def execute(self, sql: str, values: Sequence[object] = ()) -> Result:
        self._before(sql)
        return self._db.execute(sql, values)

    def describe(self, sql: str) -> list[tuple[str, DataType | None]]:
        return self._db.describe(sql)

    def commit(self) -> None:
        self._before("COMMIT")
        self._db.commit()

    def rollback(self) -> None:
        self._before("ROLLBACK")
        self._db.rollback()

    def close(self) -> None:
        self._db.close()
