"""give a command to the sandbox's Q Capture

Usage: asnutil asnqccmd capture_server=DB [capture_schema=ASN] COMMAND

COMMAND is stop, status, reinit, prune, chgparms NAME=VALUE, or startq=, stopq= or reinitq= with a send queue or all.
"""

from asnutil.commands import say
from asnutil.site import Site


def main(args: list[str], site: Site) -> int:
    from asnutil.commands import _engines

    return _engines.command("QCAP", args, site, say)
