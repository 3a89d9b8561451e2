"""Finds the program or command, and imports only that one."""

import gc
import os
import re
import signal
import sys
from importlib import import_module
from types import ModuleType

from asnutil import __version__, commands, programs
from asnutil.batch.report import unexpected
from asnutil.commands import _arguments, say
from asnutil.messages import DONE, FAILED, AsnError, highest, nearest
from asnutil.messages import batch as msg
from asnutil.messages.passwords import masked
from asnutil.messages.zos import CANNOT_WRITE
from asnutil.site import Site
from asnutil.zos.parm import one_value

_Q_SESSION = "ASNCLP SESSION SET TO Q REPLICATION;\n"  # -exe takes one command, so it is given for the user
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's 700, a large job spends a fifth of its time collecting
_HELP = {"--help", "-h", "?"}


def main() -> int:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    called = os.path.basename(sys.argv[0]).removesuffix(".exe")
    args = [called, *sys.argv[1:]] if called.upper() in programs.names() else sys.argv[1:]
    code = dispatch(args, Site(os.environ))
    gc.freeze()  # or Python searches all that is left for cycles as it ends, a tenth of a short job
    if say.failure:
        print(CANNOT_WRITE(name="standard output", reason=say.failure), file=sys.stderr)
        return max(code, FAILED)
    return code


def dispatch(args: list[str], site: Site) -> int:
    try:
        return _dispatch(args, site)
    except (Exception, KeyboardInterrupt) as error:
        messages = error.messages if isinstance(error, AsnError) else (unexpected(error),)
        say(masked("\n".join(map(str, messages))))
        return highest(messages)


def _dispatch(args: list[str], site: Site) -> int:
    if not args or args[0] == "help":
        args = [*args[1:2], "--help"]
    name, *rest = args
    if name.upper() in programs.names():
        return _run_program(name, rest, site)
    if name.lower() in commands.names():
        if not _HELP.intersection(rest):
            return int(_command(name).main(rest, site))
        say(str(_command(name).__doc__).strip())
    elif name == "--version":
        say(f"asnutil {__version__}")
    elif name in _HELP:
        say(_overview())
    else:
        hint = nearest(name.lower(), [*commands.names(), *map(str.lower, programs.names())])
        raise msg.USAGE.error(problem=f"{name} is no program or command of asnutil.{hint} asnutil --help lists them.")
    return DONE


def _command(name: str) -> ModuleType:
    return import_module(f"{commands.__name__}.{name.lower()}")


def _run_program(name: str, args: list[str], site: Site) -> int:
    words, source = _without_sysin(args)
    if name.upper() == "ASNCLP" and not args and not sys.stdin.isatty():
        source = "-"  # commands are piped into IBM's program like this
    if name.upper() == "ASNCLP" and "-exe" in words:
        at = words.index("-exe")
        if source or at == len(words) - 1:
            raise msg.USAGE.error(problem="Give -exe last, with a command, and without -f or --sysin.")
        commands_given = " ".join([*words[at + 1 :], ";\n", _Q_SESSION])  # in this order, so that errors name line 1
        return programs.run(name, _parm(words[:at]), lambda: commands_given, site, say).rc
    return programs.run(name, _parm(words), lambda: _arguments.text(source, site) if source else "", site, say).rc


def _without_sysin(args: list[str]) -> tuple[list[str], str]:
    """The other arguments, and what --sysin names."""
    words, sources = [], []
    remaining = iter(args)
    for arg in remaining:
        if arg in ("--sysin", "-f"):
            sources.append(next(remaining, ""))
        elif arg.startswith("--sysin="):
            sources.append(arg.partition("=")[2])
        else:
            words.append(arg)
    if len(sources) > 1 or "" in sources:
        raise msg.USAGE.error(problem="Give --sysin once, with a file, a data set, or - for standard input.")
    return words, sources[0] if sources else ""


def _parm(words: list[str]) -> str:
    """One argument is a whole PARM. Of several, each is one parameter whose quotes the shell has taken."""
    if _HELP.intersection(words):
        return "?"
    return words[0] if len(words) == 1 else " ".join(map(_requoted, words))


def _requoted(word: str) -> str:
    name, _, value = word.partition("=")
    return f"{name}={one_value(value)}" if re.fullmatch(r"\w+", name) and re.search(r"\s", value) else word


def _overview() -> str:
    return "\n".join(
        [
            "Usage: asnutil PROGRAM [parameter ...] [--sysin FILE|-]",
            "       asnutil COMMAND [argument ...]",
            "",
            "Programs (each is also a command of its own):",
            *(f"  {name:9} {programs.program(name).summary}" for name in programs.names()),
            "",
            "Commands:",
            *(f"  {name:9} {str(_command(name).__doc__).splitlines()[0]}" for name in commands.names()),
            "",
            "Add --help to any of them. To see it all work on a laptop: asnutil demo",
        ]
    )
