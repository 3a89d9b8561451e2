"""The keywords of the migration programs, and what they tell a planner."""

from asnutil.batch.job import Job
from asnutil.batch.keywords import Keyword, allow, choice, flag, folded, location, sql_name
from asnutil.control import levels
from asnutil.control.levels import Level
from asnutil.control.sides import Side
from asnutil.db2.database import Database
from asnutil.db2.model import PLATFORM_NAMES
from asnutil.db2.plan import Allow
from asnutil.messages import migrate as msg
from asnutil.migrate.migration import MigrationOptions
from asnutil.migrate.repairs import Storage
from asnutil.migrate.target_level import Knowledge, WantedLevel

BUILTIN = "BUILTIN"


def level(value: str) -> Level:
    return levels.parse(folded(value))


def wanted_level(value: str) -> WantedLevel:
    return "LATEST" if folded(value) == "LATEST" else level(value)


def _schemas(value: str) -> str:
    sql_name()(value.replace("*", "X"))
    return folded(value).rstrip()


def _reference(value: str) -> str:
    return BUILTIN if value.upper() == BUILTIN else location(value)


SIDE = choice("SIDE", "QCAP|QAPP", "the side: Q Capture or Q Apply", required=True, bare=True)
ANY_SIDE = choice("SIDE", "QCAP|QAPP", "one side; without it, each side that the schema holds", bare=True)
SCHEMAS = Keyword(
    "SCHEMA", "name", _schemas, "the schema of the control tables; * in it matches any text", default="ASN"
)
TABLE_LEVEL = Keyword(
    "CONTROL_TABLE_LEVEL",
    "LATEST|level",
    wanted_level,
    "the level for the tables",
    default="LATEST",
    aliases=["CONTROL_TABLES_LEVEL"],
)
REFERENCE = Keyword(
    "REFERENCE",
    "DDL|BUILTIN",
    _reference,
    "the site's own DDL of the tables, such as //'hlq.SASNSAMP(ASNQCTLZ)'",
    setting="ASNUTIL_REFERENCE",
)
POSSIBLE_LEVEL = Keyword("POSSIBLE_LEVEL", "level", level, "the level of the installed replication code")
ALLOW = allow(Allow.RUNNING)
RUNNEXT = flag("RUNNEXT", "a later step of this job runs the script, so refuse what RUNNOW=Y would")
SQLID = Keyword("SQLID", "id", sql_name(), "z/OS: the CURRENT SQLID that creates new objects")
DATABASE = Keyword("DATABASE", "name", sql_name(8), "z/OS: the database of new tables, if not that of the others")
TABLESPACE = Keyword("TABLESPACE", "name", sql_name(), "LUW: the table space of new tables, if not that of the others")
KNOWLEDGE = (REFERENCE, POSSIBLE_LEVEL)
STORAGE = (SQLID, DATABASE, TABLESPACE)


def sides(job: Job, *order: Side) -> list[Side]:
    return [side for side in order if job.parameters.get(ANY_SIDE) in (None, side.name)]


def knowledge(job: Job) -> Knowledge:
    named, possible = job.parameters.get(REFERENCE), job.parameters.get(POSSIBLE_LEVEL)
    known = Knowledge(possible, shared_tables=job.site.shared_tables)
    if named in (None, BUILTIN):
        return known._replace(built_in_will_do=bool(named or job.site.sandbox))
    from asnutil.control.reference import Reference

    reference = Reference(job.files.shown(named), job.files.read(named))
    return known._replace(reference=reference.name, reference_level=reference.level, define=reference.definition)


def options(job: Job, db: Database) -> MigrationOptions:
    for keyword, platform in ((SQLID, "zos"), (DATABASE, "zos"), (TABLESPACE, "luw")):
        if keyword in job.parameters and db.platform != platform:
            raise msg.WRONG_PLATFORM.error(
                keyword=keyword.name, meant=PLATFORM_NAMES[platform], db=db.name, platform=PLATFORM_NAMES[db.platform]
            )
    return MigrationOptions(
        Storage(*(job.parameters.get(keyword) or "" for keyword in STORAGE)),
        Allow.RUNNING in job.allowed,
    )
