"""A program, and what one run of it is handed."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any, NamedTuple

from asnutil.batch.keywords import CODEPAGE, COMMON, DB, DEBUG, IDLE, Keyword
from asnutil.batch.parameters import Parameters
from asnutil.batch.report import Report
from asnutil.db2.database import Database, Result
from asnutil.db2.model import DataType
from asnutil.messages import Message
from asnutil.messages import batch as msg
from asnutil.site import Site
from asnutil.zos.files import Files


class Job:
    def __init__(self, parameters: Parameters, sysin: str, site: Site, report: Report) -> None:
        self.parameters, self.sysin, self.site, self.report = parameters, sysin, site, report
        self._open: list[Database] = []
        self.claimed: set[str] = set()  # its outputs, by their resolved names
        self.held = ExitStack()  # what it lets go when it ends

    @cached_property
    def files(self) -> Files:
        return self.site.files(self.parameters[CODEPAGE])

    def database(self, name: str | None = None) -> Database:
        """The job's connection to a database, by default the one in DB=."""
        name = name or self.parameters[DB]
        return next((db for db in self._open if db.name == name), None) or self.connect(name)

    def connect(self, name: str, login: tuple[str, str] | None = None) -> Database:
        """One more connection, even to a database that the job already uses."""
        db = self.site.connect(name, login)
        self._open.append(_Traced(db, self.report) if self.parameters[DEBUG] else db)
        return self._open[-1]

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


class _Traced:
    """A connection that shows each statement."""

    def __init__(self, db: Database, report: Report) -> None:
        self.name, self.platform, self.server, self.version = db.name, db.platform, db.server, db.version
        self._db, self._report = db, report

    def _show(self, sql: str) -> None:
        self._report.say(msg.STATEMENT(db=self.name, sql=" ".join(sql.split())))

    def execute(self, sql: str, values: Sequence[object] = ()) -> Result:
        self._show(sql)
        return self._db.execute(sql, values)

    def describe(self, sql: str) -> list[tuple[str, DataType | None]]:
        return self._db.describe(sql)

    def commit(self) -> None:
        self._show("COMMIT")
        self._db.commit()

    def rollback(self) -> None:
        self._show("ROLLBACK")
        self._db.rollback()

    def close(self) -> None:
        self._db.close()
