"""The names of ASNCLP's outputs, which the script may give: several SQL scripts, MQSC files, and one log."""

import os
import re
from collections.abc import Iterable

from asnutil.asnclp.schemas import Script
from asnutil.asnclp.session import Session
from asnutil.batch.job import Job
from asnutil.batch.keywords import ASNPATH
from asnutil.batch.outputs import Outputs
from asnutil.messages import AsnError
from asnutil.messages import asnclp as msg
from asnutil.mq import mqsc
from asnutil.mq.orders import Orders
from asnutil.zos.files import is_data_set

_UNDOS = ("BAK", "OLD")


class ScriptOutputs:
    """Making one checks all the names."""

    def __init__(self, job: Job, session: Session) -> None:
        self._job, self._program = job, job.report.program
        log = {"LOG": session.remembered["set_log"].get("file")} if "set_log" in session.remembered else {}
        try:
            for_mq = {f"MQSC {manager}": self._mq_location(manager, "MQSC") for manager in session.mq.managers()}
            for_mq |= {f"JCL {manager}": self._mq_location(manager, "JCL") for manager in session.mq.on_zos}
            self._others = Outputs(job, self._program, named=log | for_mq)
            self.log = self._others.log
            self._scripts = {script: self._outputs(script) for script in session.scripts.values()}
        except AsnError as error:
            raise AsnError(*error.messages, msg.NAME_THE_OUTPUT()) from None
        scripts = [outputs.location(kind) for outputs in self._scripts.values() for kind in ("SQL", *_UNDOS)]
        self._check_apart([self.log.location, *for_mq.values(), *scripts])

    def of(self, script: Script) -> Outputs:
        return self._scripts[script]

    def write_mq(self, orders: Orders) -> None:
        for name, manager in orders.managers().items():
            self._others.write(f"MQSC {name}", mqsc.commands(manager))
            if name in orders.on_zos:
                self._others.write(f"JCL {name}", mqsc.csqutil_job(manager))

    def _outputs(self, script: Script) -> Outputs:
        named = {"LOG": self.log.location}
        if script.location:
            named |= {"SQL": script.location, **_undos_beside(script.location)}
        usual = () if "BAK" in named else (script.db.name, script.schema, self._program, script.side.name)
        return Outputs(self._job, *(usual or [self._program]), named=named, log=self.log)

    def _mq_location(self, manager: str, kind: str) -> str:
        qualifier = manager[:8] if is_data_set(self._job.parameters[ASNPATH]) else manager
        return Outputs(self._job, re.sub("[^A-Za-z0-9]", "#", qualifier), self._program).location(kind)

    def _check_apart(self, locations: Iterable[str]) -> None:
        files, seen = self._job.files, set()
        for location in locations:
            if files.resolved(location) in seen:
                raise msg.SAME_OUTPUT.error(name=files.shown(location))
            seen.add(files.resolved(location))


def _undos_beside(script: str) -> dict[str, str]:
    """None beside a data set that does not end in SQL, such as a member. Those keep their usual names."""
    stem, ending = os.path.splitext(script.rstrip("'"))
    if ending.upper() == ".SQL":
        return {kind: f"{stem}.{kind.lower() if ending.islower() else kind}" for kind in _UNDOS}
    return {} if is_data_set(script) else {kind: f"{script}.{kind.lower()}" for kind in _UNDOS}
