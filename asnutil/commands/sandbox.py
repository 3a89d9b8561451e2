"""create or copy a subsystem in the sandbox, work its queues, or let its time pass

Usage: asnutil sandbox create NAME --platform zos|luw
       asnutil sandbox copy NAME --schema S [--schema S ...] [--history] [--tables]
       asnutil sandbox queue [SENDQ [hold | release | lose | get]]
       asnutil sandbox wait SECONDS

The sandbox is the directory that ASNUTIL_SANDBOX names. Neither create nor copy replaces anything in it.

copy sends the real NAME nothing but queries. It takes each schema's tables, indexes, grants and configuration rows,
and with --history the monitor, trace and signal rows too. --tables adds the definitions of the tables that those
schemas replicate, with no rows.

queue shows the depths of the engines' queues. hold takes a queue's channel down and release brings it up, lose
empties the queue, and get takes published messages off it and prints them. wait costs no real time.
"""

import argparse
from collections.abc import Callable
from contextlib import closing
from typing import NoReturn, TypeVar

from asnutil.batch.keywords import DB, SCHEMA, seconds
from asnutil.batch.report import Report
from asnutil.commands import say
from asnutil.db2.model import PLATFORM_NAMES, dotted
from asnutil.db2.times import shown
from asnutil.messages import DONE, some
from asnutil.messages import sandbox as msg
from asnutil.messages.batch import USAGE
from asnutil.messages.engines import WAITED
from asnutil.site import Site

T = TypeVar("T")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise USAGE.error(problem=f"{self.prog}: {message}. asnutil sandbox --help shows its forms.")


def _checked(parse: Callable[[str], T]) -> Callable[[str], T]:
    def checked(value: str) -> T:
        try:
            return parse(value)
        except ValueError as error:
            raise argparse.ArgumentTypeError(error) from None

    return checked


def main(args: list[str], site: Site) -> int:
    parser = _Parser("asnutil sandbox")
    verbs = parser.add_subparsers(dest="verb", required=True)
    create, copy = verbs.add_parser("create"), verbs.add_parser("copy")
    for verb in (create, copy):
        verb.add_argument("name", metavar="NAME", type=_checked(DB.parse))
    create.add_argument("--platform", required=True, type=lambda v: v.lower().replace("/", ""), choices=PLATFORM_NAMES)
    copy.add_argument("--schema", required=True, action="append", type=_checked(SCHEMA.parse))
    copy.add_argument("--history", action="store_true")
    copy.add_argument("--tables", action="store_true")
    queue = verbs.add_parser("queue")
    queue.add_argument("sendq", metavar="SENDQ", nargs="?")
    queue.add_argument("action", nargs="?", type=str.lower, choices=("hold", "release", "lose", "get"))
    verbs.add_parser("wait").add_argument("seconds", metavar="SECONDS", type=_checked(seconds))
    given = parser.parse_args([*map(str.lower, args[:1]), *args[1:]])
    if not site.sandbox or not site.settings["ASNUTIL_SANDBOX"]:
        raise msg.NO_SANDBOX.error()
    if given.verb == "queue":
        from asnutil.commands import _engines

        site.settle()
        _engines.queue(site.sandbox, given.sendq, given.action, say)
        site.settle()
    elif given.verb == "wait":
        site.clock.wait(given.seconds)
        say(str(WAITED(time=shown(site.clock.now()))))
    elif given.verb == "copy":
        _copy(site, site.sandbox, given.name, sorted(set(given.schema)), given.history, given.tables)
    else:
        from asnutil.sandbox.files import create as create_subsystem

        create_subsystem(site.sandbox, given.name, given.platform)
        say(str(msg.CREATED(platform=PLATFORM_NAMES[given.platform], name=given.name, sandbox=site.sandbox)))
    return DONE


def _copy(site: Site, sandbox: str, name: str, schemas: list[str], history: bool, tables: bool) -> None:
    from asnutil.sandbox.site_copy import copy

    with closing(site.connect_real(name)) as source:
        copied = copy(source, sandbox, schemas, history, tables)
    report = Report("sandbox", say)
    report.table(((dotted(table), rows) for table, rows in copied.rows.items()), ("TABLE", "ROWS COPIED"))
    report.say(*(msg.SHARED_KEPT(table=dotted(table)) for table in copied.kept))
    if copied.missing:
        report.say(msg.NOT_IN_CATALOG(tables=some(map(dotted, copied.missing)), name=name))
    total = sum(rows or 0 for rows in copied.rows.values())
    report.say(msg.COPIED(tables=len(copied.rows), rows=total, schemas=some(schemas), name=name, sandbox=sandbox))
