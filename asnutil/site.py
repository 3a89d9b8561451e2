"""The one place that chooses between the real system and a sandbox. Nothing falls back from one to the other."""

import os
from collections.abc import Callable, Mapping

from asnutil.db2.database import Database
from asnutil.sandbox.clock import SandboxClock
from asnutil.zos.clock import Clock
from asnutil.zos.files import Files
from asnutil.zos.names import DEFAULT_CODEPAGE
from asnutil.zos.statement_count import StatementCount
from asnutil.zos.system import Jobs, Run


class Site:
    def __init__(self, settings: Mapping[str, str]) -> None:
        self.settings = settings
        sandbox = settings.get("ASNUTIL_SANDBOX")
        # Even an empty setting means a rehearsal: ASNUTIL_SANDBOX=$UNSET must not reach production.
        self.sandbox = None if sandbox is None else os.path.abspath(sandbox)
        self.clock = Clock() if self.sandbox is None else SandboxClock(self.sandbox)
        self.progress = StatementCount()
        self.subsystem = ""  # on z/OS, the one to attach to, if not that of the first connection
        self.locations: dict[str, str] = {}  # on z/OS, those of databases that are known by an alias
        self.shared_tables = True  # whether jobs see to the control tables of schema ASN that all schemas share
        self.before_sql: Callable[[str], None] | None = None  # how the launcher stops a job that was cancelled

    def settle(self) -> None:
        """Before and after a job or step, a sandbox's started engines do all that they can."""
        if isinstance(self.clock, SandboxClock):
            self.clock.settle()

    def connect(self, name: str, login: tuple[str, str] | None = None) -> Database:
        if self.sandbox is None:
            return self.connect_real(name, login)
        from asnutil.sandbox.database import connect

        return connect(self.sandbox, name, login[0].upper()) if login else connect(self.sandbox, name)

    def connect_real(self, name: str, login: tuple[str, str] | None = None) -> Database:
        from asnutil.db2.connection import connect

        return connect(
            name, self.settings.get(f"ASNUTIL_DB_{name}"), login, self.subsystem, self.locations.get(name, "")
        )

    def files(self, codepage: int = DEFAULT_CODEPAGE) -> Files:
        if self.sandbox is None:
            from asnutil.zos.zoau import ZoauDataSets

            return Files(ZoauDataSets(codepage))
        from asnutil.sandbox.zos.datasets import SandboxDataSets

        return Files(SandboxDataSets(self.sandbox, codepage))

    def jobs(self, codepage: int, programs: Mapping[str, Run]) -> Jobs:
        """A sandbox runs the steps itself, and so is handed the programs."""
        if self.sandbox is None:
            from asnutil.zos.zoau import ZoauJobs

            return ZoauJobs(codepage)
        from asnutil.sandbox.zos.jobs import SandboxJobs

        def connect(name: str) -> Database:
            self.settle()
            return self.connect(name)

        return SandboxJobs(self.files(codepage), connect, programs, self.sandbox)
