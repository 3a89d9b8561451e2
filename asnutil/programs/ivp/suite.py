"""Runs the probes in order, between making and removing the scratch schema."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import NamedTuple
from zlib import crc32

from asnutil.batch import claims
from asnutil.batch.job import Job
from asnutil.control.sides import SIDES
from asnutil.control.state import schemas_with
from asnutil.messages import AsnError
from asnutil.messages import ivp as msg
from asnutil.messages.zos import CANNOT_WRITE
from asnutil.programs.ivp import awkward_values, cost, dsntep2, inferred, jobs, live, monitors, server
from asnutil.programs.ivp.keywords import LIVE_SCHEMA, SCRATCH
from asnutil.programs.ivp.probe import Fails, NotTried, Probe
from asnutil.programs.ivp.rig import Rig
from asnutil.programs.ivp.scratch import Scratch
from asnutil.zos.files import reported

_MODULES = (server, dsntep2, jobs, awkward_values, cost, live, monitors, inferred)
PROBES = [probe for module in _MODULES for probe in module.PROBES]


class ProbeStatus(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    NOT_TRIED = "not tried"


class ProbeResult(NamedTuple):
    probe: Probe
    status: ProbeStatus
    seconds: float
    detail: str


def run(job: Job, tell: Callable[[ProbeResult], None]) -> None:
    db = job.database()
    live_schema = job.parameters.get(LIVE_SCHEMA)
    if live_schema and live_schema not in schemas_with(db, "*", SIDES.values()):
        raise msg.NO_LIVE_SCHEMA.error(schema=live_schema, db=db.name)
    scratch = Scratch(db, job.parameters[SCRATCH])
    with _folder(job, scratch) as folder, _in_use(job, scratch):
        rig = Rig(job, scratch, folder)
        held = {""}
        for probe in PROBES:
            if probe.needs in held:
                outcome = _try(probe, rig)
            else:
                outcome = ProbeResult(probe, ProbeStatus.NOT_TRIED, 0, f"It builds on {probe.needs}.")
            if outcome.status == ProbeStatus.HOLDS:
                held.add(probe.name)
            tell(outcome)


def _try(probe: Probe, rig: Rig) -> ProbeResult:
    start = rig.clock.seconds()
    try:
        status, detail = ProbeStatus.HOLDS, probe.check(rig) or ""
    except NotTried as reason:
        status, detail = ProbeStatus.NOT_TRIED, str(reason)
    except (Fails, AsnError) as error:
        status, detail = ProbeStatus.FAILS, str(error)
    finally:
        rig.release()
    return ProbeResult(probe, status, round(rig.clock.seconds() - start, 2), detail)


@contextmanager
def _folder(job: Job, scratch: Scratch) -> Iterator[str]:
    """Its name is the same in each run, so that it keeps a second suite out, and a rerun removes what a kill left."""
    place = crc32(f"{job.site.sandbox} {scratch.db.server}".encode())
    folder = os.path.join(tempfile.gettempdir(), f"asnutil.ASNIVP.{scratch.schema}.{place:08X}")
    if not claims.try_to_hold(job, folder, job.held):
        raise msg.NOT_SCRATCH.error(schema=scratch.schema, db=scratch.db.name, reason="another suite is using it")
    shutil.rmtree(folder, ignore_errors=True)
    with reported(CANNOT_WRITE, folder):
        os.mkdir(folder, 0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _in_use(job: Job, scratch: Scratch) -> Iterator[None]:
    report, names = job.report, {"schema": scratch.schema, "db": scratch.db.name}
    if scratch.remove():
        report.committed(scratch.db.name)
        report.say(msg.LEFTOVERS_REMOVED(**names))
    scratch.create()
    report.committed(scratch.db.name)
    try:
        yield
    finally:
        try:
            scratch.remove()
        except (AsnError, KeyboardInterrupt) as error:
            report.say(*getattr(error, "messages", ()), msg.SCRATCH_LEFT(**names))
        else:
            report.say(msg.SCRATCH_REMOVED(**names))
