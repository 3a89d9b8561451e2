"""The batch programs. Each module named asn* defines PROGRAM, and run() is the one way in."""

import os
from collections.abc import Callable, Sequence
from importlib import import_module

from asnutil import __version__
from asnutil.batch import parameters
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import FORMAT
from asnutil.batch.report import Report, unexpected
from asnutil.messages import AsnError, Message
from asnutil.messages import batch as msg
from asnutil.messages.zos import CANNOT_READ
from asnutil.site import Site
from asnutil.zos.files import reported
from asnutil.zos.text import check_size


def names() -> list[str]:
    return sorted(file[:-3].upper() for file in os.listdir(__path__[0]) if file.startswith("asn"))


def program(name: str) -> Program:
    found: Program = import_module(f"{__name__}.{name.lower()}").PROGRAM
    return found


def run(
    name: str,
    parm: str,
    sysin: str | Callable[[], str],
    site: Site,
    out: Callable[[str], None] = lambda line: None,
) -> Report:
    """Run a program, and give `out` each line that it prints. SYSIN is its text, or a function that reads it."""
    chosen = program(name)
    if parm.strip(" /") == "?":
        report = Report(chosen.name, out)
        report.line("\n".join(chosen.help()))
        return report

    text, unread = _read(sysin)
    given = parameters.read(chosen.name, chosen.keywords, parm, "" if chosen.script else text, site.settings)
    as_json = given.get(FORMAT) == "JSON"
    report = Report(chosen.name, None if as_json else out, inputs=[parm, text, *_connection_strings(site)])
    where = f" in the sandbox {site.sandbox}" if site.sandbox else ""
    report.say(msg.STARTED(program=chosen.name, version=__version__, where=where))
    report.say(*(unread or given.problems or chosen.conflicts(given)))
    if not report.rc:
        report.say(msg.PARAMETERS(parameters=str(given) or "none"))
        _work(chosen, Job(given, text, site, report))
    report.say(msg.ENDED(program=chosen.name, rc=report.rc, changes=report.changes))
    if as_json:
        out(report.json())
    return report


def _read(sysin: str | Callable[[], str]) -> tuple[str, Sequence[Message]]:
    """Its text, or why there is none."""
    try:
        text = sysin if isinstance(sysin, str) else sysin()
        with reported(CANNOT_READ, "SYSIN"):
            check_size(text)  # of a concatenation, each part was within the limits
    except AsnError as error:
        return "", error.messages
    return text, ()


def _connection_strings(site: Site) -> list[str]:
    return [value for name, value in site.settings.items() if name.startswith("ASNUTIL_DB_")]


def _work(chosen: Program, job: Job) -> None:
    try:
        with job.report.attempt():
            try:
                job.site.settle()
                chosen.main(job)
            finally:
                job.close()
            job.site.settle()  # or a change would be as late as the next job
    except (Exception, KeyboardInterrupt) as error:
        job.report.say(unexpected(error))
