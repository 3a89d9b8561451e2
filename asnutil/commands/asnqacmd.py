"""give a command to the sandbox's Q Apply

Usage: asnutil asnqacmd apply_server=DB [apply_schema=ASN] COMMAND

COMMAND is stop, status, prune, chgparms NAME=VALUE; startq=, stopq= or reinitq= with a receive queue or all;
or spillsub= or resumesub= with QUEUE:SUBNAME.
"""

from asnutil.commands import say
from asnutil.site import Site


def main(args: list[str], site: Site) -> int:
    from asnutil.commands import _engines

    return _engines.command("QAPP", args, site, say)
