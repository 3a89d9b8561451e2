"""The DDL that both platforms write alike."""

from collections.abc import Iterable

from asnutil.db2.model import LOBS, ZONED, Column, Counter, ForeignKey, Grant, Index, Table
from asnutil.db2.sql import identifier, identifiers, qualified

_DELETE_RULES = {"A": "NO ACTION", "R": "RESTRICT", "C": "CASCADE", "N": "SET NULL"}
# z/OS refuses a character constant as the default of these types (-574), but takes a DEFAULT clause with no value.
_NO_CONSTANT = (*LOBS, "BINARY", "VARBINARY", ZONED)


def name(table: Table) -> str:
    return qualified(table.schema, table.name)


def column(column: Column, default: str | None) -> str:
    """A column's definition, with the default as the platform spells it."""
    clauses = [identifier(column.name), str(column.type)]
    if column.type.name in _NO_CONSTANT and default == column.type.implicit_default:
        default = ""
    if not column.nullable:
        clauses.append("NOT NULL")
    if column.generated:
        clauses.append(f"GENERATED {column.generated}" + ("" if column.type.name == "ROWID" else " AS IDENTITY"))
    elif default is not None:
        clauses.append(f"WITH DEFAULT {default}".rstrip())
    return " ".join(clauses)


def create_table(table: Table, columns: Iterable[str], clauses: Iterable[str]) -> str:
    keys = [f"PRIMARY KEY ({identifiers(index.columns)})" for index in table.indexes if index.kind == "primary"]
    body = ",\n  ".join([*columns, *keys])
    capture = ["DATA CAPTURE CHANGES"] if table.data_capture else []
    return " ".join([f"CREATE TABLE {name(table)} (\n  {body}\n)", *clauses, *capture])


def create_index(table: Table, index: Index) -> str:
    keys = ", ".join(identifier(c) + (" DESC" if c in index.descending else "") for c in index.columns)
    unique = "UNIQUE " if index.unique else ""
    return f"CREATE {unique}INDEX {qualified(table.schema, index.name)}\n  ON {name(table)} ({keys})"


def alter(table: Table, clause: str) -> str:
    return f"ALTER TABLE {name(table)}\n  {clause}"


def add_foreign_key(key: ForeignKey) -> str:
    return (
        f"ALTER TABLE {qualified(*key.child)}\n"
        f"  ADD CONSTRAINT {identifier(key.name)} FOREIGN KEY ({identifiers(key.columns)})\n"
        f"  REFERENCES {qualified(*key.parent)} ({identifiers(key.parent_columns)})\n"
        f"  ON DELETE {_DELETE_RULES[key.delete_rule]}" + ("" if key.enforced else " NOT ENFORCED")
    )


def drop_foreign_key(key: ForeignKey) -> str:
    return f"ALTER TABLE {qualified(*key.child)}\n  DROP FOREIGN KEY {identifier(key.name)}"


def restart(counter: Counter, value: int) -> str:
    owner = qualified(counter.schema, counter.name)
    if counter.column:
        return f"ALTER TABLE {owner} ALTER COLUMN {identifier(counter.column)} RESTART WITH {value}"
    return f"ALTER SEQUENCE {owner} RESTART WITH {value}"


def set_generated(table: Table, column: str, when: str = "BY DEFAULT") -> str:
    """For an identity column; on LUW also for a row change timestamp."""
    return f"ALTER TABLE {name(table)} ALTER COLUMN {identifier(column)} SET GENERATED {when}"


def grant(table: Table, grant: Grant) -> str:
    grantee = "PUBLIC" if grant.grantee == "PUBLIC" else f"{grant.kind} {identifier(grant.grantee)}".lstrip()
    option = " WITH GRANT OPTION" if grant.grantable else ""
    return f"GRANT {', '.join(grant.privileges)} ON TABLE {name(table)} TO {grantee}{option}"


def grants(kind: str, grantee: str, flags: dict[str, str]) -> list[Grant]:
    """From a catalog's flags: Y is held, and G may be passed on."""
    held = {flag: tuple(privilege for privilege in flags if flags[privilege] == flag) for flag in "YG"}
    return [Grant(kind, grantee.rstrip(), held[flag], flag == "G") for flag in held if held[flag]]
