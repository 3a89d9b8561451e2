"""What the benchmarks share: running an installed command, timing its whole process, and printing a table.

On a busy machine, BENCH_CPU=1 gives each command's CPU time in place of its wall time.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Measure(NamedTuple):
    seconds: float
    mib: float
    output: str

    def __str__(self):
        return f"{self.seconds:.{3 if self.seconds < 1 else 1}f} s, {self.mib:.0f} MiB"


def heading(*titles, words=1):
    """Starts a Markdown table, whose columns are figures after the first `words`."""
    print()
    row(*titles)
    print("|" + "---|" * words + "--:|" * (len(titles) - words))


def row(*cells):
    print(f"| {' | '.join(f'{cell:,}' if isinstance(cell, int) else str(cell) for cell in cells)} |", flush=True)


def ratio(slower, faster):
    return f"{slower.seconds / faster.seconds:.1f}"


def queries(measure):
    """Of a job with DEBUG=Y."""
    return measure.output.count("ASNU020I")


def _now():
    if not os.environ.get("BENCH_CPU"):
        return time.perf_counter()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def installed(command):
    return str(Path(sys.executable).with_name(command))


def process(command, *, sandbox=None, cwd=None, codes=(0, 4)):
    """One run. GNU time reports the memory: a child of this process would inherit its high-water mark."""
    settings = {**os.environ, **({"ASNUTIL_SANDBOX": str(sandbox)} if sandbox else {})}
    settings.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.NamedTemporaryFile("r") as peak:
        start = _now()
        done = subprocess.run(
            ["/usr/bin/time", "-qf%M", "-o", peak.name, *map(str, command)],
            cwd=cwd,
            env=settings,
            capture_output=True,
            text=True,
        )
        seconds = _now() - start
        if done.returncode not in codes:
            sys.exit(f"{command} ended with {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return Measure(seconds, int(peak.read()) / 1024, done.stdout)


def asnutil(sandbox, *args, codes=(0, 4)):
    """asnutil ARGS in a sandbox, with outputs beside it."""
    return process([installed("asnutil"), *args], sandbox=sandbox, cwd=Path(sandbox).parent, codes=codes)


def medians(*runs, times=5):
    """The median of each function's measures. They take turns, so that a busy moment hits all alike."""
    rounds = [[run() for run in runs] for _ in range(times)]
    return [
        Measure(statistics.median(m.seconds for m in column), max(m.mib for m in column), column[-1].output)
        for column in zip(*rounds, strict=True)
    ]
