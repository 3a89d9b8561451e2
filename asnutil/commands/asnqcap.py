"""start the sandbox's stand-in for Q Capture

Usage: asnutil asnqcap capture_server=DB [capture_schema=ASN] [startmode=warmsi|warmns|cold]
           [lsn=POSITION maxcmtseq=POSITION] [activate=LEVEL] [possible_level=LEVEL]

A POSITION is hexadecimal, or a time in UTC. possible_level= stands for the code in STEPLIB; by default it suits the
control tables. The engine stays started until asnutil asnqccmd stops it.
"""

from asnutil.commands import say
from asnutil.site import Site


def main(args: list[str], site: Site) -> int:
    from asnutil.commands import _engines

    return _engines.start("QCAP", " ".join(args), "", site, say)
