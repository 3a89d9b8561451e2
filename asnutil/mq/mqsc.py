"""Writes a queue manager's objects as MQSC, and as the z/OS job that runs it."""

from collections.abc import Iterator

from asnutil.mq.objects import LARGEST_MAXMSGL, Manager
from asnutil.zos import writer

_NAMES = ("RNAME", "RQMNAME", "XMITQ", "TARGET", "CONNAME")  # the attributes whose values keep their case
_WIDTH = 70
_LIBRARIES = ("MQM.SCSQANLE", "MQM.SCSQAUTH")


def commands(manager: Manager) -> list[str]:
    """With no REPLACE, so that an object which exists stays as it is."""
    lines = [f"* Queue manager name: {manager.name}"]
    if "MAXMSGL" in manager.attributes:  # the largest, so that this never lowers what a site has set
        lines.append(f"ALTER QMGR MAXMSGL({LARGEST_MAXMSGL})")
    for each in (*manager.queues.values(), *manager.channels.values()):
        items = [_item(name, value) for name, value in each.attributes.items()]
        lines += _continued([f"DEFINE {each.kind}({_quoted(each.name)})", *items])
    return lines


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _item(name: str, value: str) -> str:
    return f"  {name}({_quoted(value) if name in _NAMES else value})" if value else f"  {name}"


def _continued(items: list[str]) -> Iterator[str]:
    """A line for each item. A minus sign goes on in column 1, even inside a string."""
    for number, item in enumerate(items, 1):
        *full, last = (item[at : at + _WIDTH] for at in range(0, len(item), _WIDTH))
        yield from (f"{part}-" for part in full)
        yield last if number == len(items) else f"{last} +"


def csqutil_job(manager: Manager) -> list[str]:
    first, second = _LIBRARIES
    return [
        *writer.statement("ASNQMQ", "JOB", "(ACCT),'ASNUTIL',CLASS=A,MSGCLASS=H,NOTIFY=&SYSUID"),
        *writer.comment(f"Defines the queues and channels of {manager.name}. Change the JOB statement and STEPLIB."),
        *writer.comment("An object that exists is left as it is, and the step then ends with an error."),
        *writer.statement("DEFINE", "EXEC", "PGM=CSQUTIL", f"PARM={writer.quoted(manager.name)}"),
        *writer.statement("STEPLIB", "DD", "DISP=SHR", f"DSN={first}"),
        *writer.statement("", "DD", "DISP=SHR", f"DSN={second}"),
        *writer.statement("SYSPRINT", "DD", "SYSOUT=*"),
        *writer.data("SYSIN", ["COMMAND DDNAME(MQSC) FAILURE(CONTINUE)"]),
        *writer.data("MQSC", commands(manager)),
    ]
