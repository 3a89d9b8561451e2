"""Finds the objects that DDL names, and fails as Db2 does."""

from asnutil.db2.model import Name, Table
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.objects import Relation
from asnutil.sandbox.subsystem import Subsystem

CATALOG_SCHEMAS = ("SYSIBM", "SYSCAT", "SYSIBMADM", "SYSPROC")


def full(subsystem: Subsystem, name: Name) -> Name:
    return name[0] or subsystem.context.schema, name[1]


def base_table(subsystem: Subsystem, name: Name, kinds: str = "T") -> Relation:
    relation = subsystem.existing(full(subsystem, name))
    if relation.table.schema in CATALOG_SCHEMAS:
        raise Rejected(-607, f"{relation.table} is a catalog table")
    if relation.table.kind not in kinds:
        raise Rejected(-156, f"{relation.table} is not the kind of object that this statement takes")
    return relation


def unused(subsystem: Subsystem, name: Name) -> Name:
    name = full(subsystem, name)
    if name[0] in CATALOG_SCHEMAS:
        raise Rejected(-607, f"the schema {name[0]} is the catalog's")
    if subsystem.relation(name):
        raise Rejected(-601, f"{'.'.join(name)} already exists")
    return name


def check_columns(table: Table, names: tuple[str, ...]) -> None:
    for name in names:
        if name not in table.columns:
            raise Rejected(-205, f"{name} is not a column of {table}")
