"""Takes the commands of a script through a session, and gives a plan for each SQL script that they fill."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from asnutil.asnclp import (
    control_tables,
    harms,
    listing,
    maps,
    mq_commands,
    publications,
    session,
    signalling,
    sources,
    sql_session,
    subgroups,
    subscriptions,
    two_way,
)
from asnutil.asnclp.reader import Command
from asnutil.asnclp.schemas import Script, ScriptSteps
from asnutil.asnclp.session import Session
from asnutil.control.sides import QAPP
from asnutil.db2.plan import Risk, Step
from asnutil.definitions.differences import Change
from asnutil.definitions.draft import Journal
from asnutil.definitions.plans import Steps
from asnutil.messages import REFUSED, Message, highest
from asnutil.messages import asnclp as msg

Action = Callable[[Session, Command], None]
# A command's function has the name of its rule in asnclp.lark, unless it serves several.
ACTIONS: dict[str, Action] = {
    **{
        action.__name__: action
        for action in (
            *(session.set_server, session.set_capture_schema, session.set_apply_schema, session.set_qmanager),
            *(session.set_output, session.set_log, session.set_run, session.set_pwdfile),
            *(control_tables.create_control_tables, control_tables.drop_control_tables),
            *(maps.create_replqmap, maps.alter_replqmap, maps.drop_replqmap),
            *(maps.create_pubqmap, maps.alter_pubqmap, maps.drop_pubqmap),
            *(subscriptions.create_qsub, subscriptions.alter_qsub, subscriptions.drop_qsub),
            *(publications.create_pub, publications.alter_pub, publications.drop_pub),
            *(subgroups.set_node, subgroups.set_multidir_schema, subgroups.set_subgroup, subgroups.set_connection),
            two_way.drop_subgroup,
            *(sql_session.set_control_server, sql_session.create_sql_control_tables),
            *(sql_session.create_registration, sql_session.drop_registration),
            *(signalling.add_column, listing.list_schemas, mq_commands.create_mq_script, mq_commands.validate_mq),
        )
    },
    **dict.fromkeys(("session", "sql_session", "set_nothing", "set_tables", "set_reference"), session.remember),
    **dict.fromkeys(("create_pair", "create_peers"), two_way.create_two_way),
    **dict.fromkeys(("alter_pair", "alter_peers"), two_way.alter_two_way),
    **dict.fromkeys(("drop_pair", "drop_peers"), two_way.drop_two_way),
    **dict.fromkeys(("start_qsub", "stop_qsub", "load_done", "start_pub", "stop_pub"), signalling.start_or_stop),
    **dict.fromkeys(("list_qsubs", "list_pubs", "list_replqmaps", "list_pubqmaps"), listing.list_definitions),
}


class Outcome(NamedTuple):
    work: list[ScriptSteps]  # in the order to run it. It holds only if no message is an error
    risks: list[Risk]
    messages: list[Message]


def interpret(state: Session, commands: Iterable[Command]) -> Outcome:
    """Nothing is written or changed here."""
    for kind, neighbours in groupby(commands, attrgetter("kind")):
        alike = list(neighbours)
        if kind in ("create_qsub", "create_pub"):
            sources.look_ahead(state, alike)
        for command in alike:
            with state.attempt(command.place):
                ACTIONS[kind](state, command)
    session.check_outputs(state)
    conflicts: list[Message] = []
    work = _work(state, conflicts)
    risks = [risk for script in state.scripts.values() for risk in script.risks]
    state.place = ""
    if highest([*state.messages, *conflicts]) < REFUSED:
        stored = harms.topology(state)
        with state.attempt():
            state.say(*harms.shared_queues(state, stored))
            risks += harms.loads_onto_sources(state, stored)
            risks += harms.echoes(state, stored)
        state.say(*(msg.NOT_LOOKED_AT(what=what, reason=reason) for what, reason in stored.unread.items()))
    return Outcome(work, risks, [*state.messages.values(), *conflicts])


def _work(state: Session, conflicts: list[Message]) -> list[ScriptSteps]:
    changes: dict[Journal, list[Change]] = defaultdict(list)
    signals: dict[Script, list[Step]] = defaultdict(list)
    for schema in state.schemas.values():
        for outcome in schema.outcomes():
            if isinstance(outcome, Message):
                conflicts.append(outcome)
            else:
                journal, change = outcome
                changes[journal].append(change)
        for script, steps in signalling.steps(schema):
            signals[script] += steps
    # Q Apply's come first: a target must be there before Q Capture starts to send to it.
    scripts = sorted(state.scripts.values(), key=lambda script: script.side != QAPP)
    return [
        ScriptSteps(s, Steps(s.db, changes[s], s.ddl, signals[s], list(s.engines.values()), s.undo)) for s in scripts
    ]
