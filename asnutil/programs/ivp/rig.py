"""What a probe works with: the scratch schema, the product's own jobs, and the live schema."""

from contextlib import suppress
from copy import copy
from functools import cached_property

from asnutil import programs
from asnutil.batch.job import Job
from asnutil.batch.keywords import CODEPAGE
from asnutil.batch.report import Report
from asnutil.control.engines import AnyEngine
from asnutil.control.maps import Subscription
from asnutil.control.topology import Address, Topology
from asnutil.db2.database import Database, Row, SqlError
from asnutil.db2.sql import identifier
from asnutil.messages import WARNING
from asnutil.messages.batch import INTERRUPTED
from asnutil.programs.ivp import fence
from asnutil.programs.ivp.keywords import LIVE_SCHEMA
from asnutil.programs.ivp.probe import Fails, NotTried
from asnutil.programs.ivp.scratch import Scratch
from asnutil.programs.shared.picking import PEERS
from asnutil.zos.parm import parameter


class Rig:
    def __init__(self, job: Job, scratch: Scratch, folder: str) -> None:
        """`folder` takes the scripts and logs of the jobs."""
        self.job, self.scratch, self.folder = job, scratch, folder
        self.db, self.clock = scratch.db, job.site.clock
        self.subsystem = job.site.subsystem  # through which z/OS has reached DB=
        self._used = {self.db}
        self._site = copy(job.site)
        self._site.shared_tables = False
        self._site.before_sql = self._before

    def _before(self, sql: str) -> None:
        if self.job.site.before_sql:
            self.job.site.before_sql(sql)
        fence.check(sql, identifier(self.scratch.schema), self.scratch.database)

    def commit(self, *statements: str) -> None:
        """Each by itself, because z/OS refuses DDL on a table that the unit of work has used."""
        for sql in statements:
            self.db.execute(sql)
            self.db.commit()

    def rows(self, sql: str) -> list[Row]:
        rows = list(self.db.execute(sql).rows)
        self.db.rollback()
        return rows

    def run(self, command: str, sysin: str = "", up_to: int = WARNING, **parameters: object) -> Report:
        """Run a program on DB=, as a user would. A code above `up_to` fails the probe. Empty values are left out."""
        program, *words = command.split()
        common = {
            "DB": self.db.name,
            "ASNPATH": self.folder,
            "CODEPAGE": self.job.parameters[CODEPAGE],
            "DB2_SUBSYSTEM": self.subsystem,
        }
        words += [parameter(name, value) for name, value in (common | parameters).items() if value != ""]
        self.db.rollback()
        report = programs.run(program, " ".join(words), sysin, self._site)
        if INTERRUPTED() in report.messages:
            raise KeyboardInterrupt
        if report.rc > up_to:
            cause = next(message for message in report.messages if message.rc == report.rc)
            raise Fails(f"{program} ended with {report.rc}: {cause}")
        return report

    @cached_property
    def second_connection(self) -> Database:
        return self.job.connect(self.db.name)

    @property
    def live_schema(self) -> str:
        if LIVE_SCHEMA not in self.job.parameters:
            raise NotTried("Give SCHEMA=.")
        return self.job.parameters[LIVE_SCHEMA]

    @cached_property
    def topology(self) -> Topology:
        """Of the live schema."""
        home = Address(self.db.name, self.live_schema)
        return Topology(self._connect, home, self.job.parameters.get(PEERS) or ())

    def _connect(self, name: str) -> Database:
        self._used.add(self.job.database(name))
        return self.job.database(name)

    @cached_property
    def live_engines(self) -> list[AnyEngine]:
        return self.topology.home()

    @cached_property
    def live_subscriptions(self) -> list[Subscription]:
        """Each once, with its other half where the server of that can be read."""
        found = (each for engine in self.live_engines for each in self.topology.subscriptions(engine))
        return list({(each.name, each.queue_map): each for each in found}.values())

    def release(self) -> None:
        """So that no lock outlasts a probe, on any server."""
        for db in self._used:
            with suppress(SqlError):  # a lost connection shows in the next probe
                db.rollback()
