"""The one scanner of SQL. What a comment, a constant and a delimited name look like is written only here."""

import re
from typing import NamedTuple

COMMENT = r"--.*+|/\*(?>(?s:.*?)\*/)"
STRING = r"'[^']*+(?:''[^']*+)*+'"
QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'

_TOKEN = re.compile(
    rf"""\s*+(?:{COMMENT}|\Z
    |(?P<UNCLOSED>/\*)(?s:.*)
    |(?P<STRING>(?i:[BGU]?X|[GN])?{STRING})
    |(?P<QUOTED>{QUOTED})
    |(?P<NUMBER>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[Ee][-+]?[0-9]+)?)
    |(?P<WORD>[\w@#$]+)
    |(?P<SYMBOL><>|[<>!^\xac]=|\|\||\S))""",
    re.X,
)


class Token(NamedTuple):
    kind: str  # WORD, QUOTED, STRING, NUMBER, SYMBOL, or UNCLOSED for a comment
    text: str  # with its quotes; in upper case outside them
    at: int
    end: int = 0

    @property
    def name(self) -> str:
        """As an identifier. Db2 ignores trailing blanks, with which db2look pads a schema."""
        return self.text[1:-1].replace('""', '"').rstrip(" ") if self.kind == "QUOTED" else self.text


def tokens(sql: str) -> list[Token]:
    found = []
    for match in _TOKEN.finditer(sql):
        if kind := match.lastgroup:
            text = match[kind]
            if kind == "STRING":
                prefix, quote, rest = text.partition("'")
                text = prefix.upper() + quote + rest
            elif kind != "QUOTED":
                text = text.upper()
            found.append(Token(kind, text, *match.span(kind)))
    return found
