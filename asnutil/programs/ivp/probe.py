"""A probe, and the ways in which it ends. A new one goes in its module's PROBES, and in docs/evidence.md."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from asnutil.programs.ivp.rig import Rig

EVERY_PROGRAM = "any program that reaches Db2"
MIGRATION = "ASNQCTLZ, ASNCATM, ASNQ1140, ASNV1140, ASNQFALL"
COMPARISON = "ASNTDIFF, ASNTREP"


class Probe(NamedTuple):
    name: str
    check: Callable[["Rig"], str | None]  # returns if the assumption holds, perhaps with what it saw
    distrust: str  # the programs not to trust if it fails
    needs: str = ""  # an earlier probe, whose work this one builds on


class Fails(Exception):
    """With what was seen. Of a live schema that is counts and control values, and never a user's name or value."""


class NotTried(Exception):
    """With the reason."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Fails(f"Expected {what} to be {wanted!a:.200}, and found {found!a:.200}.")
