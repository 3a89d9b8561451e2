"""Objects as the catalog of Db2 for z/OS shows them."""

from collections.abc import Iterator

from asnutil.db2.model import LOBS, Column, Counter
from asnutil.sandbox.catalog.common import decimal, flag, length, numbering, scale
from asnutil.sandbox.objects import CatalogRow, Relation, Space

POOLS = {4: "BP0", 8: "BP8K0", 16: "BP16K0", 32: "BP32K"}
_TYPES = {
    "VARGRAPHIC": "VARG",
    "VARBINARY": "VARBIN",
    "TIMESTAMP": "TIMESTMP",
    "TIMESTAMP WITH TIME ZONE": "TIMESTZ",
    "REAL": "FLOAT",
    "DOUBLE": "FLOAT",
}
# Codes of SYSCOLUMNS.DEFAULT.
_TEMPORAL = {"ROW BEGIN": "Q", "ROW START": "Q", "ROW END": "R", "TRANSACTION START ID": "X"}
_GENERATED = {
    "ALWAYS": {"ROWID": "A", "TIMESTAMP": "E", "": "I"},
    "BY DEFAULT": {"ROWID": "D", "TIMESTAMP": "F", "": "J"},
}
_STRING_PREFIXES = {"X": "5", "BX": "5", "UX": "6"}


def _row(table: str, /, **values: object) -> CatalogRow:
    return ("SYSIBM", table), values


def space_rows(space: Space, tables: int) -> Iterator[CatalogRow]:
    yield _row(
        "SYSTABLESPACE",
        DBNAME=space.database,
        NAME=space.name,
        BPOOL=POOLS[space.page].ljust(8),
        PGSIZE=space.page,
        IMPLICIT=flag(space.implicit),
        TYPE=space.kind,
        NTABLES=tables,
        PARTITIONS=space.partitions,
    )
    for option in space.pending:
        names = {"DBNAME": space.database, "TSNAME": space.name, "OBJSCHEMA": space.database, "OBJNAME": space.name}
        yield _row("SYSPENDINGDDL", **names, OPTION_KEYWORD=option)


def counter_rows(counter: Counter, number: int) -> Iterator[CatalogRow]:
    yield _row(
        "SYSSEQUENCES",
        SCHEMA=counter.schema,
        NAME=f"SEQ{number:012}" if counter.column else counter.name,
        SEQTYPE="I" if counter.column else "S",
        SEQUENCEID=number,
        MAXASSIGNEDVAL=decimal(counter.reserved),
        RESTARTWITH=decimal(counter.restart),
        **numbering(counter),
    )
    if counter.column:
        names = {"DCREATOR": counter.schema, "DNAME": counter.name, "DCOLNAME": counter.column}
        yield _row("SYSSEQUENCESDEP", BSEQUENCEID=number, DTYPE="I", **names)


def relation_rows(relation: Relation) -> Iterator[CatalogRow]:
    schema, name = relation.key
    yield _table_row(relation)
    yield from _column_rows(relation)
    yield from _index_rows(relation)
    yield from _constraint_rows(relation)
    for (kind, grantee), flags in relation.privileges().items():
        letter = "L" if kind == "ROLE" else " "
        yield _row("SYSTABAUTH", TCREATOR=schema, TTNAME=name, GRANTEE=grantee, GRANTEETYPE=letter, **flags)
    for trigger in relation.triggers:
        yield _row(
            "SYSTRIGGERS",
            SCHEMA=trigger.schema,
            NAME=trigger.name,
            TBOWNER=schema,
            TBNAME=name,
            TRIGTIME=trigger.time,
            TRIGEVENT=trigger.event,
            STATEMENT=trigger.text,
        )
    if relation.table.kind == "V":
        yield _row("SYSVIEWS", CREATOR=schema, NAME=name)
        for base_schema, base_name in relation.bases:
            yield _row("SYSVIEWDEP", BCREATOR=base_schema, BNAME=base_name, DCREATOR=schema, DNAME=name)


def _table_row(relation: Relation) -> CatalogRow:
    table = relation.table
    base_schema, base_name = relation.bases[0] if table.kind == "A" and relation.bases else ("", "")
    incomplete = table.incomplete or relation.keys_pending or relation.lobs_pending
    return _row(
        "SYSTABLES",
        CREATOR=table.schema,
        NAME=table.name,
        OWNER=table.schema,
        TYPE=table.kind,
        DBNAME=table.database,
        TSNAME=table.tablespace,
        COLCOUNT=len(table.columns),
        KEYCOLUMNS=len(relation.primary_key),
        RECLENGTH=min(table.row_bytes, 32767),
        DATACAPTURE="Y" if table.data_capture else " ",
        STATUS="I" if incomplete else "X" if table.indexes else " ",
        TBCREATOR=base_schema,
        TBNAME=base_name,
        CREATEDTS=relation.created,
    )


