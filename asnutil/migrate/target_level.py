"""Which level the tables go to, and which definition that means."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from asnutil.control import levels
from asnutil.control.levels import V1021, V1140, Level
from asnutil.control.sides import Side
from asnutil.control.state import Control, Levels
from asnutil.control.table_definitions import Definition, built_in
from asnutil.db2.model import PLATFORM_NAMES, Platform
from asnutil.messages import Message
from asnutil.messages import migrate as msg

WantedLevel = Level | Literal["LATEST"]
_FIRST_LUW_WITH_1140 = (11, 5)


class Knowledge(NamedTuple):
    """What we are told of the installed code. IBM's program is part of it; asnutil is not."""

    possible: Level | None = None  # POSSIBLE_LEVEL=
    reference: str = ""
    reference_level: Level | None = None
    define: Callable[[Side, Platform, Level], tuple[Definition, list[Message]]] | None = None
    built_in_will_do: bool = True  # for a create or an upgrade on z/OS
    shared_tables: bool = True  # whether those in schema ASN are part of each schema's definition


class Ceiling(NamedTuple):
    level: Level
    source: str
    stale: bool = False  # the column is written only when the engine starts


def ceiling(knowledge: Knowledge, stored: Levels | None) -> Ceiling | None:
    if knowledge.possible:
        return Ceiling(knowledge.possible, "the POSSIBLE_LEVEL parameter")
    if knowledge.reference_level:
        return Ceiling(knowledge.reference_level, f"the reference {knowledge.reference}")
    if stored and stored.possible:
        return Ceiling(stored.possible, "the POSSIBLE_LEVEL column", stale=True)
    return None


def resolve(
    wanted: WantedLevel, control: Control, knowledge: Knowledge, stored: Levels | None
) -> tuple[Level, list[Message]]:
    """The level for CONTROL_TABLES_LEVEL, and where it came from."""
    db, limit = control.db, ceiling(knowledge, stored)
    if db.platform == "zos" and not knowledge.define and not knowledge.built_in_will_do:
        raise msg.REFERENCE_NEEDED.error(db=db.name)
    highest = max(levels.known(db.platform)[-1], knowledge.reference_level or V1021)
    level, source = _latest(control, limit, highest) if wanted == "LATEST" else _as_asked(control, limit, wanted)
    if level != V1021:
        check_exists(level, db.platform)
    notes = [msg.TARGET(level=level, source=source)]
    if wanted == "LATEST" and limit and limit.stale and level < highest:
        notes.append(msg.HELD_BACK(level=level, highest=highest))
    return level, notes


def _as_asked(control: Control, limit: Ceiling | None, level: Level) -> tuple[Level, str]:
    if not limit:
        return level, "as asked; the installed code is not known"
    if level > limit.level:
        raise msg.ABOVE_INSTALLED.error(control=control, level=level, limit=limit.level, source=limit.source)
    return level, f"as asked, within {limit.source}"


def _latest(control: Control, limit: Ceiling | None, highest: Level) -> tuple[Level, str]:
    db = control.db
    if limit:
        return min(limit.level, highest), f"LATEST, by {limit.source}"
    if db.platform == "luw" and db.version < _FIRST_LUW_WITH_1140:
        raise msg.SERVER_TOO_OLD.error(db=db.name, version=".".join(map(str, db.version)))
    return levels.known(db.platform, "default")[0], "LATEST by default; the installed code is not known"


def check_exists(level: Level, platform: Platform) -> None:
    if level.release != V1140.release or level < levels.first(platform):
        raise msg.NO_SUCH_LEVEL.error(level=level, platform=PLATFORM_NAMES[platform], first=levels.first(platform))


def definition(side: Side, platform: Platform, level: Level, knowledge: Knowledge) -> tuple[Definition, list[Message]]:
    """The definition, and what it cannot know."""
    whole, notes = _definition(side, platform, level, knowledge)
    if knowledge.shared_tables:
        return whole, notes
    return whole._replace(tables={name: t for name, t in whole.tables.items() if not t.table.schema}), notes


def _definition(side: Side, platform: Platform, level: Level, knowledge: Knowledge) -> tuple[Definition, list[Message]]:
    if knowledge.define:
        return knowledge.define(side, platform, level)
    highest, notes = levels.known(platform)[-1], []
    if level > highest:
        notes.append(msg.LEVEL_NOT_KNOWN(level=level, highest=highest))
    elif level in levels.known(platform, "undated"):
        notes.append(msg.LEVEL_UNDATED(level=level))
    return built_in(side.name, platform, level), notes
