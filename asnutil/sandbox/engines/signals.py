"""How Q Capture starts, stops and changes subscriptions: at its own start, at a signal, or when Q Apply asks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from asnutil.db2.database import Record
from asnutil.messages import Message as Note
from asnutil.messages import engines as msg
from asnutil.sandbox.engines.engine import FOLLOW, lsn
from asnutil.sandbox.engines.sources import StartedSource, Unfit, source_from
from asnutil.sandbox.engines.store import QueuedMessage

if TYPE_CHECKING:
    from asnutil.sandbox.engines.capture import Capture


def read_definitions(capture: "Capture", *, restart: bool, announce: bool) -> None:
    """New subscriptions start. With `restart`, as at a cold start, so do the started ones, with their loads."""
    capture.memory.ignored = capture.select("IGNTRAN") if capture.control_table("IGNTRAN") else []
    before = dict(capture.sources)
    for name in before:
        capture.drop(name)
    for row in capture.select("SUBS"):
        try:
            if row["STATE"] == "N" or (restart and row["STATE"] != "I"):
                _start(capture, row)
            elif row["STATE"] != "I":
                source, known = _read(capture, row), before.get(row["SUBNAME"])
                # A column that was added while it was stopped is still to be met in the log.
                capture.hold(source._replace(types=_as_known(source, known)))
                if announce or source != known:
                    _describe(capture, source, "refresh")
        except Unfit as reason:
            fail(capture, row["SUBNAME"], reason)


def _as_known(source: StartedSource, known: StartedSource | None) -> dict[str, str]:
    if not (known and source.adds_columns):
        return source.types
    return {name: type for name, type in source.types.items() if name in known.types or name in source.columns}


def _row(capture: "Capture", name: str) -> Record:
    for row in capture.select("SUBS", SUBNAME=name):
        return row
    raise Unfit(f"there is no subscription {name}")


def _read(capture: "Capture", row: Record) -> StartedSource:
    queues = capture.select("SENDQUEUES", SENDQ=row["SENDQ"])
    if not queues:
        raise Unfit(f"there is no send queue {row['SENDQ']}")
    if queues[0]["MESSAGE_FORMAT"] not in ("C", "D", "E"):
        raise Unfit(f"the stand-in does not write MESSAGE_FORMAT {queues[0]['MESSAGE_FORMAT']}")
    if row["SENDQ"] not in capture.queues:
        capture.know_queue(queues[0])
    table = capture.db.table((row["SOURCE_OWNER"], row["SOURCE_NAME"]))
    return source_from(row, capture.select("SRC_COLS", SUBNAME=row["SUBNAME"]), table, capture.db)


def _describe(capture: "Capture", source: StartedSource, kind: str, **more: object) -> None:
    """The schema message."""
    capture.send(source.sendq, kind, source=source._asdict(), **more)


def _start(capture: "Capture", row: Record, following: bool = False) -> None:
    """A way back that is `following` its bidirectional partner has no load."""
    source = _read(capture, row)
    load_phase = "N" if following else source.load_phase
    if load_phase == "I" and capture.queues[source.sendq].format != "C":
        raise Unfit("a publication has no automatic load")
    capture.memory.sub_id = max(capture.memory.sub_id, source.sub_id) + 1
    state = "A" if load_phase == "N" else "L"
    source = source._replace(sub_id=capture.memory.sub_id, state=state, load_phase=load_phase)
    capture.hold(source)
    why = msg.SUBSCRIPTION_STATE(name=source.name, state=state)
    capture.set_state("SUBS", {"SUBNAME": source.name}, state, why, SUB_ID=source.sub_id)
    _describe(capture, source, "start", following=following)


def _stop(capture: "Capture", name: str, why: Note, following: bool = False) -> None:
    rows = capture.select("SUBS", SUBNAME=name)
    if name in capture.sources or any(row["STATE"] not in ("I", "N") for row in rows):
        sendq = capture.sources[name].sendq if name in capture.sources else rows[0]["SENDQ"]
        capture.send(sendq, "stop", name=name, why=why, following=following)
    capture.drop(name)
    capture.set_state("SUBS", {"SUBNAME": name}, "I", why)


def fail(capture: "Capture", name: str, reason: object) -> None:
    _stop(capture, name, msg.SUBSCRIPTION_FAILED(name=name, reason=reason), following=True)


def _load_done(capture: "Capture", source: StartedSource) -> None:
    capture.hold(source._replace(state="A"))
    capture.set_state("SUBS", {"SUBNAME": source.name}, "A", msg.SUBSCRIPTION_STATE(name=source.name, state="A"))
    capture.send(source.sendq, "loaded", name=source.name)


def obey_apply(capture: "Capture", message: QueuedMessage) -> None:
    source = capture.sources.get(message.body["name"])
    if not source or source.sub_id != message.body["sub_id"]:  # it is about an earlier start
        return
    if message.kind == "failed":
        _stop(capture, source.name, Note(*message.body["why"]), following=True)
    else:
        _load_done(capture, source)


# Signals


def obey_pending(capture: "Capture") -> None:
    """Those from before a cold start, which reads none of the old log."""
    position = capture.memory.position
    for row in sorted(capture.select("SIGNAL", SIGNAL_STATE="P"), key=lambda row: row["SIGNAL_TIME"]):
        obey_signal(capture, row, position)


def obey_signal(capture: "Capture", signal: Record, position: int) -> None:
    subtype, given = (signal["SIGNAL_SUBTYPE"] or "").strip(), (signal["SIGNAL_INPUT_IN"] or "").strip()
    where = {name: signal[name] for name in ("SIGNAL_TIME", "SIGNAL_SUBTYPE", "SIGNAL_INPUT_IN") if signal[name]}
    # A signal that is done is not done again, unless a job was killed between Db2's commit and the store's.
    again = position > capture.memory.catching_up_to and capture.select("SIGNAL", **where, SIGNAL_LSN=lsn(position))
    if not (again or capture.select("SIGNAL", **where, SIGNAL_STATE="P")):
        return
    state = "C"
    try:
        if signal["SIGNAL_TYPE"].strip() == "CMD":
            _obey(capture, subtype.removeprefix(FOLLOW), given, following=subtype.startswith(FOLLOW))
        else:
            state = "R"  # its sender's own business
    except Unfit as reason:
        state = "F"
        capture.trace(msg.SIGNAL_FAILED(signal=f"{subtype} {given}", reason=reason))
    capture.update("SIGNAL", where, SIGNAL_STATE=state, SIGNAL_LSN=lsn(position))


def _obey(capture: "Capture", subtype: str, given: str, following: bool) -> None:
    if subtype == "STOP" and not given:
        capture.stop()
    elif subtype in ("STARTQ", "STOPQ") and capture.select("SENDQUEUES", SENDQ=given):
        capture.obey(subtype, given)
    elif subtype == "CAPSTART":
        row = _row(capture, given)
        try:
            if given not in capture.sources:
                _start(capture, row, following)
        except Unfit as reason:
            fail(capture, given, reason)
            raise
    elif subtype == "CAPSTOP":
        _stop(capture, _row(capture, given)["SUBNAME"], msg.SUBSCRIPTION_STOPPED(name=given), following)
    elif subtype in ("LOADDONE", "REINIT_SUB"):
        _change(capture, subtype, given, (), following)
    elif subtype in ("ADDCOL", "ADD_REPL_KEY_COL", "REDEFINE_REPL_KEY") and ";" in given:
        name, *columns = (part.strip() for part in given.split(";"))
        _change(capture, subtype, name, columns, following)
    else:
        raise Unfit("the stand-in does not know this signal, or what it names")


def _change(capture: "Capture", subtype: str, name: str, columns: Sequence[str], following: bool) -> None:
    source = capture.sources.get(name)
    if not source:
        raise Unfit(f"{name} is not started")
    if subtype == "LOADDONE":
        if source.load_phase != "E":
            raise Unfit(f"{name} has no manual load")
        _load_done(capture, source)
    elif subtype == "REINIT_SUB":
        _describe(capture, _reread(capture, source), "refresh")
    elif subtype == "ADDCOL":
        if len(columns) > 1:
            raise Unfit("the stand-in takes one column in ADDCOL, and no other names")
        _add_column(capture, source, columns[0], following)
    else:
        key = [*source.key, *columns] if subtype == "ADD_REPL_KEY_COL" else columns
        _set_key(capture, source, list(dict.fromkeys(key)), following)


def _reread(capture: "Capture", source: StartedSource) -> StartedSource:
    fresh = _read(capture, _row(capture, source.name))
    fresh = fresh._replace(sub_id=source.sub_id, state=source.state)
    capture.hold(fresh._replace(types=_as_known(fresh, source)))
    return fresh


def follow_alter(capture: "Capture", source: StartedSource, columns: Sequence[str]) -> None:
    """The log shows that the table has these columns now."""
    table = capture.db.table(source.source)
    present = table.columns if table else {}
    if gone := [name for name in source.columns if name not in columns and name not in present]:
        raise Unfit(f"its column {gone[0]} was dropped or renamed, which the stand-in does not replicate")
    for name in columns:
        if source.adds_columns and name not in source.types and name in present:
            _add_column(capture, capture.sources[source.name], name, following=False)


def _add_column(capture: "Capture", source: StartedSource, name: str, following: bool) -> None:
    table = capture.db.table(source.source)
    column = table.columns.get(name) if table else None
    if not column:
        raise Unfit(f"the table has no column {name}")
    if name in source.columns:
        return
    if not column.nullable and column.default is None:
        raise Unfit(f"{name} is NOT NULL and has no default")
    if not capture.select("SRC_COLS", SUBNAME=source.name, SRC_COLNAME=name):
        flags = _row(capture, source.name)["BEFORE_VALUES"] + "N" * 9
        capture.insert("SRC_COLS", SUBNAME=source.name, SRC_COLNAME=name, IS_KEY=0, COL_OPTIONS_FLAG=flags)
    default = "" if column.default is None else f" WITH DEFAULT {column.default}"
    definition = f"{column.type}{'' if column.nullable else ' NOT NULL'}{default}"
    _describe(capture, _reread(capture, source), "column", column=name, definition=definition, following=following)


def _set_key(capture: "Capture", source: StartedSource, key: list[str], following: bool) -> None:
    if missing := [name for name in key if name not in source.columns]:
        raise Unfit(f"{missing[0]} is not subscribed")
    queue = capture.queues[source.sendq]
    level = queue.level if queue.format == "C" else capture.memory.level
    if level < "1140.103":
        raise Unfit(f"a change of key needs both engines at 1140.103, and the queue is at {level}")
    is_ccd = _row(capture, source.name)["TARGET_TYPE"] == 2
    for row in capture.select("SRC_COLS", SUBNAME=source.name):
        name, flags = row["SRC_COLNAME"], row["COL_OPTIONS_FLAG"]
        first = "Y" if name in key else "N" if row["IS_KEY"] and not is_ccd else flags[0]
        where = {"SUBNAME": source.name, "SRC_COLNAME": name}
        capture.update(
            "SRC_COLS", where, IS_KEY=key.index(name) + 1 if name in key else 0, COL_OPTIONS_FLAG=first + flags[1:]
        )
    _describe(capture, _reread(capture, source), "key", following=following)
