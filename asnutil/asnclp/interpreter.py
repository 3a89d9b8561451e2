"""Takes the commands of a script through a session, and gives a plan for each SQL script that they fill."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from asnutil.asnclp import changes, control_tables, listing, maps, pairs, session, signalling, subscriptions
from asnutil.asnclp.changes import Change, Plan
from asnutil.asnclp.picture import Script
from asnutil.asnclp.reader import Command
from asnutil.asnclp.session import Session
from asnutil.control.sides import QAPP
from asnutil.db2.plan import Step
from asnutil.messages import Message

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
            *(subscriptions.create_pub, subscriptions.alter_pub, subscriptions.drop_pub),
            *(pairs.set_node, pairs.set_multidir_schema, pairs.set_subgroup, pairs.set_connection),
            *(pairs.create_pair, pairs.alter_pair, pairs.drop_pair, pairs.drop_subgroup),
            *(signalling.add_column, listing.create_mq_script),
        )
    },
    **dict.fromkeys(("session", "set_nothing", "set_tables", "set_reference"), session.remember),
    **dict.fromkeys(("start_qsub", "stop_qsub", "load_done", "start_pub", "stop_pub"), signalling.start_or_stop),
    **dict.fromkeys(("list_qsubs", "list_pubs", "list_replqmaps", "list_pubqmaps"), listing.list_definitions),
}


def interpret(state: Session, commands: Iterable[Command]) -> tuple[list[Plan], list[Message]]:
    """Nothing is written or changed here. The plans are in the order to run them, and hold only if no error does."""
    for command in commands:
        with state.attempt(command.place):
            ACTIONS[command.kind](state, command)
    session.check_outputs(state)
    messages = list(state.messages.values())
    rows: dict[Script, list[Change]] = defaultdict(list)
    signals: dict[Script, list[Step]] = defaultdict(list)
    for schema in state.schemas.values():
        for outcome in changes.net(schema):
            if isinstance(outcome, Message):
                messages.append(outcome)
            else:
                rows[outcome[0]].append(outcome[1])
        for script, steps in signalling.steps(schema):
            signals[script] += steps
    # Q Apply's come first: a target must be there before Q Capture starts to send to it.
    scripts = sorted(state.scripts.values(), key=lambda script: script.side != QAPP)
    return [Plan(s, s.ddl, rows[s], signals[s], signalling.guards(rows[s])) for s in scripts], messages
