"""What the commands share in reading their arguments."""

import io
import sys
from collections.abc import Sequence
from typing import Any

from asnutil.batch import parameters
from asnutil.batch.keywords import Keyword
from asnutil.commands import files
from asnutil.messages import AsnError
from asnutil.messages.batch import USAGE
from asnutil.messages.zos import CANNOT_READ
from asnutil.site import Site
from asnutil.zos.cards import records
from asnutil.zos.files import reported
from asnutil.zos.text import ENCODING, KEEP_BYTES, read_whole


def keywords(command: str, known: Sequence[Keyword[Any]], args: Sequence[str], site: Site) -> parameters.Parameters:
    given = parameters.read(f"asnutil {command}", known, " ".join(args), "", site.settings)
    if given.problems:
        raise AsnError(*given.problems)
    return given


def text(source: str, site: Site) -> str:
    """Of a file, a data set, or - for standard input."""
    if source != "-":
        return files(site).read(source)
    with reported(CANNOT_READ, "standard input"):
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=ENCODING, errors=KEEP_BYTES, newline=None)
        return read_whole(sys.stdin) if sys.stdin else ""


def job(args: Sequence[str], site: Site) -> list[str]:
    """The cards of the job that the first argument names."""
    if not args:
        raise USAGE.error(problem="Name the JCL: a file, //'LIB(MEMBER)', or - for standard input.")
    return records(text(args[0], site))
