"""Reads the tokens of a query or a change, and fails as Db2 does."""

from asnutil.db2.token_reader import END, TokenReader
from asnutil.sandbox.errors import Rejected


class SqlReader(TokenReader):
    def unexpected(self) -> Rejected:
        if self.next is END:
            return Rejected(-104, "the statement is not complete")
        before = " ".join(self.texts[max(0, self.at - 4) : self.at])[-60:]
        where = f"after {before}" if before else "at the start of a statement"
        return Rejected(-104, f"{self.next.text[:40]} is not expected {where}, or is not supported in the sandbox")

    def string(self) -> str:
        if self.next.kind != "STRING":
            raise self.unexpected()
        return self.advance().text.partition("'")[2][:-1].replace("''", "'")

    def find(self, word: str) -> int:
        """Where this word next stands at this depth of parentheses."""
        depth = 0
        for at in range(self.at, len(self.texts)):
            text = self.texts[at]
            if text == "(":
                depth += 1
            elif text == ")":
                depth -= 1
                if depth < 0:
                    break
            elif text == word and not depth and self.texts[at - 1] != "DISTINCT":
                return at
        raise Rejected(-104, f"{word} is missing")
