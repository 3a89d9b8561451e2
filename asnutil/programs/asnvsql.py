from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, choice
from asnutil.control.state import Survey, matching_schemas
from asnutil.db2.model import PLATFORM_NAMES
from asnutil.messages import REFUSED, highest
from asnutil.messages import migrate as msg
from asnutil.migrate.sql_replication import COMPONENTS, findings, present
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
    schemas = matching_schemas(db, pattern, [table for component in components for table in component.markers])
    survey, summary = Survey(db, schemas), []
    for schema in schemas:
        for component in components:
            if component.home(schema) == schema and present(survey, component, schema):
                title = f"The {component.engine} tables of schema {schema} on {db.name}"
                found = list(findings(survey, component, schema))
                rc = highest(found)
                report.line()
                platform = PLATFORM_NAMES[db.platform]
                report.say(
                    msg.HEADING(control=title, platform=platform, definitions="the built-in definitions"), *found
                )
                if rc < REFUSED:
                    report.say(msg.CLEAN(control=title, level=1021))
                summary.append({"schema": schema, "component": component.name, "rc": rc})
    if not summary:
        raise msg.NOTHING_FOUND.error(db=db.name, what=" or ".join(c.engine for c in components), schema=pattern)
    report.result["components"] = summary
    if "*" in pattern:
        report.line()
        report.say(msg.SUMMARY(count=len(schemas)))
        report.table((list(row.values()) for row in summary), ("SCHEMA", "COMPONENT", "CODE"))


PROGRAM = Program(
    "ASNVSQL", "verify the control tables of SQL Replication and the alert monitor", (COMPONENT, DB, SCHEMAS), main
)
