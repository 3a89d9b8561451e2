"""Search and change conditions. The source server judges them, in a query that reads no row."""

from collections.abc import Iterator, Mapping

from asnutil.asnclp.session import Session
from asnutil.db2.database import Database, Record, SqlError, run
from asnutil.db2.model import DataType, Table
from asnutil.db2.tokens import Token, tokens
from asnutil.definitions.planned_catalog import refuse
from asnutil.definitions.targets import COMMON_TYPES
from asnutil.messages import asnclp as msg
from asnutil.messages import nearest, some

_NAME = DataType("VARCHAR", 128)
_VARIABLES = {
    "zos": dict.fromkeys(("$OPERATION", "$AUTHID", "$AUTHTOKEN", "$PLANNAME"), _NAME)
    | {"$PARTITION": DataType("INTEGER")},
    "luw": dict.fromkeys(("$OPERATION", "$AUTHID", "$APPL_ID", "$APPL_NAME"), _NAME),
}
_UNKNOWN_COLUMN = -206
_NO_VERDICT = (-142, -551)  # the sandbox lacks a function, or only Q Capture may read a table


def check(session: Session, db: Database, source: Table, options: Record) -> None:
    if search := tokens(options.get("SEARCH_CONDITION") or ""):
        if search[0].text != "WHERE":
            refuse(source, "a search condition starts with WHERE")
        _try(session, db, source, "search condition", search[1:], {})
    if change := tokens(options.get("CHANGE_CONDITION") or ""):
        if change[0].text == "WHERE":
            refuse(source, "a change condition has no WHERE")
        _try(session, db, source, "change condition", change, _VARIABLES[db.platform])


def _try(
    session: Session, db: Database, source: Table, what: str, words: list[Token], variables: Mapping[str, DataType]
) -> None:
    parts = list(_parts(source, words, variables))
    if any(isinstance(part, DataType) and part.name not in COMMON_TYPES for part in parts):
        session.say(msg.NOT_TRIED(what=what, db=db.name, reason="a column in it has a special type"))
        return
    # One query serves every table whose columns have these kinds of type.
    key = (db.name, *(part.name if isinstance(part, DataType) else part for part in parts))
    if key not in session.tried_conditions:
        sql = " ".join(f"CAST(NULL AS {part})" if isinstance(part, DataType) else part for part in parts)
        try:
            run(db, f"SELECT 1 FROM SYSIBM.SYSDUMMY1 WHERE 1 = 0 AND ({sql})")
            session.tried_conditions[key] = None
        except SqlError as failure:
            session.tried_conditions[key] = failure
    if error := session.tried_conditions[key]:
        _explain(session, db, what, error, _hint(source, parts, variables))


def _hint(source: Table, parts: list[str | DataType], variables: Mapping[str, DataType]) -> str:
    bare = [f":{part}" for part in dict.fromkeys(parts) if _is_column(part, source)]
    hint = f" A value of the changed row takes a colon, as in {some(bare or [':COLUMN'])}."
    return hint + (f" The variables are {some(variables)}." if variables else "")


def _explain(session: Session, db: Database, what: str, error: SqlError, hint: str) -> None:
    if error.sqlcode in _NO_VERDICT:
        session.say(msg.NOT_TRIED(what=what, db=db.name, reason=error.text.rstrip(".")))
    elif error.sqlstate[:2] in ("22", "42"):  # the fault is in the text
        told = hint if error.sqlcode == _UNKNOWN_COLUMN else ""
        raise msg.BAD_CONDITION.error(
            what=what, db=db.name, sqlcode=error.sqlcode, text=error.text.rstrip("."), hint=told
        )
    else:
        session.say(*error.messages)


def _is_column(part: str | DataType, source: Table) -> bool:
    return isinstance(part, str) and tokens(part)[0].name in source.columns


def _parts(source: Table, words: list[Token], variables: Mapping[str, DataType]) -> Iterator[str | DataType]:
    """The condition's words, with a type in the place of each value that Q Capture takes from the log."""
    for before, word in zip([None, *words], words, strict=False):
        if before and before.text == ":":
            if word.name not in source.columns:
                refuse(source, f"it has no column {word.name}.{nearest(word.name, source.columns)}".rstrip(".?"))
            if word.at != before.at + 1:
                refuse(source, f"the colon must stand directly before {word.text}")
            yield source.columns[word.name].type
        elif before and before.text == "IN" and word.kind == "STRING":  # as IBM's manual writes it
            yield from ("(", word.text, ")")
        elif word.text != ":" or word is words[-1]:
            yield variables.get(word.text, word.text)
