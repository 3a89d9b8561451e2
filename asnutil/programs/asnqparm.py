from collections.abc import Iterator, Mapping

from asnutil.batch.deliver import show_and_deliver
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SCHEMA, SQLOUT, Keyword, allow, items, verbatim
from asnutil.batch.outputs import Outputs
from asnutil.batch.parameters import Parameters
from asnutil.control.sides import SIDES
from asnutil.control.state import Control, Survey, schemas_with
from asnutil.db2.plan import Allow
from asnutil.messages import AsnError, Message, some
from asnutil.messages import parameters as msg
from asnutil.messages.batch import CONFLICT
from asnutil.messages.migrate import NOTHING_FOUND, OTHER_SCHEMAS
from asnutil.migrate import parameters
from asnutil.migrate.parameters import Typed
from asnutil.programs.shared.migration_keywords import SIDE


def _settings(value: str) -> dict[str, Typed]:
    found = {}
    for item in items(value):
        name, _, text = item.partition(":")
        if not (name.isidentifier() and text and text.isprintable()):
            raise ValueError("give name:value pairs, such as WARNTXLATENCY:500")
        if name.upper() in found:
            raise ValueError(f"{name.upper()} is given twice")
        found[name.upper()] = Typed(verbatim(text), quoted=verbatim(text) != text)
    return found


SET = Keyword("SET", "name:value,...", _settings, "the new values; a value may be DEFAULT or NULL")


def conflicts(given: Parameters) -> Iterator[Message]:
    if SQLOUT in given and SET not in given:
        yield CONFLICT(problem="SQLOUT= needs SET=, or there is no script")


def main(job: Job) -> None:
    given = job.parameters
    if SET not in given:
        _show(job, _control(job))
        return
    outputs = Outputs(job, given[DB], given[SCHEMA], job.report.program, given[SIDE])
    with outputs.log.recording():
        _change(job, outputs, given[SET])


def _control(job: Job) -> Control:
    db, side, schema = job.database(), SIDES[job.parameters[SIDE]], job.parameters[SCHEMA]
    survey = Survey(db, [schema])
    if side not in survey.sides(schema):
        others = schemas_with(db, "*", [side])
        hint = [OTHER_SCHEMAS(db=db.name, what=side.engine, schemas=some(others))] if others else []
        raise AsnError(NOTHING_FOUND(db=db.name, what=side.engine, schema=schema), *hint)
    return survey.control(side, schema)


def _show(job: Job, control: Control) -> None:
    unusual = parameters.unusual(control)
    job.report.say(msg.UNUSUAL(control=control, level=control.levels.active, count=len(unusual)))
    if unusual:
        job.report.table(unusual, ("PARAMETER", "VALUE", "DEFAULT"))
    job.report.result["parameters"] = [parameter._asdict() for parameter in unusual]


def _change(job: Job, outputs: Outputs, wanted: Mapping[str, Typed]) -> None:
    report, control = job.report, _control(job)
    changes = parameters.changes(control, wanted)
    report.result["changes"] = [{"name": c.column, "before": c.old, "after": c.new} for c in changes]
    show_and_deliver(job, parameters.plan(control, changes), outputs)
    report.say(*parameters.to_take_effect(control, changes) if changes else [msg.ALREADY_SET()])
    _show(job, control._replace(parameter_rows=control.read(control.side.parms)))


PROGRAM = Program(
    "ASNQPARM",
    "show and change the parameters of Q Capture or Q Apply",
    (SIDE, DB, SCHEMA, SET, RUNNOW, allow(Allow.GAP), SQLOUT),
    main,
    conflicts=conflicts,
)
