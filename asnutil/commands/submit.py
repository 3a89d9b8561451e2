"""run a job, print its output, and end with its highest code

Usage: asnutil submit JCL [WAIT=seconds]

JCL is a file, //'LIB(MEMBER)', or - for standard input. On z/OS the job goes to JES, and
asnutil waits for it up to WAIT= (3600). In a sandbox, asnutil runs the steps itself.
"""

from collections.abc import Mapping, Sequence
from functools import partial

from asnutil import programs
from asnutil.batch.keywords import Keyword, number
from asnutil.commands import _arguments, files, say
from asnutil.control.sides import SIDES
from asnutil.messages import jcl as msg
from asnutil.messages.batch import INTERRUPTED
from asnutil.messages.passwords import masked
from asnutil.site import Site
from asnutil.zos.cards import RECORD
from asnutil.zos.skeletons import placeholders
from asnutil.zos.system import Out, check_records

WAIT = Keyword("WAIT", "seconds", number(0, 10**6), "how long to wait for the job", default="3600")
_HIGHEST_EXIT = 255


def main(args: list[str], site: Site) -> int:
    given = _arguments.keywords("submit", [WAIT], args[1:], site)
    return min(submit(_arguments.job(args, site), site, say, given[WAIT]), _HIGHEST_EXIT)


def submit(cards: Sequence[str], site: Site, out: Out, seconds: int = 3600) -> int:
    """The job's highest code. A job that has none is an AsnError."""
    codepage = files(site).datasets.codepage
    if left := placeholders(cards):
        raise msg.PLACEHOLDER.error(names=", ".join(left))
    try:
        check_records([card[:RECORD] if card.startswith("//*") else card for card in cards], RECORD, codepage)
    except ValueError as reason:
        raise msg.CANNOT_SUBMIT.error(reason=reason) from None
    runs = {name: partial(_run, name, site) for name in programs.names()}
    if site.sandbox:
        runs |= {f"ASN{side}": partial(_start_engine, side, site) for side in SIDES}
    job, code = site.jobs(codepage, runs).run(
        [card[:RECORD] for card in cards], seconds, lambda text: out(masked(text))
    )
    site.settle()
    out(str(msg.JOB_ENDED(job=job, code=code)))
    return code


def _start_engine(side: str, site: Site, parm: str, sysin: str, settings: Mapping[str, str], out: Out) -> int:
    from asnutil.commands import _engines

    return _engines.step(side, parm, sysin, site, out)


def _run(name: str, site: Site, parm: str, sysin: str, settings: Mapping[str, str], out: Out) -> int:
    report = programs.run(name, parm, sysin, Site({**site.settings, **settings}), out)
    if INTERRUPTED() in report.messages:  # the user means the job, not the step
        raise KeyboardInterrupt
    return report.rc
