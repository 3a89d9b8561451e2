"""Ties Python to the job step that started it.

Python runs in an address space of its own, so CANCEL does not end it, and SYSPRINT is written only once it has ended.
"""

import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from asnutil.messages import jcl as msg

BEAT = 2.0  # seconds between looks at the step


class Lifeline:
    """Stops the work once the step is gone, and until the end keeps a copy of the report in a UNIX file."""

    def __init__(self, step_listens: Callable[[], bool]) -> None:
        self._step_listens = step_listens
        self._parent = os.getppid()
        self._cancelled = False
        self._stopping = threading.Event()
        self._copy: TextIO | None = None
        self._copy_lock = threading.Lock()

    def before(self, sql: str) -> None:
        """Called before each statement, COMMIT and ROLLBACK of the job."""
        if sql == "ROLLBACK":
            return
        if self._cancelled or (sql == "COMMIT" and self.step_is_gone()):
            self._stopping.set()
            raise KeyboardInterrupt

    def step_is_gone(self) -> bool:
        if os.getppid() != self._parent or not self._step_listens():
            self._cancelled = True
        return self._cancelled

    def keep(self, text: str) -> None:
        """A full disk must not stop the job."""
        with self._copy_lock, suppress(OSError):
            if self._copy:
                print(text, file=self._copy, flush=True)

    @contextmanager
    def watching(self, program: str) -> Iterator[None]:
        """The copy is removed if the step is still there at the end, because SYSPRINT then has the report."""
        path = self._start_copy(program)
        watcher = threading.Thread(target=self._watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            self._stopping.set()
            watcher.join()
        if self.step_is_gone():
            self.keep(str(msg.STEP_GONE()))
        elif path:
            with suppress(OSError):
                os.remove(path)

    def _start_copy(self, program: str) -> str:
        try:
            handle, path = tempfile.mkstemp(".log", f"asnutil.{program}.{os.getpid()}.")  # only its owner can read it
        except OSError:
            return ""
        self._copy = os.fdopen(handle, "w", encoding="latin-1", errors="backslashreplace")
        self.keep(str(msg.PROCESS(program=program, pid=os.getpid(), time=time.strftime("%Y-%m-%d %H:%M:%S"))))
        return path

    def _watch(self) -> None:
        while not self._stopping.wait(BEAT):
            if self._cancelled:  # a beat ago, and no statement has come since: the job is waiting or computing
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
                return
            self.step_is_gone()
