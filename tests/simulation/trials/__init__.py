"""The rules. A trial runs a program, holds its code against the rows, and returns the outcome to count.

To give a program a place, write a function under `@trial`: `world.job` runs it, and `require` states its promise.
"""

from tests.simulation.trials import definitions, levels, loads, repairs, switches, verdicts  # noqa: F401
from tests.simulation.trials.common import TRIALS

__all__ = ["TRIALS"]
