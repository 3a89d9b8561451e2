"""One transaction at Q Apply: its rows, their conflicts and errors, and the actions that those call for."""

from typing import TYPE_CHECKING, NamedTuple

from asnutil.control import levels
from asnutil.db2.database import LOCKED, Record, SqlError
from asnutil.db2.sql import equals, insert, qualified, update
from asnutil.messages import Message as Note
from asnutil.messages import engines as msg
from asnutil.sandbox.engines import loads
from asnutil.sandbox.engines.engine import count, local_stamp, lsn, utc_stamp
from asnutil.sandbox.engines.store import QueuedMessage
from asnutil.sandbox.engines.targets import StartedTarget, Writing
from asnutil.sandbox.log import Image

if TYPE_CHECKING:
    from asnutil.sandbox.engines.apply import Apply

_CONFLICTS = {"DUPLICATE": (-803, "23505"), "NOTFOUND": (100, "02000"), "CHECKFAILED": (100, "02000")}


class Trouble(NamedTuple):
    """A row that was not applied as it came."""

    reason: str
    sqlcode: int
    sqlstate: str
    text: str = ""
    forced: bool = False


class Halt(Exception):
    """The error action Q or S: the transaction is rolled back, and stays on the queue."""

    def __init__(self, action: str, why: Note, exception: Record | None) -> None:
        self.action, self.why, self.exception = action, why, exception


