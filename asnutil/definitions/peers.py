"""What a table needs to be a peer, on LUW: two version columns, and the triggers that stamp them."""

import re
from types import MappingProxyType

from asnutil.control.levels import V1021
from asnutil.control.model import VERSION_COLUMNS
from asnutil.control.table_definitions import built_in
from asnutil.db2 import catalog, ddl, luw
from asnutil.db2.model import Column, DataType, Key, Placement, Table, Trigger
from asnutil.db2.plan import COMMIT, Step
from asnutil.db2.sql import identifier, qualified
from asnutil.definitions.draft import ApplyDraft
from asnutil.definitions.planned_catalog import refuse
from asnutil.definitions.shapes import Say
from asnutil.messages import asnclp as msg

VALUES = MappingProxyType({"CONFLICT_RULE": "V", "CONFLICT_ACTION": "F", "ERROR_ACTION": "S"})
_NODE_STEP = 4  # a row's version holds its node's number times this
MAX_NODE = 2**15 // _NODE_STEP - 1

_TIME = Column(VERSION_COLUMNS[0], DataType("TIMESTAMP", 6), False, "'0001-01-01-00.00.00'")
_NODE = Column(VERSION_COLUMNS[1], DataType("SMALLINT"), False, "0")
_TOMBSTONES = "IBMQREP_DELTOMB"
_OUR_TRIGGER = re.compile(r".*_PEER([0-9]+)_[IU]", re.S)
_MORE_COLUMNS = "The table gets two columns, so an INSERT with no list of columns and a SELECT * must allow for them."

# Each body is one SET, so that a script needs no other terminator than the semicolon.
# Q Apply gives both columns their values, and so fires neither.
_BODIES = {
    "I": """NO CASCADE BEFORE INSERT ON {table}
  REFERENCING NEW AS N FOR EACH ROW
  WHEN (N.{node} = 0)
  SET N.{time} = {now},
    N.{node} = {stamp}""",
    "U": """NO CASCADE BEFORE UPDATE ON {table}
  REFERENCING NEW AS N OLD AS O FOR EACH ROW
  WHEN (N.{time} = O.{time}
    AND N.{node} / {step} = O.{node} / {step})
  SET N.{time} = CASE
      WHEN {now} < O.{time}
      THEN O.{time} + 1 MICROSECOND
      ELSE {now} END,
    N.{node} = {stamp}""",
}


def add_version_columns(apply: ApplyDraft, key: Key) -> None:
    """Those that it lacks. Q Apply's script has all of a peer's DDL, because it runs before Q Capture's."""
    table = apply.catalog.existing(key)
    for wanted in (_TIME, _NODE):
        found = table.columns.get(wanted.name, wanted)
        if found.type != wanted.type or found.nullable or found.default is None:
            refuse(table, f"its version column must be {luw.column_sql(wanted)}")
        if any(index.unique and wanted.name in index.columns for index in table.indexes):
            refuse(table, f"its version column {wanted.name} is in a unique index")
    if missing := {column.name: column for column in (_TIME, _NODE) if column.name not in table.columns}:
        sql = ddl.alter(table, "\n  ".join(f"ADD COLUMN {luw.column_sql(column)}" for column in missing.values()))
        apply.journal.ddl += [Step(sql, "add version columns", str(table), (_MORE_COLUMNS,)), COMMIT]
        apply.catalog.put(table._replace(columns={**table.columns, **missing}))


def add_triggers(apply: ApplyDraft, key: Key, node: int, say: Say) -> list[str]:
    """Those that it lacks. Gives the conditions which show that they have been made."""
    table, ready = apply.catalog.existing(key), []
    present = apply.catalog.planned_triggers.setdefault(key, [])
    _refuse_another_node(table, present, node)
    for event, body in _BODIES.items():
        name = f"{table.name[:110]}_PEER{node}_{event}"
        if any(trigger.name == name for trigger in present):
            continue
        if theirs := _made_by_ibm(table, present, event):
            if not apply.halves.find(target=key):
                say(msg.TRIGGER_KEPT(trigger=theirs, table=table, stamp=node * _NODE_STEP))
            continue
        sql = f"CREATE TRIGGER {qualified(table.schema, name)}\n  {_filled(body, table, node)}"
        apply.journal.ddl.append(Step(sql, "create trigger", f"{table}: {name}"))
        present.append(Trigger(table.schema, name, "B", event))
        ready.append(catalog.has_trigger(apply.db, table, name))
    apply.journal.ddl += [COMMIT] if ready else []
    return ready


def _filled(body: str, table: Table, node: int) -> str:
    columns = {"time": identifier(_TIME.name), "node": identifier(_NODE.name)}
    now = "CURRENT TIMESTAMP - CURRENT TIMEZONE"
    return body.format(table=ddl.name(table), now=now, step=_NODE_STEP, stamp=node * _NODE_STEP, **columns)


def _refuse_another_node(table: Table, triggers: list[Trigger], node: int) -> None:
    """Triggers stay after a DROP. With the wrong number, the peers would settle conflicts differently."""
    for trigger in triggers:
        ours = _OUR_TRIGGER.fullmatch(trigger.name)
        if ours and int(ours[1]) != node:
            remedy = f"give it that number again, or run DROP TRIGGER {qualified(trigger.schema, trigger.name)}"
            refuse(table, f"it has the triggers of node {ours[1]}, and is to be node {node}; {remedy}")


def _made_by_ibm(table: Table, triggers: list[Trigger], event: str) -> Trigger | None:
    """IBM's names have A or B, up to 13 characters of the table's name, its last 3, and sometimes a digit."""
    name = re.escape({"I": "A", "U": "B"}[event] + table.name[:13] + table.name[-3:]) + "[0-9]*"
    return next((t for t in triggers if (t.time, t.event) == ("B", event) and re.fullmatch(name, t.name)), None)


def add_tombstones(apply: ApplyDraft) -> None:
    """The control table in which Q Apply remembers deletes. IBM's tools make it only for the first peer."""
    if apply.catalog.table((apply.control.schema, _TOMBSTONES)):
        return
    table = built_in(apply.control.side.name, "luw", V1021).tables[_TOMBSTONES].table
    table = table._replace(schema=apply.control.schema)
    indexes = [Step(ddl.create_index(table, index)) for index in table.indexes]
    apply.journal.ddl += [*luw.create_table(table, Placement()), *indexes, COMMIT]
    apply.catalog.put(table)
