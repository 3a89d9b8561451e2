"""A place in a statement's tokens."""

from collections.abc import Callable
from typing import TypeVar

from asnutil.db2.statements import Name
from asnutil.db2.tokens import Token, tokens
from asnutil.sandbox.errors import Rejected

T = TypeVar("T")
_END = Token("END", "", 0)


class Reader:
    def __init__(self, sql: str) -> None:
        self.tokens, self.at = [*tokens(sql), _END, _END, _END], 0

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def ahead(self, count: int = 1) -> str:
        return self.tokens[self.at + count].text

    def advance(self) -> Token:
        if self.next is _END:
            raise self.unexpected()
        self.at += 1
        return self.tokens[self.at - 1]

    def take(self, *choices: str) -> str:
        """The first of these phrases that comes next, or nothing."""
        first = self.tokens[self.at].text
        for choice in choices:
            if choice.startswith(first):
                words = choice.split()
                if [token.text for token in self.tokens[self.at : self.at + len(words)]] == words:
                    self.at += len(words)
                    return choice
        return ""

    def expect(self, *choices: str) -> str:
        if found := self.take(*choices):
            return found
        raise self.unexpected()

    def end(self) -> None:
        if self.next is not _END:
            raise self.unexpected()

    def unexpected(self) -> Rejected:
        if self.next is _END:
            return Rejected(-104, "the statement is not complete")
        before = " ".join(token.text for token in self.tokens[max(0, self.at - 4) : self.at])[-60:]
        where = f"after {before}" if before else "at the start of a statement"
        return Rejected(-104, f"{self.next.text[:40]} is not expected {where}, or is not supported in the sandbox")

    def name(self) -> str:
        if self.next.kind not in ("WORD", "QUOTED"):
            raise self.unexpected()
        return self.advance().name

    def qualified(self) -> Name:
        first = self.name()
        return (first, self.name()) if self.take(".") else ("", first)

    def integer(self) -> int:
        if not (self.next.kind == "NUMBER" and self.next.text.isdigit() and len(self.next.text) < 19):
            raise self.unexpected()
        return int(self.advance().text)

    def string(self) -> str:
        if self.next.kind != "STRING":
            raise self.unexpected()
        return self.advance().text.partition("'")[2][:-1].replace("''", "'")

    def listed(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.take(","):
            items.append(item())
        return items

    def enclosed(self, item: Callable[[], T]) -> T:
        self.expect("(")
        found = item()
        self.expect(")")
        return found

    def names(self) -> list[str]:
        """A list in parentheses, if one comes next."""
        return self.enclosed(lambda: self.listed(self.name)) if self.next.text == "(" else []

    def find(self, word: str) -> int:
        """Where this word next stands at this depth of parentheses."""
        depth = 0
        for at in range(self.at, len(self.tokens)):
            text = self.tokens[at].text
            depth += (text == "(") - (text == ")")
            if depth < 0:
                break
            if text == word and not depth and self.tokens[at - 1].text != "DISTINCT":
                return at
        raise Rejected(-104, f"{word} is missing")
