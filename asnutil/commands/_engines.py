"""The commands of the sandbox's engines, from a shell or as steps of a job."""

import re
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from asnutil.batch import parameters
from asnutil.batch.keywords import DB, SCHEMA, Keyword, choice, moment, number, verbatim
from asnutil.batch.report import Report
from asnutil.control import levels
from asnutil.messages import DONE, AsnError, highest
from asnutil.messages import engines as msg
from asnutil.messages.batch import USAGE
from asnutil.sandbox.engines.engine import StartOptions
from asnutil.sandbox.engines.store import EngineId
from asnutil.sandbox.engines.turns import Engines
from asnutil.site import Site
from asnutil.zos.system import Out

_WORDS = {"QCAP": "CAPTURE", "QAPP": "APPLY"}


def _position(value: str) -> int:
    """Of the sandbox's log, in which a position is a count of microseconds."""
    if "-" in value:
        return (moment(value).replace(tzinfo=UTC) - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)
    digits = verbatim(value).replace(":", "")
    if not re.fullmatch("[0-9A-Fa-f]{1,32}", digits):
        raise ValueError("give a log position such as 0000:0000:1A2B:3C4D, or a time in UTC")
    return 2**128 - 1 if re.fullmatch("[Ff]{20,}", digits) else int(digits, 16)


def _keywords(parse: Callable[[str], Any], *names: str) -> list[Keyword[Any]]:
    return [Keyword(name, "value", parse, "") for name in names]


POSSIBLE_LEVEL, ACTIVATE = _keywords(levels.parse, "POSSIBLE_LEVEL", "ACTIVATE")
LSN, MAXCMTSEQ = _keywords(_position, "LSN", "MAXCMTSEQ")
_CHANGEABLE = _keywords(number(1), "MONITOR_INTERVAL", "MONITOR_LIMIT", "TRACE_LIMIT", "SIGNAL_LIMIT", "PRUNE_INTERVAL")
# These tune or place what a stand-in does not have, so real steps and commands may keep them.
_WITHOUT_EFFECT = _keywords(
    verbatim,
    *("CAPTURE_PATH", "APPLY_PATH", "PWDFILE", "LOGREUSE", "LOGSTDOUT", "TERM", "MEMORY_LIMIT", "COMMIT_INTERVAL"),
    *("SLEEP_INTERVAL", "DEADLOCK_RETRIES", "MAXCAPSTARTS_INTLOAD", "WARNTXLATENCY", "WARNTXEVTS", "WARNTXRESET"),
)
_STARTALLQ = choice("STARTALLQ", "Y|N", "")
_SETTINGS = {
    "QCAP": [*_CHANGEABLE, _STARTALLQ, choice("STARTMODE", "COLD|WARMSI|WARMNS", "")],
    "QAPP": [*_CHANGEABLE, _STARTALLQ, choice("LOGMARKERTZ", "GMT|LOCAL", ""), choice("REPORT_EXCEPTIONS", "Y|N", "")],
}
_VERBS = {
    "QCAP": choice("COMMAND", "STOP|STATUS|REINIT|PRUNE|CHGPARMS", "", bare=True),
    "QAPP": choice("COMMAND", "STOP|STATUS|PRUNE|CHGPARMS", "", bare=True),
}
_QUEUE_VERBS = {
    "QCAP": _keywords(verbatim, "STARTQ", "STOPQ", "REINITQ"),
    "QAPP": _keywords(verbatim, "STARTQ", "STOPQ", "REINITQ", "SPILLSUB", "RESUMESUB"),
}


def _read(
    command: str, side: str, known: Sequence[Keyword[Any]], parm: str, sysin: str, site: Site
) -> tuple[str, EngineId, parameters.Parameters]:
    """The sandbox, the engine that is meant, and the other parameters."""
    if not site.sandbox or not site.settings["ASNUTIL_SANDBOX"]:
        raise msg.ONLY_IN_SANDBOX.error(command=f"asnutil {command}")
    server = Keyword(f"{_WORDS[side]}_SERVER", "name", DB.parse, "the subsystem", required=True)
    schema = Keyword(f"{_WORDS[side]}_SCHEMA", "name", SCHEMA.parse, SCHEMA.help, default="ASN")
    given = parameters.read(f"the sandbox's {command}", [server, schema, *known, *_WITHOUT_EFFECT], parm, sysin, {})
    if given.problems:
        raise AsnError(*given.problems)
    site.connect(given[server]).close()  # says what the sandbox has, if it lacks this one
    return site.sandbox, EngineId(side, given[server], given[schema]), given


