"""A fixed sample of the simulation. `make soak` runs more."""

import shlex
from collections import Counter
from contextlib import chdir, closing
from itertools import count, islice
from random import Random

import pytest

from tests.simulation import judge
from tests.simulation.history import HISTORIES_PER_LAYOUT, focus, play, simulation, world_of
from tests.simulation.layouts import SHAPES, layout
from tests.simulation.trials import TRIALS
from tests.simulation.world import World
from tests.support.rehearsal import Rehearsal

pytestmark = pytest.mark.slow
HISTORIES = 6  # for each trial, and more until each of its outcomes has occurred


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    with simulation(tmp_path_factory.mktemp("simulation")) as made:
        yield made


def seeds_for(name):
    """Of each shape in turn."""
    for first in count(0, len(SHAPES)):
        layouts = (
            range(n * HISTORIES_PER_LAYOUT, (n + 1) * HISTORIES_PER_LAYOUT) for n in range(first, first + len(SHAPES))
        )
        for seeds in zip(*([seed for seed in its if focus(seed) == name] for its in layouts), strict=False):
            yield from seeds


@pytest.mark.parametrize("name", TRIALS)
def test_no_rule_is_broken_and_each_outcome_occurs(builder, name):
    outcomes, missing = Counter(), TRIALS[name].outcomes
    for played, seed in enumerate(islice(seeds_for(name), 20 * HISTORIES), 1):
        with world_of(builder, seed) as world:
            outcomes += play(world, seed)
        missing = [outcome for outcome in TRIALS[name].outcomes if not outcomes[name, outcome]]
        if played >= HISTORIES and not missing:
            break
    assert not missing


def history(builder, seed):
    with world_of(builder, seed) as world:
        play(world, seed)
        monitor = world.query("A", "SELECT * FROM ASN.IBMQREP_CAPMON")
        return world.commands, judge.everything(world), monitor


def test_a_history_replays_to_the_microsecond(builder):
    first = history(builder, 3)
    history(builder, 4)
    assert history(builder, 3) == first


def can_be_typed(commands):
    """Kills, slow engines and what happens while a job runs are only comments."""
    return not any(command.startswith(("# while", "# it is killed", "# Q ")) for command in commands)


def test_the_printed_commands_lead_to_the_same_codes_and_rows(builder, tmp_path):
    histories = (history(builder, seed) for seed in range(HISTORIES_PER_LAYOUT))
    commands, rows, _ = next(each for each in histories if can_be_typed(each[0]))
    with chdir(tmp_path):
        box, code = Rehearsal(tmp_path / "sandbox"), None
        for command in commands:
            line, _, sysin = command.partition(" --sysin - <<'END'\n")
            words = shlex.split(line.removeprefix("asnutil "))
            if line.startswith("# code"):
                assert code == int(words[-1])
            elif words[0] == "cp":
                (tmp_path / words[2]).write_bytes((tmp_path / words[1]).read_bytes())
            elif words[0] not in ("#", "export"):
                (tmp_path / "sysin").write_text(sysin.removesuffix("END"))
                code, _ = box.command(*words, *(["--sysin", "sysin"] if sysin else []))
        with closing(World(layout(0), Random())) as world:
            assert judge.everything(world) == rows
