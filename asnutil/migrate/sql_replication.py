"""Verifies SQL Replication's control tables, which stay at 1021 under 1140 code."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from asnutil.control.levels import V1021, Level, parse
from asnutil.control.state import SHARED_SCHEMA, Survey
from asnutil.control.table_definitions import TableDefinition, built_in
from asnutil.db2 import ddl
from asnutil.db2.database import read_records
from asnutil.db2.model import Table
from asnutil.db2.sql import identifiers
from asnutil.messages import Message, some
from asnutil.messages import migrate as msg
from asnutil.migrate.gaps import compare


class Component(NamedTuple):
    name: str
    engine: str
    markers: tuple[str, ...]  # any of these tables shows that it is there
    shared: bool  # its tables are always in schema ASN

    def home(self, schema: str) -> str:
        return SHARED_SCHEMA if self.shared else schema


COMPONENTS = (
    Component("CAP", "SQL Capture", ("IBMSNAP_CAPPARMS", "IBMSNAP_REGISTER", "IBMSNAP_PRUNCNTL"), False),
    Component("APP", "SQL Apply", ("IBMSNAP_APPPARMS", "IBMSNAP_SUBS_SET", "IBMSNAP_SUBS_MEMBR"), True),
    Component("MON", "alert monitor", ("IBMSNAP_MONPARMS", "IBMSNAP_CONDITIONS", "IBMSNAP_ALERTS"), True),
)


def present(survey: Survey, component: Component, schema: str) -> bool:
    return not survey.tables[schema].keys().isdisjoint(component.markers)


def findings(survey: Survey, component: Component, schema: str) -> Iterator[Message]:
    definition = built_in(component.name, survey.db.platform, V1021)
    tables = dict(definition.tables)
    for name, wanted in definition.tables.items():
        home = wanted.table.schema or schema
        if name not in survey.tables[home] and name in survey.tables[schema]:
            tables[name] = wanted._replace(table=wanted.table._replace(schema=""))
            yield msg.KEPT_IN_OWN_SCHEMA(table=name, schema=schema)
    gaps, notes = compare(definition._replace(tables=tables), survey.tables, schema, everything=False)
    for gap in gaps:
        yield from gap.findings()
    yield from notes
    for name, wanted in tables.items():
        if (schema, name) in survey.reorg_pending:
            yield msg.REORG_PENDING(table=f"{schema}.{name}")
        if table := survey.tables[schema].get(name):
            yield from _needed_by_this_db2(survey, wanted, table)
    if component.name == "APP":
        yield from _sets_above_apply(survey, schema)


def _needed_by_this_db2(survey: Survey, wanted: TableDefinition, table: Table) -> Iterator[Message]:
    for name in wanted.table.columns:
        version = wanted.leeway[name].needed_from
        if version and survey.db.version >= version and name not in table.columns:
            yield msg.NEEDED_BY_NEWER_CODE(table=table, column=name)


def _sets_above_apply(survey: Survey, schema: str) -> Iterator[Message]:
    own_levels = [level for _, level in _levels(survey, schema, "IBMSNAP_APPLEVEL")]
    if not own_levels:
        return
    sets = _levels(survey, schema, "IBMSNAP_SUBS_SET", "APPLY_QUAL", "SET_NAME")
    if newer := sorted({name for name, level in sets if level > min(own_levels)}):
        yield msg.SET_TOO_NEW(level=min(own_levels), sets=some(newer, 100))


def _levels(survey: Survey, schema: str, name: str, *named_by: str) -> Iterator[tuple[str, Level]]:
    """Each row's name and ARCH_LEVEL. A table that is damaged is a finding already."""
    table, columns = survey.tables[schema].get(name), ["ARCH_LEVEL", *named_by]
    if not table or not table.columns.keys() >= set(columns) or (schema, name) in survey.reorg_pending:
        return
    for row in read_records(survey.db, str(table), f"SELECT {identifiers(columns)} FROM {ddl.name(table)} WITH UR"):
        with suppress(ValueError):
            yield ".".join(row[column] for column in named_by), parse(row["ARCH_LEVEL"] or "")
