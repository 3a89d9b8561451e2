"""The PROC, the launcher and the settings member: what stands between a job step and Python."""

import re
from collections.abc import Iterator, Mapping, Sequence

from asnutil.zos.cards import records
from asnutil.zos.jcl import LAST_COLUMN
from asnutil.zos.skeletons import source
from asnutil.zos.writer import PROC

PRINT_WIDTH = 132
MORE = "       +"  # starts a record of SYSPRINT that continues the one before
_SEQUENCE_NUMBER = re.compile(r"(?<=^.{71} )[0-9]{8}$")  # line by line, as ASNUTIL.rexx has it
_CALLER = """/* REXX: runs {name} of asnutil. */
signal on syntax
exit ASNUTIL('{name}' arg(1))
syntax: say 'ASNU109E The launcher failed: ASNUTIL did not run.'
exit 16"""


def proc(library: str) -> list[str]:
    return source("ASNUTIL.proc").replace("!LIB", library).splitlines()


def execs(programs: Sequence[str]) -> dict[str, list[str]]:
    """IRXJCL takes the PARM's first word for an exec's name, so each program has one that calls the launcher."""
    callers = {name: _CALLER.format(name=name).splitlines() for name in programs}
    return {PROC: source("ASNUTIL.rexx").splitlines(), **callers}


def folded(text: str) -> Iterator[str]:
    """Records for SYSPRINT. Joining each that starts with MORE to the one before gives the text again."""
    if text.startswith("{\n"):  # a JSON report, which comes whole. A string in it cannot be broken
        yield from text.split("\n")
        return
    for line in text.split("\n"):
        at, margin = 0, ""
        while len(margin) + len(line) - at > PRINT_WIDTH:
            room = line[at : at + PRINT_WIDTH - len(margin)]
            words = room.rpartition(" ")[0].rstrip()
            piece = words if len(words) > len(room) // 2 else room.rstrip() or room
            yield margin + piece
            at, margin = at + len(piece), MORE
        yield margin + line[at:]


def read_settings(lines: Sequence[str]) -> dict[str, str]:
    """As the launcher reads them. The ValueError shows no text, which may hold a password."""
    settings: dict[str, str] = {}
    name = ""
    for number, line in enumerate(records("\n".join(lines)), 1):
        line = _SEQUENCE_NUMBER.sub("", line).strip()
        if given := re.fullmatch(r"(\w+)=(.*)", line):
            name, settings[given[1]] = given[1], given[2]
        elif line.startswith("+") and name:
            settings[name] += line[1:]
        elif not line or line.startswith("*"):
            name = ""  # the rest of a setting that is commented out must not join the one before
        else:
            raise ValueError(f"line {number} of ASNENV is not NAME=value")
    return settings


def setting_cards(settings: Mapping[str, str]) -> list[str]:
    """A card cannot end in a blank, so a long value breaks before one."""
    cards = []
    for name, value in settings.items():
        first, *rest = re.findall(rf".{{0,{LAST_COLUMN - 2}}}\S", f"{name}={value}")
        cards += [first, *(f"+{piece}" for piece in rest)]
    return cards
