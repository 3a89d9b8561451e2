"""What a job notes so that the next one goes on from its last commit.

A checkpoint is written before its commit, beside the one before it. The number of rows in the target then tells
which of the two holds. A target that has neither number is not the job's own.
"""

import json
from enum import StrEnum
from threading import Lock
from typing import Any, NamedTuple

from asnutil.control.maps import Subscription
from asnutil.db2.values import Values
from asnutil.messages import load as msg
from asnutil.zos.files import Files

_HEADING = "ASNQLOAD journal, format 1. It holds key values. Do not edit it."
_WIDTH = 70  # fits a card


class Stage(StrEnum):
    ASKED = "asked"  # Q Apply is to load it
    COPYING = "copying"
    COPIED = "copied"
    CLOSED = "closed"  # a job has seen all its loads to their end


class Checkpoint(NamedTuple):
    rows: int = 0  # in the target
    after: Values | None = None  # the last key that was copied
    passed: int = 0  # rows left to Q Apply, because they changed during the copy
    doubtful: int = 0  # values with a substitution character
    is_last: bool = False


class Note(NamedTuple):
    """Of one subscription."""

    stage: Stage
    mark: str  # changes whenever the rows that were copied can no longer be caught up
    sub_id: int | None = None
    committed: Checkpoint = Checkpoint()
    intended: Checkpoint = Checkpoint()
    lsn: str = ""  # with no load phase: where Q Capture restarts

    def checkpoint(self, rows: int) -> Checkpoint | None:
        """The one at which the target has so many rows."""
        return next((each for each in (self.intended, self.committed) if each.rows == rows), None)


class LoadJournal:
    def __init__(self, files: Files, location: str) -> None:
        self._files, self._location = files, location
        self._writing = Lock()
        self._notes = self._read() if files.exists(location) else {}

    def get(self, subscription: Subscription) -> Note | None:
        return self._notes.get(_name(subscription))

    def put(self, *notes: tuple[Subscription, Note]) -> None:
        if not notes:
            return
        with self._writing:
            self._notes.update((_name(subscription), note) for subscription, note in notes)
            # A data set drops the blanks at the end of a record.
            text = json.dumps(self._notes, separators=(",", ":")).replace(" ", "\\u0020")
            lines = [text[at : at + _WIDTH] for at in range(0, len(text), _WIDTH)]
            self._files.write(self._location, [_HEADING, *lines])

    def _read(self) -> dict[str, Note]:
        try:
            heading, *lines = (line.strip() for line in self._files.lines(self._location))
            if heading != _HEADING:
                raise ValueError(heading)
            return {name: _note(*fields) for name, fields in json.loads("".join(lines)).items()}
        except (ValueError, TypeError, AttributeError):
            raise msg.BAD_JOURNAL.error(name=self._files.shown(self._location)) from None


def _note(stage: str, mark: str, sub_id: int | None, committed: list[Any], intended: list[Any], lsn: str) -> Note:
    return Note(Stage(stage), mark, sub_id, Checkpoint(*committed), Checkpoint(*intended), lsn)


def _name(subscription: Subscription) -> str:
    queue_map = subscription.queue_map
    return ";".join([queue_map.source_name, subscription.name, queue_map.target_name, *subscription.target])
