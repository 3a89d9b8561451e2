"""Keeps two jobs off one output. The system frees a lock when its job ends, however it ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(path: str) -> Iterator[bool]:
    """Whether this job got the lock. The file is there only while a job holds it, or after one was killed."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
    held = False
    try:
        with suppress(BlockingIOError, PermissionError, FileNotFoundError):
            _take(descriptor)
            held = os.path.samestat(os.fstat(descriptor), os.stat(path))  # the last holder may have just removed it
        yield held
    finally:
        if held:
            with suppress(OSError):
                os.remove(path)
        os.close(descriptor)
