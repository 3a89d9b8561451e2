"""A job's report: text as things happen, or one JSON object at the end."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from asnutil.messages import DONE, AsnError, Message, passwords
from asnutil.messages import batch as msg

INDENT = " " * len("ASNU001I ")
ROWSETS = "rowsets"


def unexpected(error: Exception | KeyboardInterrupt) -> Message:
    """The message for an error that is no AsnError."""
    if isinstance(error, KeyboardInterrupt):
        return msg.INTERRUPTED()
    if isinstance(error, MemoryError):
        return msg.OUT_OF_MEMORY()
    if isinstance(error, OverflowError) and "date" in str(error):
        return msg.TIME_OUT_OF_RANGE()
    import traceback

    return msg.BUG(traceback="".join(traceback.format_exception(error)).rstrip())


class Report:
    def __init__(self, program: str, out: Callable[[str], None] | None = None, inputs: Sequence[str] = ()) -> None:
        """No error repeats a password that stands in `inputs`."""
        self.program = program
        self._inputs = inputs
        self.rc = DONE
        self.messages: list[Message] = []
        self.lines: list[str] = []
        self.outputs: list[str] = []
        self.result: dict[str, Any] = {}
        self.changed: list[str] = []  # the databases in which a change was committed
        self.in_doubt = ""  # the database whose answer to a COMMIT was lost
        self._out = out

    @cached_property
    def _known_passwords(self) -> re.Pattern[str] | None:
        return passwords.known("\n".join(self._inputs))

    def say(self, *messages: Message) -> None:
        for message in messages:
            text = passwords.masked(message.text)
            if message.rc and self._known_passwords:
                text = self._known_passwords.sub(passwords.MASK, text)
            self.messages.append(message._replace(text=text))
            self.rc = max(self.rc, message.rc)
            self._print(f"{message.id} {text}".replace("\n", "\n" + INDENT))

    def line(self, text: str = "") -> None:
        """Text for people. What a program should read belongs in `result` too."""
        self._print(passwords.masked(text))

    def table(self, rows: Iterable[Sequence[object]], heading: Sequence[str] = ()) -> None:
        """Aligned under the text of messages, with numbers to the right and - for null."""
        for line in _aligned(list(rows), heading):
            self.line(line)

    def rowset(self, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """The answer to a user's own query. It is data and no echo, so it alone is not masked."""
        rows = list(rows)
        self.result[ROWSETS].append({"columns": columns, "rows": rows})
        shown = [[f"X'{_as_text(v)}'" if isinstance(v, bytes) else v for v in row] for row in rows]
        self._print("\n".join([*_aligned(shown, columns), ""]))

    def _print(self, text: str) -> None:
        for line in text.split("\n"):
            self.lines.append(line)
            if self._out:
                self._out(line)

    def committed(self, db: str) -> None:
        if db not in self.changed:
            self.changed.append(db)

    @property
    def changes(self) -> str:
        """What the job did to databases, for its last line."""
        sentences = []
        if self.changed:
            sentences.append(f"Changes were committed in {', '.join(self.changed)}.")
        if self.in_doubt:
            sentences.append(f"{self.in_doubt} did not answer a COMMIT, so that unit of work may be committed or not.")
        return " ".join(sentences) or "Nothing was changed in Db2."

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """An error in this part of the job is reported, and the job goes on."""
        try:
            yield
        except AsnError as error:
            self.say(*error.messages)

    def json(self) -> str:
        import json

        messages = [{"id": m.id, "severity": m.id[-1], "text": m.text} for m in self.messages]
        whole = {
            "program": self.program,
            "rc": self.rc,
            "messages": messages,
            "outputs": self.outputs,
            "result": {name: v if name == ROWSETS else _masked_value(v) for name, v in self.result.items()},
        }
        return json.dumps(whole, indent=1, default=_as_text)


def _aligned(rows: Sequence[Sequence[object]], heading: Sequence[str]) -> Iterator[str]:
    cells = [["-" if value is None else str(value) for value in row] for row in rows]
    if heading:
        cells.insert(0, list(heading))
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligners = [str.rjust if _has_numbers(rows, n) else str.ljust for n in range(len(widths))]
    for row in cells:
        padded = (align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=True))
        yield (INDENT + "  ".join(padded)).rstrip()


def _has_numbers(rows: Sequence[Sequence[object]], column: int) -> bool:
    return any(isinstance(row[column], int | float) for row in rows)


def _masked_value(value: object) -> object:
    if isinstance(value, str):
        return passwords.masked(value)
    if isinstance(value, dict):
        return {name: _masked_value(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_masked_value(each) for each in value]
    return value


def _as_text(value: object) -> str:
    return value.hex().upper() if isinstance(value, bytes) else passwords.masked(str(value))
