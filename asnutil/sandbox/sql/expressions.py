"""Db2's expressions and conditions, translated for SQLite."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import accumulate

from asnutil.db2.datatypes import data_type
from asnutil.db2.model import INTEGERS, NUMBERS, DataType
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.sql import constants
from asnutil.sandbox.sql.arithmetic import concat, in_range, operate
from asnutil.sandbox.sql.context import USER, Context
from asnutil.sandbox.sql.durations import DURATION, UNITS, labeled
from asnutil.sandbox.sql.functions import FUNCTIONS
from asnutil.sandbox.sql.functions.aggregates import AGGREGATES
from asnutil.sandbox.sql.functions.dates import current
from asnutil.sandbox.sql.reader import SqlReader
from asnutil.sandbox.sql.typed_sql import BIGINT, CONDITION, INTEGER, NULL, ROW, UNTYPED, Expr, constant
from asnutil.sandbox.sql.values import DATETIMES, is_binary

_COMPARISONS = {sign: sign for sign in ("=", "<>", "<", ">", "<=", ">=")} | dict.fromkeys(("!=", "^=", "\xac="), "<>")
_ENDS = {"B": "TRIM", "BOTH": "TRIM", "L": "LTRIM", "LEADING": "LTRIM", "T": "RTRIM", "TRAILING": "RTRIM"}
_CLOCK = (*DATETIMES, "TIMEZONE")
_REGISTERS = (*_CLOCK, "SERVER", "SCHEMA", "SQLID", "USER")
_ONE_WORD_REGISTERS = {
    **{f"CURRENT_{name}": name for name in _REGISTERS},
    **dict.fromkeys(("USER", "SESSION_USER", "SYSTEM_USER"), "USER"),
}
_SEQUENCE_VALUE = ("NEXT VALUE FOR", "NEXTVAL FOR")
_KEYWORDS = ("?", "NULL", "TRUE", "FALSE", "CASE", "CAST (", "CURRENT", *_SEQUENCE_VALUE, *_ONE_WORD_REGISTERS)
_NO_COLUMNS = {"FROM", "WHERE", "SELECT", "AND", "OR", "THEN", "WHEN", "ELSE", "END", "DEFAULT", "ALL", "ANY"}


class Expressions(SqlReader, ABC):
    def __init__(self, context: Context, sql: str) -> None:
        super().__init__(sql)
        self.context = context
        self.markers = list(accumulate([text == "?" for text in self.texts]))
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
            return self._between(left, test)
        if test := self.take("LIKE", "NOT LIKE"):
            return self._like(left, test)
        if test := self.take("IN", "NOT IN"):
            return self._among(left, test)
        return ""

    def _between(self, left: Expr, test: str) -> str:
        low = self._sum()
        self.expect("AND")
        value, lowest, highest = self.compared(left, low, self._sum())
        return f"{value} {test} {lowest} AND {highest}"

    def _like(self, left: Expr, test: str) -> str:
        text, pattern = self.context.text(left), self.context.text(self._sum())
        if is_binary(text.type) or is_binary(pattern.type):
            raise unsupported("LIKE with binary data")
        escape = f" ESCAPE {self.value().sql}" if self.take("ESCAPE") else ""
        return f"{text.sql} {test} {pattern.sql}{escape}"

    def _among(self, left: Expr, test: str) -> str:
        if self.at_query():
            columns, source = self.enclosed(self.subquery)
            key, found = self.compared(left, Expr("", ROW, parts=tuple(columns)))
            return f"{key} {test} (SELECT {found[1:-1]} {source})"
        key, *items = self.compared(left, *self.enclosed(lambda: self.listed(self.value)))
        return f"{key} {test} ({', '.join(items)})"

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
        if self.ahead() in (",", ")"):  # most values are one token
            return self._signed()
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
            found = constants.number(self.context, sign.strip("+") + self.advance().text)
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

    def _string(self) -> Expr:
        prefix, text = self.next.text.partition("'")[0], self.string()
        if (prefix, text) == ("X", "00") and "CONCAT" in (self.texts[self.at - 2], self.next.text):
            return constants.characters(self.context, "\0")  # part of the text around it, in any code page
        return constants.hexadecimal(prefix, text) if "X" in prefix else constants.characters(self.context, text)

    def _primary(self) -> Expr:
        if self.next.kind == "STRING":
            return self._string()
        if self.at_query():
            return self._only(*self.enclosed(self.subquery))
        if self.next.text == "(":
            parts = self.enclosed(lambda: self.listed(self._either))
            return parts[0] if len(parts) == 1 else Expr("", ROW, parts=tuple(parts))
        if keyword := self.take(*_KEYWORDS):
            return self._after_keyword(keyword)
        if self.next.text in DATETIMES and self.tokens[self.at + 1].kind == "STRING":
            return FUNCTIONS[self.advance().text](self.context, self._string())
        return self._column_or_function()

    def _after_keyword(self, keyword: str) -> Expr:
        match keyword:
            case "?":
                return Expr(f"?{self.markers[self.at - 1]}", UNTYPED)
            case "NULL":
                return NULL
            case "TRUE" | "FALSE":
                return Expr("1" if keyword == "TRUE" else "0", DataType("BOOLEAN"))
            case "NEXT VALUE FOR" | "NEXTVAL FOR":
                return self.sequence_value(self.qualified())
            case "CASE":
                return self._case()
            case "CAST (":
                return self._cast()
            case "CURRENT":
                return self._register(self.expect(*_REGISTERS))
        return self._register(_ONE_WORD_REGISTERS[keyword])

    def _cast(self) -> Expr:
        value = self.value()
        self.expect("AS")
        type = self._type()
        self.expect(")")
        return self.context.cast(value, type)

    def _column_or_function(self) -> Expr:
        if self.next.text in _NO_COLUMNS:
            raise self.unexpected()
        names = [self.name()]
        while self.take("."):
            names.append(self.name())
        if self.take("("):
            return self._function(names[-1])
        self.loose.append(self.column(names))
        return self.loose[-1]

    def _only(self, columns: list[Expr], source: str) -> Expr:
        parts = []
        for column in columns:
            count, value = Expr("count(*)", BIGINT), column._replace(sql=f"max({column.sql})")
            call = self.context.call(_only_value, column.type, count, value, on_nulls=True)
            parts.append(Expr(f"(SELECT {call.sql} {source})", column.type))
        return parts[0] if len(parts) == 1 else Expr("", ROW, parts=tuple(parts))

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

    def _trim(self) -> Expr:
        """TRIM(LEADING '0' FROM x), in which all but x may be left out."""
        end = "BOTH"
        if self.ahead() == "FROM" or self.tokens[self.at + 1].kind == "STRING":
            end = self.take(*_ENDS) or end
        arguments = [] if self.sees("FROM") else [self.value()]
        if self.take("FROM"):
            arguments.insert(0, self.value())
        self.expect(")")
        return FUNCTIONS[_ENDS[end]](self.context, *arguments)

    def _strip(self) -> Expr:
        """STRIP(x, L, '0'), likewise."""
        arguments = [self.value()]
        end = self.expect(*_ENDS) if self.take(",") else "BOTH"
        if self.take(","):
            arguments.append(self.value())
        self.expect(")")
        return FUNCTIONS[_ENDS[end]](self.context, *arguments)

    def _function(self, name: str) -> Expr:
        if name in ("TRIM", "STRIP"):
            return self._trim() if name == "TRIM" else self._strip()
        if name in AGGREGATES:
            return self._aggregate(name)
        if name not in FUNCTIONS:
            raise unsupported(f"the function {name}")
        return _applied(name, partial(FUNCTIONS[name], self.context), self._arguments(name))

    def _arguments(self, function: str) -> list[Expr]:
        if self.take(")") or (function.startswith("COUNT") and self.take("* )")):
            return []
        arguments = [self.value()]
        # ISO is the form in which dates and times are kept.
        while not (function == "CHAR" and self.take(", ISO")) and self.take(","):
            arguments.append(self.value())
        self.expect(")")
        return arguments

    def _aggregate(self, name: str) -> Expr:
        outside = len(self.loose)
        distinct = "DISTINCT " if self.take("DISTINCT", "ALL") == "DISTINCT" else ""
        arguments = self._arguments(name)
        window = f" OVER ({self.enclosed(self._window)})" if self.take("OVER") else ""
        if not window:
            self.aggregated = True
            del self.loose[outside:]

        def over(function: str, argument: str) -> str:
            return f"{function}({distinct}{argument}){window}"

        return _applied(name, partial(AGGREGATES[name], self.context, over), arguments)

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


def _applied(name: str, function: Callable[..., Expr], arguments: list[Expr]) -> Expr:
    try:
        return function(*arguments)
    except TypeError:
        from inspect import signature  # which is slow to import, so the count is checked only now

        try:
            signature(function).bind(*arguments)
        except TypeError:
            raise unsupported(f"{name} with {len(arguments)} arguments") from None
        raise


def _only_value(count: int, value: object) -> object:
    if count > 1:
        raise Rejected(-811, "a subquery that stands for one value has more than one row")
    return value


def _in_halves(parts: list[Expr], join: Callable[[Expr, Expr], Expr]) -> Expr:
    """A long chain of one operator as a shallow tree, because SQLite limits the depth of an expression."""
    if len(parts) == 1:
        return parts[0]
    half = (len(parts) + 1) // 2
    return join(_in_halves(parts[:half], join), _in_halves(parts[half:], join))
