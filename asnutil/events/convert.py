"""A file of messages into a file of JSON Lines. Every record ends up in the output or among the rejects."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import NamedTuple, TextIO

from asnutil.events.jsonlines import LineWriter, Subject, is_flagged
from asnutil.events.notation import Notation, codec
from asnutil.events.publications import Publications
from asnutil.events.records import MAX_RECORD, Broken, Record, RecordReader, TooLong
from asnutil.messages import Entry, Message
from asnutil.messages import events as msg
from asnutil.messages.zos import CANNOT_READ, CANNOT_WRITE
from asnutil.zos.files import replacing, reported

MAX_SHOWN = 20


class Conversion(NamedTuple):
    counts: dict[Subject, int]  # of the converted records, in order
    rejected: int
    messages: list[Message]
    written: list[str]

    @property
    def converted(self) -> int:
        return sum(self.counts.values())


def rejects_file(output: str) -> str:
    return f"{output}.rejects"


def convert(source: str, output: str, notation: Notation, publications: Publications | None) -> Conversion:
    reader, rejects = RecordReader(notation), _Rejects(source, rejects_file(output))
    tally, written = _Tally(), []
    with reported(CANNOT_WRITE, output), suppress(_KeepEarlier):
        with replacing(output) as file:
            with rejects:  # they are in place first, so that an output never stands without them
                file.writelines(_lines(_records(source, reader), reader, LineWriter(publications), rejects, tally))
            if not tally.counts and (rejects.count or _has_content(output)):
                raise _KeepEarlier
        written.append(output)

    messages = [*rejects.shown, *tally.warnings(source)]
    if not written:
        messages.append((msg.NOTHING_CONVERTED if rejects.count else msg.EMPTY)(name=source, output=output))
    if rejects.count:
        written.append(rejects.path)
        messages.append(msg.REJECTED(count=rejects.count, rejects=rejects.path))
    elif written:
        with reported(CANNOT_WRITE, rejects.path), suppress(FileNotFoundError):
            os.remove(rejects.path)  # an earlier run's, which would pass for this one's
    return Conversion(dict(sorted(tally.counts.items())), rejects.count, messages, written)


class _KeepEarlier(Exception):
    """Keeps an earlier output from being replaced by an empty one."""


def _has_content(path: str) -> bool:
    return os.path.exists(path) and os.path.getsize(path) > 0


class _Rejects(ExitStack):
    """The file is made only for the first."""

    def __init__(self, source: str, path: str) -> None:
        super().__init__()
        self._source, self.path = source, path
        self._file: TextIO | None = None
        self.count = 0
        self.shown: list[Message] = []

    def add(self, record: Record, reason: str) -> None:
        self._file = self._file or self.enter_context(replacing(self.path))
        self.count += 1
        if self.count <= MAX_SHOWN:
            self.shown.append(msg.BROKEN(name=self._source, place=record.place, reason=reason))
        place = {"record": record.number, "line": record.line, "character": record.character}
        self._file.write(json.dumps({**place, "reason": reason, "text": record.text}) + "\n")


class _Tally:
    def __init__(self) -> None:
        self.counts: dict[Subject, int] = defaultdict(int)
        self._noted: dict[Entry, int] = defaultdict(int)
        self._first: dict[Entry, Record] = {}

    def note(self, warning: Entry, record: Record) -> None:
        self._noted[warning] += 1
        self._first.setdefault(warning, record)

    def warnings(self, source: str) -> list[Message]:
        return [entry(name=source, count=n, place=self._first[entry].place) for entry, n in self._noted.items()]


def _lines(
    records: Iterable[Record], reader: RecordReader, writer: LineWriter, rejects: _Rejects, tally: _Tally
) -> Iterator[str]:
    for record in records:
        try:
            values = reader.values(record)
            line, shape = writer.line(values)
        except Broken as reason:
            rejects.add(record, str(reason))
            continue
        if not record.ended:
            rejects.add(record, "it has no record delimiter, so its last value may be cut short")
            tally.note(msg.UNENDED, record)
            continue
        tally.counts[shape.subject] += 1
        if is_flagged(values):
            tally.note(msg.FLAGGED, record)
        if shape.unsure:
            tally.note(msg.UNSURE, record)
        yield line


def _records(source: str, reader: RecordReader) -> Iterator[Record]:
    # A byte that is not text spoils only its own record.
    with (
        reported(CANNOT_READ, source),
        open(source, encoding=codec(reader.notation.codepage), errors="surrogateescape", newline="") as file,
    ):
        try:
            yield from reader.records(file.read)
        except TooLong as place:
            raise msg.TOO_LONG.error(name=source, place=place, limit=f"{MAX_RECORD:,}") from None
