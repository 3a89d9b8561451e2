"""Db2's expressions and conditions, translated for SQLite."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import accumulate

from asnutil.db2.datatypes import data_type
from asnutil.db2.model import INTEGERS, NUMBERS, DataType
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.sql.arithmetic import concat, in_range, operate
from asnutil.sandbox.sql.durations import DURATION, UNITS, labeled
from asnutil.sandbox.sql.expr import (
    BIGINT,
    CONDITION,
    DOUBLE,
    INTEGER,
    NULL,
    ROW,
    TEXT,
    UNTYPED,
    USER,
    Context,
    Expr,
    constant,
)
from asnutil.sandbox.sql.functions import FUNCTIONS
from asnutil.sandbox.sql.functions.aggregates import AGGREGATES
from asnutil.sandbox.sql.functions.dates import current
from asnutil.sandbox.sql.reader import Reader
from asnutil.sandbox.sql.values import DATETIMES, is_binary, number

_COMPARISONS = {sign: sign for sign in ("=", "<>", "<", ">", "<=", ">=")} | dict.fromkeys(("!=", "^=", "\xac="), "<>")
_ENDS = {"B": "TRIM", "BOTH": "TRIM", "L": "LTRIM", "LEADING": "LTRIM", "T": "RTRIM", "TRAILING": "RTRIM"}
_CLOCK = (*DATETIMES, "TIMEZONE")
_REGISTERS = (*_CLOCK, "SERVER", "SCHEMA", "SQLID", "USER")
_NO_COLUMNS = {"FROM", "WHERE", "SELECT", "AND", "OR", "THEN", "WHEN", "ELSE", "END", "DEFAULT", "ALL", "ANY"}


class Expressions(Reader, ABC):
    def __init__(self, context: Context, sql: str) -> None:
        super().__init__(sql)
        self.context = context
        self.markers = list(accumulate(token.text == "?" for token in self.tokens))
        self.loose: list[Expr] = []  # the columns named so far outside aggregates
        self.aggregated = False  # whether the current SELECT has one

    @abstractmethod
    def column(self, names: list[str]) -> Expr: ...

    @abstractmethod
    def subquery(self) -> tuple[list[Expr], str]:
        """The columns of the query that comes next, and the FROM clause that yields them."""

    @abstractmethod
    def sequence_value(self, name: tuple[str, str]) -> Expr: ...

    def at_query(self) -> bool:
        return self.next.text == "(" and self.ahead() in ("SELECT", "WITH", "VALUES")

    # Conditions

    def condition(self) -> str:
        return self._truth(self._either())

    def _truth(self, found: Expr) -> str:
        if found.type != CONDITION:
            raise self.unexpected()
        return found.sql

    def _either(self) -> Expr:
        return self._chain("OR", lambda: self._chain("AND", self._negation))

    def _chain(self, word: str, part: Callable[[], Expr]) -> Expr:
        parts = [part()]
        while self.take(word):
            parts.append(part())
        return _in_halves(parts, lambda a, b: Expr(f"({self._truth(a)} {word} {self._truth(b)})", CONDITION))

    def _negation(self) -> Expr:
        if self.take("NOT"):
            return Expr(f"(NOT {self._truth(self._negation())})", CONDITION)
        if self.take("EXISTS"):
            return Expr(f"EXISTS (SELECT 1 {self.enclosed(self.subquery)[1]})", CONDITION)
        left = self._sum()
        sql = self._predicate(left)
        return Expr(f"({sql})", CONDITION) if sql else left

    def _predicate(self, left: Expr) -> str:
        if sign := _COMPARISONS.get(self.next.text):
            self.advance()
            return f" {sign} ".join(self.compared(left, self._sum()))
        if test := self.take("IS NULL", "IS NOT NULL"):
            return f"{left.sql} {test}"
        if test := self.take("IS DISTINCT FROM", "IS NOT DISTINCT FROM"):
            return (" IS " if "NOT" in test else " IS NOT ").join(self.compared(left, self._sum()))
        if test := self.take("BETWEEN", "NOT BETWEEN"):
            value, low, _, high = left, self._sum(), self.expect("AND"), self._sum()
            return "{1} {0} {2} AND {3}".format(test, *self.compared(value, low, high))
        if test := self.take("LIKE", "NOT LIKE"):
            text, pattern = self.context.text(left), self.context.text(self._sum())
            if is_binary(text.type) or is_binary(pattern.type):
                raise unsupported("LIKE with binary data")
            escape = f" ESCAPE {self.value().sql}" if self.take("ESCAPE") else ""
            return f"{text.sql} {test} {pattern.sql}{escape}"
        if test := self.take("IN", "NOT IN"):
            if self.at_query():
                columns, source = self.enclosed(self.subquery)
                key, found = self.compared(left, Expr("", ROW, parts=tuple(columns)))
                return f"{key} {test} (SELECT {found[1:-1]} {source})"
            key, *items = self.compared(left, *self.enclosed(lambda: self.listed(self.value)))
            return f"{key} {test} ({', '.join(items)})"
        return ""

    def compared(self, *items: Expr) -> list[str]:
        """Values, or rows of them, in parentheses and ready to be compared with each other."""
        rows = [item.parts or (item,) for item in items]
        if len(set(map(len, rows))) > 1:
            raise Rejected(-216, "the two sides of a comparison differ in their number of values", "428C4")
        columns = [self.context.unify(column, compared=True) for column in zip(*rows, strict=True)]
        return [f"({', '.join(part.key for part in row)})" for row in zip(*columns, strict=True)]

    # Values

    def value(self) -> Expr:
        found = self._sum()
        if found.type in (CONDITION, ROW) or found.type.name == DURATION:
            raise Rejected(-104, f"{found.type.name} cannot stand where one value must")
        return found

    def _sum(self) -> Expr:
        terms = [self._product()]
        while sign := self.take("+", "-"):
            term = self._product()
            if sign == "+" and term.type.name in NUMBERS and terms[-1].type.name in NUMBERS:
                terms.append(term)
            else:
                terms = [operate(self.context, self._added(terms), sign, term)]
        return self._added(terms)

    def _added(self, terms: list[Expr]) -> Expr:
        total = _in_halves(terms, lambda a, b: operate(self.context, a, "+", b))
        return in_range(self.context, total) if terms[1:] and total.type.name in INTEGERS else total

    def _product(self) -> Expr:
        pieces = [self._signed()]
        while sign := self.take("*", "/", "||", "CONCAT"):
            if sign in "*/":
                pieces = [operate(self.context, self._joined_text(pieces), sign, self._signed())]
            else:
                pieces.append(self._signed())
        return self._joined_text(pieces)

    def _joined_text(self, pieces: list[Expr]) -> Expr:
        return _in_halves(pieces, lambda a, b: concat(self.context, a, b))

    def _signed(self) -> Expr:
        sign = self.take("-", "+")
        if self.next.kind == "NUMBER":
            found = self._number(sign.strip("+") + self.advance().text)
        else:
            found = self._primary()
            if sign == "-":
                found = self.context.number(found)
                found = operate(self.context, self.context.cast(Expr("0", INTEGER), found.type), "-", found)
        unit = self.next.text.removesuffix("S")
        if unit in UNITS:
            self.advance()
            return labeled(self.context, found, unit)
        return found

    def _number(self, text: str) -> Expr:
        whole, point, fraction = text.lstrip("-").partition(".")
        if "E" in text:
            return self.context.cast(Expr(constant(text), TEXT), DOUBLE)
        if len(whole + fraction) > 31 + (whole == "0"):
            raise Rejected(-405, f"the number {text[:40]} has more than 31 digits", "42820")
        if not point and -(2**63) <= int(text) < 2**63:
            return Expr(str(int(text)), INTEGER if -(2**31) <= int(text) < 2**31 else BIGINT, nullable=False)
        type = DataType("DECIMAL", min(31, len(whole + fraction)), len(fraction))
        return Expr(constant(format(number(text) or abs(number(text)), "f")), type, nullable=False)

    def _string(self) -> Expr:
        prefix, text = self.next.text.partition("'")[0], self.string()
        if (prefix, text) == ("X", "00") and "CONCAT" in (self.texts[self.at - 2], self.next.text):
            prefix, text = "", "\0"  # a character of the text around it, which is the same in every code page
        if "X" not in prefix:
            size = len(text.encode()) if self.context.platform == "luw" else len(text)
            return Expr(constant(text), DataType("VARCHAR", size), nullable=False)
        try:
            data = bytes.fromhex(text)
            if prefix in ("UX", "GX"):
                return Expr(constant(data.decode("utf-16-be")), DataType("VARGRAPHIC", len(data)), nullable=False)
        except ValueError:
            raise Rejected(-110, f"{prefix}'{text[:40]}' is not a hexadecimal constant", "42606") from None
        type = DataType("VARBINARY", len(data)) if prefix == "BX" else DataType("VARCHAR", len(data), 0, True)
        return Expr(constant(data), type, nullable=False)

    def _primary(self) -> Expr:
        word, context = self.next.text, self.context
        if self.next.kind == "STRING":
            return self._string()
        if self.take("?"):
            return Expr(f"?{self.markers[self.at - 1]}", UNTYPED)
        if self.take("NULL"):
            return NULL
        if self.take("TRUE", "FALSE"):
            return Expr(str(int(word == "TRUE")), DataType("BOOLEAN"))
        if self.at_query():
            return self._only(*self.enclosed(self.subquery))
        if word == "(":
            parts = self.enclosed(lambda: self.listed(self._either))
            return parts[0] if len(parts) == 1 else Expr("", ROW, parts=tuple(parts))
        if self.take("NEXT VALUE FOR", "NEXTVAL FOR"):
            return self.sequence_value(self.qualified())
        if self.take("CASE"):
            return self._case()
        if self.take("CAST ("):
            value, _, type, _ = self.value(), self.expect("AS"), self._type(), self.expect(")")
            return context.cast(value, type)
        if word.startswith("CURRENT_") and word[8:] in _REGISTERS:
            return self._register(self.advance().text[8:])
        if self.take("CURRENT"):
            return self._register(self.expect(*_REGISTERS))
        if self.take("USER", "SESSION_USER", "SYSTEM_USER"):
            return self._register("USER")
        if word in DATETIMES and self.tokens[self.at + 1].kind == "STRING":
            return FUNCTIONS[self.advance().text](context, self._string())
        if word in _NO_COLUMNS:
            raise self.unexpected()
        names = [self.name()]
        while self.take("."):
            names.append(self.name())
        if self.take("("):
            return self._trim(names[-1]) if names[-1] in ("TRIM", "STRIP") else self._function(names[-1])
        self.loose.append(self.column(names))
        return self.loose[-1]

    def _only(self, columns: list[Expr], source: str) -> Expr:
        def only(count: int, value: object) -> object:
            if count > 1:
                raise Rejected(-811, "a subquery that stands for one value has more than one row")
            return value

        calls = (
            self.context.call_on_nulls(only, c.type, Expr("count(*)", BIGINT), c._replace(sql=f"max({c.sql})"))
            for c in columns
        )
        parts = tuple(Expr(f"(SELECT {call.sql} {source})", call.type) for call in calls)
        return parts[0] if len(parts) == 1 else Expr("", ROW, parts=parts)

    def _register(self, name: str) -> Expr:
        context = self.context
        if name in _CLOCK:
            return current(context, name)
        value = {"SERVER": context.server, "SCHEMA": context.schema, "SQLID": context.sqlid, "USER": USER}[name]
        return Expr(constant(value), DataType("VARCHAR", max(len(value), 18 if name == "SERVER" else 128)))

    def _case(self) -> Expr:
        subject = None if self.next.text == "WHEN" else self.value()
        tests: list[str] = []
        results = []
        while self.take("WHEN") or (not tests and self.expect("WHEN")):
            tests.append(" = ".join(self.compared(subject, self.value())) if subject else self.condition())
            self.expect("THEN")
            results.append(self.value())
        *results, otherwise = self.context.unify([*results, self.value() if self.take("ELSE") else NULL])
        self.expect("END")
        whens = " ".join(f"WHEN {test} THEN {result.sql}" for test, result in zip(tests, results, strict=True))
        return Expr(f"CASE {whens} ELSE {otherwise.sql} END", otherwise.type)

    def _type(self) -> DataType:
        words = self.take("DOUBLE PRECISION", "CHARACTER VARYING", "CHAR VARYING") or self.name()
        size = []
        if self.take("("):
            while not self.take(")"):
                size.append(self.advance().text)
        subtype = self.take("FOR BIT DATA", "FOR SBCS DATA", "FOR MIXED DATA")
        self.take("CCSID UNICODE", "CCSID 1208")
        try:
            return data_type(words, [part for part in size if part != ","], subtype)
        except ValueError as error:
            raise Rejected(-104, str(error)) from None

    def _trim(self, name: str) -> Expr:
        """TRIM(LEADING '0' FROM x) and STRIP(x, L, '0'), in which all but x may be left out."""
        end, characters = "BOTH", []
        if name == "TRIM" and (self.ahead() == "FROM" or self.tokens[self.at + 1].kind == "STRING"):
            end = self.take(*_ENDS) or end
        value = NULL if self.next.text == "FROM" else self.value()
        if name == "TRIM" and self.take("FROM"):
            characters, value = [] if value is NULL else [value], self.value()
        elif name == "STRIP" and self.take(","):
            end, characters = self.expect(*_ENDS), [self.value()] if self.take(",") else []
        self.expect(")")
        return FUNCTIONS[_ENDS[end]](self.context, value, *characters)

    def _function(self, name: str) -> Expr:
        if name not in FUNCTIONS and name not in AGGREGATES:
            raise unsupported(f"the function {name}")
        outside = len(self.loose)
        distinct = "DISTINCT " if name in AGGREGATES and self.take("DISTINCT", "ALL") == "DISTINCT" else ""
        arguments = [] if self.next.text == ")" or (name.startswith("COUNT") and self.take("*")) else [self.value()]
        # ISO is the form in which dates and times are kept.
        while not (name == "CHAR" and self.take(", ISO")) and self.take(","):
            arguments.append(self.value())
        self.expect(")")
        window = f" OVER ({self.enclosed(self._window)})" if name in AGGREGATES and self.take("OVER") else ""
        if name in AGGREGATES and not window:
            self.aggregated, self.loose[outside:] = True, []

        def over(function: str, argument: str) -> str:
            return f"{function}({distinct}{argument}){window}"

        function, given = (AGGREGATES[name], [over, *arguments]) if name in AGGREGATES else (FUNCTIONS[name], arguments)
        try:
            return function(self.context, *given)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # from inside the function, not from the call
                raise
            raise unsupported(f"{name} with {len(arguments)} arguments") from None

    def _window(self) -> str:
        clauses = []
        if self.take("PARTITION BY"):
            clauses.append("PARTITION BY " + ", ".join(item.key for item in self.listed(self.value)))
        if self.take("ORDER BY"):
            clauses.append(self.order_by(self.value))
        if self.next.text == "ROWS":
            while self.next.text != ")":
                frame = "ROWS BETWEEN UNBOUNDED PRECEDING FOLLOWING AND CURRENT ROW"
                clauses.append(self.take(*frame.split()) or str(self.integer()))
        return " ".join(clauses)

    def order_by(self, item: Callable[[], Expr]) -> str:
        def ordered() -> str:
            value, direction = item(), self.take("ASC", "DESC")
            # Db2 sorts nulls high. Saying so keeps SQLite from an index, so it is said only if there can be any.
            usual = ("NULLS FIRST" if direction == "DESC" else "NULLS LAST") if value.nullable else ""
            return f"{value.key} {direction} {self.take('NULLS FIRST', 'NULLS LAST') or usual}"

        return "ORDER BY " + ", ".join(self.listed(ordered))


def _in_halves(parts: list[Expr], join: Callable[[Expr, Expr], Expr]) -> Expr:
    """A long chain of one operator as a shallow tree, because SQLite limits the depth of an expression."""
    half = (len(parts) + 1) // 2
    return join(_in_halves(parts[:half], join), _in_halves(parts[half:], join)) if parts[1:] else parts[0]
