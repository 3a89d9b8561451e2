"""Names and values as SQL text. Everything that users or their data put into a statement comes through here."""

import re
from collections.abc import Iterable

# Words that Db2 reads as syntax, or as a special register, where a name may stand.
_RESERVED = frozenset(
    """ADD AFTER ALL ALTER AND ANY AS BEFORE BEGIN BETWEEN BY CALL CASE CAST CHAR CHARACTER CHECK CLOSE COLUMN
    COMMENT COMMIT CONCAT CONDITION CONNECT CONSTRAINT COUNT CREATE CROSS CURRENT CURRENT_DATE CURRENT_PATH
    CURRENT_SCHEMA CURRENT_SERVER CURRENT_TIME CURRENT_TIMESTAMP CURRENT_TIMEZONE CURRENT_USER CURSOR DATA
    DATABASE DAY DAYS DECLARE DEFAULT DELETE DISTINCT DO DOUBLE DROP ELSE END ESCAPE EXCEPT EXECUTE EXISTS FALSE
    FETCH FIRST FOR FOREIGN FREE FROM FULL FUNCTION GET GLOBAL GO GRANT GROUP HAVING HOLD HOUR HOURS IF IN INDEX
    INNER INSERT INTERSECT INTO IS JOIN KEY LABEL LANGUAGE LAST LEFT LIKE LIMIT LOCAL LOCK LONG MAX MIN MINUTE
    MINUTES MONTH MONTHS NEXT NO NONE NOT NULL NULLS OF OFFSET OLD ON OPEN OR ORDER OUT OUTER PACKAGE PART
    PARTITION PATH PERIOD PLAN PRECISION PRIMARY PRIOR PROGRAM PUBLIC QUERY REFERENCES RELEASE RENAME RESULT
    RETURN REVOKE RIGHT ROLE ROLLBACK ROW ROWS RUN SCHEMA SECOND SECONDS SELECT SEQUENCE SESSION_USER SET SOME
    SOURCE STATEMENT SUMMARY SYSDATE SYSTEM SYSTEM_USER TABLE TABLESPACE THEN TO TRIGGER TRUE TYPE UNION UNIQUE
    UNTIL UPDATE USER USING VALUE VALUES VIEW WHEN WHERE WHILE WITH YEAR YEARS ZONE""".split()  # noqa: SIM905
)
# A longer name may have to run on to a script's next line, which is safe only between quotes.
_ORDINARY = re.compile(r"[A-Z][A-Z0-9_]{0,59}")
# Constants are joined from pieces that fit a line: LUW's command line cannot continue one.
_PIECE = 60


def identifier(name: str) -> str:
    if _ORDINARY.fullmatch(name) and name not in _RESERVED:
        return name
    return '"' + name.replace('"', '""') + '"'


def qualified(*parts: str) -> str:
    return ".".join(map(identifier, filter(None, parts)))


def identifiers(names: Iterable[str]) -> str:
    return ", ".join(map(identifier, names))


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literal(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bytes):
        digits = value.hex().upper()
        pieces = [f"X'{digits[at : at + _PIECE]}'" for at in range(0, len(digits) or 1, _PIECE)]
    elif isinstance(value, str):
        pieces = _string_pieces(value)
    else:
        return str(value)
    return pieces[0] if len(pieces) == 1 else f"({' CONCAT '.join(pieces)})"


def _string_pieces(text: str) -> list[str]:
    """A control character is written as its code, because no line of a script can hold one."""
    size = _PIECE // 2 if "'" in text else _PIECE  # an apostrophe is doubled
    runs = re.findall(rf"([\x00-\x1f])|([^\x00-\x1f]{{1,{size}}})", text)
    return [f"CHR({ord(control)})" if control else quoted(plain) for control, plain in runs] or ["''"]


def literals(values: Iterable[object]) -> str:
    """With a blank after each comma: under DECIMAL=COMMA, 1,2 is one number."""
    return ", ".join(map(literal, values))


def equals(column: str, value: object) -> str:
    return f"{identifier(column)} IS NULL" if value is None else f"{identifier(column)} = {literal(value)}"


def insert(table: str, row: dict[str, object]) -> str:
    return f"INSERT INTO {table} ({identifiers(row)}) VALUES ({literals(row.values())})"


def insert_if(table: str, row: dict[str, object], *conditions: str) -> str:
    """An INSERT that adds its row only while the conditions hold."""
    where = "\n  AND ".join(conditions)
    select = f"SELECT {literals(row.values())}\nFROM SYSIBM.SYSDUMMY1\nWHERE {where}"
    return f"INSERT INTO {table} ({identifiers(row)})\n{select}"


def update(table: str, values: dict[str, object], *conditions: str) -> str:
    assignments = ", ".join(f"{identifier(column)} = {literal(value)}" for column, value in values.items())
    return f"UPDATE {table} SET {assignments}" + (f" WHERE {' AND '.join(conditions)}" if conditions else "")
