"""Each platform's catalog: its tables (the .sql files), and the rows that show an object in them."""

from collections.abc import Iterator

from asnutil.db2.model import Counter, Platform
from asnutil.sandbox.catalog import luw, zos
from asnutil.sandbox.objects import CatalogRow, Relation, Space


def relation_rows(platform: Platform, relation: Relation) -> Iterator[CatalogRow]:
    return zos.relation_rows(relation) if platform == "zos" else luw.relation_rows(relation)


def space_rows(platform: Platform, space: Space, tables: int = 0) -> Iterator[CatalogRow]:
    return zos.space_rows(space, tables) if platform == "zos" else luw.space_rows(space)


def counter_rows(platform: Platform, counter: Counter, number: int) -> Iterator[CatalogRow]:
    return zos.counter_rows(counter, number) if platform == "zos" else luw.counter_rows(counter, number)