class ArrivedTransaction:
    def __init__(self, apply: "Apply", recvq: str, message: QueuedMessage, spilled: bool = False) -> None:
        self.apply, self.recvq, self.message, self.spilled = apply, recvq, message, spilled
        self.body, self.counts = message.body, apply.queues[recvq].counts
        self._spills: dict[str, int] = {}  # its message on each subscription's spill queue
        self._rows = 0

    def run(self) -> None:
        too_high = levels.parse(self.message.level) > self.apply.level and not self.spilled
        for name, before, after in self.apply.store.rows(self.message.number):
            self._rows += 1
            target = self.apply.targets.get((self.recvq, name))
            if not target:
                count(self.counts, "ROWS_NOT_APPLIED")
            elif too_high:
                why = msg.LEVEL_TOO_HIGH(queue=self.recvq, level=self.message.level, own=self.apply.level)
                self._act(target, "Q" if target.error_action == "B" else target.error_action, why, None)
            elif target.state != "A" and not self.spilled:
                self._spill(target, before, after)
            else:
                self._change(target, before, after)

    def _spill(self, target: StartedTarget, before: Image | None, after: Image | None) -> None:
        store = self.apply.store
        if target.name not in self._spills:
            message = self.message._replace(number=self.apply.now)
            self._spills[target.name] = store.put(loads.spill_queue(self.apply, target), message)
        store.add_row(self._spills[target.name], (target.name, before, after))
        count(self.counts, "SPILLED_ROWS")

    def _change(self, target: StartedTarget, before: Image | None, after: Image | None) -> None:
        try:
            trouble = self._write(target, before, after)
        except SqlError as error:
            if error.sqlcode in LOCKED:
                raise
            trouble = Trouble("SQLERROR", error.sqlcode, error.sqlstate, error.text)
        applied = not trouble or trouble.forced
        count(self.counts, "ROWS_APPLIED" if applied else "ROWS_NOT_APPLIED")
        count(self.counts, "SPILLEDROWSAPPLIED", applied and self.spilled)
        if trouble:
            self._handle(target, before, after, trouble)

    def _write(self, target: StartedTarget, before: Image | None, after: Image | None) -> Trouble | None:
        writing = Writing(self.apply.db, target)
        old, new = (None if image is None else writing.mapped(image) for image in (before, after))
        audit = self._audit(before, after) if target.audited else {}
        # Changes that overlap a copy are reworked, with no exception and whatever the conflict action is.
        overlapping = self.spilled or self.body["forced"]
        if overlapping or target.ccd:
            writing.force(old, new, audit, displace=overlapping)
            return None
        conflict = writing.apply(old, new, audit)
        if not conflict:
            return None
        if target.conflict_action == "F":
            writing.force(old, new, audit)
        forced = target.conflict_action == "F" and (new is not None or conflict != "NOTFOUND")
        return Trouble(conflict, *_CONFLICTS[conflict], forced=forced)

    def _audit(self, before: Image | None, after: Image | None) -> Record:
        body, local = self.body, self.apply.memory.settings.get("LOGMARKERTZ", "GMT").upper() == "LOCAL"
        return {
            "IBMSNAP_COMMITSEQ": lsn(body["position"]),
            "IBMSNAP_INTENTSEQ": self._intent(),
            "IBMSNAP_OPERATION": _operation(before, after)[0],
            "IBMSNAP_LOGMARKER": (local_stamp if local else utc_stamp)(body["position"]),
            "IBMSNAP_AUTHID": body["authid"],
            "IBMSNAP_AUTHTKN": None,
            "IBMSNAP_PLANID": body["plan"] or None,
            "IBMSNAP_UOWID": lsn(body["began"])[6:],
        }

    def _intent(self) -> bytes:
        """Rises with each change, and leaves room for one more after it."""
        return lsn((self.body["began"] << 32) + 2 * self._rows)

    def _handle(self, target: StartedTarget, before: Image | None, after: Image | None, trouble: Trouble) -> None:
        is_error = trouble.reason == "SQLERROR"
        action = target.error_action if is_error else target.conflict_action
        if trouble.sqlstate in target.accepted:
            trouble, action = trouble._replace(reason="OKSQLSTATE"), "I"
            count(self.counts, "OKSQLSTATE_ERRORS")
        logged = is_error or self.apply.memory.settings.get("REPORT_EXCEPTIONS") != "N"
        exception = self._exception(target, before, after, trouble) if logged else None
        what = f"SQLCODE {trouble.sqlcode}: {trouble.text}" if is_error else f"the conflict {trouble.reason}"
        why = msg.ROW_FAILED(name=target.name, operation=_operation(before, after), what=what, action=action)
        self._act(target, "Q" if action == "B" and self.spilled else action, why, exception)
        if action == "B":
            self._spill(loads.spill(self.apply, target, "S", why), before, after)

    def _act(self, target: StartedTarget, action: str, why: Note, exception: Record | None) -> None:
        if action not in ("I", "F", "D", "B"):
            raise Halt(action, why, exception)
        if exception:
            self.apply.insert("EXCEPTIONS", **exception)
        if action == "D":
            self.apply.fail(target.recvq, target.name, target.source.get("sub_id"), why)

    def _exception(self, target: StartedTarget, before: Image | None, after: Image | None, trouble: Trouble) -> Record:
        body = self.body
        return {
            **target.where,
            "EXCEPTION_TIME": local_stamp(self.apply.now),
            "SRC_COMMIT_LSN": lsn(body["position"]),
            "SRC_TRANS_TIME": utc_stamp(body["position"]),
            "SRC_TRANS_ID": lsn(body["began"])[4:],
            "SRC_INTENTSEQ": self._intent(),
            "REASON": trouble.reason,
            "SQLCODE": trouble.sqlcode,
            "SQLSTATE": trouble.sqlstate,
            "OPERATION": _operation(before, after) + "(LOAD)" * self.spilled,
            "TEXT": _statement(target, before, after)[:8000],
            "IS_APPLIED": "Y" if trouble.forced else "N",
            "CONFLICT_RULE": target.rule,
            "AUTHID": body["authid"],
            "PLANNAME": body["plan"] or None,
        }


def _operation(before: Image | None, after: Image | None) -> str:
    return "INSERT" if before is None else "DELETE" if after is None else "UPDATE"


def _statement(target: StartedTarget, before: Image | None, after: Image | None) -> str:
    table = qualified(*target.target)
    values = {column: after[name] for column, name in target.copied.items() if after and name in after}
    if before is None:
        return insert(table, values)
    key = [equals(column, before.get(target.copied.get(column, ""))) for column in target.key]
    return update(table, values, *key) if after else f"DELETE FROM {table} WHERE {' AND '.join(key)}"
