"""Commands that are not batch programs. Each module has main(args, site), and its docstring is its help."""

import os
import sys

from asnutil.batch import parameters
from asnutil.batch.keywords import CODEPAGE
from asnutil.messages import AsnError
from asnutil.site import Site
from asnutil.zos.files import Files


def names() -> list[str]:
    return sorted(file.removesuffix(".py") for file in os.listdir(__path__[0]) if not file.startswith("_"))


class _Output:
    """A reader that goes away, or a full disk, must not stop a migration halfway. The rest is dropped."""

    failure = ""  # why output that someone wanted was lost
    reader_gone = False

    def __call__(self, text: str) -> None:
        if not sys.stdout:
            return
        try:
            print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding), flush=True)
        except OSError as error:
            self.reader_gone = isinstance(error, BrokenPipeError)
            self.failure = "" if self.reader_gone else error.strerror or str(error)
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


say = _Output()


def files(site: Site) -> Files:
    """In the site's code page."""
    given = parameters.read("asnutil", [CODEPAGE], "", "", site.settings)
    if given.problems:
        raise AsnError(*given.problems)
    return site.files(given[CODEPAGE])
