"""DROP, with what goes along with each kind of object."""

from asnutil.db2 import statements as st
from asnutil.db2.model import Name
from asnutil.sandbox import storage
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.objects import Relation
from asnutil.sandbox.sql import foreign_keys, spaces
from asnutil.sandbox.sql.lookup import base_table, full
from asnutil.sandbox.subsystem import Subsystem

_RELATIONS = {"TABLE": "TX", "VIEW": "V", "ALIAS": "A"}  # and the catalog's letters for them


def drop(subsystem: Subsystem, statement: st.Drop) -> None:
    kind = statement.kind
    name = statement.name if kind in ("DATABASE", "TABLESPACE") else full(subsystem, statement.name)
    holders = subsystem.linked(kind, name)
    if not (holders or subsystem.definition("TABLE" if kind in _RELATIONS else kind, name)):
        if statement.if_exists:
            return
        raise Rejected(-204, f"{'.'.join(filter(None, name))} is an undefined name")
    if kind in _RELATIONS:
        _drop_relation(subsystem, base_table(subsystem, name, _RELATIONS[kind]))
    elif kind == "INDEX":
        _drop_index(subsystem, subsystem.existing(holders[0]), name)
    elif kind == "TRIGGER":
        _drop_trigger(subsystem, subsystem.existing(holders[0]), name)
    else:
        _drop_with_contents(subsystem, kind, name, holders)


def _drop_with_contents(subsystem: Subsystem, kind: str, name: Name, tables: list[Name]) -> None:
    for space in subsystem.spaces(name[1]) if kind == "DATABASE" else ():
        drop(subsystem, st.Drop("TABLESPACE", space, if_exists=True))
    for table in tables:
        drop(subsystem, st.Drop("TABLE", table, if_exists=True))
    subsystem.define(kind, name, None)


def _drop_index(subsystem: Subsystem, relation: Relation, name: Name) -> None:
    relation = relation._replace(indexes=tuple(index for index in relation.indexes if index.name != name))
    if subsystem.platform == "luw" and relation.keys_pending:
        raise Rejected(-669, f"the index {'.'.join(name)} enforces a key, and cannot be dropped", "42917")
    storage.drop_index(subsystem.sqlite, name)
    subsystem.save(relation)


def _drop_trigger(subsystem: Subsystem, relation: Relation, name: Name) -> None:
    kept = tuple(trigger for trigger in relation.triggers if (trigger.schema, trigger.name) != name)
    subsystem.save(relation._replace(triggers=kept))


def _drop_relation(subsystem: Subsystem, relation: Relation) -> None:
    foreign_keys.rewrite_children(subsystem, relation, lambda key: None)
    subsystem.remove(relation.key)
    for dependent in map(subsystem.relation, subsystem.linked("BASE", relation.key)):
        if dependent and dependent.table.kind != "A":
            _drop_relation(subsystem, dependent)
    if space := subsystem.space((relation.table.database, relation.table.tablespace)):
        if space.implicit:
            subsystem.define("TABLESPACE", (space.database, space.name), None)
        else:
            spaces.save(subsystem, space)
