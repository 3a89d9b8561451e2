"""The state of a session, and the SET commands that change it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import AnySchema, ApplySchema, CaptureSchema, Schema, Script
from asnutil.control.levels import Level
from asnutil.control.patterns import TablePattern
from asnutil.control.sides import QAPP, QCAP, Side
from asnutil.control.state import Control
from asnutil.db2.database import Database, Record, SqlError
from asnutil.db2.model import Key
from asnutil.definitions.planned_catalog import PlannedCatalog
from asnutil.definitions.registrations import Register
from asnutil.messages import AsnError, Message
from asnutil.messages import asnclp as msg
from asnutil.migrate.target_level import Knowledge, WantedLevel
from asnutil.mq.objects import Manager
from asnutil.mq.orders import Orders

Login = tuple[str, str]
Node = tuple[str, str]  # a server's alias, and the schema that holds both of its sides
_OLDEST_TARGET = Level(1001)  # that a Q Capture at 1021 or 1140 can send to
_SIDES = {"capture": QCAP, "apply": QAPP}
_SERVER_WORDS = {QCAP: "CAPTURE", QAPP: "TARGET"}


class End(NamedTuple):
    """What the SET commands have said about one side."""

    side: Side
    alias: str
    schema: str
    qmgr: str = ""
    output: str | None = None


class Listing(NamedTuple):
    title: str
    rows: list[Record]


class Link(NamedTuple):
    capture: CaptureSchema
    apply: ApplySchema


class Settings(NamedTuple):
    """What the job's parameters say."""

    knowledge: Callable[[], Knowledge]  # asked only for CREATE CONTROL TABLES
    level: WantedLevel
    run_now: bool | None  # RUNNOW=, if it was given
    alias: str  # DB= and SCHEMA=, which hold for both sides until a SET command
    schema: str
    mq_objects: Callable[[Collection[str]], Mapping[str, Manager]]  # of those queue managers, from MQDEFS=
    ignored: Sequence[TablePattern] = ()


