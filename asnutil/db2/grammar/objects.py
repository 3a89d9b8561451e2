"""The DDL of everything but tables."""

from collections.abc import Iterable

from asnutil.db2 import statements as st
from asnutil.db2.grammar import columns
from asnutil.db2.grammar.reader import Clause, DdlReader, joined
from asnutil.db2.model import DataType, Grant, Index

PRIVILEGES = ("SELECT", "INSERT", "UPDATE", "DELETE", "ALTER", "INDEX")  # that the catalog readers know
_TABLE_PRIVILEGES = ("ALL PRIVILEGES", "ALL", *PRIVILEGES, "CONTROL", "TRIGGER", "REFERENCES")
_DROPPED = ("TABLE", "VIEW", "ALIAS", "INDEX", "TRIGGER", "TABLESPACE", "DATABASE", "SEQUENCE")
_TRIGGER_TIMES = {"NO CASCADE BEFORE": "B", "BEFORE": "B", "AFTER": "A", "INSTEAD OF": "I"}


def create_index(reader: DdlReader) -> st.CreateIndex:
    if "TYPE" not in reader.opening:
        reader.at -= 1  # to UNIQUE or INDEX
    unique = reader.take("UNIQUE WHERE NOT NULL", "UNIQUE")
    reader.expect("INDEX")
    schema, name = reader.qualified()
    reader.expect("ON")
    table = reader.qualified()
    order = dict(reader.enclosed(lambda: reader.listed(lambda: _index_key(reader)))) if reader.sees("(") else {}
    descending = tuple(key for key, direction in order.items() if direction == "DESC")
    index = Index(name, "unique" if unique else "index", tuple(order), descending)
    storage = [joined(clause) for clause in reader.storage()]
    nulls_distinct = unique == "UNIQUE WHERE NOT NULL" or "EXCLUDE NULL KEYS" in storage
    return st.CreateIndex(schema, *table, index, nulls_distinct)


def _index_key(reader: DdlReader) -> tuple[str, str]:
    """A column, or the text of a function's call, and its direction."""
    key = reader.name()
    if reader.sees("("):
        key = f"{key} {joined(reader.group())}"
    return key, reader.take("ASC", "DESC", "RANDOM")


def alter_index(reader: DdlReader) -> st.Inert:
    reader.qualified()
    reader.storage()
    return st.Inert()


def _attributes(storage: Iterable[Clause]) -> tuple[str, ...]:
    return tuple(joined(clause).replace(" - ", " -") for clause in storage if clause[0].text != "IN")


def create_tablespace(reader: DdlReader) -> st.CreateTablespace:
    name, storage = reader.name(), reader.storage()
    database = next((clause[1].name for clause in storage if clause[0].text == "IN" and len(clause) == 2), "")
    return st.CreateTablespace(database, name, _attributes(storage), "LOB" in reader.opening)


def alter_tablespace(reader: DdlReader) -> st.AlterTablespace:
    name = reader.qualified()
    return st.AlterTablespace(*name, tuple(token.text for token in reader.rest_of_one_statement()))


def create_database(reader: DdlReader) -> st.CreateDatabase:
    name = reader.name()
    reader.storage()
    return st.CreateDatabase(name)


def create_view(reader: DdlReader) -> st.CreateView:
    name, names = reader.qualified(), reader.names()
    reader.expect("AS")
    rest = reader.rest_of_one_statement()
    query = reader.sql[rest[0].at :] if rest else ""
    return st.CreateView(name, tuple(names), query, "REPLACE" in reader.opening)


def create_alias(reader: DdlReader) -> st.CreateAlias:
    name = reader.qualified()
    reader.expect("FOR TABLE", "FOR")
    return st.CreateAlias(name, reader.qualified())


def create_trigger(reader: DdlReader) -> st.CreateTrigger:
    name = reader.qualified()
    if reader.take("VERSION"):
        reader.name()
    time = _TRIGGER_TIMES[reader.expect(*_TRIGGER_TIMES)]
    events = [_trigger_event(reader)]
    while reader.take("OR"):
        events.append(_trigger_event(reader))
    reader.expect("ON")
    table = reader.qualified()
    reader.rest()
    event = events[0][0] if len(events) == 1 else "M"
    return st.CreateTrigger(name, table, reader.sql, "REPLACE" in reader.opening, time, event)


def _trigger_event(reader: DdlReader) -> str:
    event = reader.expect("INSERT", "DELETE", "UPDATE")
    if reader.take("OF"):
        reader.listed(reader.name)
    return event


def create_sequence(reader: DdlReader) -> st.CreateSequence:
    name, before = reader.qualified(), columns.numbering(reader)
    data_type = columns.column_type(reader) if reader.take("AS") else DataType("INTEGER")
    reader.take(",")
    return st.CreateSequence(name, data_type, before | columns.numbering(reader), "REPLACE" in reader.opening)


def alter_sequence(reader: DdlReader) -> st.AlterSequence:
    name = reader.qualified()
    if not reader.sees(*columns.NUMBERING_OPTIONS):
        raise reader.unexpected()
    return st.AlterSequence(name, columns.numbering(reader))


def drop(reader: DdlReader) -> st.Drop:
    kind, if_exists = reader.expect(*_DROPPED), bool(reader.take("IF EXISTS"))
    name = reader.qualified()
    if kind == "SEQUENCE":
        reader.take("RESTRICT")
    return st.Drop(kind, name, if_exists or bool(reader.take("IF EXISTS")))


def authorize(reader: DdlReader) -> st.Authorize | st.Inert:
    if not reader.sees(*_TABLE_PRIVILEGES):
        reader.name()
        return inert(reader)
    words = set(reader.listed(lambda: _privilege(reader)))
    if "" in words:  # one that no table has, such as USAGE
        return inert(reader)
    reader.expect("ON")
    if reader.take("TABLE", "SEQUENCE", "PACKAGE", "INDEX") not in ("TABLE", ""):
        return inert(reader)
    revoke, tables = reader.opening == ["REVOKE"], reader.listed(reader.qualified)
    reader.expect("FROM" if revoke else "TO")
    grantees = reader.listed(lambda: _grantee(reader))
    grantable = reader.take("BY ALL" if revoke else "WITH GRANT OPTION") == "WITH GRANT OPTION"
    privileges = tuple(name for name in PRIVILEGES if words & {name, "ALL", "ALL PRIVILEGES", "CONTROL"})
    grants = tuple(Grant(kind, name, privileges, grantable) for kind, name in grantees)
    return st.Authorize(tuple(tables), grants, revoke)


def _privilege(reader: DdlReader) -> str:
    word = reader.take(*_TABLE_PRIVILEGES)
    return f"{word} OF SOME COLUMNS" if reader.names() else word


def _grantee(reader: DdlReader) -> tuple[str, str]:
    kind = reader.take("USER", "GROUP", "ROLE") if reader.is_name(ahead=1) else ""
    return kind, reader.name()


def inert(reader: DdlReader) -> st.Inert:
    reader.rest_of_one_statement()
    return st.Inert()


def routine(reader: DdlReader) -> st.Routine:
    reader.rest()
    return st.Routine(" ".join(reader.opening))
