"""The kinds of value in asnclp.lark. Each takes a word as typed, and raises ValueError with the remedy."""

import re
from collections.abc import Callable, Mapping
from itertools import accumulate

from asnutil.control import levels
from asnutil.db2 import tokens

MAX_SCRIPT = 8 * 2**20
QUOTED = r'"[^"\n]*+(?:""[^"\n]*+)*+"'
BARE = r"[\w@#$%/](?:[\w@#$%]|-(?=[\w@#$%])|/(?!\*))*+"
IDLE_SQLSTATE = "00[0-9]{4}"  # as in IBM's samples. Class 00 is success, so it hides no error
_SQLSTATE = "[0-9A-Z]{5}"
_PART = re.compile(f"{QUOTED}|{BARE}")
_SQL_QUOTED = re.compile(f"{tokens.STRING}|{tokens.QUOTED}")


def unquoted(word: str) -> str:
    return word[1:-1].replace('""', '"')


def text(word: str) -> str:
    """Upper case, unless it is in double quotes."""
    value = unquoted(word) if re.fullmatch(QUOTED, word) else word.upper()
    if not value.isprintable() or (value == word.upper() and '"' in word):
        raise ValueError("give plain text in one pair of double quotes")
    return value


def _verbatim(word: str) -> str:
    return unquoted(word) if word.startswith('"') else word


def _file(word: str) -> str:
    if not _verbatim(word).strip() or not word.isprintable():
        raise ValueError("give a path or \"//'DATA.SET'\"")
    return _verbatim(word)


def _parts(form: str, *counts: int) -> Callable[[str], tuple[str, ...]]:
    def parse(word: str) -> tuple[str, ...]:
        parts = tuple(text(part).rstrip() for part in _PART.findall(word))
        if len(parts) not in counts or not all(0 < len(part.encode()) <= 128 for part in parts):
            raise ValueError(f"give {form}, where a name has 1 to 128 characters")
        return parts

    return parse


def _matching(pattern: str, remedy: str) -> Callable[[str], str]:
    def parse(word: str) -> str:
        if not re.fullmatch(pattern, text(word)):
            raise ValueError(remedy)
        return text(word)

    return parse


def _number(low: int, high: int) -> Callable[[str], int]:
    def parse(word: str) -> int:
        if not re.fullmatch("[0-9]{1,10}", word) or not low <= int(word) <= high:
            raise ValueError(f"give a whole number from {low} to {high}")
        return int(word)

    return parse


def _one_of(words: str, **stored: str) -> Callable[[str], str]:
    """Words that are stored as they are, and others with what is stored for them."""
    choices = {**{word: word for word in words.split()}, **stored}

    def parse(word: str) -> str:
        if text(word).upper() not in choices:
            raise ValueError(f"give {' or '.join(choices)}")
        return choices[text(word).upper()]

    return parse


def _error_action(letters: str) -> Callable[[str], str]:
    """Old samples have I, which the reader warns of."""
    parse = _one_of(letters)
    return lambda word: "Q" if text(word).upper() == "I" else parse(word)


def _alias(word: str) -> str:
    return _matching("[A-Z0-9@#$_]{1,18}", "a database has 1 to 18 letters, digits or @#$_")(word.upper())


def _on_server(form: str, count: int) -> Callable[[str], tuple[str, ...]]:
    def parse(word: str) -> tuple[str, ...]:
        server, *rest = _parts(form, count)(word)
        return (_alias(server), *rest)

    return parse


def _predicate(word: str) -> str:
    """The engines put this text into SQL of their own, so it must be one whole predicate."""
    if not word.startswith('"'):
        raise ValueError("put the condition in double quotes")
    given = unquoted(word)
    if any("\n" in quoted for quoted in _SQL_QUOTED.findall(given)):
        raise ValueError("a constant in it is not closed on its own line")
    rest = _SQL_QUOTED.sub(" ", given)
    depths = [0, *accumulate(1 if mark == "(" else -1 for mark in re.findall("[()]", rest))]
    if re.search(r"""['";?]|--|/\*""", rest) or min(depths) or depths[-1]:
        raise ValueError("give one condition, with its quotes and parentheses closed and no comment, ? or semicolon")
    return " ".join(line.strip() for line in given.split("\n")).strip()


KINDS: Mapping[str, Callable[[str], object]] = {
    "LABEL": lambda word: _parts("a name with no period", 1)(word)[0],
    "LOCAL_NAME": _parts("a name with no period", 1),
    "DOTTED": _parts("name or owner.name", 1, 2),
    "TABLE_PATTERN": _parts('owner.table, or with double quotes a pattern such as HR."TMP*"', 2),
    "SUB_NAME": _matching(r"[^\s;]{1,132}", "give 1 to 132 characters, with no blank or semicolon"),
    "ALIAS": _alias,
    "SERVER_SCHEMA": _on_server("server.schema", 2),
    "NODE_TABLE": _on_server("server.schema.owner.table", 4),
    "TEXT": text,
    "SECRET": _verbatim,
    "FILE_NAME": _file,
    "PREDICATE": _predicate,
    "QUEUE": _matching("[A-Za-z0-9._/%]{1,48}", "an MQ name has 1 to 48 letters, digits or ._/%"),
    "IMAGE_PREFIX": _matching("[A-Za-z@#$]", "give one letter"),
    "MQ_LAYOUT": _one_of("U B P E"),
    "HOST": _matching("[A-Za-z0-9.:_-]{1,255}", "give a host's name or address"),
    "PORT": _number(1, 65535),
    "QUALIFIER": _matching("[A-Za-z0-9._/%]{1,16}", "give 1 to 16 letters, digits or ._/%"),
    "SQLSTATES": _matching(
        f"{IDLE_SQLSTATE}|({_SQLSTATE}([,; ] *{_SQLSTATE})*)?", "give SQLSTATEs of five characters each"
    ),
    "LEVEL": lambda word: levels.parse(text(word)),
    "NUMBER": _number(0, 2**31 - 1),
    "AGENT_COUNT": _number(1, 128),
    "AGENT_LIMIT": _number(0, 128),
    "KILOBYTES": _number(1, 100 * 1024),  # MQ's longest message
    "MEGABYTES": _number(1, 2048),
    "LOAD_KIND": _number(0, 6),
    "FLAG": _one_of("Y N", YES="Y", NO="N"),
    "SWITCH": _one_of("", ON="Y", OFF="N"),
    "STARTS": _one_of("", YES="N", NO="I", Y="N", N="I"),  # the state: new, or inactive
    "START_MODE": _one_of("WARMSI WARMNS COLD"),
    "QUEUE_ERROR": _error_action("S Q"),
    "CONTENT_KIND": _one_of("T R"),
    "FORMAT_KIND": _one_of("", XML="X", DELIMITED="D"),
    "PHASE_KIND": _one_of("I E N"),
    "PUB_PHASE": _one_of("E N"),
    "RELOAD": _one_of("W R"),
    "RULE_KIND": _one_of("K C A"),
    "ON_CONFLICT": _one_of("I F D S Q"),
    "ON_ERROR": _error_action("Q S D B"),
}