class Session:
    def __init__(self, connect: Callable[[str, Login | None, str], Database], settings: Settings) -> None:
        """`connect` takes a server's alias, the login, and its location if the script gives that."""
        self._connect, self.settings = connect, settings
        self.place = ""
        self.messages: dict[Message, Message] = {}  # each once, with the place that first gave it
        self.ends = {side: End(side, settings.alias, settings.schema) for side in (QCAP, QAPP)}
        self.run_now = bool(settings.run_now)
        self.scripts: dict[object, Script] = {}
        self.schemas: dict[tuple[str, str, Side], AnySchema] = {}
        self.outputs: list[tuple[Side, Command]] = []  # the clauses of SET OUTPUT
        self.listings: list[Listing] = []
        self.unrefused: list[Listing] = []  # what is right in a pattern that has errors
        self.tried_conditions: dict[tuple[str, ...], SqlError | None] = {}
        self.mq = Orders()
        self.sql_schemas: set[tuple[str, str, Side]] = set()  # SQL Replication's, once their tables are planned
        self.registers: dict[Node, Register] = {}
        self.nodes: dict[int, Node] = {}
        self.node_qmgrs: dict[int, str] = {}
        self.connections: dict[tuple[Node, Node], Command] = {}
        self.remembered: dict[str, Command] = {}  # SET commands that only later ones read
        self._logins: dict[str, Command] = {}
        self._servers: dict[str, PlannedCatalog | AsnError] = {}

    def say(self, *messages: Message) -> None:
        for message in messages:
            self.messages.setdefault(message, self._placed(message))

    def _placed(self, message: Message) -> Message:
        return msg.at(self.place, message) if self.place else message

    @contextmanager
    def attempt(self, place: str = "") -> Iterator[None]:
        """An error is noted, and the check of the script goes on."""
        self.place = place or self.place
        try:
            yield
        except AsnError as error:
            self.say(*error.messages)

    def server(self, alias: str) -> PlannedCatalog:
        if alias not in self._servers:
            try:
                self._servers[alias] = self._connected(alias)
            except AsnError as error:  # never tried twice: wrong passwords get an id revoked
                self._servers[alias] = error
        found = self._servers[alias]
        if isinstance(found, AsnError):
            raise AsnError(*found.messages)
        if given := self._logins.get(alias):
            self._compare_login(given, found)
        return found

    def _connected(self, alias: str) -> PlannedCatalog:
        given = self._logins.get(alias)
        login = (given.get("id"), given.get("password")) if given and given.has("password") else None
        return PlannedCatalog(self._connect(alias, login, (given and given.get("dbname")) or ""))

    def _compare_login(self, given: Command, found: PlannedCatalog) -> None:
        db = found.db
        if given.get("dbname") not in (None, db.name, db.server):
            self.say(msg.OTHER_LOCATION(alias=db.name, server=db.server, given=given.get("dbname")))
        if given.has("id") and not given.has("password") and given.get("id") != found.user:
            self.say(msg.OTHER_USER(alias=db.name, user=found.user))

    def server_of(self, end: End) -> PlannedCatalog:
        if not end.alias:
            raise msg.NOT_SET.error(command=f"SET SERVER {_SERVER_WORDS[end.side]} TO DB name")
        return self.server(end.alias)

    def knows(self, alias: str) -> bool:
        return alias in self._logins

    def qualified(self, server: PlannedCatalog, name: Sequence[str]) -> Key:
        """A table with no owner is the user's."""
        if len(name) == 2:
            return name[0], name[1]
        given = self._logins.get(server.db.name)
        return (given and given.get("id")) or server.user, name[0]

    def schema(self, end: End, *, writing: bool = True, required: bool = True) -> AnySchema:
        server, key = self.server_of(end), (end.alias, end.schema, end.side)
        if key not in self.schemas:
            self.schemas[key] = Schema(server.survey(end.schema).control(end.side, end.schema), server, self._placed)
        schema = self.schemas[key]
        if required:
            if not schema.control.has(end.side.parms):
                raise self._no_tables(end, schema.control)
            if (end.side, schema.control.levels.arch) != (QAPP, _OLDEST_TARGET):
                schema.control.supported_levels()
        if writing:
            schema.journal = self._script(end, schema)
        return schema

    def script(self, end: End, db: Database) -> Script:
        """Where the work for that end goes."""
        key = end.output or (end.alias, end.schema, end.side)
        script = self.scripts.setdefault(key, Script(db, end.schema, end.side, end.output))
        if script.db is not db:
            raise msg.SHARED_OUTPUT.error(name=end.output, first=script.db.name, second=end.alias)
        return script

    def _script(self, end: End, schema: AnySchema) -> Script:
        script = self.script(end, schema.db)
        if schema.stored and schema.control.parameter_rows:
            script.engines.setdefault(str(schema), schema.control)
        return script

    def _no_tables(self, end: End, control: Control) -> AsnError:
        other = QAPP if end.side == QCAP else QCAP
        hint = f" It has those of {other.engine}, so the aliases may be mixed up." if control.has(other.parms) else ""
        word = _SERVER_WORDS[end.side]
        return msg.NO_TABLES.error(word=word, alias=end.alias, engine=end.side.engine, schema=end.schema, hint=hint)

    def capture(self, writing: bool = True) -> CaptureSchema:
        return self.schema(self.ends[QCAP], writing=writing)

    def both(self, ends: Sequence[End] = (), writing: bool = True) -> Link:
        """Q Capture's schema and Q Apply's, or what is wrong with each."""
        found, problems = [], list[Message]()
        for end in ends or self.ends.values():
            try:
                found.append(self.schema(end, writing=writing))
            except AsnError as error:
                problems += error.messages
        if problems:
            raise AsnError(*problems)
        return Link(*found)

    def node(self, number: int, side: Side) -> End:
        if number not in self.nodes:
            raise msg.NOT_SET.error(command=f"SET BIDI NODE {number} SERVER DB name")
        return End(side, *self.nodes[number], self.node_qmgrs.get(number, ""))

    def named_ends(self, command: Command) -> list[End]:
        """Of CAPTURE, APPLY or NODE n."""
        if command.has("node"):
            return [self.node(command.get("node"), side) for side in (QCAP, QAPP)]
        if command.has("multidir"):
            raise msg.INVALID.error(subject=command.words, reason="name a node with NODE n, not with MULTIDIR")
        return [self.ends[side] for word, side in _SIDES.items() if command.has(word)]

    def change(self, side: Side, **values: Any) -> None:
        self.ends[side] = self.ends[side]._replace(**values)

    def add_server(self, command: Command) -> str:
        alias: str = command.get("alias") or command.get("dbname")
        if not alias or command.has("password") > command.has("id"):
            raise msg.INVALID.error(subject=command.words, reason="give DB name, and ID if you give PASSWORD")
        earlier = self._logins.get(alias, command._replace(clauses={}))
        for kind in ("id", "password", "dbname"):
            late = kind == "password" and alias in self._servers
            if command.has(kind) and (earlier.has(kind) or late) and command.get(kind) != earlier.get(kind):
                reason = f"it has one connection, so give it one {kind.upper()}, before its first use"
                raise msg.INVALID.error(subject=f"Server {alias}", reason=reason)
        self._logins[alias] = command._replace(clauses={**earlier.clauses, **command.clauses})
        return alias


