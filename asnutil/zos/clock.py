"""The job's clock. Every wait goes through it, so that a sandbox can let time pass at no cost."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

POLL = 5  # seconds


class Poll(NamedTuple):
    waited: int  # seconds so far
    last: bool


class Clock:
    def now(self) -> datetime:
        """Local time."""
        return datetime.now()

    def seconds(self) -> float:
        """Since some fixed moment, to measure intervals by."""
        return time.monotonic()

    def wait(self, seconds: float) -> None:
        time.sleep(max(0, seconds))

    def polls(self, seconds: float, every: float | None = None) -> Iterator[Poll]:
        """The looks of a job that keeps looking for so long. There is always one."""
        start = self.seconds()
        while (waited := self.seconds() - start) < seconds:
            yield Poll(round(waited), last=False)
            self.wait(min(every or POLL, start + seconds - self.seconds()))
        yield Poll(round(waited), last=True)
