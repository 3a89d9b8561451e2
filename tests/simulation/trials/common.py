"""What the trials share."""

from typing import NamedTuple

from tests.simulation import judge
from tests.simulation.judge import require


class Trial(NamedTuple):
    run: object
    outcomes: tuple[str, ...]  # each of them has to occur, or the rule was not really tried


TRIALS = {}


def trial(*outcomes):
    def register(function):
        TRIALS[function.__name__] = Trial(function, outcomes)
        return function

    return register


def live_feed(world):
    """Not one on standby, unless there is no other."""
    return world.random.choice([feed for feed in world.feeds if not judge.on_standby(world, feed)] or world.feeds)


def expect_zero(healthy, report):
    require(not (healthy and report.rc), f"the site is healthy and quiet, and {report.program} ends with {report.rc}")


def picked(world, feed):
    return f"DB={feed.source} SUBNAME={feed.name} {world.ignore}"


def only_the_applications_wrote(world, before, written):
    """Where they run. `written` holds their tables and keys."""
    for (db, table), rows in judge.everything(world).items():
        if db in world.layout.writers:
            others = [key for key in judge.changed(before[db, table], rows) if (table, key) not in written]
            require(not others, f"the job changed {others} of APP.{table} at {db}, where the applications run")
