"""What all DDL statements are read with: names, groups in parentheses, storage clauses, and errors with a line."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from asnutil.db2.clauses import clauses
from asnutil.db2.token_reader import END, NAMES, TokenReader
from asnutil.db2.tokens import Token

MAX_NAME = 128
MAX_DEPTH = 100
_VERBS = {"CREATE", "ALTER", "DROP", "INSERT", "COMMIT", "GRANT"}

Clause = Sequence[Token]


class DdlError(ValueError):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


class DuplicateColumn(DdlError):
    pass


def joined(given: Iterable[Token]) -> str:
    return " ".join(token.text for token in given)


class DdlReader(TokenReader):
    def __init__(self, sql: str) -> None:
        super().__init__(sql)
        self.sql = sql
        self.opening: list[str] = []  # the words by which the statement was recognised

    def line(self, token: Token) -> int:
        return self.sql.count("\n", 0, token.at) + 1

    def error(self, token: Token, reason: str = "") -> DdlError:
        shown = token.text[:40] if token.text.isascii() else f"{token.text[:40]} ({token.text[:40]!a})"
        return DdlError(reason or f"{shown} is not expected here", self.line(token))

    def unexpected(self) -> DdlError:
        if self.next is END:
            return self.error(self.tokens[self.at - 1], "the statement is not complete")
        return self.error(self.next)

    def name(self) -> str:
        token = self.next
        name = super().name()
        if not 0 < len(name) <= MAX_NAME or "\0" in name:
            raise self.error(token, f"a name has 1 to {MAX_NAME} characters")
        return name

    def is_name(self, ahead: int = 0) -> bool:
        return self.tokens[self.at + ahead].kind in NAMES

    def column_list(self) -> tuple[str, ...]:
        return tuple(self.enclosed(lambda: self.listed(self.name)))

    def signed_integer(self) -> int:
        sign = -1 if self.take("-", "+") == "-" else 1
        return sign * self.integer(digits=31)

    def group(self) -> list[Token]:
        """Any tokens in parentheses, with those."""
        start, depth = self.at, 1
        self.expect("(")
        while depth:
            token = self._any()
            depth += (token.text == "(") - (token.text == ")")
            if depth > MAX_DEPTH:
                raise self.error(token, f"parentheses are nested more than {MAX_DEPTH} deep")
        return self.tokens[start : self.at]

    def rest(self) -> list[Token]:
        """Any tokens up to the end, so long as their parentheses match."""
        start = self.at
        while self.next is not END and self.next.text != ")":
            if self.next.text == "(":
                self.group()
            else:
                self._any()
        self.end()
        return self.tokens[start : self.at]

    def rest_of_one_statement(self) -> list[Token]:
        """After a forgotten terminator, the next statement must not vanish into this one."""
        rest = self.rest()
        for token, following in pairwise(rest):
            if token.text in _VERBS and following.text in ("TABLE", "UNIQUE", "INDEX", "TABLESPACE", "INTO"):
                raise self.error(token)
        return rest

    def storage(self) -> list[Clause]:
        """The rest of the statement, which has only storage clauses."""
        found = []
        for known, clause in clauses(self.rest()):
            if not known:
                raise self.error(clause[0])
            found.append(clause)
        return found

    def _any(self) -> Token:
        if self.next.kind == "UNCLOSED":
            raise self.unexpected()
        return self.advance()
