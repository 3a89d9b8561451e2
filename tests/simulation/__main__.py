"""python -m tests.simulation [--count N] [--first SEED]"""

import argparse
import gc
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.simulation.history import HISTORIES_PER_LAYOUT, play, simulation, world_of
from tests.simulation.world import Violation


def main():
    parser = argparse.ArgumentParser(description="Run seeded histories, and judge every verdict by the rows.")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first history")
    parser.add_argument("--show", action="store_true", help="print each history as commands, even if it passes")
    given = parser.parse_args()
    gc.set_threshold(100_000)  # as the command line does
    outcomes, failed = Counter(), []
    with tempfile.TemporaryDirectory() as folder, simulation(Path(folder)) as builder:
        for seed in range(given.first, given.first + given.count):
            with world_of(builder, seed) as world:
                try:
                    outcomes += play(world, seed)
                    if given.show:
                        print("\n".join(world.commands))
                except Violation as violation:
                    print(str(violation).rpartition("\n")[2] if failed else violation, flush=True)
                    failed.append(seed)
            if (seed + 1) % HISTORIES_PER_LAYOUT == 0:
                builder.discard(seed // HISTORIES_PER_LAYOUT)
                print(f"up to {seed}: {len(failed)} violations", file=sys.stderr, flush=True)
    for (name, outcome), count in sorted(outcomes.items()):
        print(f"{name:21}{outcome:12}{count:6}")
    print(f"{given.count} histories in {time.process_time():.0f} CPU seconds; violations in: {failed or 'none'}")
    return bool(failed)


sys.exit(main())
