"""The keywords of ASNIVP."""

import re

from asnutil.batch.keywords import Keyword, choice, folded, matching, seconds, sql_name, verbatim
from asnutil.programs.shared.picking import PEERS

_SCRATCH_NAME = matching(
    r"(?!SYS|(?:ASN|SESSION)$)[A-Z][A-Z0-9_]{0,29}",
    "give 1 to 30 letters, digits or _, and neither ASN, SESSION nor a name that starts with SYS",
)
_LIBRARY = matching(r"[A-Z@#$][A-Z0-9@#$.-]{0,43}", "give a data set's full name, with no apostrophes")


def _job_card(value: str) -> str:
    if not re.fullmatch(r"(?:'[^']*'|[^\s'])+(?<!,)", verbatim(value)):
        raise ValueError("give the operands of a JOB statement, in double quotes")
    return verbatim(value) if value.startswith('"') else folded(value)


SCRATCH = Keyword("SCRATCH", "name", _SCRATCH_NAME, "for SUITE: an unused schema, which it creates and removes")
LIVE_SCHEMA = Keyword("SCHEMA", "name", sql_name(), "for SUITE: a schema in service, which it only reads")
RUNLIB = Keyword("RUNLIB", "library", _LIBRARY, "for SUITE: the library of DSNTEP2; with it, SUITE submits a job")
SDSNLOAD = Keyword("SDSNLOAD", "library", _LIBRARY, "for that job: Db2's load library", default="DSN.SDSNLOAD")
PLAN = Keyword(
    "PLAN",
    "name",
    matching(r"[A-Z0-9@#$_]{1,8}", "give 1 to 8 letters, digits or @#$_"),
    "for that job: the plan of DSNTEP2",
    default="DSNTEP13",
)
JOBCARD = Keyword(
    "JOBCARD", '"operands"', _job_card, "for that job: its JOB statement", default="(ACCT),CLASS=A,MSGCLASS=H"
)
WAIT = Keyword("WAIT", "seconds", seconds, "for that job: how long to wait for it", default="300")
SUITE_KEYWORDS = (SCRATCH, LIVE_SCHEMA, PEERS, RUNLIB, SDSNLOAD, PLAN, JOBCARD, WAIT)

TEXT = Keyword("TEXT", "text", verbatim, "for PARM and SYSIN: the sample job's text")
RC = choice("RC", "0|4|8|12|16", "for CODE: the code to end with", default="4")
