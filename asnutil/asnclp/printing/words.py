"""Names and values as a script spells them, and commands that fit a card."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from asnutil.asnclp.values import QUOTED
from asnutil.db2 import tokens
from asnutil.zos.cards import WIDTH

_WORD = re.compile(f'(?:{QUOTED}|[^ "])+')
# The reader joins a condition's lines with one blank, so it may be broken only at a single one outside its constants.
_PIECE_OF_A_CONDITION = re.compile(f'(?:{tokens.STRING}|""[^"]*""| {{2,}}|[^ ])+')
_INDENT = "  "


def quoted(*parts: str) -> str:
    """Always, so that no name is ever read as a keyword."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def listed(items: Iterable[str]) -> str:
    return f"({', '.join(items)})"


def command(first: str, *clauses: str) -> list[str]:
    """Each clause starts a line. Only a single name or constant can make a line too long for a card."""
    *rest, last = (first, *filter(None, clauses))
    parts = enumerate([*rest, f"{last};"])
    return [line for number, part in parts for line in _wrapped(_INDENT * bool(number), part)]


def _wrapped(indent: str, clause: str) -> Iterator[str]:
    if len(indent) + len(clause) <= WIDTH:
        yield indent + clause
        return
    is_a_condition = clause.startswith(("SEARCH CONDITION ", "CHANGE CONDITION "))
    line, *words = (_PIECE_OF_A_CONDITION if is_a_condition else _WORD).findall(clause)
    line = indent + line
    for word in words:
        if len(line) + 1 + len(word) > WIDTH:
            yield line
            line = indent + _INDENT + word
        else:
            line += f" {word}"
    yield line


def comment(text: str) -> list[str]:
    from textwrap import wrap

    printable = "".join(character if character.isprintable() else " " for character in text)
    return wrap(printable, WIDTH, initial_indent="# ", subsequent_indent="#   ", break_on_hyphens=False)


class Renaming:
    """RENAME=. It goes by whole names, and remembers which of them it has met."""

    def __init__(self, pairs: Mapping[str, str]) -> None:
        self.pairs = pairs
        self._met: set[str] = set()

    def __call__(self, name: str) -> str:
        self._met.add(name)
        return self.pairs.get(name, name)

    @property
    def unmet(self) -> list[str]:
        return [name for name in self.pairs if name not in self._met]

    def table(self, owner: str, name: str) -> str:
        return quoted(self(owner), name)

    def left_in(self, condition: str) -> list[str]:
        """The old names that qualify something in SQL, which is printed as it is."""
        found = tokens.tokens(condition) if self.pairs else []
        qualifiers = {word.name for word, after in pairwise(found) if after.text == "."}
        return sorted(qualifiers & self.pairs.keys())
