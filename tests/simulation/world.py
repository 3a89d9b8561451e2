"""A sandbox under a simulated clock. All that is done to it is noted as a command that a user could type."""

import os
import threading
from itertools import count

from asnutil import programs
from asnutil.commands._engines import LSN
from asnutil.control import levels
from asnutil.messages import AsnError
from asnutil.sandbox.clock import SandboxClock
from asnutil.sandbox.engines.engine import StartOptions
from asnutil.sandbox.engines.store import EngineId
from asnutil.sandbox.engines.turns import Engines
from asnutil.site import Site
from tests.simulation.layouts import keys_of

MONITOR_INTERVAL = HEARTBEAT = 10  # seconds
GRACE = 2 * MONITOR_INTERVAL + HEARTBEAT  # in which a fault has to show

_CHANGES = ("INSERT", "UPDATE", "DELETE", "ALTER", "CREATE", "DROP", "TRUNCATE", "COMMIT")


class Violation(Exception):
    pass


class Killed(BaseException):
    """No program catches it, so the job writes nothing more."""


class _Engines(Engines):
    def __init__(self, sandbox):
        super().__init__(sandbox)
        self.slow = set()  # these write their monitor rows, and get no work done

    def _until_idle(self, address):
        return address not in self.slow and super()._until_idle(address)


class _Clock(SandboxClock):
    """Its engines stay connected between turns, which saves most of a history's time."""

    def __init__(self, sandbox, engines):
        super().__init__(sandbox)
        self._engines = engines
        self.meanwhile = None  # what happens while a job waits

    def wait(self, seconds):
        if self.meanwhile:
            self.meanwhile()
        super().wait(seconds)

    def settle(self):
        self._engines.settle()


def capture(db):
    return EngineId("QCAP", db, "ASN")


def apply(db):
    return EngineId("QAPP", db, "ASN")


def _server(engine):
    return f"{'capture' if engine.side == 'QCAP' else 'apply'}_server={engine.server}"


