"""How far a job is, for whoever looks at its log while it runs."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from asnutil.messages import AsnError
from asnutil.messages import jcl as msg

INTERVAL = 60.0  # seconds of real time, in a sandbox too


class StatementCount:
    def __init__(self) -> None:
        self._statements = self._commits = 0

    def count(self, sql: str) -> None:
        if sql == "COMMIT":
            self._commits += 1
        elif sql != "ROLLBACK":
            self._statements += 1

    @contextmanager
    def reported(self, write: Callable[[str], None]) -> Iterator[None]:
        """From a thread of its own, because the job's may be inside one long statement."""
        ended = threading.Event()

        def report() -> None:
            while not ended.wait(INTERVAL):
                now = time.strftime("%H:%M:%S")
                with suppress(AsnError):  # the job's own next write says what is wrong with the log
                    write(str(msg.PROGRESS(time=now, statements=self._statements, commits=self._commits)))

        reporter = threading.Thread(target=report, daemon=True)
        reporter.start()
        try:
            yield
        finally:
            ended.set()
            reporter.join()
