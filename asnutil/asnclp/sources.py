"""The tables and columns that a command names, or finds by a pattern."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from asnutil.asnclp import ccd
from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import ApplySchema, CaptureSchema
from asnutil.asnclp.session import Listing, Session
from asnutil.control.patterns import TablePattern, covered
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2 import catalog
from asnutil.db2.catalog import Selection
from asnutil.db2.model import Key, Placement, Table, dotted
from asnutil.db2.sql import qualified
from asnutil.definitions import shapes
from asnutil.definitions.planned_catalog import PlannedCatalog, refuse
from asnutil.definitions.shapes import Shape
from asnutil.definitions.targets import WantedTarget
from asnutil.messages import asnclp as msg

_NOT_USER_DATA = re.compile(r"(SYSIBM\w*|SYSCAT|SYSSTAT|SYSTOOLS|SYSPROC|SYSACCEL)\..*|.*\.IBM(QREP|SNAP)_\w+")


def like(pattern: str) -> re.Pattern[str]:
    """SQL's LIKE, for fullmatch. Each piece takes its first chance, so that many % cost no backtracking."""
    first, *rest = (re.escape(piece).replace("_", ".") for piece in pattern.split("%"))
    return re.compile(first + "".join(f"(?>.*?{piece})" for piece in rest[:-1]) + "".join(f".*{p}" for p in rest[-1:]))


class Item(NamedTuple):
    """One pair of parentheses of CREATE QSUB or CREATE PUB, and its source tables."""

    clauses: Command
    tables: list[Table]
    awkward: set[Key]  # those that were refused

    @property
    def is_pattern(self) -> bool:
        return not self.clauses.has("table")

    @contextmanager
    def attempt(self, session: Session, table: Table) -> Iterator[None]:
        """An error is noted, and the other tables are still checked."""
        with session.attempt(self.clauses.place):
            self.awkward.add(table.key)
            yield
            self.awkward.discard(table.key)

    def report_the_rest(self, session: Session) -> None:
        """Say what is right, and how to get it without the tables that were refused."""
        right = [table for table in self.tables if table.key not in self.awkward]
        if self.awkward and right:
            names = ", ".join(qualified(*key) for key in sorted(self.awkward))
            with session.attempt(self.clauses.place):
                session.say(msg.REST_IS_RIGHT(count=len(right), total=len(self.tables), names=names))
            rows = [{"SOURCE_OWNER": table.schema, "SOURCE_NAME": table.name} for table in right]
            session.unrefused.append(Listing(f"of the pattern's tables can be defined ({self.clauses.place})", rows))


def look_ahead(session: Session, commands: Sequence[Command]) -> None:
    """Read the tables that a row of commands names all at once, so that a command for each table costs no more."""
    given = [item for command in commands for item in command.each("item")]
    with session.attempt(commands[0].place):
        for side, clause in ((QCAP, "table"), (QAPP, "target_name")):
            if keys := [item.get(clause) for item in given if len(item.get(clause) or ()) == 2]:
                session.server_of(session.ends[side]).load(keys)


def items(session: Session, capture: CaptureSchema, command: Command) -> list[Item]:
    server, given = capture.catalog, command.each("item")
    server.load(session.qualified(server, clauses.get("table")) for clauses in given if clauses.has("table"))
    found = []
    for clauses in given:
        with session.attempt(clauses.place):
            if clauses.has("table"):
                tables = [server.existing(session.qualified(server, clauses.get("table")))]
            else:
                tables = _of_pattern(session, server, clauses)
            found.append(Item(clauses, tables, set()))
    return found


def _of_pattern(session: Session, server: PlannedCatalog, item: Command) -> list[Table]:
    if not any(map(item.has, ("all", "owner_like", "name_like"))):
        raise msg.INVALID.error(subject="SRC EXCLUDE", reason="give it after a LIKE pattern or SRC ALL")
    if item.has("all") and (item.has("owner_like") or item.has("name_like")):
        raise msg.INVALID.error(subject="SRC ALL", reason="it takes no LIKE pattern beside it")
    owner, name = (item.get(part) if item.has(part) else "%" for part in ("owner_like", "name_like"))
    keys = _left_in(session, item, _matching(server, owner, name))
    server.load(keys)
    found = [table for key in keys if (table := server.table(key)) and table.kind == "T"]
    if not found:
        raise msg.MISSING.error(schema=server.db.name, noun="table like", name=f"{owner}.{name}", hint="")
    if len(found) > 1 and any(map(item.has, ("name", "target_name", "keys"))):
        refuse(f"{owner}.{name}", "a pattern that finds several tables takes no single name and no KEYS")
    return found


def _matching(server: PlannedCatalog, owner_like: str, name_like: str) -> list[Key]:
    if not (owner_like and name_like):
        return []
    owner, name = like(owner_like), like(name_like)
    keys = {key for key in server.planned if owner.fullmatch(key[0]) and name.fullmatch(key[1])}
    keys.update(catalog.table_names(server.db, Selection(schema_like=owner_like, name_like=name_like)))
    return [key for key in sorted(keys) if not _NOT_USER_DATA.fullmatch(dotted(key))]


def _left_in(session: Session, item: Command, keys: Sequence[Key]) -> list[Key]:
    excluded = [TablePattern(*names) for names in item.all("excluded")]
    for pattern in excluded:
        if not any(map(pattern.covers, keys)):  # a slip of the pen would let the table in
            session.say(msg.EXCLUDES_NOTHING(pattern=pattern))
    left_out = [*excluded, *session.settings.ignored]
    return [key for key in keys if not covered(left_out, key)]


def shape(session: Session, item: Item, source: Table) -> Shape:
    """The columns that the clauses choose, and the key if they give one."""
    clauses = item.clauses
    named = [column.values for clause in clauses.each("include") for column in clause.each("column")]
    include = [(names[-1], names[0]) for names in named] + [(name, name) for name in clauses.all("only")]
    exclude = list(clauses.all("exclude"))
    if item.is_pattern and (ignored := session.settings.ignored):
        exclude += [name for name in source.columns if name not in exclude and covered(ignored, source.key, name)]
    key = [column.values[0] for column in _key_columns(clauses)]
    return shapes.shape(source, include, exclude, key, logmarker=clauses.has("logmarker"), ccd=ccd.wanted(clauses))


def _key_columns(item: Command) -> list[Command]:
    return [column for clause in item.each("keys") for column in clause.each("key")]


def target(session: Session, apply: ApplySchema, item: Command, source: Table) -> WantedTarget:
    database, *space = item.all("database") or ("",)
    *owner, index = next((clause.get("key_index") for clause in item.each("keys")), None) or [""]
    return WantedTarget(
        _target_key(session, apply, item, source),
        exists=item.has("exist"),
        placement=Placement(database, item.get("tablespace") or "".join(space)),
        index_owner="".join(owner),
        index_name=index,
        descending=tuple(column.values[0] for column in _key_columns(item) if column.has("descending")),
    )


def _target_key(session: Session, apply: ApplySchema, item: Command, source: Table) -> Key:
    prefix = "" if item.has("source_name") else item.get("prefix") or "TGT"
    name = item.get("target_name") or [prefix + source.name]
    owner = source.schema if item.has("source_owner") else item.get("target_owner")
    if len(name) == 2 and (owner or item.has("user_owner")):
        refuse(".".join(name), "its owner is given twice")
    return session.qualified(apply.catalog, [owner, *name] if owner else name)
