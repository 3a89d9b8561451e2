"""What Q Apply does at Q Capture's messages about levels and subscriptions."""

from typing import TYPE_CHECKING

from asnutil.control.levels import V1140
from asnutil.db2.database import LOCKED, Record, SqlError
from asnutil.db2.sql import identifier, qualified
from asnutil.messages import Message as Note
from asnutil.messages import engines as msg
from asnutil.sandbox.engines import loads
from asnutil.sandbox.engines.engine import FOLLOW, local_stamp
from asnutil.sandbox.engines.sources import Unfit
from asnutil.sandbox.engines.store import QueuedMessage
from asnutil.sandbox.engines.targets import StartedTarget

if TYPE_CHECKING:
    from asnutil.sandbox.engines.apply import Apply


def obey(apply: "Apply", recvq: str, message: QueuedMessage) -> None:
    kind, body = message.kind, message.body
    if kind == "level" and apply.level >= V1140:  # older code passes over it
        apply.update("RECVQUEUES", {"RECVQ": recvq}, CAPTURE_LEVEL=body["level"])
        if not body["answer"]:
            apply.tell_level(recvq)
    elif "source" in body:
        name = body["source"]["name"]
        try:
            _described(apply, recvq, kind, body)
        except (Unfit, SqlError) as error:
            if isinstance(error, SqlError) and error.sqlcode in LOCKED:
                raise
            reason = error.text if isinstance(error, SqlError) else error
            apply.fail(recvq, name, body["source"]["sub_id"], msg.SUBSCRIPTION_FAILED(name=name, reason=reason))
    elif target := apply.targets.get((recvq, body.get("name", ""))):
        if kind == "stop":
            apply.deactivate(recvq, target.name, Note(*body["why"]))
            if not body["following"]:
                follow(apply, target, "CAPSTOP")
        elif target.state in ("E", "D"):
            _loaded(apply, target)


def _loaded(apply: "Apply", target: StartedTarget) -> None:
    apply.move(target, "F", msg.SUBSCRIPTION_STATE(name=target.name, state="F"))


def _described(apply: "Apply", recvq: str, kind: str, body: Record) -> None:
    """A schema message: for a start, or with a subscription's new definition."""
    source = body["source"]
    held = apply.targets.get((recvq, source["name"]))
    if kind == "start" or (kind == "refresh" and _missed_start(apply, recvq, source)):
        _start(apply, recvq, source, body.get("following", False))
        return
    if not held:
        return
    if kind == "column":
        _add_column(apply, held, body["column"], body["definition"])
        if not body["following"]:
            follow(apply, held, "ADDCOL", body["column"])
    elif kind == "key":
        _set_key(apply, held, source["key"], body["following"])
    target = apply.hold(_checked(apply, recvq, source)._replace(state=held.state))
    if target.state in ("E", "D") and source["state"] == "A":  # Q Capture's answer was lost
        _loaded(apply, target)


def _missed_start(apply: "Apply", recvq: str, source: Record) -> bool:
    rows = apply.select("TARGETS", SUBNAME=source["name"], RECVQ=recvq)
    return bool(source["sub_id"]) and any(row["SUB_ID"] != source["sub_id"] for row in rows)


def _checked(apply: "Apply", recvq: str, source: Record) -> StartedTarget:
    target = apply.read_target(recvq, source["name"], source)
    table = apply.db.table(target.target)
    if not table:
        raise Unfit(f"{qualified(*target.target)} does not exist")
    for column in [*target.copied, *target.computed, *target.audited, *target.before_images]:
        if column not in table.columns:
            raise Unfit(f"{table} has no column {column}")
    if unsent := sorted(set(target.copied.values()) - set(source["columns"])):
        raise Unfit(f"Q Capture does not send the column {unsent[0]}")
    return target


def _start(apply: "Apply", recvq: str, source: Record, following: bool) -> None:
    target = _checked(apply, recvq, source)
    loads.drop_spill_queue(apply, target)
    apply.update("TARGETS", target.where, SUB_ID=source["sub_id"])
    for column, name in target.copied.items():
        where = target.where | {"TARGET_COLNAME": column}
        apply.update("TRG_COLS", where, MSG_COL_NUMBER=source["columns"].index(name))
    if source["load_phase"] == "N":
        apply.move(target, "A", msg.AWAITING_CONSTRAINTS(name=target.name))
        apply.update("TARGETS", target.where, STATE_INFO=loads.COMPLETE)
        if not following:
            follow(apply, target, "CAPSTART")
    else:
        loads.begin(apply, target, source["load_phase"])


def _add_column(apply: "Apply", target: StartedTarget, name: str, definition: str) -> None:
    table = apply.db.table(target.target)
    if table and name not in table.columns:
        apply.db.execute(f"ALTER TABLE {qualified(*target.target)} ADD COLUMN {identifier(name)} {definition}")
    if table and not apply.select("TRG_COLS", **target.where, TARGET_COLNAME=name):
        number = [*table.columns, name].index(name)
        names = {"SOURCE_COLNAME": name, "TARGET_COLNAME": name}
        apply.insert("TRG_COLS", **target.where, **names, TARGET_COLNO=number, IS_KEY="N", MAPPING_TYPE="R")


def _set_key(apply: "Apply", target: StartedTarget, key: list[str], following: bool) -> None:
    for column, name in target.copied.items():
        apply.update("TRG_COLS", target.where | {"TARGET_COLNAME": column}, IS_KEY="Y" if name in key else "N")
    if not following:
        here = {name: column for column, name in target.copied.items()}
        follow(apply, target, "REDEFINE_REPL_KEY", *(here.get(name, name) for name in key))


def follow(apply: "Apply", target: StartedTarget, subtype: str, *columns: str) -> None:
    """Of a bidirectional pair, the way back does as its partner did. Its Q Capture has this server and schema."""
    if not target.subgroup or not apply.control_table("SUBS"):
        return
    for row in apply.select("SUBS", SUBGROUP=target.subgroup, SOURCE_OWNER=target.owner, SOURCE_NAME=target.table):
        apply.insert(
            "SIGNAL",
            SIGNAL_TIME=local_stamp(apply.now),
            SIGNAL_TYPE="CMD",
            SIGNAL_SUBTYPE=FOLLOW + subtype,
            SIGNAL_INPUT_IN=";".join([row["SUBNAME"], *columns]),
        )