def set_server(session: Session, command: Command) -> None:
    alias = session.add_server(command)
    for word, side in _SIDES.items():
        if command.has(word):
            session.change(side, alias=alias)


def set_capture_schema(session: Session, command: Command) -> None:
    session.change(QCAP, schema=command.get("schema") or session.settings.schema)


def set_apply_schema(session: Session, command: Command) -> None:
    session.change(QAPP, schema=command.get("schema") or session.settings.schema)


def set_qmanager(session: Session, command: Command) -> None:
    if command.has("node"):
        session.node_qmgrs[command.get("node")] = command.get("qmgr")
    else:
        session.change(session.named_ends(command)[0].side, qmgr=command.get("qmgr"))


def set_output(session: Session, command: Command) -> None:
    for clause in command.each("control_output"):
        remember(session, clause)
    for word, side in _SIDES.items():
        if command.has(word):
            session.change(side, output=command.get(word))
            session.outputs += [(side, clause) for clause in command.each(word)]


def check_outputs(session: Session) -> None:
    """A later job step may be about to run a file that this job has not written."""
    sides = {script.side for script in session.scripts.values()}
    for side, clause in session.outputs:
        if side in sides and clause.values[0] not in session.scripts:
            with session.attempt(clause.place):
                session.say(msg.UNUSED_OUTPUT(name=clause.values[0]))


def set_log(session: Session, command: Command) -> None:
    first = session.remembered.setdefault(command.kind, command).get("file")
    if first != command.get("file"):
        session.say(msg.ONE_LOG(name=command.get("file"), first=first))


def set_run(session: Session, command: Command) -> None:
    now = command.has("now")
    if not now and not command.has("later"):
        raise msg.INVALID.error(subject=command.words, reason="give NOW or LATER")
    parameter = session.settings.run_now
    if parameter and not now:  # a script that was reviewed under LATER is run as it stands
        session.say(msg.RUNS_ALL_THE_SAME())
        now = True
    if now != session.run_now and (session.scripts or parameter is not None):
        earlier = "the commands before it" if parameter is None else "the parameter RUNNOW="
        raise msg.TWO_MODES.error(mode="NOW" if now else "LATER", earlier=earlier)
    if command.has("go_on"):
        session.say(msg.ALWAYS_STOPS())
    session.run_now = now


def set_pwdfile(session: Session, command: Command) -> None:
    session.say(msg.PWDFILE())


def remember(session: Session, command: Command) -> None:
    session.remembered[command.kind] = command
