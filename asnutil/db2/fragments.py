"""A user's query or condition, checked so that it stays inside the parentheses that are put around it."""

from collections.abc import Iterable
from typing import NamedTuple

from asnutil.db2.tokens import Token, tokens

MAX_FRAGMENT = 500_000
_OUT_OF_PLACE = {"'", '"', "/*", ";"}  # the first three are tokens only where they are never closed
_NOT_PLAIN = {"\u2018", "\u2019", "\u201c", "\u201d", "\0"}


class Part(NamedTuple):
    """A token in its place."""

    text: str  # as typed
    depth: int  # of parentheses, which themselves count as outside
    gap: str  # a blank, if blanks or a comment stood before it
    name: str | None  # if it can be an identifier


def fragment(sql: str) -> list[Part]:
    """Without comments or a last semicolon. ValueError, with the reason, for text that could break out."""
    if len(sql) > MAX_FRAGMENT:
        raise ValueError(f"it is longer than the limit of {MAX_FRAGMENT} characters")
    found = tokens(sql)
    if found and found[-1].text == ";":
        found.pop()
    parts, depth, end = [], 0, 0
    for token in found:
        if token.text == ")":
            depth -= 1
        _check(token, depth)
        name = token.name if token.kind in ("WORD", "QUOTED") else None
        parts.append(Part(sql[token.at : token.end], depth, " " if token.at > end else "", name))
        if token.text == "(":
            depth += 1
        end = token.end
    if depth:
        raise ValueError("a parenthesis is never closed")
    return parts


def _check(token: Token, depth: int) -> None:
    if token.text in _OUT_OF_PLACE or depth < 0:
        raise ValueError(f"{token.text} at character {token.at + 1} is unmatched or out of place")
    if token.text in _NOT_PLAIN:
        raise ValueError(f"U+{ord(token.text):04X} at character {token.at + 1} is not plain text")


def text(parts: Iterable[Part]) -> str:
    return "".join(part.gap + part.text for part in parts).strip()
