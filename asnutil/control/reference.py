"""REFERENCE=: the site's own DDL as the definition, whatever PTF it comes from."""

from collections.abc import Iterator
from functools import cache

from asnutil.control import levels
from asnutil.control.levels import V1021, Level
from asnutil.control.sides import QAPP, QCAP, SIDES, Side
from asnutil.control.site_ddl import UNFILLED, SiteDdl
from asnutil.control.table_definitions import Definition, Leeway, TableDefinition, built_in
from asnutil.db2.model import Column, Platform, Table
from asnutil.messages import Message, some
from asnutil.messages import control as msg

_SCHEMA_PLACEHOLDERS = {"CSH": QCAP, "CAPSCHEMA": QCAP, "ASH": QAPP, "APPSCHEMA": QAPP}
# A default would claim the level as soon as the column is added.
_NO_DEFAULT = ("CURRENT_LEVEL", "CONTROL_TABLES_LEVEL")


class Reference:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self._ddl = SiteDdl(name, text)
        self.level = max(self._ddl.levels, default=None)
        self._cached = cache(self._definition)

    def definition(self, side: Side, platform: Platform, level: Level) -> tuple[Definition, list[Message]]:
        definition, notes = self._cached(side, platform, level)
        return definition, list(notes)

    def _definition(self, side: Side, platform: Platform, level: Level) -> tuple[Definition, list[Message]]:
        notes: list[Message] = []
        given = self._tables(side, platform, notes)
        if side.parms not in given:
            raise msg.EMPTY_REFERENCE.error(reference=self.name, table=side.parms, engine=side.engine)
        known = built_in(side.name, platform, level)
        if level == V1021:
            tables = {name: _in_both(known.tables[name], given[name]) for name in given if name in known.tables}
        else:
            self._check_has_levels(side, given)
            tables = {name: _with_leeway(table, known.tables.get(name)) for name, table in given.items()}
        if platform == "zos":
            tables = {name: self._with_attributes(defined, given[name]) for name, defined in tables.items()}
        tables |= self._completion(known, built_in(side.name, platform, V1021), given, notes)
        return Definition(level, tables, known.familiar | self._names(given), self.name), notes

    def _check_has_levels(self, side: Side, given: dict[str, Table]) -> None:
        for table, column in ((side.parms, "CONTROL_TABLES_LEVEL"), (side.queues, side.queue_level)):
            if table in given and column not in given[table].columns:
                raise msg.OLD_REFERENCE.error(reference=self.name, table=table, column=column)

    def _with_attributes(self, defined: TableDefinition, given: Table) -> TableDefinition:
        clauses = self._ddl.tablespaces.get(given.tablespace)
        if clauses is None:
            return defined
        return defined._replace(attributes=tuple(clause for clause in clauses if UNFILLED not in clause))

    def _completion(
        self, known: Definition, old: Definition, given: dict[str, Table], notes: list[Message]
    ) -> dict[str, TableDefinition]:
        """The tables that the level changes and the reference lacks: a cut download must not give half a level."""
        lacking = [name for name in known.tables if name not in given]
        changed = [
            name for name in old.tables if name in lacking and old.tables[name].table != known.tables[name].table
        ]
        if changed:
            notes.append(msg.REFERENCE_COMPLETED(reference=self.name, tables=some(changed)))
        if unchecked := [name for name in lacking if name not in changed]:
            notes.append(msg.NOT_IN_REFERENCE(reference=self.name, tables=some(unchecked)))
        return {name: known.tables[name] for name in changed}

    def _names(self, given: dict[str, Table]) -> set[str]:
        """Of the tables of both sides, and of this side's columns."""
        columns = {f"{name}.{column}" for name, table in given.items() for column in table.columns}
        return columns | {name for _, name in self._ddl.tables}

    def _tables(self, side: Side, platform: Platform, notes: list[Message]) -> dict[str, Table]:
        found: dict[str, Table] = {}
        for table, its_side, assumed in self._sorted_by_side(platform, side):
            if its_side != side:
                continue
            if assumed:
                notes.append(msg.SIDE_ASSUMED(reference=self.name, table=table.name, engine=side.engine))
            if dict(found.setdefault(table.name, table).columns) != dict(table.columns):
                reason = "is defined again, in another schema and with other columns. Keep one schema's DDL"
                raise self._ddl.error(self._ddl.lines[table.key], f"{table.name} {reason}")
        return found

    def _sorted_by_side(self, platform: Platform, otherwise: Side) -> Iterator[tuple[Table, Side, bool]]:
        """Each table, its side, and whether that is assumed from the table before it."""
        sides = _sides_of_known_tables(platform)
        latest = next((sides[name] for _, name in self._ddl.tables if name in sides), otherwise)
        for (schema, name), table in self._ddl.tables.items():
            certain = sides.get(name) or self._side_of_schema(schema)
            latest = certain or latest
            yield table, latest, not certain

    def _side_of_schema(self, schema: str) -> Side | None:
        """A table that is new to us goes with the other tables of its schema."""
        if UNFILLED in schema and (marked := _SCHEMA_PLACEHOLDERS.get(schema.removeprefix(UNFILLED))):
            return marked
        present = [side for side in (QCAP, QAPP) if (schema, side.parms) in self._ddl.tables]
        return present[0] if len(present) == 1 else None


