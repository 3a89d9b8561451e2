"""A place in a statement's tokens, for the parsers of DDL and of the sandbox's SQL."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from asnutil.db2.tokens import Token, tokens

T = TypeVar("T")
END = Token("END", "", 0)
NAMES = ("WORD", "QUOTED")  # the kinds of token that can be a name


@cache
def _by_first_word(phrases: tuple[str, ...]) -> dict[str, list[tuple[str, list[str]]]]:
    found: dict[str, list[tuple[str, list[str]]]] = {}
    for phrase in phrases:
        words = phrase.split()
        found.setdefault(words[0], []).append((phrase, words))
    return found


class TokenReader(ABC):
    def __init__(self, sql: str) -> None:
        self.tokens = [*tokens(sql), END, END, END]  # so that looking ahead needs no check
        self.texts = [token.text for token in self.tokens]
        self.at = 0

    @abstractmethod
    def unexpected(self) -> Exception:
        """The error for the token that comes next."""

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def ahead(self, count: int = 1) -> str:
        return self.texts[self.at + count]

    def advance(self) -> Token:
        token = self.tokens[self.at]
        if token is END:
            raise self.unexpected()
        self.at += 1
        return token

    def take(self, *phrases: str) -> str:
        """The first of these phrases that comes next, or nothing."""
        at = self.at
        for phrase, words in _by_first_word(phrases).get(self.texts[at], ()):
            if self.texts[at : at + len(words)] == words:
                self.at += len(words)
                return phrase
        return ""

    def sees(self, *phrases: str) -> bool:
        start = self.at
        found = self.take(*phrases)
        self.at = start
        return bool(found)

    def expect(self, *phrases: str) -> str:
        if found := self.take(*phrases):
            return found
        raise self.unexpected()

    def end(self) -> None:
        if self.next is not END:
            raise self.unexpected()

    def name(self) -> str:
        if self.next.kind not in NAMES:
            raise self.unexpected()
        return self.advance().name

    def qualified(self) -> tuple[str, str]:
        first = self.name()
        return (first, self.name()) if self.take(".") else ("", first)

    def integer(self, digits: int = 18) -> int:
        token = self.next
        if not (token.kind == "NUMBER" and token.text.isdigit() and len(token.text) <= digits):
            raise self.unexpected()
        return int(self.advance().text)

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
