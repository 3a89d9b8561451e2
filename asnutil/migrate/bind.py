"""The bind job, from the site's own member, and whether the catalog has what that job binds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from asnutil.db2 import catalog, zos
from asnutil.db2.database import Database, read
from asnutil.db2.sql import literals
from asnutil.messages import Message, some
from asnutil.messages import bind as msg
from asnutil.zos.cards import WIDTH
from asnutil.zos.jcl import LAST_COLUMN, in_stream

SUBSYSTEM_PLACEHOLDERS = ("!DSN", "!DSNX", "!DSN!")
_PLACEHOLDER = re.compile(r"(?<![\w@#$])[\w@#$]*+![\w@#$!]+")
# Each engine's plan, and a table which shows that the subsystem uses it.
_ENGINES = {
    "ASNQCAP": ("Q Capture", "IBMQREP_CAPPARMS"),
    "ASNQAPP": ("Q Apply", "IBMQREP_APPLYPARMS"),
    "ASNCAP": ("SQL Capture", "IBMSNAP_CAPPARMS"),
    "ASNAPP": ("SQL Apply", "IBMSNAP_SUBS_SET"),
    "ASNMON": ("the alert monitor", "IBMSNAP_MONPARMS"),
}


class Binds(NamedTuple):
    plans: dict[str, set[str]]  # and the collections in each one's package list
    packages: set[tuple[str, str]]  # collection, name


def filled(member: str, lines: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """The job with its placeholders filled. Its comments, which tell what to change, stay as they are."""
    job, unfilled = [], set()
    for number, line in enumerate(lines, 1):
        if not line.startswith("//*") and "!" in line:
            unfilled |= {name for name in _PLACEHOLDER.findall(line) if name.upper() not in values}
            line = _PLACEHOLDER.sub(lambda name: values.get(name[0].upper(), name[0]), line)
            room = LAST_COLUMN if line.startswith("//") else WIDTH
            line = re.sub(r"(?<! ) ++([-+])$", r" \1", line) if len(line) > room else line
            if len(line) > room:
                raise msg.FILLED_TOO_LONG.error(member=member, line=number, column=room)
        job.append(line)
    if unfilled:
        raise msg.UNFILLED.error(member=member, names=some(sorted(unfilled)))
    return job


def binds(member: str, job: Sequence[str]) -> Binds:
    text = re.sub(r"/\*.*?(\*/|$)", " ", "\n".join(in_stream(job)).upper(), flags=re.M)
    commands = re.sub(r"\+ *\n *", "", re.sub(r"- *+\n", " ", text)).split("\n")
    found = Binds({}, set())
    for command in commands:
        options = {
            name: value.replace(",", " ").split() for name, value in re.findall(r"\b(\w++) *+\(([^()]*+)\)", command)
        }
        if command.split()[:1] != ["BIND"]:
            continue
        for plan in options.get("PLAN", []):
            listed = options.get("PKLIST") or options.get("PKL", [])
            found.plans[plan] = {entry.split(".")[-2] for entry in listed if "." in entry}
        for collection in options.get("PACKAGE", []):
            if "." not in collection:  # one with a location is in another catalog
                found.packages.update((collection, name) for name in options.get("MEMBER") or options.get("MEM", []))
    if not found.plans and not found.packages:
        raise msg.NOT_A_BIND_JOB.error(member=member)
    return found


def findings(db: Database, wanted: Binds) -> Iterator[Message]:
    selection = catalog.Selection(names=[table for _, table in _ENGINES.values()])
    tables = {name for _, name in catalog.table_names(db, selection)}
    in_use = {plan: engine for plan, (engine, table) in _ENGINES.items() if table in tables}
    plans = _states(db, zos.PLANS, list(wanted.plans))
    packages = _states(db, zos.PACKAGES, [collection for collection, _ in wanted.packages])
    items = [(f"Plan {plan}", plans.get((plan,)), in_use.get(plan)) for plan in wanted.plans]
    for collection, name in sorted(wanted.packages):
        engine = _user_of(collection, wanted, in_use)
        items.append((f"Package {collection}.{name}", packages.get((collection, name)), engine))
    for what, good, engine in items:
        if not good:
            state = "missing" if good is None else "invalid or inoperative"
            yield (msg.NOT_BOUND if engine else msg.NOT_BOUND_UNUSED)(what=what, state=state, component=engine)
    yield msg.BIND_CHECKED(good=sum(bool(good) for _, good, _ in items), count=len(items))


def _user_of(collection: str, wanted: Binds, in_use: Mapping[str, str]) -> str | None:
    """The engine on this subsystem whose plan lists it. One that no plan lists may serve any."""
    plans = [plan for plan, collections in wanted.plans.items() if collections & {collection, "*"}]
    return next((in_use[plan] for plan in plans if plan in in_use), None) if plans else "replication"


def _states(db: Database, query: str, names: list[str]) -> dict[tuple[str, ...], bool]:
    """Whether each plan or package is usable. Of several versions, the last counts."""
    rows = read(db, "the catalog", query.format(literals(sorted(set(names))))) if names else []
    return {tuple(part.rstrip() for part in name): "N" not in (valid, operative) for *name, valid, operative in rows}
