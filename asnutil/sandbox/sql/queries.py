"""Db2's queries, translated for SQLite. Every name is resolved here: SQLite takes an unknown one for a string."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from asnutil.db2.model import DataType, Name
from asnutil.sandbox import counters
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.objects import Relation
from asnutil.sandbox.sql.expressions import Expressions
from asnutil.sandbox.sql.typed_sql import Expr
from asnutil.sandbox.storage import stored_name, table_name
from asnutil.sandbox.subsystem import Subsystem

_NO_ALIASES = frozenset(
    """FROM WHERE GROUP HAVING ORDER FETCH LIMIT OFFSET UNION EXCEPT INTERSECT WITH FOR OPTIMIZE ON JOIN INNER LEFT
    RIGHT FULL CROSS SET SKIP INTO""".split()  # noqa: SIM905
)
_JOINS = (
    "JOIN",
    "INNER JOIN",
    "CROSS JOIN",
    *(f"{s}{o} JOIN" for s in ("LEFT", "RIGHT", "FULL") for o in ("", " OUTER")),
)
# The catalog table that holds a function's rows, and how many of its first columns the arguments select by.
_TABLE_FUNCTIONS = {
    "ADMIN_GET_TAB_INFO": (("SYSIBMADM", "ADMINTABINFO"), 2),
    "MON_GET_UNIT_OF_WORK": (("SYSPROC", "MON_GET_UNIT_OF_WORK"), 0),
}
_SET_OPERATORS = ("UNION ALL", "UNION", "EXCEPT", "INTERSECT")


class FromTable(NamedTuple):
    """A table of a FROM clause."""

    name: Name  # as it may qualify a column
    columns: dict[str, list[Expr]]  # several, where a subquery gives a name twice
    ordered: Sequence[Expr]


class Select(NamedTuple):
    """Not yet text, because a UNION may still change the types of its items."""

    items: Sequence[Expr]
    rest: str
    head: str = "SELECT"

    @property
    def sql(self) -> str:
        return f"{self.head} {', '.join(f'{item.key} AS c{n}' for n, item in enumerate(self.items))} {self.rest}"


class Queries(Expressions):
    def __init__(self, subsystem: Subsystem, sql: str, schema: str = "", numbers: Iterator[int] | None = None) -> None:
        super().__init__(subsystem.context, sql)
        self.subsystem, self.schema = subsystem, schema or subsystem.context.schema
        self.numbers = numbers or count(1)
        self.scopes: list[list[FromTable]] = []
        self.filters: list[str] = []  # what the table functions of this FROM clause add to its WHERE
        self.named: dict[str, tuple[str, Sequence[Expr]]] = {}  # by WITH
        self.drawn: dict[Name, int] = {}  # the sequences of this row, and where each is named
        self.used: dict[Name, int] = {}  # each with its number of columns; a view sees no more than it first did

    # Names

    def column(self, names: list[str]) -> Expr:
        for scope in reversed(self.scopes):
            found = [column for source in _matching(scope, names[:-1]) for column in source.columns.get(names[-1], ())]
            if len(found) > 1:
                raise Rejected(-203, f"the column {'.'.join(names)} is ambiguous")
            if found:
                return found[0]
        raise Rejected(-206, f"{'.'.join(names)} is not a column of a table in this statement")

    def relation(self, name: Name) -> Relation:
        relation = self.subsystem.existing((name[0] or self.schema, name[1]))
        self.used.setdefault(relation.key, len(relation.table.columns))
        if relation.table.kind in "AV" and not relation.query and not (relation.table.kind == "A" and relation.bases):
            raise unsupported(f"{relation.table}, which was copied without its definition,")
        if relation.table.kind == "A":
            return self.relation(relation.bases[0])
        self.subsystem.check_access(relation)
        return relation

    def alias(self) -> str:
        word = self.next.kind == "WORD" and self.next.text not in _NO_ALIASES
        return self.name() if self.take("AS") or word or self.next.kind == "QUOTED" else ""

    def expose(self, name: Name, columns: Sequence[Expr], prefix: str) -> None:
        """Let the statement see these columns, under the names that follow in it if any do."""
        if alias := self.alias():
            name, columns = ("", alias), renamed(columns, self.names())
        self.add_source(name, columns, prefix)

    def add_source(self, name: Name, columns: Sequence[Expr], prefix: str) -> None:
        source = FromTable(name, {}, [column._replace(sql=f"{prefix}.{column.sql}") for column in columns])
        for column in source.ordered:
            source.columns.setdefault(column.name, []).append(column)
        self.scopes[-1].append(source)

    def sequence_value(self, name: Name) -> Expr:
        name = name[0] or self.schema, name[1]
        if self.drawn.setdefault(name, self.at) != self.at:  # Db2 gives both the same value
            raise unsupported(f"NEXT VALUE FOR {'.'.join(name)} twice in one row")
        return self.next_value(counters.SEQUENCE, name)

    def next_value(self, kind: str, name: Name) -> Expr:
        type = counters.existing(self.subsystem, kind, name).type
        call = self.context.call(_drawn, type, given=(self.subsystem, kind, name, type), volatile=True)
        return call._replace(nullable=False)

    # FROM

    def _joined(self) -> str:
        sql, outer = self._table(), False
        while join := self.take(*_JOINS):
            outer |= join.startswith(("RIGHT", "FULL"))
            sql += f" {'JOIN' if join == 'CROSS JOIN' else join} {self._table()}"
            if join != "CROSS JOIN":
                sql += f" {self.expect('ON')} {self.condition()}"
        return f"({sql})" if outer else sql  # in SQLite a comma binds as tightly as JOIN

    def _table(self) -> str:
        name = ("", "")
        columns: Sequence[Expr]
        if self.take("TABLE ("):
            return self._table_function()
        if form := self.take("LATERAL", "FINAL TABLE", "NEW TABLE", "OLD TABLE"):
            raise unsupported(form)
        if self.next.text == "(":
            if not self.at_query() and self.ahead() != "(":
                return f"({self.enclosed(self._joined)})"
            siblings = self.scopes.pop()
            select = self.enclosed(self.query)
            self.scopes.append(siblings)
            sql, columns = f"({select.sql})", _results(select)
        elif not (name := self.qualified())[0] and name[1] in self.named:
            sql, columns = self.named[name[1]]
        else:
            sql, columns = self._contents(self.relation(name))
        prefix = f"t{next(self.numbers)}"
        self.expose((name[0] or self.schema, name[1]), columns, prefix)
        return f"{sql} AS {prefix}"

    def _table_function(self) -> str:
        name = self.qualified()[1]
        if name not in _TABLE_FUNCTIONS or self.context.platform != "luw":
            raise unsupported(f"TABLE ({name} ...)")
        table, selected = _TABLE_FUNCTIONS[name]
        arguments = self.enclosed(lambda: self.listed(self.value))
        self.expect(")")
        sql, columns = self._contents(self.relation(table))
        prefix = f"t{next(self.numbers)}"
        self.expose(("", name), columns, prefix)
        for column, argument in zip(self.scopes[-1][-1].ordered[:selected], arguments, strict=False):
            if argument.sql not in ("NULL", "''"):  # which mean all
                self.filters.append(" = ".join(self.compared(column, argument)))
        return f"{sql} AS {prefix}"

    def _contents(self, relation: Relation) -> tuple[str, Sequence[Expr]]:
        if relation.table.kind == "V":
            view = Queries(self.subsystem, relation.query, relation.default_schema, self.numbers)
            view.used = dict(zip(relation.bases, relation.widths, strict=False))
            select = view.query()
            return f"({select.sql})", renamed(_results(select), list(relation.table.columns))
        columns = stored_columns(relation)[: self.used[relation.key]]
        if relation.stored:
            return table_name(relation.key), columns
        return f"(SELECT {', '.join(f'NULL AS {column.sql}' for column in columns) or 1} WHERE 0)", columns

    # Queries

    def subquery(self) -> tuple[list[Expr], str]:
        select = self._wrapped(self.query())
        return list(select.items), select.rest

    def _wrapped(self, select: Select) -> Select:
        prefix = f"t{next(self.numbers)}"
        items = [column._replace(sql=f"{prefix}.{column.sql}") for column in _results(select)]
        return Select(items, f"FROM ({select.sql}) AS {prefix}")

    def query(self, defining: tuple[str, str, list[str]] | None = None) -> Select:
        outer = dict(self.named)
        common = ", ".join(self.listed(self._common_table)) if self.take("WITH") else ""
        self.scopes.append([])
        selects, operators = [self._select()], [""]
        if defining:  # it may refer to itself from here on
            self.named[defining[0]] = defining[1], renamed(_results(selects[0]), defining[2])
        while operator := self.take(*_SET_OPERATORS):
            if operator == "INTERSECT" and set(operators) - {"", operator}:
                raise unsupported("INTERSECT after another set operator, without parentheses,")
            self.scopes[-1] = []
            operators.append(operator)
            selects.append(self._select())
        select = selects[0] if len(selects) == 1 else self._combined(selects, operators)
        if len(selects) > 1 and not defining:
            select, self.scopes[-1] = self._wrapped(select), []
        select = select._replace(rest=f"{select.rest} {self._order_and_limit(select.items)}")
        self.scopes.pop()
        self.named = outer
        return select._replace(head=f"WITH {common} {select.head}") if common else select

    def _common_table(self) -> str:
        name, label, names = self.name(), f"w{next(self.numbers)}", self.names()
        self.expect("AS")
        select = self.enclosed(lambda: self.query((name, label, names)))
        self.named[name] = label, renamed(_results(select), names)
        return f"{label} AS ({select.sql})"

    def _combined(self, selects: list[Select], operators: list[str]) -> Select:
        rows = self.aligned([select.items for select in selects])
        first, *others = (select._replace(items=row) for select, row in zip(selects, rows, strict=True))
        rest = (f"{operator} {other.sql}" for operator, other in zip(operators[1:], others, strict=True))
        return first._replace(rest=" ".join([first.rest, *rest]))

    def aligned(self, rows: Sequence[Sequence[Expr]]) -> list[list[Expr]]:
        if len(set(map(len, rows))) > 1:
            raise Rejected(-421, "the rows differ in their number of columns")
        columns = [self.context.unify(column) for column in zip(*rows, strict=True)]
        return [[item._replace(nullable=True) for item in row] for row in zip(*columns, strict=True)]

    def _select(self) -> Select:
        if self.next.text == "(":
            return self._wrapped(self.enclosed(self.query))
        if self.take("VALUES"):
            return self._values()
        self.expect("SELECT")
        head = "SELECT DISTINCT" if self.take("DISTINCT", "ALL") == "DISTINCT" else "SELECT"
        outer_filters, outer_aggregated = self.filters, self.aggregated
        # FROM is read first, because it gives the items their names.
        items_at, from_at = self.at, self.find("FROM")
        self.at, self.filters = from_at, []
        rest = self._from()
        where_at, self.at = self.at, items_at
        self.aggregated, earlier = False, len(self.loose)
        items = [item for group in self.listed(self._items) for item in group]
        shown = self.loose[earlier:]
        if self.at != from_at:
            raise self.unexpected()
        self.at = where_at
        rest += self.where(*self.filters) + self._grouping(shown)
        self.filters, self.aggregated = outer_filters, outer_aggregated
        return Select(items, rest, head)

    def _values(self) -> Select:
        rows = self.aligned([row.parts or [row] for row in self.listed(self._sum)])
        if len(rows) > 1 and self.context.platform == "zos":
            raise Rejected(-104, "in a query, Db2 for z/OS has no VALUES of several rows; use UNION ALL")
        listed = ", ".join(f"({', '.join(item.sql for item in row)})" for row in rows)
        return Select([Expr(f"column{n}", item.type) for n, item in enumerate(rows[0], 1)], f"FROM (VALUES {listed})")

    def _from(self) -> str:
        start = self.at
        sql = f"{self.expect('FROM')} {', '.join(self.listed(self._joined))}"
        if not {"LEFT", "RIGHT", "FULL"}.isdisjoint(self.texts[start : self.at]):
            self.scopes[-1] = [_nullable(source) for source in self.scopes[-1]]
        return sql

    def _grouping(self, shown: list[Expr]) -> str:
        sql, start = "", len(self.loose)
        if self.take("GROUP BY"):
            sql = " GROUP BY " + ", ".join(f"+{i.key}" if i.sql.isdigit() else i.key for i in self.listed(self.value))
        grouped, start = self.loose[start:], len(self.loose)
        if self.take("HAVING"):
            sql += f" HAVING {self.condition()}"
        if sql or self.aggregated:
            self._check_grouped(shown + self.loose[start:], grouped)
        return sql

    def _check_grouped(self, used: list[Expr], grouped: list[Expr]) -> None:
        """For a column that is neither grouped nor aggregated, SQLite would show the value of any row."""
        own = {column.sql for source in self.scopes[-1] for column in source.ordered}
        ungrouped = own - {column.sql for column in grouped}
        for column in used:
            if column.sql in ungrouped:
                code = -122 if self.context.platform == "zos" else -119
                raise Rejected(code, f"{column.name} is neither in GROUP BY nor inside an aggregate", "42803")

    def where(self, *conditions: str) -> str:
        conditions += (self.condition(),) if self.take("WHERE") else ()
        return f" WHERE {' AND '.join(conditions)}" if conditions else ""

    def _items(self) -> Sequence[Expr]:
        start, qualifiers = self.at, []
        while self.next.kind in ("WORD", "QUOTED") and self.ahead() == ".":
            qualifiers.append(self.name())
            self.advance()
        if self.take("*"):
            if not (sources := _matching(self.scopes[-1], qualifiers)):
                raise Rejected(-206, f"{'.'.join(qualifiers)} is not a table of this statement")
            columns = [column for source in sources for column in source.ordered]
            self.loose += columns
            return columns
        self.at = start
        value = self.value()
        return [value._replace(name=self.alias() or value.name)]

    def _order_and_limit(self, items: Sequence[Expr]) -> str:
        def sort_key() -> Expr:
            alone = self.ahead() in ("", ",", ")", "ASC", "DESC", "NULLS") or self.ahead() in _NO_ALIASES
            named = [n for n, item in enumerate(items, 1) if item.name == self.next.name]
            if not alone or not (named or self.next.kind == "NUMBER"):
                return self.value()
            position = self.integer() if self.next.kind == "NUMBER" else self.advance() and named[0]
            if not 0 < position <= len(items):
                raise Rejected(-125, f"ORDER BY {position} is not a column of the result", "42805")
            return items[position - 1]._replace(sql=str(position))

        order = self.order_by(sort_key) if self.take("ORDER BY") else ""
        limit = self.integer() if self.take("LIMIT") else -1
        offset = self.integer() if self.take("OFFSET") else 0
        self.take("ROWS", "ROW")
        if self.take("FETCH FIRST", "FETCH NEXT"):
            limit = self.integer() if self.next.kind == "NUMBER" else 1
            self.expect("ROWS ONLY", "ROW ONLY")
        return order if (limit, offset) == (-1, 0) else f"{order} LIMIT {limit} OFFSET {offset}"

    def finish(self) -> None:
        """The clauses at a statement's end that say how to read, not what."""
        while clause := self.take("FOR READ ONLY", "FOR FETCH ONLY", "WITH", "OPTIMIZE FOR"):
            if clause == "WITH":
                self.expect("UR", "CS", "RS", "RR")
            elif clause == "OPTIMIZE FOR":
                self.integer()
                self.expect("ROWS", "ROW")
        self.end()


