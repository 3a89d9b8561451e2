"""The keywords of ASNTDIFF and ASNTREP."""

import re
from collections.abc import Iterator
from typing import Any

from asnutil.batch.keywords import (
    OPTIONAL_DB,
    SCHEMA,
    Keyword,
    database_name,
    flag,
    folded,
    matching,
    number,
    sql_name,
    verbatim,
)
from asnutil.batch.parameters import Parameters
from asnutil.compare import queries
from asnutil.compare.ranges import Window
from asnutil.control.rows import CAPTURE_HALVES
from asnutil.messages import Message
from asnutil.messages.batch import CONFLICT, REQUIRED
from asnutil.programs.shared.picking import IGNORE, PEERS, SUBNAME


def _condition(value: str) -> str:
    if condition := queries.condition(verbatim(value)):
        return condition
    raise ValueError(f"give a condition on {CAPTURE_HALVES.table}")


def _window(value: str) -> Window:
    bound = r"\s*+('[^']*+'|[^\s']++)"
    match = re.fullmatch(rf'\s*("[^"]+"|[^\s"]+)(?:\s+FROM:{bound})?(?:\s+TO:{bound})?\s*', verbatim(value), re.I)
    if not match or not any(match.groups()[1:]):
        raise ValueError('give "column FROM:value TO:value", with one bound or both')
    low, high = (text and text.strip("'") for text in match.groups()[1:])
    return Window(folded(match[1]), low, high)


def _seconds(value: str) -> float:
    return float(matching(r"[0-9]{1,4}(\.[0-9]{1,3})?", "give a number of seconds below 10000")(value))


def _query(value: str) -> queries.RowQuery:
    return queries.parse(verbatim(value))


WHERE = Keyword("WHERE", '"condition"', _condition, f"picks subscriptions by their rows of {CAPTURE_HALVES.table}")
SOURCE_SERVER = Keyword("SOURCE_SERVER", "name", database_name, "where SOURCE_SELECT runs")
SOURCE_SELECT = Keyword("SOURCE_SELECT", '"query"', _query, "in place of subscriptions; its ORDER BY names the key")
TARGET_SERVER = Keyword(
    "TARGET_SERVER", "name", database_name, "where TARGET_SELECT runs, or in place of the subscriptions' target alias"
)
TARGET_SELECT = Keyword("TARGET_SELECT", '"query"', _query, "the same columns in the same order")
MAXDIFF = Keyword("MAXDIFF", "n", number(), "stop a table after so many differences; 0 never stops", default="10000")
RANGECOL = Keyword("RANGECOL", '"column FROM:a TO:b"', _window, "only rows with the column from a to b inclusive")
KEYFROM = Keyword("KEYFROM", "value", verbatim, "only keys from this one on; several columns as (1,'A')")
KEYTO = Keyword("KEYTO", "value", verbatim, "only keys below this one")
FROMSUB = Keyword("FROMSUB", "name", sql_name(132), "resume at this subscription; KEYFROM= applies to it alone")
LIVE = flag("LIVE", "the tables may be changing, so wait before a difference counts", "Y")
RETRY_COMPARE = Keyword(
    "RETRY_COMPARE", "n", number(0, 1000), "rechecks; up to 10 more follow while rows change", default="1"
)
RETRY_WAIT = Keyword(
    "RETRY_WAIT", "seconds", _seconds, "the time before each recheck; by default twice Q Apply's latency, from 1 to 120"
)
DIFF = Keyword("DIFF", "name", sql_name(), "a difference table on the source server; without it, none is used")
DIFF_SCHEMA = Keyword("DIFF_SCHEMA", "name", sql_name(), "its schema", default="ASN")
DIFF_TABLESPACE = Keyword(
    "DIFF_TABLESPACE",
    "[database.]name",
    matching(r"([\w@#$]{1,8}\.)?[\w@#$]{1,18}", "give a table space, on z/OS with its database"),
    "where to create it",
)
SQLID = Keyword("SQLID", "id", sql_name(), "z/OS: the CURRENT SQLID that creates it")
SPLIT = Keyword("SPLIT", "n", number(2, 100), "compare nothing; print KEYFROM= and KEYTO= for so many jobs")
IGNORED = [
    Keyword(name, form, verbatim, "accepted for IBM's jobs; no effect")
    for names, form in (
        ("PARALLEL CS_READ DIFF_DROP", "Y|N"),
        ("NUMTHREADS NUMBLOCKS", "n"),
        ("DIFF_PATH PWDFILE", "path"),
    )
    for name in names.split()
]
_QUERIES: tuple[Keyword[Any], ...] = (SOURCE_SERVER, SOURCE_SELECT, TARGET_SELECT)
_PICKING: tuple[Keyword[Any], ...] = (SUBNAME, WHERE, FROMSUB, IGNORE, PEERS)
SHARED: tuple[Keyword[Any], ...] = (
    *(OPTIONAL_DB, SCHEMA, SUBNAME, WHERE, IGNORE, PEERS, SOURCE_SERVER, SOURCE_SELECT, TARGET_SERVER, TARGET_SELECT),
    *(MAXDIFF, RANGECOL, KEYFROM, KEYTO, FROMSUB, LIVE, RETRY_COMPARE, RETRY_WAIT),
    *(DIFF, DIFF_SCHEMA, DIFF_TABLESPACE, SQLID, *IGNORED),
)


def conflicts(given: Parameters) -> Iterator[Message]:
    by_query = any(keyword in given for keyword in _QUERIES)
    needed = (*_QUERIES, TARGET_SERVER) if by_query else (OPTIONAL_DB,)
    yield from (REQUIRED(keyword=keyword, help=keyword.help) for keyword in needed if keyword not in given)
    if by_query and (picking := [f"{keyword.name}=" for keyword in _PICKING if keyword in given]):
        yield CONFLICT(problem=f"{' and '.join(picking)} cannot go with two queries, which have no subscriptions")
    if PEERS in given and TARGET_SERVER in given:
        yield CONFLICT(problem="PEERS= and TARGET_SERVER= both say where the targets are; give one")
    if by_query and given.get(OPTIONAL_DB) not in (None, given.get(SOURCE_SERVER)):
        yield CONFLICT(problem="DB= and SOURCE_SERVER= name different sources")
    if SOURCE_SELECT in given and not given[SOURCE_SELECT].key:
        yield CONFLICT(problem="SOURCE_SELECT needs an ORDER BY, which names the key")
