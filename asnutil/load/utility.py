"""METHOD=UTILITY: a job in which the target's server loads the rows. It only ever adds to an empty table."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import count

from asnutil.db2.script import wrapped
from asnutil.db2.sql import identifier, identifiers, literal, qualified
from asnutil.load.tasks import Task
from asnutil.load.transfers import Transfer
from asnutil.messages import Message
from asnutil.messages import load as msg
from asnutil.zos import writer
from asnutil.zos.jcl import LAST_COLUMN
from asnutil.zos.names import MAX_SUBSYSTEM
from asnutil.zos.skeletons import common_default

_REVIEW = (
    "Written by ASNQLOAD METHOD=UTILITY. Review it first: the syntax of LOAD has not been run against Db2. "
    "It only adds to empty tables. The load is not logged, so take a backup of the targets afterwards."
)
_MOST_STEPS = 253  # a job has 255, and two are the handshake
_AFTER_SUCCESS = "COND=(4,LT)"
_WORK_FILES = ("SYSUT1", "SORTOUT", "SYSERR", "SYSMAP")


def refusals(tasks: Sequence[Task]) -> Iterator[Message]:
    for task in _loaded(tasks):
        if reason := _why_not(task):
            yield msg.CANNOT_LOAD(subname=task.name, reason=f"{reason}. Use METHOD=INSERT")
    if len(_loaded(tasks)) > _MOST_STEPS:
        yield msg.CANNOT_LOAD(subname="these subscriptions", reason=f"one job takes {_MOST_STEPS} tables")


def _loaded(tasks: Sequence[Task]) -> list[Task]:
    return [task for task in tasks if task.transfer]


def _why_not(task: Task) -> str:
    transfer = task.transfer
    assert transfer
    if task.rows:
        return f"METHOD=UTILITY only adds to an empty table, and {transfer.target} has {task.rows} of its rows"
    if not task.copies:
        return "it is loaded already"
    if transfer.own:  # the utility would take the table from the other subscriptions
        return "its target is shared by a constant in the key"
    for field in transfer.fields.values():
        if not field.holds_all:
            return f"the utility might cut or round the values of {field.column.name}"
        if field.column.type.name == "XML":
            return f"a load from a cursor takes no XML column, such as {field.column.name}"
    return ""


def is_jcl(tasks: Sequence[Task]) -> bool:
    """Where no end is on z/OS, the job is a shell script."""
    return any(engine.db.platform == "zos" for task in tasks for engine in (task.ends.capture, task.ends.apply))


def job(tasks: Sequence[Task], parameters: Sequence[str]) -> list[str]:
    """`parameters` make ASNQLOAD pick the same subscriptions. ValueError if JCL cannot hold a name."""
    start, done = ([*parameters, "METHOD=UTILITY", f"STEP={step}", "RUNNOW=Y"] for step in ("START", "DONE"))
    if not is_jcl(tasks):
        return _shell_script(tasks, start, done)
    cards = [
        *writer.statement("ASNQLOAD", "JOB", common_default("JOBCARD")),
        *writer.comment(_REVIEW),
        *writer.comment("Change the JOB statement, and check the libraries and the sizes of the work files."),
        *writer.statement("", "JCLLIB", f"ORDER={common_default('LIB')}.PROCLIB"),
        *writer.call("START", " ".join(["ASNQLOAD", *start])),
    ]
    for number, task in zip(count(1), _loaded(tasks)):
        step = f"LOAD{number}"
        if task.ends.apply.db.platform == "zos":
            cards += _cross_loader(step, task)
        else:
            cards += writer.call(step, f"ASNSQL DB={task.ends.apply.db.name}", _AFTER_SUCCESS)
            cards += writer.data("SYSIN", _cursor_load(task))
    return cards + writer.call("DONE", " ".join(["ASNQLOAD", *done]), _AFTER_SUCCESS)


def _shell_script(tasks: Sequence[Task], start: list[str], done: list[str]) -> list[str]:
    lines = ["#!/bin/sh", f"# {_REVIEW}", 'step() { "$@"; code=$?; [ $code -le 4 ] || exit $code; }']
    lines.append(shlex.join(["step", "asnutil", "asnqload", *start]))
    for task in _loaded(tasks):
        command = shlex.join(["step", "asnutil", "asnsql", f"DB={task.ends.apply.db.name}", "--sysin", "-"])
        lines += [f"{command} <<'END OF SQL;'", *_cursor_load(task), "END OF SQL;"]
    return [*lines, shlex.join(["asnutil", "asnqload", *done])]


def _query(transfer: Transfer, location: str = "") -> str:
    """Its columns have the target's names, by which the cross-loader matches them."""
    items = [f"C{n} AS {identifier(field.column.name)}" for n, field in transfer.fields.items()]
    items += [f"{sql} AS {identifier(name)}" for name, sql in transfer.fixed.items()]
    table = qualified(transfer.source.schema, transfer.source.name)
    rows = transfer.nested.replace(f" FROM {table} AS ASNUTIL_", f" FROM {qualified(location)}.{table} AS ASNUTIL_", 1)
    return f"SELECT {', '.join(items)} FROM {rows if location else transfer.nested} WITH CS"


def _cross_loader(step: str, task: Task) -> list[str]:
    source, target, transfer = task.ends.capture.db, task.ends.apply.db, task.transfer
    assert transfer
    query = _query(transfer, "" if source.server == target.server else source.server)
    statements = [
        "EXEC SQL",
        *_cards(f"DECLARE C1 CURSOR FOR {query}"),
        "ENDEXEC",
        "LOAD DATA INCURSOR(C1) RESUME YES LOG NO NOCOPYPEND",
        *_cards(f"INTO TABLE {transfer.table}"),
    ]
    subsystem = target.name if len(target.name) <= MAX_SUBSYSTEM else "!DSN"
    cards = [
        *writer.comment(f"This step has to run on the system of {target.name}."),
        *writer.statement(step, "EXEC", "PGM=DSNUTILB", f"PARM={writer.quoted(subsystem)}", _AFTER_SUCCESS),
        *writer.statement("STEPLIB", "DD", "DISP=SHR", f"DSN={common_default('SDSNLOAD')}"),
        *writer.statement("SYSPRINT", "DD", "SYSOUT=*"),
        *writer.statement("UTPRINT", "DD", "SYSOUT=*"),
    ]
    for name in _WORK_FILES:
        cards += writer.statement(name, "DD", "UNIT=SYSDA", "SPACE=(CYL,(100,100))")
    return cards + writer.data("SYSIN", statements)


def _cards(sql: str) -> list[str]:
    """Broken between words. Quoted text stays whole."""
    lines = [""]
    for word in re.findall(r"""(?:'[^']*'|"[^"]*"|\S)+""", sql):
        if len(lines[-1]) + 1 + len(word) > LAST_COLUMN:
            lines.append("")
        lines[-1] += f" {word}"
    return lines


def _cursor_load(task: Task) -> list[str]:
    source, target, transfer = task.ends.capture.db, task.ends.apply.db, task.transfer
    assert transfer
    database = "" if source.name == target.name else f"DATABASE {source.name} "
    columns = identifiers([*(field.column.name for field in transfer.fields.values()), *transfer.fixed])
    command = (
        f"LOAD FROM ({database}{_query(transfer)}) OF CURSOR INSERT INTO {transfer.table} ({columns}) NONRECOVERABLE"
    )
    return list(wrapped(f"CALL SYSPROC.ADMIN_CMD({literal(command)})", "luw"))
