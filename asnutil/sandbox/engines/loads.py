"""A target's load: its spill queue, its suspended foreign keys, and Q Apply's own copy."""

from typing import TYPE_CHECKING

from asnutil.db2 import catalog, ddl
from asnutil.db2.database import LOCKED, SqlError
from asnutil.db2.model import ForeignKey
from asnutil.messages import AsnError
from asnutil.messages import Message as Note
from asnutil.messages import engines as msg
from asnutil.sandbox.engines.engine import lsn, utc_stamp
from asnutil.sandbox.engines.sources import StartedSource, Unfit, selected
from asnutil.sandbox.engines.store import queue_name
from asnutil.sandbox.engines.targets import AUDIT_COLUMNS, StartedTarget, Writing

if TYPE_CHECKING:
    from asnutil.sandbox.engines.apply import Apply

COMPLETE = "ASN7606I"  # the STATE_INFO of a target whose load is over and whose constraints are back
LOADING = ("L", "E", "D", "F")


def spill_queue(apply: "Apply", target: StartedTarget) -> str:
    return queue_name(apply.address.server, target.recvq, "spill", target.name)


def spill(apply: "Apply", target: StartedTarget, state: str, why: Note) -> StartedTarget:
    """From now on its changes wait on a spill queue."""
    name = f"IBMQREP.SPILL.MODELQ.{apply.now}"
    while apply.select("SPILLQS", SPILLQ=name):
        name += "0"
    apply.delete("SPILLQS", **target.where)
    apply.insert("SPILLQS", SPILLQ=name, **target.where)
    return apply.move(target, state, why, SPILLQ=name)


def drop_spill_queue(apply: "Apply", target: StartedTarget) -> None:
    apply.store.remove(spill_queue(apply, target))
    apply.delete("SPILLQS", **target.where)
    apply.update("TARGETS", target.where, SPILLQ=None)


def begin(apply: "Apply", target: StartedTarget, phase: str) -> None:
    state = "L" if phase == "I" else "E"
    spill(apply, target, state, msg.SUBSCRIPTION_STATE(name=target.name, state=state))
    for key in catalog.foreign_keys(apply.db):
        if key.enforced and target.target in (key.child, key.parent):
            _suspend(apply, target, key, phase)


def _suspend(apply: "Apply", target: StartedTarget, key: ForeignKey, phase: str) -> None:
    apply.db.execute(ddl.drop_foreign_key(key))
    apply.insert(
        "SAVERI",
        **target.where,
        **dict(zip(("TABSCHEMA", "TABNAME", "REFTABSCHEMA", "REFTABNAME"), key.child + key.parent, strict=True)),
        CONSTNAME=key.name,
        ALTER_RI_DDL=ddl.add_foreign_key(key),
        TYPE_OF_LOAD=phase,
        DELETERULE=key.delete_rule,
    )


def copy(apply: "Apply", target: StartedTarget) -> None:
    """The automatic load, which replaces the table's rows."""
    source, writing = StartedSource(**target.source), Writing(apply.db, target)
    audit = dict.fromkeys(AUDIT_COLUMNS)
    if target.ccd:
        audit |= {"IBMSNAP_OPERATION": "I", "IBMSNAP_LOGMARKER": utc_stamp(apply.now), "IBMSNAP_COMMITSEQ": lsn(0)}
    try:
        origin = apply.around.connect(apply.queues[target.recvq].sender[0])
        with apply.db.atomic():
            apply.db.execute(f"DELETE FROM {writing.table}")
            for number, image in enumerate(origin.images(source.source)):
                if row := selected(source, origin, image):
                    marks = writing.marks(audit | {"IBMSNAP_INTENTSEQ": lsn(number)}, None)
                    writing.insert(writing.mapped(row) | marks)
    except (AsnError, Unfit) as error:
        if isinstance(error, SqlError) and error.sqlcode in LOCKED:
            raise
        why = msg.SUBSCRIPTION_FAILED(name=target.name, reason=f"its load failed: {str(error).rstrip('.')}")
        apply.fail(target.recvq, target.name, source.sub_id, why)
        return
    apply.move(target, "D", msg.SUBSCRIPTION_STATE(name=target.name, state="D"))
    apply.tell(target.recvq, "loaded", name=target.name, sub_id=source.sub_id)


def end(apply: "Apply", target: StartedTarget) -> None:
    """The spill queue is empty."""
    drop_spill_queue(apply, target)
    apply.move(target, "A", msg.AWAITING_CONSTRAINTS(name=target.name))
    apply.memory.restoring = True


def restore_constraints(apply: "Apply") -> None:
    """A constraint waits for the loads of both its tables. One that the rows do not meet stays in IBMQREP_SAVERI."""
    apply.memory.restoring = False
    loading = {target.target for target in apply.targets.values() if target.state in LOADING}
    waiting = set()
    for row in apply.select("SAVERI"):
        tables = {(row["TABSCHEMA"], row["TABNAME"]), (row["REFTABSCHEMA"], row["REFTABNAME"])}
        if tables & loading or (row["RECVQ"], row["SUBNAME"]) not in apply.targets:
            waiting |= tables
            continue
        try:
            apply.db.execute(row["ALTER_RI_DDL"])
            apply.delete("SAVERI", **{name: row[name] for name in ("CONSTNAME", "TABSCHEMA", "TABNAME")})
        except SqlError as error:
            if error.sqlcode in LOCKED:
                raise
            waiting |= tables
            apply.trace(msg.CONSTRAINT_FAILED(name=row["CONSTNAME"], table=row["TABNAME"], reason=error.text))
    for row in apply.select("TARGETS", STATE="A", STATE_INFO=msg.AWAITING_CONSTRAINTS.id):
        if (row["TARGET_OWNER"], row["TARGET_NAME"]) not in waiting:
            apply.update("TARGETS", {"SUBNAME": row["SUBNAME"], "RECVQ": row["RECVQ"]}, STATE_INFO=COMPLETE)
