"""Names and values as SQL text. Everything that users or their data put into a statement comes through here."""

import re
from collections.abc import Iterable

# Words that Db2 reads as syntax, or as a special register, where a name may stand.
_RESERVED = frozenset(
    """ADD AFTER ALL ALLOCATE ALLOW ALTER AND ANY AS ASENSITIVE ASSOCIATE ASUTIME AT AUDIT AUX AUXILIARY BEFORE BEGIN
    BETWEEN BUFFERPOOL BY CALL CAPTURE CASCADED CASE CAST CCSID CHAR CHARACTER CHECK CLONE CLOSE CLUSTER
    COLLECTION COLUMN COMMENT COMMIT CONCAT CONDITION CONNECT CONNECTION CONSTRAINT CONTAINS CONTENT CONTINUE
    COUNT CREATE CROSS CUBE CURRENT CURRENT_DATE CURRENT_LC_CTYPE CURRENT_PATH CURRENT_SCHEMA CURRENT_SERVER
    CURRENT_TIME CURRENT_TIMESTAMP CURRENT_TIMEZONE CURRENT_USER CURRVAL CURSOR DATA DATABASE DAY DAYS DBINFO
    DECLARE DEFAULT DELETE DESCRIPTOR DETERMINISTIC DISABLE DISALLOW DISTINCT DO DOCUMENT DOUBLE DROP DSSIZE
    DYNAMIC EDITPROC ELSE ELSEIF ENCODING ENCRYPTION END ENDING ERASE ESCAPE EXCEPT EXCEPTION EXECUTE EXISTS EXIT
    EXPLAIN EXTERNAL FALSE FENCED FETCH FIELDPROC FINAL FIRST FOR FOREIGN FREE FROM FULL FUNCTION GENERATED GET
    GLOBAL GO GOTO GRANT GROUP HANDLER HAVING HOLD HOUR HOURS IF IMMEDIATE IN INCLUSIVE INDEX INHERIT INNER INOUT
    INSENSITIVE INSERT INTERSECT INTO IS ISOBID ITERATE JAR JOIN KEEP KEY LABEL LANGUAGE LAST LC_CTYPE LEAVE LEFT
    LIKE LIMIT LOCAL LOCALE LOCATOR LOCATORS LOCK LOCKMAX LOCKSIZE LONG LOOP MAINTAINED MATERIALIZED MAX
    MICROSECOND MICROSECONDS MIN MINUTE MINUTES MODIFIES MONTH MONTHS NEXT NEXTVAL NO NONE NOT NULL NULLS NUMPARTS
    OBID OF OFFSET OLD ON OPEN OPTIMIZATION OPTIMIZE OR ORDER ORGANIZATION OUT OUTER PACKAGE PADDED PARAMETER PART
    PARTITION PARTITIONED PARTITIONING PATH PERIOD PIECESIZE PLAN PRECISION PREPARE PREVVAL PRIMARY PRIOR PRIQTY
    PRIVILEGES PROCEDURE PROGRAM PSID PUBLIC QUERY QUERYNO READS REFERENCES REFRESH RELEASE RENAME REPEAT RESIGNAL
    RESTRICT RESULT RESULT_SET_LOCATOR RETURN RETURNS REVOKE RIGHT ROLE ROLLBACK ROLLUP ROUND_CEILING ROUND_DOWN
    ROUND_FLOOR ROUND_HALF_DOWN ROUND_HALF_EVEN ROUND_HALF_UP ROUND_UP ROW ROWS ROWSET RUN SAVEPOINT SCHEMA
    SCRATCHPAD SECOND SECONDS SECQTY SECURITY SELECT SENSITIVE SEQUENCE SESSION_USER SET SIGNAL SIMPLE SOME SOURCE
    SPECIFIC STANDARD STATEMENT STATIC STAY STOGROUP STORES STYLE SUMMARY SYNONYM SYSDATE SYSTEM SYSTEM_USER
    SYSTIMESTAMP TABLE TABLESPACE THEN TO TRIGGER TRUE TRUNCATE TYPE UNDO UNION UNIQUE UNTIL UPDATE USER USING
    VALIDPROC VALUE VALUES VARIABLE VARIANT VCAT VERSIONING VIEW VOLATILE VOLUMES WHEN WHENEVER WHERE WHILE WITH
    WLM XMLCAST XMLEXISTS XMLNAMESPACES YEAR YEARS ZONE""".split()  # noqa: SIM905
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


def _control(character: str) -> str:
    """On LUW, CHR(0) is a blank. X'00' is the same byte in every code page."""
    return "X'00'" if character == "\0" else f"CHR({ord(character)})"


def literal(value: object) -> str:
    if type(value) is str and len(value) <= _PIECE and "'" not in value and value.isprintable():
        return f"'{value}'"  # as most are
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
    return [_control(control) if control else quoted(plain) for control, plain in runs] or ["''"]


def literals(values: Iterable[object]) -> str:
    """With a blank after each comma: under DECIMAL=COMMA, 1,2 is one number."""
    return ", ".join(map(literal, values))


def equals(column: str, value: object) -> str:
    return f"{identifier(column)} IS NULL" if value is None else f"{identifier(column)} = {literal(value)}"


def where_clause(*conditions: str) -> str:
    """With a line for each, because people review a script. Empty ones are left out."""
    return "WHERE " + "\n  AND ".join(filter(None, conditions))


def insert(table: str, row: dict[str, object]) -> str:
    return f"INSERT INTO {table} ({identifiers(row)}) VALUES ({literals(row.values())})"


def insert_if(table: str, row: dict[str, object], *conditions: str) -> str:
    """An INSERT that adds its row only while the conditions hold."""
    return select_if(table, {column: literal(value) for column, value in row.items()}, *conditions)


def select_if(table: str, constants: dict[str, str], *conditions: str) -> str:
    """The same, for values that are SQL already."""
    select = f"SELECT {', '.join(constants.values())}\nFROM SYSIBM.SYSDUMMY1\n{where_clause(*conditions)}"
    return f"INSERT INTO {table} ({identifiers(constants)})\n{select}"


def update(table: str, values: dict[str, object], *conditions: str) -> str:
    assignments = ", ".join(f"{identifier(column)} = {literal(value)}" for column, value in values.items())
    return f"UPDATE {table} SET {assignments}" + (f" WHERE {' AND '.join(conditions)}" if conditions else "")
