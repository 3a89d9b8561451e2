"""Runs a job's steps as JES would. Whatever it cannot run is named before the first step starts."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest

from asnutil.db2.database import Database
from asnutil.messages import DEFECT, DONE, FAILED, AsnError, nearest
from asnutil.messages import jcl as msg
from asnutil.sandbox.zos import tso
from asnutil.sandbox.zos.datasets import SandboxDataSets
from asnutil.zos import jcl, launch
from asnutil.zos.cards import records
from asnutil.zos.files import Files, is_data_set
from asnutil.zos.steps import Dd, JobStep, Stream, read_job
from asnutil.zos.system import Out, Run
from asnutil.zos.writer import PROC

Action = Callable[[Out], int]
_NOT_TAKEN = ("DDNAME", "SUBSYS")


class SandboxJobs:
    def __init__(
        self, files: Files, connect: Callable[[str], Database], programs: Mapping[str, Run], sandbox: str
    ) -> None:
        self._files, self._connect, self._programs, self._sandbox = files, connect, programs, sandbox
        self._job_name = ""

    def run(self, cards: Sequence[str], seconds: int, out: Out) -> tuple[str, int]:
        job = read_job(cards, self._member, self._files.datasets.user)
        actions, refusals = [], []
        for step in job.steps:
            try:
                actions.append(self._prepare(step))
            except ValueError as reason:
                refusals.append(msg.CANNOT_RUN(place=step.place, step=step.label, reason=reason))
        if refusals:
            raise AsnError(*refusals)
        out(str(msg.JOB_STARTED(job=job.name, where=f" in the sandbox {self._sandbox}")))
        self._job_name = job.name
        codes: list[int | None] = []
        try:
            for number, (step, (_, action)) in enumerate(zip(job.steps, actions, strict=True)):
                runs = all(test(codes) for test in step.tests.values())
                held = self._held(job.steps[number:]) if step.parameters["PGM"] == "IRXJCL" else {}
                codes.append(self._execute(step, action, out) if runs else None)
                for name, _ in sorted(held.items() - self._held(job.steps[number:]).items()):
                    out(str(msg.HELD(step=step.label, name=name)))
        except AsnError as error:  # a DD that cannot be allocated ends the job
            raise AsnError(*error.messages, msg.JOB_FAILED(job=job.name, status="a JCL error")) from None
        finally:
            out(_summary(job, [program for program, _ in actions], codes))
        return job.name, max(filter(None, codes), default=DONE)

    def _held(self, steps: Sequence[JobStep]) -> dict[str, object]:
        """The data sets that a job holds for these steps, each with its stamp."""
        datasets = SandboxDataSets(self._sandbox, self._files.datasets.codepage)
        used = (self._location(dd) for step in steps for n, dds in step.dds.items() if n != "SYSPRINT" for dd in dds)
        return {name: datasets.stamp(name) for name in map(self._files.shown, filter(is_data_set, used))}

    def _member(self, libraries: Sequence[str], name: str) -> Sequence[str] | None:
        for library in libraries:
            if self._files.exists(f"//'{library}({name})'"):
                return records(self._files.read(f"//'{library}({name})'"))
        # A sandbox needs no installation: the shipped PROC serves, without its settings member.
        return [card for card in launch.proc(PROC) if not card.startswith("//ASNENV")] if name == PROC else None

    def _prepare(self, step: JobStep) -> tuple[str, Action]:
        """The name of what the step runs, and the running of it."""
        self._check_dds(step)
        program, parmdd = step.parameters["PGM"], step.parameters.get("PARMDD")
        parm = jcl.parm_text(step.parameters.get("PARM", ""))
        if parmdd:
            parm = jcl.parmdd_text(self._known_now(step, parmdd))
            if len(parm) > jcl.MAX_PARMDD:
                raise ValueError(f"its PARMDD passes {jcl.MAX_PARMDD} characters")
        if program == "IEFBR14":
            return program, lambda out: DONE
        if program in tso.MONITORS:
            sql = tso.read_commands([*filter(None, [parm]), *self._known_now(step, "SYSTSIN")])
            if not sql.script and "SYSIN" not in step.dds:
                raise ValueError("it has no SYSIN")
            return sql.program, lambda out: self._run_sql(step, sql, out)
        if program == "IRXJCL":
            program, _, parm = parm.removeprefix(f"{PROC} ").lstrip().partition(" ")
            if program not in self._programs:
                hint = nearest(program, self._programs).replace("?", "").replace(" Did you mean", "; the nearest is")
                raise ValueError(f"the PARM must start with the name of an asnutil program, not '{program}'{hint}")
        if program not in self._programs:
            raise ValueError(f"it has no program {program}")
        return program, lambda out: self._run_program(step, self._programs[program], parm, out)

    def _check_dds(self, step: JobStep) -> None:
        for name, dds in step.dds.items():
            for dd in dds:
                self._check_dd(name, dd)

    def _check_dd(self, name: str, dd: Dd) -> None:
        given = dd.parameters
        if any(key in given for key in _NOT_TAKEN) or re.search(r"^\*|&|\([-+0]", given.get("DSN", "")):
            raise ValueError(f"{name} has a symbol that is not set, a temporary or GDG name, or a reference")
        if not given.get("DSN") or not self._location(dd):
            return
        self._files.name(self._location(dd))
        if name == "SYSPRINT" and "(" in given["DSN"]:
            raise ValueError("SYSPRINT is a member")
        status, at_end, *_ = [*jcl.items(given.get("DISP", "")), "", ""]
        if at_end == "DELETE" or (name != "SYSPRINT" and status not in ("SHR", "OLD")):
            raise ValueError(f"{name} would create or delete a data set")

    def _location(self, dd: Dd) -> str:
        """Empty for DUMMY, SYSOUT and in-stream data."""
        data_set = jcl.unquoted(dd.parameters.get("DSN", "NULLFILE"))
        if dd.parameters.get("") == "DUMMY":
            return ""
        return jcl.unquoted(dd.parameters.get("PATH", "")) if data_set == "NULLFILE" else f"//'{data_set}'"

    def _records(self, step: JobStep, name: str) -> list[str]:
        found: list[str] = []
        for dd in step.dds.get(name, ()):
            if dd.data is None and not self._location(dd):
                break  # a DUMMY ends a concatenation
            found += records(self._files.read(self._location(dd))) if dd.data is None else dd.data
        return found

    def _known_now(self, step: JobStep, name: str) -> list[str]:
        if name not in step.dds:
            raise ValueError(f"it has no {name} DD")
        return self._records(step, name)

    def _execute(self, step: JobStep, action: Action, out: Out) -> int:
        out(f"\n---- {step.label}")
        has_dummy_sysin = any(dd.parameters.get("") == "DUMMY" for dd in step.dds.get("SYSIN", ()))
        if step.parameters["PGM"] == "IRXJCL" and has_dummy_sysin:
            out(str(msg.DUMMY_SYSIN(step=step.label)))
        listing = step.dds.get("SYSPRINT", [Dd({}, None)])[0]
        target = self._location(listing)
        if not target:
            return action(out if listing.parameters.get("") != "DUMMY" else lambda line: None)
        if "MOD" not in listing.parameters.get("DISP", "") and "OAPPEND" not in listing.parameters.get("PATHOPTS", ""):
            self._files.write(target, [])
        out(f"SYSPRINT is in {self._files.shown(target)}.")
        if is_data_set(target):  # Files would fold it again, as a log
            return action(lambda text: self._files.datasets.append(self._files.name(target), [*launch.folded(text)]))
        return action(lambda text: self._files.append(target, launch.folded(text)))

    def _run_program(self, step: JobStep, run: Run, parm: str, out: Out) -> int:
        try:
            settings = launch.read_settings(self._records(step, "ASNENV"))
        except ValueError as problem:
            out(str(msg.NOT_LAUNCHED(problem=problem)))
            return DEFECT
        settings |= {"ASNUTIL_SANDBOX": self._sandbox, "ASNUTIL_JOB": self._job_name}
        return run(parm, "\n".join(self._records(step, "SYSIN")), settings, out)

    def _run_sql(self, step: JobStep, sql: tso.SqlRun, out: Out) -> int:
        if not sql.script:
            return tso.execute(sql, self._records(step, "SYSIN"), self._connect, out)
        try:
            return tso.execute(sql, records(self._files.read(sql.script)), self._connect, out)
        except AsnError as error:  # a failed ALLOC is the step's error, not the job's
            out(str(error))
            return FAILED


def _summary(job: Stream, programs: Sequence[str], codes: Sequence[int | None]) -> str:
    lines = ["", "-JOBNAME  STEPNAME PROCSTEP PROGRAM      RC"]
    for step, program, code in zip_longest(job.steps, programs, codes):
        shown = "FLUSH" if code is None else f"{code:02}"
        lines.append(f"-{job.name:8} {step.name:8} {step.procstep:8} {program:9} {shown:>5}")
    return "\n".join(lines)
