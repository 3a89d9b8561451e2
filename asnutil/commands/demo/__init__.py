"""build a sandbox site and run a whole migration in it

Usage: asnutil demo [DIR]

DIR must be new or empty. Without it, the demo makes asnutil-demo, or asnutil-demo-2 and so on.
"""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from contextlib import closing
from itertools import count, permutations

from asnutil import programs
from asnutil.batch.report import Report
from asnutil.commands import _engines, say
from asnutil.commands.demo import bank
from asnutil.commands.demo.bank import HLQ, SCHEMA
from asnutil.commands.submit import submit
from asnutil.db2.database import run
from asnutil.messages import DONE, WARNING, AsnError
from asnutil.messages import batch as msg
from asnutil.messages import engines as engine_msg
from asnutil.messages.zos import CANNOT_WRITE
from asnutil.sandbox import files
from asnutil.site import Site
from asnutil.zos.files import reported
from asnutil.zos.skeletons import render
from asnutil.zos.system import Out

_ENGINES = [(side, db) for side in ("QCAP", "QAPP") for db in bank.QUEUE_MANAGERS]
_WINDOWS = [("ASNWINDO", "DB2A", "QCAP,QAPP"), ("WINDOWB", "DB2B", "QAPP")]  # the user upgrades DB2B's Q Capture
_KEYS = {"DSN": "DB2A", "CSH": SCHEMA, "ASH": SCHEMA, "HLQ": HLQ}
_BALANCE = "SELECT BALANCE FROM BANK.ACCOUNT WHERE ID = 1"
_NEXT = f"""
The site is still running. The window's jobs, the way back and their outputs are in {{data_sets}}.
Try next: see its health, lose a row and repair it, then upgrade DB2B's Q Capture.
  export ASNUTIL_SANDBOX={{sandbox}}
  {{asnutil}} asnqstat DB=DB2A SCHEMA={SCHEMA}
  echo "DELETE FROM BANK.ACCOUNT WHERE ID = 7;" | {{asnutil}} asnsql DB=DB2B --sysin -
  {{asnutil}} asntrep DB=DB2A SCHEMA={SCHEMA} WHERE="SUBNAME = 'ACCOUNT0001'" ASNPATH=//TRY RUNNOW=Y
  {{asnutil}} asnqccmd capture_server=DB2B capture_schema={SCHEMA} stop
  {{asnutil}} asncatm UPGRADE QCAP DB=DB2B SCHEMA={SCHEMA} ACTIVATE=LATEST ASNPATH=//TRY RUNNOW=Y
  {{asnutil}} asnqcap capture_server=DB2B capture_schema={SCHEMA}
  {{asnutil}} asnqstat LEVELS DB=DB2A SCHEMA={SCHEMA}"""


def main(args: list[str], site: Site) -> int:
    if len(args) > 1 or "".join(args).startswith("-"):
        raise msg.USAGE.error(problem="Usage: asnutil demo [DIR]")
    names = ("asnutil-demo" + f"-{n}" * (n > 1) for n in count(1))
    folder = args[0] if args else next(name for name in names if not os.path.lexists(name))
    with reported(CANNOT_WRITE, folder):
        os.makedirs(folder, exist_ok=True)
        if os.listdir(folder):
            raise ValueError("it is not empty, and the demo overwrites nothing")
    tell(Site({"ASNUTIL_SANDBOX": folder}), say)  # none of the real site's settings
    command = "asnutil" if shutil.which("asnutil") else shlex.join([sys.executable, "-m", "asnutil"])
    sandbox = shlex.quote(os.path.abspath(folder))
    say(_NEXT.format(data_sets=os.path.join(folder, "datasets"), sandbox=sandbox, asnutil=command))
    return DONE


def tell(site: Site, out: Out) -> None:
    """The whole story, which leaves the engines running."""
    out("Two z/OS subsystems replicate a made-up bank's tables. Db2, MQ and the engines are the sandbox's stand-ins.")
    build(site, out)
    out("\n2. The engines are stopped, and the application goes on.")
    _pay(site, out)
    out("\n3. The change window runs from JCL: check, generate, run under DSNTEP2, verify, write the bind job.")
    for name, db, sides in _WINDOWS:
        _window(site, name, db, sides, out)
    site.files().write(f"//'{HLQ}.JCL(ASNWFALL)'", render("ASNWFALL", _KEYS))
    out("   Code 4 says that IBM does not publish the DDL of two tables. A real site gives REFERENCE= for them.")
    out("\n4. The engines start, and the queue's two ends agree on a level.")
    start(site)
    _status(site, out)
    _pay(site, out)
    out("\n5. The target has caught up, and the tables are equal.")
    ready = f"READY DB=DB2B SCHEMA={SCHEMA} AFTER=NOW WAIT=300"
    compare = f"DB=DB2A SCHEMA={SCHEMA} WHERE=\"SUBNAME LIKE '%0001'\" ASNPATH=//{HLQ}"
    for program, parm in (("ASNQCUT", ready), ("ASNTDIFF", compare)):
        verdict = _job(site, program, parm, highest=DONE).messages[-2]
        out(f"   $ {program.lower()} {parm}\n   {verdict}")


