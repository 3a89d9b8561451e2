"""print an existing job, with its IBM steps rewritten to call asnutil's PROC

Usage: asnutil convert JCL [LIB=qualifier]

JCL is a file, //'LIB(MEMBER)', or - for standard input. LIB= is the HLQ= that asnutil install
was given, and adds a JCLLIB statement; leave it out if the PROC is in a library of the system's.
"""

import sys
from contextlib import redirect_stdout

from asnutil import programs
from asnutil.commands import _arguments, files, say
from asnutil.commands.install import qualifier
from asnutil.messages import highest
from asnutil.messages import jcl as msg
from asnutil.site import Site
from asnutil.zos.convert import advice, convert


def main(args: list[str], site: Site) -> int:
    keyword = qualifier("LIB", files(site).datasets.codepage, required=False)
    library = _arguments.keywords("convert", [keyword], args[1:], site).get(keyword) or ""
    cards = _arguments.job(args, site)
    takes_parameters = {name: not programs.program(name).script for name in programs.names()}
    converted = convert(cards, takes_parameters, library)
    say("\n".join(converted or cards))
    messages = list(advice(cards, takes_parameters, library)) if converted else [msg.NOTHING_TO_CONVERT()]
    with redirect_stdout(sys.stderr):  # standard output is the job
        for message in messages:
            say(str(message))
    return highest(messages)