class World:
    """Its sandbox is the folder `sandbox` of the working directory."""

    def __init__(self, layout, random, commands=()):
        self.layout, self.feeds, self.random, self.commands = layout, layout.feeds, random, list(commands)
        self.site = Site({"ASNUTIL_SANDBOX": os.path.abspath("sandbox")})
        self.engines = _Engines(self.site.sandbox)
        self.site.clock = _Clock(self.site.sandbox, self.engines)
        self._connections = {}
        self.every_engine = sorted({e for f in self.feeds for e in (capture(f.source), apply(f.target))}, reverse=True)
        self.levels = {engine: layout.levels[engine.server] for engine in self.every_engine}
        self.new_keys = {db: count(keys_of(db).start + 10) for db in layout.platforms}
        self.faults = {}  # each that is not mended yet, and how to mend it
        self.lost = set()  # the queues whose target lacks messages
        self.unreported = set()  # the servers whose Q Capture stopped before it could report what it had sent
        self.backups = {}
        self.tickets = {db: [] for db in layout.platforms}  # drawn from the sequence
        self.definitions = 0  # how often any was changed
        self.waited = 0  # seconds
        self.disturbed_at = -GRACE
        self.last_report = None
        self.ignore = "IGNORE=APP.*.SECRET" if layout.private else ""

    def close(self):
        self.disconnect()
        self.engines.store.close()

    def disconnect(self):
        self.engines.disconnect()
        while self._connections:
            self._connections.popitem()[1].close()

    def note(self, *words):
        self.commands.append(" ".join(filter(None, words)))

    # Time

    def wait(self, seconds):
        """A jump gives one monitor row, so a long wait takes two: the first has the counts of the earlier work."""
        for part in [MONITOR_INTERVAL, seconds - MONITOR_INTERVAL] if seconds >= GRACE else [seconds]:
            self.note(f"asnutil sandbox wait {part}")
            self.site.clock.advance(part)  # every other action has ended with the engines' turns
            self.site.settle()
        self.waited += seconds

    def disturb(self):
        self.disturbed_at = self.waited

    @property
    def quiet(self):
        """Whether all that happened has had its time to show."""
        return self.waited - self.disturbed_at >= GRACE

    def calm_down(self):
        if not self.quiet:
            self.wait(GRACE)

    # SQL

    def _connection(self, db):
        if db not in self._connections:
            self._connections[db] = self.site.connect(db)
            self._connections[db].never_wait()  # for a job's lock
        return self._connections[db]

    def query(self, db, sql):
        result = self._connection(db).execute(sql)
        return [dict(zip(result.columns, row, strict=True)) for row in result.rows]

    def columns(self, db, table):
        """Each with its width if it holds text. A table that is gone has none."""
        found = self._connection(db).table(("APP", table))
        types = {name: column.type for name, column in found.columns.items()} if found else {}
        return {name: type.length if type.name == "VARCHAR" else 0 for name, type in types.items()}

    def value(self, db, *statements, keep=True):
        """That of the last statement, or None if one fails."""
        connection = self._connection(db)
        try:
            [(found,)] = [list(connection.execute(statement).rows) for statement in statements][-1]
        except AsnError:
            found, keep = None, False
        if keep:
            connection.commit()
            self._note_sql(db, statements)
        else:
            connection.rollback()
        return found

    def _note_sql(self, db, statements):
        self.note(f"asnsql DB={db} --sysin - <<'END'\n" + "".join(f"{each};\n" for each in statements) + "END")

    def sql(self, db, *statements):
        """One transaction, and whether it committed."""
        connection = self._connection(db)
        try:
            for statement in statements:
                connection.execute(statement)
        except AsnError:
            connection.rollback()
            return False
        connection.commit()
        self._note_sql(db, statements)
        self.site.settle()
        return True

    # Programs

    def job(self, program, parm, sysin="", meanwhile=None, kill_at=None):
        """Its report. `meanwhile` is called when it waits and before it changes anything.

        A job that is killed before its nth change or COMMIT has no report.
        """
        words = " ".join([program.lower(), *parm.split()])
        self.note(words, sysin and f"--sysin - <<'END'\n{sysin.strip()}\nEND")
        changes = count(1)

        def interleave():
            self.note("# while that job runs:")
            meanwhile()

        def before_sql(sql):
            if sql.startswith(_CHANGES) and threading.current_thread() is threading.main_thread():  # others only read
                if next(changes) == kill_at:
                    raise Killed(sql)
                if meanwhile:
                    interleave()

        self.site.before_sql, self.site.clock.meanwhile = before_sql, meanwhile and interleave
        try:
            self.last_report = report = programs.run(program, parm, sysin, self.site)
        except Killed as killed:
            self.note("# it is killed before", " ".join(str(killed).split())[:80])
            self.site.settle()
            return None
        finally:
            self.site.before_sql = self.site.clock.meanwhile = None
        self.note(f"# code {report.rc}")
        if report.rc > 12:
            raise Violation(f"{program} has a defect")
        return report

    def job_with_kills(self, program, parm, chance=0.3, within=4, **more):
        """Each time that it is killed, the same job runs again."""
        while True:
            kill_at = self.random.randint(1, within) if self.random.random() < chance else None
            if report := self.job(program, parm, kill_at=kill_at, **more):
                return report

    def script(self, db, file):
        self.note(f"asnsql DB={db} --sysin {file}")
        with open(file, encoding="utf-8") as text:
            self.last_report = programs.run("ASNSQL", f"DB={db}", text.read(), self.site)
        return self.last_report

    # Engines

    def running(self, engine):
        return engine in self.engines.store.started()

    def start(self, engine, lsn=None, maxcmtseq=None):
        """With the code of its present level."""
        level = self.levels[engine]
        options = StartOptions(possible_level=levels.parse(level))
        if lsn:
            options = options._replace(lsn=LSN.parse(lsn), maxcmtseq=LSN.parse(maxcmtseq))
        restart = lsn and f"lsn={lsn} maxcmtseq={maxcmtseq}"
        self.note(f"asnutil asn{engine.side.lower()}", _server(engine), f"possible_level={level}", restart)
        try:
            self.engines.start(engine, options)
        except AsnError as error:
            raise Violation(f"{engine} does not start: {error}") from None
        self.site.settle()

    def command(self, engine, verb, value=""):
        if self.running(engine):
            name = "asnqccmd" if engine.side == "QCAP" else "asnqacmd"
            self.note("asnutil", name, _server(engine), f"{verb.lower()}={value}".removesuffix("="))
            self.engines.command(engine, verb, value)
            if engine.side == "QCAP" and verb in ("STOP", "STOPQ") and not self.quiet:
                self.unreported.add(engine.server)
            self.site.settle()

    def slow_down(self, engine, slow=True):
        self.note(f"# {engine} {'reports, but gets no work done' if slow else 'works again'}")
        (self.engines.slow.add if slow else self.engines.slow.discard)(engine)
        self.site.settle()

    def channel(self, queue, action):
        """The number of messages that it loses."""
        self.note("asnutil sandbox queue", queue, action)
        lost = self.engines.lose(queue) if action == "lose" else self.engines.hold(queue, action == "hold")
        self.site.settle()
        return lost
