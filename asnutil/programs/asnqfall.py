from collections.abc import Iterator

from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, RUNNOW, SQLOUT, Keyword, allow, queue_name
from asnutil.batch.parameters import Parameters
from asnutil.control.levels import V1021, V1140, Level
from asnutil.control.sides import QAPP, QCAP
from asnutil.control.state import Control, Survey
from asnutil.db2.plan import Allow
from asnutil.messages import Message
from asnutil.messages import batch as msg
from asnutil.migrate.fallback import Senders, fall_back, lower_queues
from asnutil.migrate.migration import Migration, MigrationOptions, Planner
from asnutil.migrate.target_level import Knowledge
from asnutil.programs.shared.migrating import MigrationTask, perform
from asnutil.programs.shared.migration_keywords import ANY_SIDE, RUNNEXT, SCHEMAS, level, sides
from asnutil.programs.shared.picking import PEERS, topology


def _table_level(value: str) -> Level:
    if level(value) != V1021 and level(value).release != V1140.release:
        raise ValueError("give 1021 or a function level such as 1140.100")
    return level(value)


def _queue_level(value: str) -> Level:
    return level(value) if level(value) == Level(1001) else _table_level(value)  # the oldest that 1140 talks to


LEVEL = Keyword("LEVEL", "1021|1140.nnn", _table_level, "the level to fall back to", default="1021")
APPLY_LEVEL = Keyword(
    "APPLY_LEVEL", "level", _queue_level, "only Q Apply falls back: lower the send queues to its level"
)
SENDQ = Keyword("SENDQ", "name", queue_name, "with APPLY_LEVEL=, just this send queue")
CAPTURE_LEVEL = Keyword(
    "CAPTURE_LEVEL", "level", _queue_level, "only Q Capture falls back: lower the receive queues to its level"
)
RECVQ = Keyword("RECVQ", "name", queue_name, "with CAPTURE_LEVEL=, just this receive queue")
ALLOW = allow(Allow.RUNNING, Allow.BACKLOG)
_QUEUE_FORMS = ((QCAP, APPLY_LEVEL, SENDQ), (QAPP, CAPTURE_LEVEL, RECVQ))

_ORDER = (
    "The safe order: stop Q Capture, let Q Apply drain the queues, stop Q Apply, lower the levels, switch to the "
    "older code (on z/OS: STEPLIB, and bind if its packages were freed), start. Where only one end falls back, "
    "lower the other end's queues with APPLY_LEVEL= or CAPTURE_LEVEL=."
)


def main(job: Job) -> None:
    given = job.parameters
    for side, other_end, queue in _QUEUE_FORMS:
        if other_end in given:
            perform(job, MigrationTask("change", [side], _lowering(given[other_end], given.get(queue)), _ORDER))
            return
    # Q Capture first: it must stop sending the newer format before Q Apply stops reading it.
    chosen = sides(job, QCAP, QAPP)
    senders = Senders(
        lambda control: topology(job, control.schema),
        own_falls_back=QCAP in chosen,
        allow_backlog=Allow.BACKLOG in job.allowed,
    )

    def plan(survey: Survey, control: Control, knowledge: Knowledge, options: MigrationOptions) -> Migration:
        return fall_back(survey, control, given[LEVEL], senders, options)

    perform(job, MigrationTask("change", chosen, plan, _ORDER))


def _lowering(to: Level, queue: str | None) -> Planner:
    return lambda survey, control, knowledge, options: lower_queues(survey, control, to, queue, options)


def conflicts(given: Parameters) -> Iterator[Message]:
    if sum(keyword in given for keyword in (LEVEL, APPLY_LEVEL, CAPTURE_LEVEL)) > 1:
        yield msg.CONFLICT(problem="Give only one of LEVEL=, APPLY_LEVEL= and CAPTURE_LEVEL=")
    for side, other_end, queue in _QUEUE_FORMS:
        if queue in given and other_end not in given:
            yield msg.CONFLICT(problem=f"{queue.name}= goes with {other_end.name}=")
        if other_end in given and given.get(ANY_SIDE) not in (None, side.name):
            yield msg.CONFLICT(problem=f"{other_end.name}= changes {side.engine}'s tables, so the side is {side.name}")


PROGRAM = Program(
    "ASNQFALL",
    "fall back to 1021 or to an earlier function level",
    (ANY_SIDE, DB, SCHEMAS, LEVEL, APPLY_LEVEL, SENDQ, CAPTURE_LEVEL, RECVQ, PEERS, RUNNOW, RUNNEXT, ALLOW, SQLOUT),
    main,
    conflicts=conflicts,
)
