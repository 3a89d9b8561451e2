"""Python's half of the launcher, jcl/ASNUTIL.rexx. Text crosses as the hexadecimal digits of its EBCDIC bytes."""

import os
import signal
import sys
from threading import Lock

from asnutil import programs
from asnutil.commands import files, say
from asnutil.messages import FAILED, AsnError, nearest
from asnutil.messages.batch import USAGE
from asnutil.messages.zos import CANNOT_READ
from asnutil.site import Site
from asnutil.zos.files import reported
from asnutil.zos.launch import folded
from asnutil.zos.lifeline import Lifeline
from asnutil.zos.names import DEFAULT_CODEPAGE, encoding
from asnutil.zos.text import MAX_INPUT

_PIECE = 500  # bytes in a line, which bpxwunix limits
# The digits are EBCDIC unless z/OS converts the pipe. The two sets share no byte, so one table serves both.
_DIGITS = "0123456789ABCDEF.\x85"
_TO_ASCII = bytes.maketrans(_DIGITS.encode("cp037") + b"\x85", _DIGITS[:-1].encode() + b"\n\n")


class _Step:
    """The REXX half, which reads this process's output and writes SYSPRINT from it."""

    def __init__(self) -> None:
        self.codec = encoding(DEFAULT_CODEPAGE)
        self._lock = Lock()
        self.lifeline = Lifeline(self._listens)

    def send(self, line: str) -> None:
        with self._lock:
            say(line)

    def print(self, text: str) -> None:
        self.lifeline.keep(text)
        for record in folded(text.encode(self.codec, "backslashreplace").decode(self.codec)):
            for at in range(0, len(record) or 1, _PIECE):
                self.send(f"{'MORE' if at else 'LINE'} {record[at : at + _PIECE].encode(self.codec).hex().upper()}")
        if say.reader_gone:
            self.lifeline.step_is_gone()

    def _listens(self) -> bool:
        self.send("MORE ")  # adds nothing to the report, but only a write shows that a pipe has lost its reader
        return not say.reader_gone


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    step = _Step()
    try:
        code = _run(step)
    except AsnError as error:
        step.print(str(error))
        code = FAILED
    step.send(f"CODE {code}")
    return code


def _run(step: _Step) -> int:
    step.codec = encoding(files(_site(step.codec)).datasets.codepage)  # that setting reads the same in every code page
    site = _site(step.codec)
    request, *sysin = _records(step.codec, int(site.settings["ASNUTIL_RECORDS"]))
    name, _, parm = request.lstrip().partition(" ")
    if name not in programs.names():
        hint = nearest(name, programs.names())
        raise USAGE.error(problem=f"The PARM must start with the name of an asnutil program.{hint}")
    site.before_sql = step.lifeline.before
    with step.lifeline.watching(name), site.progress.reported(step.lifeline.keep):
        return programs.run(name, parm, "\n".join(sysin), site, step.print).rc


def _site(codec: str) -> Site:
    ours = {name: bytes.fromhex(text).decode(codec) for name, text in os.environ.items() if name.startswith("ASNUTIL_")}
    return Site(os.environ | ours)


def _records(codec: str, sent: int) -> list[str]:
    """The PARM, then SYSIN. The count shows that all of it came: half a script must not run."""
    with reported(CANNOT_READ, "SYSIN"):
        *found, _ = sys.stdin.buffer.read(2 * MAX_INPUT).translate(_TO_ASCII).decode("latin-1").split(".")
        if len(found) != sent:
            raise ValueError(f"not all of its {sent - 1} records arrived; the limit is {MAX_INPUT >> 20} MiB")
        return [bytes.fromhex(record).decode(codec) for record in found]


if __name__ == "__main__":
    sys.exit(main())
