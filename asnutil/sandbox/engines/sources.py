"""A started subscription as Q Capture holds it, and which changes it sends."""

from typing import NamedTuple

from asnutil.db2.database import Database, Record, SqlError
from asnutil.db2.model import Key, Table
from asnutil.sandbox.database import SandboxDatabase
from asnutil.sandbox.engines import formulas
from asnutil.sandbox.log import Image


class Unfit(Exception):
    """Why a subscription cannot run."""


class StartedSource(NamedTuple):
    name: str
    sub_id: int
    state: str
    owner: str
    table: str
    sendq: str
    columns: list[str]  # those subscribed, in the table's order
    key: list[str]
    with_before: list[str]  # those whose old values a publication carries
    types: dict[str, str]  # of all the table's columns
    condition: str
    load_phase: str
    two_way: bool
    every_update: bool
    changed_only: bool
    suppress_deletes: bool
    adds_columns: bool
    ignores_cascades: bool
    ignores_set_null: bool
    unique: list[list[str]]  # the table's unique keys

    @property
    def source(self) -> Key:
        return self.owner, self.table


def source_from(row: Record, columns: list[Record], table: Table | None, db: SandboxDatabase) -> StartedSource:
    """From its row in IBMQREP_SUBS and those in IBMQREP_SRC_COLS."""
    if not table:
        raise Unfit(f"{row['SOURCE_OWNER']}.{row['SOURCE_NAME']} does not exist")
    if not table.data_capture:
        raise Unfit(f"{table} lacks DATA CAPTURE CHANGES")
    if row["SUBTYPE"] not in ("U", "B"):
        raise Unfit(f"the stand-in does not do SUBTYPE {row['SUBTYPE']}")
    if row.get("CHANGE_CONDITION"):
        raise Unfit("the stand-in does not do CHANGE_CONDITION")
    subscribed = {column["SRC_COLNAME"]: column for column in columns}
    if missing := sorted(subscribed.keys() - table.columns.keys()):
        raise Unfit(f"{table} has no column {missing[0]}")
    key = sorted((name for name in subscribed if subscribed[name]["IS_KEY"]), key=lambda n: subscribed[n]["IS_KEY"])
    if not key:
        raise Unfit("IBMQREP_SRC_COLS gives it no key")
    flagged = [name for name, c in subscribed.items() if "Y" in (row["BEFORE_VALUES"], c["COL_OPTIONS_FLAG"][:1])]
    source = StartedSource(
        name=row["SUBNAME"],
        sub_id=row["SUB_ID"] or 0,
        state=row["STATE"],
        owner=table.schema,
        table=table.name,
        sendq=row["SENDQ"],
        columns=[name for name in table.columns if name in subscribed],
        key=key,
        with_before=key + flagged,
        types={name: str(column.type) for name, column in table.columns.items()},
        condition=row["SEARCH_CONDITION"] or "",
        load_phase=row["HAS_LOADPHASE"],
        two_way=row["SUBTYPE"] == "B",
        every_update=row["ALL_CHANGED_ROWS"] == "Y",
        changed_only=row["CHANGED_COLS_ONLY"] == "Y",
        suppress_deletes=row["SUPPRESS_DELETES"] == "Y",
        adds_columns=row.get("REPL_ADDCOL") == "Y",
        ignores_cascades=row.get("IGNCASDEL") == "Y",
        ignores_set_null=row.get("IGNSETNULL") == "Y",
        unique=[list(columns) for columns in db.unique_keys((table.schema, table.name))],
    )
    selected(source, db, dict.fromkeys(table.columns))
    return source


def selected(source: StartedSource, db: Database, image: Image | None) -> Image | None:
    """The subscribed columns of a row that meets the search condition.

    So an update that takes a row into the selection is sent as an insert, and one that takes it out as a delete.
    """
    if image is None:
        return None
    try:
        if source.condition and not formulas.holds(db, source.condition, source.types, image):
            return None
    except SqlError as error:
        raise Unfit(f"its search condition fails with SQLCODE {error.sqlcode}: {error.text}") from None
    return {name: image[name] for name in source.columns if name in image}  # an old record lacks a new column