def _column_rows(relation: Relation) -> Iterator[CatalogRow]:
    table, primary = relation.table, relation.primary_key
    for number, column in enumerate(table.columns.values(), 1):
        type = column.type
        code, value = _default(column, relation.expressions.get(column.name, ""))
        yield _row(
            "SYSCOLUMNS",
            TBCREATOR=table.schema,
            TBNAME=table.name,
            NAME=column.name,
            COLNO=number,
            COLTYPE=_TYPES.get(type.name, type.name).ljust(8),
            TYPENAME=type.name,
            LENGTH=4 if type.name in LOBS else length(type),
            LENGTH2=type.length if type.name in LOBS else 0,
            SCALE=scale(type),
            NULLS=flag(column.nullable),
            DEFAULT=code,
            DEFAULTVALUE=value,
            FOREIGNKEY="B" if type.bit else " ",
            CCSID=37 if type.name in ("CHAR", "VARCHAR", "CLOB") and not type.bit else 0,
            KEYSEQ=primary.index(column.name) + 1 if column.name in primary else 0,
        )


def _index_rows(relation: Relation) -> Iterator[CatalogRow]:
    table = relation.table
    for creator, index, nulls_distinct in relation.indexes:
        yield _row(
            "SYSINDEXES",
            CREATOR=creator,
            NAME=index.name,
            TBCREATOR=table.schema,
            TBNAME=table.name,
            DBNAME=table.database,
            UNIQUERULE="N" if index.unique and nulls_distinct else relation.unique_rule(index),
            COLCOUNT=len(index.columns),
        )
        for number, key in enumerate(index.columns, 1):
            yield _row(
                "SYSKEYS",
                IXCREATOR=creator,
                IXNAME=index.name,
                COLNAME=key,
                COLNO=list(table.columns).index(key) + 1,
                COLSEQ=number,
                ORDERING="D" if key in index.descending else "A",
            )


def _constraint_rows(relation: Relation) -> Iterator[CatalogRow]:
    schema, name = relation.key
    for unique in relation.table.indexes:
        names = {"TBCREATOR": schema, "TBNAME": name, "CONSTNAME": unique.name}
        yield _row("SYSTABCONST", **names, TYPE=unique.kind[0].upper(), COLCOUNT=len(unique.columns))
        for number, column in enumerate(unique.columns, 1):
            yield _row("SYSKEYCOLUSE", **names, COLNAME=column, COLSEQ=number)
    for key in relation.foreign_keys:
        names = {"CREATOR": schema, "TBNAME": name, "RELNAME": key.name}
        yield _row(
            "SYSRELS",
            **names,
            REFTBCREATOR=key.parent[0],
            REFTBNAME=key.parent[1],
            COLCOUNT=len(key.columns),
            DELETERULE=key.delete_rule,
            IXOWNER=key.parent_key[0],
            IXNAME=key.parent_key[1],
            ENFORCED=flag(key.enforced),
        )
        for number, column in enumerate(key.columns, 1):
            yield _row("SYSFOREIGNKEYS", **names, COLNAME=column, COLSEQ=number)


def _default(column: Column, expression: str) -> tuple[str, str]:
    """The code and the bare value."""
    text = column.default
    if column.computed:
        return (_TEMPORAL[expression], "") if expression in _TEMPORAL else ("a", expression)
    if column.generated:
        codes = _GENERATED[column.generated]
        return codes.get(column.type.name, codes[""]), ""
    if text is None:
        return flag(column.nullable), ""
    if text == column.type.implicit_default or text.startswith(("CURRENT TIME", "CURRENT DATE")):
        return "B" if column.nullable else "Y", ""
    return _constant(text)


def _constant(text: str) -> tuple[str, str]:
    if text.endswith("'"):
        prefix, _, value = text[:-1].partition("'")
        return _STRING_PREFIXES.get(prefix, "1"), value.replace("''", "'")
    if text[-1].isalpha():
        return "S" if text == "CURRENT SQLID" else "U", ""
    return "2" if "E" in text else "3" if "." in text else "4", text
