"""Objects as the catalog of Db2 for Linux, UNIX and Windows shows them. It pads a schema to 8 characters."""

from collections.abc import Iterator

from asnutil.db2.model import DataType
from asnutil.sandbox.objects import CatalogRow, Relation, Space
from asnutil.sandbox.sql.values import is_binary, is_string


def _row(table: str, **values: object) -> CatalogRow:
    return ("SYSCAT", table), values


def space_row(space: Space) -> CatalogRow:
    return _row("TABLESPACES", TBSPACE=space.name, PAGESIZE=space.page * 1024)


def relation_rows(relation: Relation) -> Iterator[CatalogRow]:
    table, primary = relation.table, relation.primary_key
    names: dict[str, object] = {"TABSCHEMA": table.schema.ljust(8), "TABNAME": table.name}
    base = relation.bases[0] if table.kind == "A" and relation.bases else None
    yield _row(
        "TABLES",
        **names,
        TYPE=table.kind,
        TBSPACE=table.tablespace or None,
        COLCOUNT=len(table.columns),
        KEYCOLUMNS=len(primary),
        DATACAPTURE="NY"[table.data_capture],
        TABLEORG="R" if table.kind == "T" else "N",
        BASE_TABSCHEMA=base and base[0].ljust(8),
        BASE_TABNAME=base and base[1],
    )
    if table.kind == "T":
        pending = relation.reorg_pending
        yield ("SYSIBMADM", "ADMINTABINFO"), {**names, "REORG_PENDING": "NY"[pending], "NUM_REORG_REC_ALTERS": +pending}
    for number, column in enumerate(table.columns.values()):
        type = column.type
        yield _row(
            "COLUMNS",
            **names,
            COLNAME=column.name,
            COLNO=number,
            TYPENAME="CHARACTER" if type.name == "CHAR" else type.name,
            LENGTH=_length(type),
            SCALE=type.length if type.name == "TIMESTAMP" else type.scale,
            CODEPAGE=0
            if is_binary(type) or not is_string(type)
            else 1200
            if type.name.endswith(("GRAPHIC", "DBCLOB"))
            else 1208,
            NULLS="NY"[column.nullable],
            DEFAULT=column.default,
            GENERATED={"ALWAYS": "A", "BY DEFAULT": "D"}.get(column.generated, " "),
            IDENTITY="NY"[bool(column.generated) and type.name != "TIMESTAMP"],
            KEYSEQ=primary.index(column.name) + 1 if column.name in primary else None,
        )
    for schema, index, _ in relation.indexes:
        index_names = {"INDSCHEMA": schema.ljust(8), "INDNAME": index.name}
        yield _row(
            "INDEXES",
            **names,
            **index_names,
            UNIQUERULE=relation.unique_rule(index),
            COLCOUNT=len(index.columns),
            COLNAMES="".join("+-"[key in index.descending] + key for key in index.columns),
        )
        for number, key in enumerate(index.columns, 1):
            yield _row("INDEXCOLUSE", **index_names, COLNAME=key, COLSEQ=number, COLORDER="AD"[key in index.descending])
    for constraint in table.indexes:
        yield _row("TABCONST", **names, CONSTNAME=constraint.name, TYPE=constraint.kind[0].upper())
        for number, key in enumerate(constraint.columns, 1):
            yield _row("KEYCOLUSE", **names, CONSTNAME=constraint.name, COLNAME=key, COLSEQ=number)
    for label, parent, rule in relation.foreign_keys:
        yield _row(
            "REFERENCES",
            **names,
            CONSTNAME=label,
            REFTABSCHEMA=parent[0].ljust(8),
            REFTABNAME=parent[1],
            DELETERULE=rule,
        )
    for (kind, grantee), flags in relation.privileges().items():
        letter = "G" if grantee == "PUBLIC" else (kind or "USER")[0]
        yield _row("TABAUTH", **names, GRANTEE=grantee.ljust(8), GRANTEETYPE=letter, **flags)
    for trigger in relation.triggers:
        yield _row("TRIGGERS", **names, TRIGSCHEMA=trigger.schema.ljust(8), TRIGNAME=trigger.name, TEXT=trigger.text)
    if table.kind == "V":
        yield _row("VIEWS", VIEWSCHEMA=names["TABSCHEMA"], VIEWNAME=table.name)
        for schema, name in relation.bases:
            yield _row("TABDEP", **names, BSCHEMA=schema.ljust(8), BNAME=name)


def _length(type: DataType) -> int:
    if is_string(type) or type.name == "DECIMAL":
        return type.length
    return {16: 8, 34: 16}[type.length] if type.name == "DECFLOAT" else type.row_bytes
