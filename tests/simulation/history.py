"""One seeded history: applications write, things go wrong and are mended, and programs run in between."""

import shutil
from collections import Counter
from contextlib import chdir, closing, contextmanager
from random import Random
from unittest.mock import patch

from tests.simulation import applications, judge
from tests.simulation.building import Builder
from tests.simulation.events import EVENTS, PASSING, mend_all
from tests.simulation.trials import TRIALS
from tests.simulation.world import GRACE, Violation

HISTORIES_PER_LAYOUT = 50
ROUNDS = 3


@contextmanager
def simulation(folder):
    """A builder of sites, under a clock that follows no real time."""
    builder = Builder(folder)
    with (
        patch("asnutil.sandbox.clock.real_moment", builder.ticks),
        patch("asnutil.compare.checksums.WORD", "Simulation0"),  # random in each process
    ):
        yield builder


def focus(seed):
    """The trial that a history ends with."""
    return list(TRIALS)[seed % len(TRIALS)]


@contextmanager
def world_of(builder, seed):
    folder = builder.folder / "history"
    folder.mkdir()
    try:
        with chdir(folder), closing(builder.world(seed // HISTORIES_PER_LAYOUT, Random(seed))) as world:
            yield world
    finally:
        shutil.rmtree(folder)


def play(world, seed):
    """How often each trial had each outcome. A failure carries the commands that led to it."""
    try:
        return _play(world, seed)
    except Exception as error:
        report = world.last_report.lines if world.last_report else []
        lines = [*world.commands, "", *(f"# {line}" for line in report), "", f"# history {seed}: {error}"]
        raise Violation("\n".join(lines)) from error


def _play(world, seed):
    random, outcomes = world.random, Counter()
    # After mishaps that leave nothing behind, the site is healthy again: that is where false alarms show.
    mild = random.random() < 0.2
    weights = dict.fromkeys(PASSING, 1) if mild else EVENTS
    for left in reversed(range(ROUNDS)):
        for happen in random.choices(list(weights), list(weights.values()), k=random.choice([0, 1, 1, 2, 2, 3])):
            happen(world)
            world.disturb()
            _work(world)
        if not left and (mild or random.random() < 0.3):
            mend_all(world)
            world.disturb()
            world.calm_down()
        if not left or random.random() < 0.5:
            name = random.choice(list(TRIALS)) if left else focus(seed)
            outcomes[name, TRIALS[name].run(world)] += 1
    judge.no_message_rejected(world)
    return outcomes


def _work(world):
    for _ in range(world.random.randrange(3)):
        applications.transaction(world)
    if seconds := world.random.choice([0, 0, 4, 11, GRACE, 600]):
        world.wait(seconds)
