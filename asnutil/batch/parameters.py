"""Reads PARM and SYSIN. Every problem is found before any work starts, and all are reported together."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar, cast

from asnutil.batch.keywords import Keyword
from asnutil.messages import Message, nearest, passwords
from asnutil.messages import batch as msg
from asnutil.zos.cards import SEQUENCE_NUMBER, WIDTH, cards
from asnutil.zos.parm import QUOTED, VALUE

T = TypeVar("T")
MAX_PROBLEMS = 50

# Language Environment takes what is before the first slash. ASNPATH has slashes too, so match the options.
_RUN_OPTIONS = re.compile(r"\s*(?:(?:[A-Za-z]\w*+(?:\((?:[^()]|\([^()]*+\))*+\))|NO[A-Za-z]+)[\s,]*+)*+/")
_TOKEN = re.compile(
    rf"""(?P<name>[^\s="]++) (?: [ \t]*+(?P<equals>=) (?:[ \t]++(?![^\s"=]*+=))? (?P<value>{VALUE})? )?
    | (?P<stray>\S)""",
    re.M | re.X,
)
# SYSIN has comment lines too, and may end with the delimiter of in-stream data.
_SYSIN_TOKEN = re.compile(
    rf"(?P<comment>^[ \t]*+(?:(?:\*|\#|--|//\*).*|/\*(?:(?>.*?\*/))?(?=[ \t]*$))) | {_TOKEN.pattern}", re.M | re.X
)
_TYPOGRAPHIC = re.compile("[\u2018-\u201f\u2013\u2014\u200b\ufeff\ufffd\x00-\x08\x0e-\x1f]")


class Given(NamedTuple):
    place: str
    name: str
    value: str | None  # None for a bare word


class Parameters:
    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self.given: dict[str, Given] = {}
        self.problems: list[Message] = []

    def __getitem__(self, keyword: Keyword[T]) -> T:
        """The value of a keyword that is required or has a default."""
        return cast(T, self._values[keyword.name])

    def get(self, keyword: Keyword[T]) -> T | None:
        return cast(T | None, self._values.get(keyword.name))

    def __contains__(self, keyword: Keyword[Any]) -> bool:
        """Whether the user gave it."""
        return keyword.name in self.given

    def __str__(self) -> str:
        words = (g.name.upper() if g.value is None else f"{name}={g.value}" for name, g in self.given.items())
        return " ".join(" ".join(words).split())

    def _take(self, keyword: Keyword[Any], given: Given) -> None:
        if given.value is not None:
            text = given.value
        elif keyword.bare:
            text = given.name.upper()
        else:
            text = "Y" if keyword.form == "Y|N" else ""
        self._set(keyword, given.place, text)
        self.given.setdefault(keyword.name, given)

    def _fall_back(self, keyword: Keyword[Any], settings: Mapping[str, str]) -> None:
        if settings.get(keyword.setting):
            self._set(keyword, keyword.setting, settings[keyword.setting].strip())
        elif keyword.default is not None:
            self._set(keyword, "default", keyword.default)
        elif keyword.required:
            self.problems.append(msg.REQUIRED(keyword=keyword, help=keyword.help))

    def _set(self, keyword: Keyword[Any], place: str, text: str) -> None:
        try:
            if not text:
                raise ValueError("it has no value")
            value = keyword.parse(text)
        except ValueError as reason:
            self.problems.append(msg.BAD_VALUE(place=place, keyword=keyword.name, value=text[:200], reason=reason))
            return
        if self._values.setdefault(keyword.name, value) != value:
            first = self.given[keyword.name]
            self.problems.append(
                msg.TWICE(
                    keyword=keyword.name,
                    first=first.value or first.name,
                    first_place=first.place,
                    second=text,
                    place=place,
                )
            )


def read(
    program: str, keywords: Sequence[Keyword[Any]], parm: str, sysin: str, settings: Mapping[str, str]
) -> Parameters:
    parameters = Parameters()
    named, bare = _by_spelling(keywords)
    previous = ""
    for given in _words(parm, sysin, parameters.problems):
        name = given.name.upper()
        if keyword := (given.value is None and bare.get(name)) or named.get(name):
            parameters._take(keyword, given)
        elif name != "-F":  # IBM's way to say that the input is in SYSIN
            parameters.problems.append(_unknown(program, given, previous, [*named, *bare]))
        previous = name
    for keyword in keywords:
        if keyword not in parameters:
            parameters._fall_back(keyword, settings)
    return parameters


def _by_spelling(keywords: Sequence[Keyword[Any]]) -> tuple[dict[str, Keyword[Any]], dict[str, Keyword[Any]]]:
    """Those that are given as NAME=value, and those that are a bare word."""
    named, bare = {}, {}
    for keyword in keywords:
        if keyword.bare:
            bare.update(dict.fromkeys(keyword.form.split("|"), keyword))
        else:
            named.update(dict.fromkeys([keyword.name, *keyword.aliases], keyword))
    return named, bare


def _unknown(program: str, given: Given, previous: str, known: Sequence[str]) -> Message:
    word = given.name.upper()[:80]
    if given.value is None and re.search(f"(?:{passwords.NAMES}|USING)$", previous):
        word, hint = passwords.MASK, ""
    elif SEQUENCE_NUMBER.fullmatch(word):
        hint = " Columns 73 to 80 hold sequence numbers only if the lines around have them too."
    else:
        hint = nearest(word, known)
    return msg.UNKNOWN_KEYWORD(place=given.place, word=word, program=program, hint=hint)


def _words(parm: str, sysin: str, problems: list[Message]) -> Iterator[Given]:
    """Those that can be read. The others are added to the problems."""
    if options := _RUN_OPTIONS.match(parm):
        parm = " " * options.end() + parm[options.end() :]  # which keeps the columns
    in_parm = (("PARM", token) for token in _TOKEN.finditer(parm))
    for place, token in chain(in_parm, _in_sysin(sysin)):
        if len(problems) >= MAX_PROBLEMS:
            return
        if problem := _unreadable(place, token):
            problems.append(problem)
        else:
            yield Given(place, token["name"], (token["value"] or "") if token["equals"] else None)


def _in_sysin(sysin: str) -> Iterator[tuple[str, re.Match[str]]]:
    text = "\n".join(cards(sysin))
    line, counted = 1, 0
    for token in _SYSIN_TOKEN.finditer(text):
        if token.lastgroup != "comment" and not _is_sequence_number(token):
            line += text.count("\n", counted, token.start())
            counted = token.start()
            yield f"SYSIN line {line}", token


def _is_sequence_number(token: re.Match[str]) -> bool:
    """Even on one card alone, because no parameter is such a word."""
    if not SEQUENCE_NUMBER.fullmatch(token[0]):
        return False
    line_start = token.string.rfind("\n", 0, token.start()) + 1
    return token.start() - line_start == WIDTH and token[0].isdigit()


def _unreadable(place: str, token: re.Match[str]) -> Message | None:
    outside_quotes = QUOTED.sub(lambda quoted: " " * len(quoted[0]), token[0])
    if odd := _TYPOGRAPHIC.search(outside_quotes):
        offset, problem = odd.start(), f"the character U+{ord(odd[0]):04X} is not plain text; retype it"
    elif token["stray"]:
        offset, problem = 0, f"{token[0]} is not closed, or has no keyword before it"
    else:
        return None
    column = token.start() + offset - token.string.rfind("\n", 0, token.start())
    return msg.BAD_CHARACTER(place=place, column=column, problem=problem)
