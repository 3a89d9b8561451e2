"""A sandbox's time: real time plus a stored offset, to which every wait adds."""

import os
import time
from datetime import datetime

from asnutil.messages import engines as msg
from asnutil.zos.clock import Clock

SECOND = 1_000_000  # a moment is a count of microseconds since 1970, in UTC
ENGINES_FILE = "engines.sqlite"
_offsets: dict[str, int] = {}  # by sandbox, as last read: every statement asks for the time


def real_moment() -> int:
    return time.time_ns() // 1000


def local_time(moment: int) -> datetime:
    return datetime.fromtimestamp(moment // SECOND).replace(microsecond=moment % SECOND)


class SandboxClock(Clock):
    def __init__(self, sandbox: str) -> None:
        self.sandbox = sandbox
        self.turns = True  # a test that gives the turns itself sets this to False
        self._path = os.path.join(sandbox, "clock")

    def refresh(self) -> None:
        """Another job may have waited."""
        try:
            with open(self._path, "rb") as file:
                _offsets[self.sandbox] = int(file.read())
        except (FileNotFoundError, NotADirectoryError):
            _offsets[self.sandbox] = 0
        except (OSError, ValueError) as error:
            raise msg.DAMAGED.error(path=self._path, reason=error) from None

    def moment(self) -> int:
        return real_moment() + _offsets.get(self.sandbox, 0)

    def now(self) -> datetime:
        self.refresh()
        return local_time(self.moment())

    def seconds(self) -> float:
        self.refresh()
        return self.moment() / SECOND

    def advance(self, seconds: float) -> None:
        """Let time pass, in which no engine takes a turn."""
        self.refresh()
        offset = _offsets[self.sandbox] + max(0, round(seconds * SECOND))
        draft = f"{self._path}.{os.getpid()}.part"
        try:
            with open(draft, "w", encoding="ascii") as file:
                file.write(f"{offset}\n")
            os.replace(draft, self._path)
        except OSError as error:
            raise msg.DAMAGED.error(path=self._path, reason=error.strerror) from None
        _offsets[self.sandbox] = offset

    def wait(self, seconds: float) -> None:
        super().wait(0)  # other jobs get the processor
        self.settle()
        self.advance(seconds)
        self.settle()

    def settle(self) -> None:
        """Started engines take turns until nothing is left to do."""
        if not self.turns or not os.path.exists(os.path.join(self.sandbox, ENGINES_FILE)):
            return
        from asnutil.sandbox.engines.store import started

        if started(self.sandbox):
            from asnutil.sandbox.engines.turns import Engines

            with Engines(self.sandbox) as engines:
                engines.settle()
