from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, choice
from asnutil.control.state import Survey, matching_schemas
from asnutil.db2.model import PLATFORM_NAMES
from asnutil.messages import REFUSED, AsnError, highest, some
from asnutil.messages import migrate as msg
from asnutil.migrate.sql_replication import COMPONENTS, Component, findings, present
from asnutil.programs.shared.migration_keywords import SCHEMAS

COMPONENT = choice(
    "COMPONENT", "CAP|APP|MON", "Capture, Apply or the alert monitor; without it, each that the schema holds", bare=True
)


def main(job: Job) -> None:
    db, report, pattern = job.database(), job.report, job.parameters[SCHEMAS]
    named = job.parameters.get(COMPONENT)
    components = [component for component in COMPONENTS if named in (None, component.name)]
    if named:
        pattern = components[0].home(pattern)
    schemas = matching_schemas(db, pattern, _markers(components))
    survey = Survey(db, schemas)
    summary = [
        {"schema": schema, "component": component.name, "rc": _verify(job, survey, component, schema)}
        for schema in schemas
        for component in components
        if component.home(schema) == schema and present(survey, component, schema)
    ]
    if not summary:
        raise _nothing_found(job, components, pattern)
    report.result["components"] = summary
    if "*" in pattern:
        report.line()
        report.say(msg.SUMMARY(count=len(schemas)))
        report.table((list(row.values()) for row in summary), ("SCHEMA", "COMPONENT", "CODE"))


def _verify(job: Job, survey: Survey, component: Component, schema: str) -> int:
    report, db = job.report, survey.db
    title = f"The {component.engine} tables of schema {schema} on {db.name}"
    found = list(findings(survey, component, schema))
    rc = highest(found)
    report.line()
    report.say(msg.HEADING(control=title, platform=PLATFORM_NAMES[db.platform], definitions="the built-in definitions"))
    report.say(*found)
    if rc < REFUSED:
        report.say((msg.OTHERWISE_CLEAN if rc else msg.CLEAN)(control=title, level=1021))
    return rc


def _markers(components: list[Component]) -> list[str]:
    return [table for component in components for table in component.markers]


def _nothing_found(job: Job, components: list[Component], pattern: str) -> AsnError:
    db, what = job.database(), " or ".join(component.engine for component in components)
    others = matching_schemas(db, "*", _markers(components))
    hint = [msg.OTHER_SCHEMAS(db=db.name, what=what, schemas=some(others))] if others else []
    return AsnError(msg.NOTHING_FOUND(db=db.name, what=what, schema=pattern), *hint)


PROGRAM = Program(
    "ASNVSQL", "verify the control tables of SQL Replication and the alert monitor", (COMPONENT, DB, SCHEMAS), main
)
