"""The SQL for a row's checksum, which is the same in EBCDIC and in Unicode. docs/compare.md says why it is enough.

Db2 hashes stored bytes, so a row is first written as text that no other row has, and that text as UTF-8.
"""

from collections.abc import Sequence
from random import SystemRandom
from string import ascii_letters, digits
from typing import NamedTuple

from asnutil.compare.hashes import MD5, Hash
from asnutil.db2.dialect import dialect
from asnutil.db2.model import Platform
from asnutil.db2.values import Form

# A string ends at this word, and a null string is this word. No stored value can foresee it, so none is escaped.
WORD = "".join(SystemRandom().choices(ascii_letters + digits, k=11))

_LONG = 500  # a longer string enters the row as its own hash
_WIDEST = 3900  # of a concatenation that is a VARCHAR on every server
_SHORT_FIELD = 48  # holds any number, time or hash
_UTF8_BYTES = 3  # the most that one stored byte or graphic character becomes
_LARGEST_LOB = 2**31 - 1
_UNSIGNED_ZERO = "CASE WHEN {0} = 0 THEN '0' ELSE "
_AS_TEXT = {
    "integer": "VARCHAR({0})",
    # VARCHAR of a decimal depends on the site's decimal point and compatibility settings.
    "decimal": "CASE WHEN {0} < 0 THEN '-' ELSE '+' END CONCAT DIGITS(CAST({0} AS DECIMAL({1}, {2})))",
    "decfloat": _UNSIGNED_ZERO + "VARCHAR(NORMALIZE_DECFLOAT(CAST({0} AS DECFLOAT(34)))) END",
    # VARCHAR of a float may round. Its bytes are exact, though not the same on every machine.
    "float": _UNSIGNED_ZERO + "HEX(CAST({0} AS DOUBLE)) END",
    "date": "CHAR({0}, ISO)",
    "time": "CHAR({0}, ISO)",
    "timestamp": "VARCHAR(CAST({0} AS TIMESTAMP({1})))",
}


class _Field(NamedTuple):
    sql: str  # never null
    width: int  # at most, with its end
    end: str = ";"


def checksum(hash: Hash, platform: Platform, columns: Sequence[tuple[str, Form]]) -> str:
    return _hashed(hash, platform, [_field(platform, column, form) for column, form in columns])


def long_hash(platform: Platform, column: str, form: Form) -> str:
    """The MD5 of a string of any length, in hexadecimal."""
    if form.kind == "text":
        column = f"CAST({column} AS CLOB({min(_UTF8_BYTES * form.length, _LARGEST_LOB)}){dialect(platform).AS_UNICODE})"
    return MD5.of(platform, column)


def is_long(form: Form) -> bool:
    return form.kind in ("text", "binary") and form.length > _LONG


def is_short_decimal(form: Form) -> bool:
    """Whether its digits fit a BIGINT, by a product that z/OS takes under either rule for decimal arithmetic."""
    return form.kind == "decimal" and form.length <= 18 and form.scale <= 9


def _hashed(hash: Hash, platform: Platform, fields: list[_Field]) -> str:
    groups: list[list[_Field]] = [[]]
    width = 0
    for field in fields:
        if width + field.width > _WIDEST:
            groups.append([])
            width = 0
        groups[-1].append(field)
        width += field.width
    if len(groups) > 1:
        digests = (hash.digest(_hashed(hash, platform, group)) for group in groups)
        return _hashed(hash, platform, [_Field(digest, _SHORT_FIELD) for digest in digests])
    row = _joined([*(f"{field.sql} CONCAT '{field.end}'" for field in fields[:-1]), fields[-1].sql])
    if hash.is_salted:
        row, width = f"'{WORD}' CONCAT ({row})", width + len(WORD)
    # CAST would cut a longer row without an error.
    return hash.of(platform, f"CAST({row} AS VARCHAR({_UTF8_BYTES * width}){dialect(platform).AS_UNICODE})")


def _joined(parts: list[str]) -> str:
    """In halves, because each CONCAT of a chain copies all that came before it."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return f"({_joined(parts[:half])}) CONCAT ({_joined(parts[half:])})"


def _field(platform: Platform, column: str, form: Form) -> _Field:
    if form.padded:
        column = f"RTRIM({column})"
    width = _SHORT_FIELD
    if is_long(form):
        sql = long_hash(platform, column, form)
    elif form.kind == "text":
        return _Field(f"COALESCE({column}, ':{WORD}')", form.length + 2 * (len(WORD) + 1), f";{WORD}")
    elif form.kind == "binary":
        sql, width = f"HEX({column})", 2 * form.length + 2
    elif is_short_decimal(form):
        sql = f"VARCHAR(BIGINT(CAST({column} AS DECIMAL(18, {form.scale})) * {10**form.scale}))"
    else:
        sql = _AS_TEXT[form.kind].format(column, form.length, form.scale)
    return _Field(f"COALESCE({sql}, 'N')", width)
