"""The unique indexes and foreign keys of the targets, and how many rows hold each value that a repair touches."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from asnutil.compare.workers import Worker
from asnutil.db2 import catalog
from asnutil.db2.database import read
from asnutil.db2.model import Column, ForeignKey, Key, dotted
from asnutil.db2.tokens import tokens
from asnutil.db2.values import Value, Values, fetched, form_of, plain, unpadded
from asnutil.messages import AsnError
from asnutil.repair.fixes import Fix
from asnutil.repair.targets import RepairTarget, reader

FEWER, MORE = -1, 1


class Columns(NamedTuple):
    table: Key
    names: tuple[str, ...]

    def __str__(self) -> str:
        return dotted(self.table)


class Slot(NamedTuple):
    """The rows that have these values in these columns."""

    columns: Columns
    values: Values


class Rule(NamedTuple):
    """After a fix, a slot must have from `least` to `most` rows."""

    slot: Slot
    least: int
    most: float
    reason: str  # why the fix is left otherwise
    own: Columns  # the columns of the fix's table that it is about

    @property
    def needs(self) -> int:
        """Which way the slot's rows must change, if it is broken."""
        return MORE if self.least else FEWER

    @property
    def is_unique(self) -> bool:
        return self.most == 1


class Effect(NamedTuple):
    changes: dict[Slot, int]  # rows more or fewer
    rules: list[Rule]


class _Demand(NamedTuple):
    """When a value comes to (MORE) or goes from (FEWER) some columns, a Rule holds for it in `other`."""

    when: int
    other: Columns
    least: int
    most: float
    reason: str
    of_nulls: bool = False  # whether it holds for a value with a null in it


class Constraints:
    def __init__(self, db: Worker, tables: Collection[Key]) -> None:
        self._db = db
        self._nulls_distinct = catalog.nulls_distinct(db, catalog.selection_of(tables))
        self._demands: dict[Key, dict[Columns, list[_Demand]]] = {}
        self._fillers: dict[RepairTarget, dict[str, Value]] = defaultdict(dict)
        self._rows: dict[Slot, int] = {}
        self.unread: dict[Columns, str] = {}  # and why
        self._keys: dict[Key, list[ForeignKey]] = defaultdict(list)
        for key in db.catalog.foreign_keys:
            if key.enforced and key.columns and key.parent_columns:
                for table in {key.child, key.parent}:
                    self._keys[table].append(key)

    # What a fix does

    def effect(self, fix: Fix) -> Effect:
        effect = Effect({}, [])
        for columns, demands in self._demands_on(fix.target).items():
            moved = Counter(self._values(fix.target, columns, fix.after))
            moved.subtract(self._values(fix.target, columns, fix.before))
            for values, rows in moved.items():
                if rows:
                    effect.changes[Slot(columns, values)] = rows
                    effect.rules.extend(_rules(demands, Slot(columns, values), rows))
        return effect

    def _demands_on(self, target: RepairTarget) -> dict[Columns, list[_Demand]]:
        table = target.table_key
        if table not in self._demands:
            found = self._demands[table] = defaultdict(list)
            for index in target.table.indexes:
                if index.unique:
                    columns = Columns(table, index.columns)
                    reason = f"another row keeps its value of the unique index {index.name}"
                    of_nulls = (table, index.name) not in self._nulls_distinct
                    found[columns].append(_Demand(MORE, columns, 0, 1, reason, of_nulls))
            for key in self._keys[table]:
                child, parent = Columns(key.child, key.columns), Columns(key.parent, key.parent_columns)
                if key.child == table:
                    reason = f"its parent in {parent} is missing (foreign key {key.name})"
                    found[child].append(_Demand(MORE, parent, 1, float("inf"), reason))
                if key.parent == table:
                    found[parent].append(_Demand(FEWER, child, 0, 0, _why_children_matter(key)))
        return self._demands[table]

    def _values(self, target: RepairTarget, columns: Columns, rows: Iterable[Values]) -> Iterator[Values]:
        """Nothing for a row in which Db2 makes one of them."""
        for row in rows:
            values = []
            for name in columns.names:
                n = target.positions.get(name)
                if n is not None and n < len(row):
                    values.append(row[n])
                elif n is not None and self._knows_filler(target, target.columns[n]):
                    values.append(self._fillers[target][name])
            if len(values) == len(columns.names):
                yield _comparable(values)

    def _knows_filler(self, target: RepairTarget, column: Column) -> bool:
        """Whether it is certain what a new row gets in a column that the source does not give."""
        fillers, constant = self._fillers[target], target.pair.request.constants.get(column.name)
        if column.name not in fillers:
            is_fixed = all(token.kind in ("STRING", "NUMBER", "SYMBOL") for token in tokens(column.default or ""))
            if not constant and (column.generated or not is_fixed):
                return False
            value = fetched(f"CAST({constant or column.default or 'NULL'} AS {column.type})", column.type)
            [(found,)] = read(self._db, f"the value of {column.name}", f"SELECT {value} FROM SYSIBM.SYSDUMMY1")
            fillers[column.name] = plain(form_of(column.type))(found)
        return True

    # What the target holds

    def rows(self, slot: Slot) -> int:
        """Before the repair."""
        if slot not in self._rows:
            self.count([slot])
        return self._rows[slot]

    def count(self, slots: Iterable[Slot]) -> None:
        """Many at once, so that `rows` costs no query."""
        wanted = defaultdict(list)
        for slot in slots:
            if slot not in self._rows:
                self._rows[slot] = 0
                wanted[slot.columns].append(slot.values)
        self._db.catalog.load(columns.table for columns in wanted)
        for columns, values in wanted.items():
            try:
                self._rows.update(self._counted(columns, values))
            except AsnError as error:
                self.unread[columns] = f"{columns} cannot be checked: {error.messages[0].text.rstrip('.')}"

    def _counted(self, columns: Columns, wanted: list[Values]) -> dict[Slot, int]:
        table, positions = self._db.catalog.table(columns.table), range(len(columns.names))
        assert table
        pair = reader(self._db, table, columns.names, positions)
        side, groups = pair.target, ", ".join(f"C{n}" for n in positions)

        def counted() -> dict[Slot, int]:
            found = {}
            for some in pair.key_lists(wanted):
                sql = f"SELECT {side.listed(positions)}, COUNT(*) FROM {side.rows} WHERE {pair.key_in(some)(side)}"
                for *values, rows in side.all(f"{sql} GROUP BY {groups}"):
                    [key] = pair.keys([[value] for value in values])
                    found[Slot(columns, _comparable(key))] = rows
            return found

        return self._db.start(counted).result()


def _rules(demands: list[_Demand], slot: Slot, rows: int) -> Iterator[Rule]:
    for demand in demands:
        if rows * demand.when > 0 and (demand.of_nulls or None not in slot.values):
            yield Rule(Slot(demand.other, slot.values), demand.least, demand.most, demand.reason, slot.columns)


def _why_children_matter(key: ForeignKey) -> str:
    child = dotted(key.child)
    if key.delete_rule in ("A", "R"):
        return f"rows of {child} refer to it (foreign key {key.name})"
    return f"rows of {child} refer to it, and a DELETE would cascade to them (foreign key {key.name})"


def _comparable(values: Iterable[Value]) -> Values:
    """A foreign key may join an integer to a DECIMAL, or a CHAR to a VARCHAR."""
    return tuple(str(value) if isinstance(value, int) else unpadded(value) for value in values)
