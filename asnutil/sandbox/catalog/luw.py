"""Objects as the catalog of Db2 for Linux, UNIX and Windows shows them."""

from collections.abc import Iterator

from asnutil.db2.model import Column, Counter, DataType
from asnutil.sandbox.catalog.common import decimal, flag, length, numbering, scale
from asnutil.sandbox.objects import CatalogRow, Relation, Space
from asnutil.sandbox.sql.values import is_binary, is_string

_GENERATED = {"ALWAYS": "A", "BY DEFAULT": "D", "": " "}
_TEMPORAL = {
    "ROW BEGIN": "ROWBEGIN",
    "ROW START": "ROWBEGIN",
    "ROW END": "ROWEND",
    "TRANSACTION START ID": "TRANSACTIONSTARTID",
}


def _row(table: str, /, **values: object) -> CatalogRow:
    return ("SYSCAT", table), values


def _padded(schema: str) -> str:
    return schema.ljust(8)


def _names(relation: Relation) -> dict[str, object]:
    return {"TABSCHEMA": _padded(relation.table.schema), "TABNAME": relation.table.name}


def space_rows(space: Space) -> Iterator[CatalogRow]:
    yield _row("TABLESPACES", TBSPACE=space.name, PAGESIZE=space.page * 1024)


def counter_rows(counter: Counter, number: int) -> Iterator[CatalogRow]:
    next_block = counter._replace(restart=None).next_value  # a RESTART shows only once a value is drawn
    shared = {**numbering(counter), "NEXTCACHEFIRSTVALUE": decimal(next_block), "SEQID": number}
    schema = _padded(counter.schema)
    if counter.column:
        yield _row("COLIDENTATTRIBUTES", TABSCHEMA=schema, TABNAME=counter.name, COLNAME=counter.column, **shared)
        yield _row("SEQUENCES", SEQSCHEMA=schema, SEQNAME=f"SQL{number:015}", SEQTYPE="I", **shared)
    else:
        yield _row("SEQUENCES", SEQSCHEMA=schema, SEQNAME=counter.name, SEQTYPE="S", **shared)


def relation_rows(relation: Relation) -> Iterator[CatalogRow]:
    table, names = relation.table, _names(relation)
    yield from _table_rows(relation)
    for number, column in enumerate(table.columns.values()):
        yield _row("COLUMNS", **names, COLNO=number, **_column_values(relation, column))
    yield from _index_rows(relation)
    yield from _constraint_rows(relation)
    for (kind, grantee), flags in relation.privileges().items():
        letter = "G" if grantee == "PUBLIC" else (kind or "USER")[0]
        yield _row("TABAUTH", **names, GRANTEE=_padded(grantee), GRANTEETYPE=letter, **flags)
    for trigger in relation.triggers:
        yield _row(
            "TRIGGERS",
            **names,
            TRIGSCHEMA=_padded(trigger.schema),
            TRIGNAME=trigger.name,
            TRIGTIME=trigger.time,
            TRIGEVENT=trigger.event,
            TEXT=trigger.text,
        )
    if table.kind == "V":
        yield _row("VIEWS", VIEWSCHEMA=_padded(table.schema), VIEWNAME=table.name)
        for schema, name in relation.bases:
            yield _row("TABDEP", **names, BSCHEMA=_padded(schema), BNAME=name)


def _table_rows(relation: Relation) -> Iterator[CatalogRow]:
    table, names = relation.table, _names(relation)
    base = relation.bases[0] if table.kind == "A" and relation.bases else None
    yield _row(
        "TABLES",
        **names,
        TYPE=table.kind,
        TBSPACE=table.tablespace or None,
        COLCOUNT=len(table.columns),
        KEYCOLUMNS=len(relation.primary_key),
        DATACAPTURE=flag(table.data_capture),
        TABLEORG="R" if table.kind == "T" else "N",
        BASE_TABSCHEMA=base and _padded(base[0]),
        BASE_TABNAME=base and base[1],
        CREATE_TIME=relation.created,
    )
    if table.kind == "T":
        pending = relation.reorg_pending
        state = {"REORG_PENDING": flag(pending), "NUM_REORG_REC_ALTERS": int(pending)}
        yield ("SYSIBMADM", "ADMINTABINFO"), {**names, **state}


def _column_values(relation: Relation, column: Column) -> dict[str, object]:
    type, primary = column.type, relation.primary_key
    values: dict[str, object] = {
        "COLNAME": column.name,
        "TYPENAME": "CHARACTER" if type.name == "CHAR" else type.name,
        "LENGTH": length(type),
        "SCALE": scale(type),
        "CODEPAGE": _code_page(type),
        "NULLS": flag(column.nullable),
        "DEFAULT": column.default,
        "GENERATED": _GENERATED[column.generated],
        "KEYSEQ": primary.index(column.name) + 1 if column.name in primary else None,
    }
    expression = relation.expressions.get(column.name, "")
    if expression in _TEMPORAL:
        values[_TEMPORAL[expression]] = "Y"
    elif expression:
        values["TEXT"] = f"AS ({expression})"
    elif column.generated and not column.computed:
        values["IDENTITY" if column.identity else "ROWCHANGETIMESTAMP"] = "Y"
    return values


def _code_page(type: DataType) -> int:
    if is_binary(type) or not is_string(type):
        return 0
    return 1200 if type.name.endswith(("GRAPHIC", "DBCLOB")) else 1208


def _index_rows(relation: Relation) -> Iterator[CatalogRow]:
    for schema, index, _ in relation.indexes:
        index_names = {"INDSCHEMA": _padded(schema), "INDNAME": index.name}
        yield _row(
            "INDEXES",
            **_names(relation),
            **index_names,
            UNIQUERULE=relation.unique_rule(index),
            COLCOUNT=len(index.columns),
            COLNAMES="".join(("-" if key in index.descending else "+") + key for key in index.columns),
        )
        for number, key in enumerate(index.columns, 1):
            order = "D" if key in index.descending else "A"
            yield _row("INDEXCOLUSE", **index_names, COLNAME=key, COLSEQ=number, COLORDER=order)


def _constraint_rows(relation: Relation) -> Iterator[CatalogRow]:
    names = _names(relation)

    def constraint(name: str, letter: str, columns: tuple[str, ...], enforced: bool = True) -> Iterator[CatalogRow]:
        yield _row("TABCONST", **names, CONSTNAME=name, TYPE=letter, ENFORCED=flag(enforced))
        for number, column in enumerate(columns, 1):
            yield _row("KEYCOLUSE", **names, CONSTNAME=name, COLNAME=column, COLSEQ=number)

    for unique in relation.table.indexes:
        yield from constraint(unique.name, unique.kind[0].upper(), unique.columns)
    for key in relation.foreign_keys:
        yield from constraint(key.name, "F", key.columns, key.enforced)
        yield _row(
            "REFERENCES",
            **names,
            CONSTNAME=key.name,
            REFTABSCHEMA=_padded(key.parent[0]),
            REFTABNAME=key.parent[1],
            REFKEYNAME=key.parent_key[1],
            COLCOUNT=len(key.columns),
            DELETERULE=key.delete_rule,
        )
