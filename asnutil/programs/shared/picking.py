"""The keywords that say which engines, queues, subscriptions and tables a job is about."""

import re

from asnutil.batch.job import Job
from asnutil.batch.keywords import DB, SCHEMA, Keyword, database_name, folded, items, names, queue_name, sql_name
from asnutil.control.patterns import TablePattern
from asnutil.control.topology import Address, Topology

_PART = r'(?:"[^"]*")+|[^".]+'


def _peers(value: str) -> tuple[Address, ...]:
    found = []
    for item in items(value):
        database, dot, schema = item.partition(".")
        found.append(Address(database_name(database), sql_name()(schema) if dot else "ASN"))
    return tuple(dict.fromkeys(found))


def _table_patterns(value: str, *, columns: bool) -> tuple[TablePattern, ...]:
    found = []
    for item in items(value):
        parts = re.findall(_PART, item)
        if ".".join(parts) != item or not 2 <= len(parts) <= (3 if columns else 2):
            raise ValueError(f"give owner.table{' or owner.table.column' * columns}, in which * matches any text")
        found.append(TablePattern(*map(folded, parts)))
    return tuple(found)


PEERS = Keyword("PEERS", "DB.SCHEMA,...", _peers, "the other ends of the queues, if not those that their rows name")
RECVQ = Keyword("RECVQ", "name", queue_name, "one receive queue; without it, all")
SUBNAME = Keyword("SUBNAME", "name,...", names, "the subscriptions, if not all; * in a name matches any text")
TABLES = Keyword(
    "TABLES",
    "owner.table,...",
    lambda value: _table_patterns(value, columns=False),
    "the source tables that should all be replicated; * matches any text",
)
IGNORE = Keyword(
    "IGNORE",
    "owner.table[.column],...",
    lambda value: _table_patterns(value, columns=True),
    "the tables and columns that are left out on purpose; * matches any text",
)


def topology(job: Job, schema: str = "") -> Topology:
    """From DB= and SCHEMA=, or from another schema of that server."""
    given = job.parameters
    return Topology(job.database, Address(given[DB], schema or given[SCHEMA]), given.get(PEERS) or ())