def build(site: Site, out: Out = lambda line: None) -> None:
    """The site at 1021, with its targets loaded and its engines stopped."""
    assert site.sandbox
    for db, manager in bank.QUEUE_MANAGERS.items():
        files.create(site.sandbox, db, "zos")
        common = f"DB={db} SCHEMA={SCHEMA} QMGR={manager} DATABASE=QREPDB CONTROL_TABLE_LEVEL=1021 RUNNOW=Y"
        for side in (f"QCAP RESTARTQ=ASN.{db}.RESTARTQ ADMINQ=ASN.{db}.ADMINQ", "QAPP"):
            _job(site, "ASNQCTLZ", f"{side} {common} ASNPATH=//SETUP")
        _sql(site, db, bank.applications(db))
    _sql(site, "DB2A", bank.neighbours())
    for source, target in permutations(bank.QUEUE_MANAGERS):
        _job(site, "ASNCLP", "ASNPATH=//SETUP RUNNOW=Y", bank.definitions(source, target))
    site.files().write("//'DPROPR.V11.SASNSAMP(ASNQBNDL)'", bank.BIND_MEMBER.splitlines())
    site.files().write(f"//'{HLQ}.LTMCFG'", bank.LTMCFG.splitlines())
    out("\n1. Rows flow at level 1021.")
    start(site)
    _status(site, out)
    _pay(site, out)
    site.clock.wait(60)
    stop(site)
    site.clock.wait(180)  # after which their monitor rows show that they are down


def start(site: Site) -> None:
    for side, db in _ENGINES:
        _engines.start(side, _naming(side, db), "", site, lambda line: None)


def stop(site: Site) -> None:
    """Each Q Capture first, so that the queues drain."""
    for side, db in _ENGINES:
        _engines.command(side, [_naming(side, db), "stop"], site, lambda line: None)
    site.clock.wait(60)


def _naming(side: str, db: str) -> str:
    word = "capture" if side == "QCAP" else "apply"
    return f"{word}_server={db} {word}_schema={SCHEMA}"


def _status(site: Site, out: Out) -> None:
    lines: list[str] = []
    for side, db in (("QCAP", "DB2A"), ("QAPP", "DB2B")):
        _engines.command(side, [_naming(side, db), "status"], site, lines.append)
    for line in "\n".join(lines).splitlines():
        if bank.EVENT_QUEUE not in line:
            out("   " + line.removeprefix(f"{engine_msg.RUNNING.id} "))


def _pay(site: Site, out: Out) -> None:
    _sql(site, "DB2A", ["UPDATE BANK.ACCOUNT SET BALANCE = BALANCE + 10", "COMMIT"])
    site.settle()
    here, there = (_sql(site, db, [_BALANCE]) for db in bank.QUEUE_MANAGERS)
    out(f"   10.00 is paid into every account. Account 1 holds {here} on DB2A, and {there} on DB2B.")


def _window(site: Site, name: str, db: str, sides: str, out: Out) -> None:
    keys = _KEYS | {"DSN": db, "SIDES": sides}
    cards, member = render("ASNWINDO", keys), f"//'{HLQ}.JCL({name})'"
    site.files().write(member, cards)
    printed: list[str] = []
    code = submit(cards, site, printed.append)
    lines = "\n".join(printed).splitlines()
    site.files().append(f"//'{HLQ}.{db}.WINDOW.LOG'", lines)
    if code > WARNING:
        out("\n".join(lines))
        raise engine_msg.DEMO_FAILED.error(job=member, code=code)
    steps = [line.split() for line in lines if line.startswith("-") and not line.startswith(("--", "-JOBNAME"))]
    out(f'   $ asnutil submit "{member}"')
    out("   " + "  ".join(f"{step[1]} {int(step[-1])}" for step in steps))


def _job(site: Site, program: str, parm: str, sysin: str = "", highest: int = WARNING) -> Report:
    report = programs.run(program, parm, sysin, site)
    if report.rc > highest:
        raise AsnError(*report.messages)
    return report


def _sql(site: Site, db: str, statements: Iterable[str]) -> object:
    """The first value that the last statement gives."""
    with closing(site.connect(db)) as connection:
        results = [run(connection, statement) for statement in statements]
    return next((row[0] for row in results[-1].rows), None)
