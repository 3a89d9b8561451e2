"""Whether any Capture on a server reads the log for a table, which then has to keep DATA CAPTURE CHANGES."""

from collections.abc import Collection

from asnutil.control.rows import CAPTURE_HALVES
from asnutil.db2 import catalog
from asnutil.db2.database import Database
from asnutil.db2.dialect import dialect
from asnutil.db2.model import Key
from asnutil.db2.plan import count_is
from asnutil.db2.sql import equals, literals, qualified

_SOURCE_NAME = {CAPTURE_HALVES.table: "SOURCE_NAME", "IBMSNAP_REGISTER": "SOURCE_TABLE"}


def none_reads(db: Database, tables: Collection[Key]) -> list[str]:
    """A guard's conditions: no subscription or registration names these tables, and no Capture has been added."""
    selection, query = catalog.Selection(names=list(_SOURCE_NAME)), dialect(db.platform).TABLES
    lists = catalog.table_names(db, selection)
    conditions = [count_is(query.source, len(lists), *selection.conditions(query))]
    for schema, name in lists:
        for owner in sorted({owner for owner, _ in tables}):
            named = f"{_SOURCE_NAME[name]} IN ({literals(sorted(table for its, table in tables if its == owner))})"
            conditions.append(count_is(qualified(schema, name), 0, equals("SOURCE_OWNER", owner), named))
    return conditions
