"""Whether DSNTEP2 stops at a script's first error. Only a job of its own can show that."""

from asnutil.batch.keywords import CODEPAGE
from asnutil.db2.plan import COMMIT, Step, script
from asnutil.messages import REFUSED, AsnError
from asnutil.programs.ivp.keywords import JOBCARD, PLAN, RUNLIB, SDSNLOAD, WAIT
from asnutil.programs.ivp.probe import Fails, NotTried, Probe
from asnutil.programs.ivp.rig import Rig
from asnutil.zos import writer

_JOB = "ASNIVPT"  # not the sample's name: JES would hold a job until its namesake has ended


def _stops_at_first_error(rig: Rig) -> None:
    _check_that_it_can_run(rig)
    table = rig.scratch.create_table("IVP_DSNTEP2", "N INTEGER NOT NULL PRIMARY KEY")
    first, second = (Step(f"INSERT INTO {table} VALUES ({n})") for n in (1, 2))
    given = rig.job.parameters
    lines = script([], [first, COMMIT, first, second, COMMIT], "zos", given[CODEPAGE])  # the repeat fails
    try:
        cards = _job(rig, list(lines))
        job, code = rig.job.site.jobs(given[CODEPAGE], {}).run(cards, int(given[WAIT]), lambda text: None)
    except (AsnError, ValueError) as error:
        raise NotTried(f"Its job did not run. {error}") from None
    inserted = rig.rows(f"SELECT N FROM {table} ORDER BY N")
    if not inserted:
        raise NotTried(f"{job} ended with {code} and ran no SQL. Check RUNLIB=, SDSNLOAD= and PLAN=.")
    if inserted != [(1,)]:
        raise Fails("DSNTEP2 went on after an error. Run scripts with ASNSQL or RUNNOW=Y.")
    if code < REFUSED:
        raise Fails(f"DSNTEP2 ended with {code} after an error.")


def _check_that_it_can_run(rig: Rig) -> None:
    if rig.db.platform != "zos":
        raise NotTried("It is for z/OS.")
    if RUNLIB not in rig.job.parameters:
        raise NotTried("It submits a job. Give RUNLIB=.")
    if not rig.job.site.sandbox and rig.subsystem != rig.db.name:
        raise NotTried("DB= must be a local subsystem.")


def _job(rig: Rig, sql: list[str]) -> list[str]:
    given = rig.job.parameters
    commands = [
        f"DSN SYSTEM({rig.db.name})",
        f"RUN PROGRAM(DSNTEP2) PLAN({given[PLAN]}) -",
        f"  LIB('{given[RUNLIB]}')",
        "END",
    ]
    return [
        *writer.statement(_JOB, "JOB", given[JOBCARD]),
        *writer.statement("SQL", "EXEC", "PGM=IKJEFT1B", "DYNAMNBR=20"),
        *writer.statement("STEPLIB", "DD", "DISP=SHR", f"DSN={given[SDSNLOAD]}"),
        *writer.statement("SYSTSPRT", "DD", "SYSOUT=*"),
        *writer.statement("SYSPRINT", "DD", "SYSOUT=*"),
        *writer.data("SYSTSIN", commands),
        # A comment of a script may reach column 72, which writer.data refuses.
        *writer.statement("SYSIN", "DD", "*"),
        *sql,
        "/*",
    ]


PROBES = (Probe("dsntep2.stops", _stops_at_first_error, "scripts under DSNTEP2, as in ASNWINDO and ASNWFALL"),)
