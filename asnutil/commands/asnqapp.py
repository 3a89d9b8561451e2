"""start the sandbox's stand-in for Q Apply

Usage: asnutil asnqapp apply_server=DB [apply_schema=ASN] [activate=LEVEL] [possible_level=LEVEL]

possible_level= stands for the code in STEPLIB; by default it suits the control tables. The engine stays started
until asnutil asnqacmd stops it.
"""

from asnutil.commands import say
from asnutil.site import Site


def main(args: list[str], site: Site) -> int:
    from asnutil.commands import _engines

    return _engines.start("QAPP", " ".join(args), "", site, say)
