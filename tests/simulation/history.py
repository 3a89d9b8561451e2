"""One seeded history: applications write, things go wrong and are mended, and programs run in between."""

import shutil
from collections import Counter
from contextlib import chdir, closing, contextmanager
from itertools import chain
from random import Random
from unittest.mock import patch

from tests.simulation import applications, judge
from tests.simulation.building import Builder
from tests.simulation.events import EVENTS, FAULTS, PASSING, mend_all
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
    story = world.random.choices([_one_fault, _mishaps, _anything], [4, 2, 4])[0]
    outcomes = Counter()
    for name in chain(story(world), [focus(seed)]):
        outcomes[name, TRIALS[name].run(world)] += 1
    judge.no_message_rejected(world)
    return outcomes


# Each story makes things happen, and gives the name of a trial whenever one is due.


def _one_fault(world):
    """No second fault raises the alarm for it."""
    _happen(world, dict.fromkeys(FAULTS, 1), 1)
    applications.transaction(world)
    return ()


def _mishaps(world):
    """They leave nothing behind, so the site is healthy again. That is where false alarms show."""
    yield from _rounds(world, dict.fromkeys(PASSING, 1))
    _recover(world)


def _anything(world):
    yield from _rounds(world, EVENTS)
    if world.random.random() < 0.3:
        _recover(world)


def _rounds(world, weights):
    random = world.random
    for number in range(ROUNDS):
        if number and random.random() < 0.5:
            yield random.choice(list(TRIALS))
        _happen(world, weights, random.choice([0, 1, 1, 2, 2, 3]))


def _happen(world, weights, count):
    random = world.random
    for event in random.choices(list(weights), list(weights.values()), k=count):
        event(world)
        world.disturb()
        for _ in range(random.randrange(3)):
            applications.transaction(world)
        if seconds := random.choice([0, 0, 4, 11, GRACE, 600]):
            world.wait(seconds)


def _recover(world):
    mend_all(world)
    world.disturb()
    world.calm_down()