def _sides_of_known_tables(platform: Platform) -> dict[str, Side]:
    highest = levels.known(platform)[-1]
    familiar = {side: built_in(side.name, platform, highest).familiar for side in SIDES.values()}
    return {name: side for side, names in familiar.items() for name in names if "." not in name}


def _in_both(known: TableDefinition, given: Table) -> TableDefinition:
    """For tables at 1021: the items of that level that the reference confirms."""
    columns, leeway = {}, dict(known.leeway)
    for name, column in known.table.columns.items():
        if twin := given.columns.get(name):
            columns[name] = column if twin.type.holds(column.type) else column._replace(type=twin.type)
            leeway[name] = _allowing(leeway[name], column, twin)
    indexes = tuple(
        index
        for index in known.table.indexes
        if any(i.columns == index.columns and i.unique >= index.unique for i in given.indexes)
    )
    leeway = {item: allowed._replace(inferred=False) for item, allowed in leeway.items()}
    return TableDefinition(known.table._replace(columns=columns, indexes=indexes), leeway, on_demand=known.on_demand)


def _with_leeway(given: Table, known: TableDefinition | None) -> TableDefinition:
    """The reference shows new tables. What we know of migrated ones, and of renames, still holds."""
    known = known or TableDefinition(Table("", given.name, {}), {})
    aliases = {
        alias: name
        for name in known.table.columns
        for alias in (name, *known.leeway[name].also_names, *known.leeway[name].names_at_other_levels)
    }
    columns, leeway = {}, dict[str | tuple[str, ...], Leeway]()
    for column in given.columns.values():
        name = aliases.get(column.name, column.name)
        column = column._replace(name=name)
        written, column = column, column._replace(nullable=True, default=None) if name in _NO_DEFAULT else column
        columns[name] = column
        if name in known.table.columns:
            allowed = _allowing(known.leeway[name], written, known.table.columns[name])
            leeway[name] = allowed._replace(optional=False, inferred=False)
    table = Table(
        known.table.schema,
        given.name,
        columns,
        given.indexes,
        data_capture=given.data_capture or known.table.data_capture,
        volatile=given.volatile or known.table.volatile,
    )
    return TableDefinition(table, leeway, on_demand=known.on_demand)


def _allowing(leeway: Leeway, column: Column, other: Column) -> Leeway:
    return leeway._replace(
        also_defaults=(*leeway.also_defaults, other.default),
        any_nullability=leeway.any_nullability or column.nullable != other.nullable,
    )