def _drawn(subsystem: Subsystem, kind: str, name: Name, type: DataType) -> int | str:
    value = counters.draw(subsystem, kind, name)
    if kind == counters.IDENTITY:
        subsystem.context.last_identity = value
    return str(value) if type.name == "DECIMAL" else value


def stored_columns(relation: Relation) -> list[Expr]:
    return [Expr(stored_name(c.name), c.type, c.name, c.nullable) for c in relation.table.columns.values()]


def renamed(columns: Sequence[Expr], names: Sequence[str]) -> Sequence[Expr]:
    if names and len(names) != len(columns):
        raise Rejected(-158, "the number of column names is not that of the query's columns", "42811")
    return [column._replace(name=name) for column, name in zip(columns, names, strict=False)] or columns


def _results(select: Select) -> list[Expr]:
    return [item._replace(sql=f"c{n}") for n, item in enumerate(select.items)]


def _matching(scope: list[FromTable], qualifiers: list[str]) -> list[FromTable]:
    return [source for source in scope if not qualifiers or list(source.name[-len(qualifiers) :]) == qualifiers]


def _nullable(source: FromTable) -> FromTable:
    columns = {name: [c._replace(nullable=True) for c in same] for name, same in source.columns.items()}
    return FromTable(source.name, columns, [column._replace(nullable=True) for column in source.ordered])