def _given(given: parameters.Parameters, keywords: Sequence[Keyword[Any]]) -> dict[str, Any]:
    return {keyword.name: given[keyword] for keyword in keywords if keyword in given}


def start(side: str, parm: str, sysin: str, site: Site, out: Out) -> int:
    known = [POSSIBLE_LEVEL, ACTIVATE, *_SETTINGS[side], *([LSN, MAXCMTSEQ] if side == "QCAP" else [])]
    sandbox, address, given = _read(f"asn{side.lower()}", side, known, parm, sysin, site)
    settings = _given(given, _SETTINGS[side])
    if (LSN in given) != (MAXCMTSEQ in given) or (LSN in given and settings.get("STARTMODE") == "COLD"):
        raise USAGE.error(problem="Give lsn= and maxcmtseq= together, and not with startmode=cold.")
    options = StartOptions(
        given.get(POSSIBLE_LEVEL), given.get(ACTIVATE), given.get(LSN), given.get(MAXCMTSEQ) or 0, settings
    )
    site.settle()
    with Engines(sandbox) as engines:
        engines.start(address, options)
        engine = engines.engine(address)
        out(str(msg.STARTED(engine=address, levels=engine.memory.levels)))
        site.settle()
        engine.recall()
        if engine.memory.ended_by:
            engines.status(address)  # fails, with the reason
    return DONE


def step(side: str, parm: str, sysin: str, site: Site, out: Out) -> int:
    """PGM=ASNQCAP or PGM=ASNQAPP. The step ends, and the engine stays started."""
    try:
        return start(side, parm, sysin, site, out)
    except AsnError as error:
        out(str(error))
        return highest(error.messages)


def command(side: str, args: Sequence[str], site: Site, out: Out) -> int:
    name, verbs, queue_verbs = "asnqccmd" if side == "QCAP" else "asnqacmd", _VERBS[side], _QUEUE_VERBS[side]
    parm = re.sub(r"(?i)\bstatus\s+show\s+details\b", "status", " ".join(args))
    sandbox, address, given = _read(name, side, [verbs, *queue_verbs, *_CHANGEABLE], parm, "", site)
    asked = _given(given, queue_verbs) | ({given[verbs]: ""} if verbs in given else {})
    settings = _given(given, _CHANGEABLE)
    if len(asked) != 1 or (settings and "CHGPARMS" not in asked):
        forms = [*verbs.form.split("|"), *(f"{keyword.name}=" for keyword in queue_verbs)]
        raise USAGE.error(problem=f"Give one of {', '.join(forms).lower()}.")
    [(verb, value)] = asked.items()
    site.settle()
    with Engines(sandbox) as engines:
        if verb == "STATUS":
            out("\n".join(engines.status(address)))
            return DONE
        if verb == "CHGPARMS":
            engines.change_settings(address, settings)
        else:
            engines.command(address, verb, "ALL" if value.upper() == "ALL" else value)
    site.settle()
    done = f"{verb.lower()}={value}".removesuffix("=")
    out(str(msg.STOPPED(engine=address) if verb == "STOP" else msg.OBEYED(engine=address, command=done)))
    return DONE


def queue(sandbox: str, sendq: str | None, action: str | None, out: Out) -> None:
    with Engines(sandbox) as engines:
        if sendq and action == "get":
            for record in engines.get(sendq):
                sys.stdout.buffer.write(record.encode())  # a record ends with its own delimiter
            sys.stdout.buffer.flush()
        elif sendq and action == "lose":
            out(str(msg.LOST(count=engines.lose(sendq), name=sendq)))
        elif sendq and action:
            engines.hold(sendq, action == "hold")
            out(str(msg.CHANNEL(name=sendq, state="down" if action == "hold" else "up")))
        else:
            rows = [
                (c.sendq, c.queue, "down" if c.held else "up", c.sending, c.waiting) for c in engines.channels(sendq)
            ]
            Report("sandbox", out).table(rows, ("SEND QUEUE", "ARRIVES AT", "CHANNEL", "XMITQDEPTH", "QDEPTH"))
