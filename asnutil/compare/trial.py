"""Tries the checksum expressions on known values, before any checksum is believed."""

from functools import lru_cache

from asnutil.compare.engine import ENGINES
from asnutil.compare.links import Link
from asnutil.compare.pairs import Pair
from asnutil.db2.database import SqlError
from asnutil.db2.model import DataType
from asnutil.db2.sql import quoted
from asnutil.db2.values import MAX_DIGITS, Form, form_of, kind_of

_TEXTS = ("", " ", "a", "A", "a ", "N", "*", "a*;*", "[!|^]", "\xe9", "x" * 40 + "1", "x" * 40 + "2")
_BYTES = ("''", "'00'", "'0000'", "'20'", "'40'", "'FF'")
_DECIMALS = ("0", "0.01", "-0.01", "1", "10", "12345678901234567890.01", "12345678901234567890.02")
# Each kind's type for the trial, and values that must all get different checksums.
_KNOWN: dict[str, tuple[DataType, tuple[str, ...]]] = {
    "integer": (DataType("BIGINT"), ("0", "1", "-1", "10", "9007199254740992", "9007199254740993")),
    "decimal": (DataType("DECIMAL", 22, 2), _DECIMALS),
    "decfloat": (DataType("DECFLOAT", 34), _DECIMALS),
    "float": (DataType("DOUBLE"), ("0E0", "1E0", "-1E0", "1.0000000000000002E0", "1E-50")),
    "date": (DataType("DATE"), ("'2027-01-04'", "'2027-04-01'", "'1927-01-04'")),
    "time": (DataType("TIME"), ("'10:56:27'", "'10:56:28'", "'22:56:27'")),
    "timestamp": (DataType("TIMESTAMP", 6), ("'2027-01-04 10:56:27'", "'2027-01-04 10:56:27.000001'")),
    "text": (DataType("VARCHAR", 60), tuple(map(quoted, _TEXTS))),
    "long text": (DataType("VARCHAR", 2000), tuple(map(quoted, _TEXTS))),
    "binary": (DataType("VARBINARY", 8), tuple(f"BX{digits}" for digits in _BYTES)),
    "VARGRAPHIC": (DataType("VARGRAPHIC", 60), tuple(map(quoted, _TEXTS))),
    "CLOB": (DataType("CLOB", 2**20), tuple(map(quoted, _TEXTS))),
    "BLOB": (DataType("BLOB", 2**20), tuple(f"BX{digits}" for digits in _BYTES)),
}


def objection(pair: Pair) -> str:
    """Why this pair's checksums cannot be trusted, or nothing."""
    kinds = {"integer"}
    for n, form in enumerate(pair.forms):
        types = [side.types[n] for side in pair.sides]
        if not _has_checksum(form, types):
            shown = " and ".join(dict.fromkeys(str(type or "unknown") for type in types))
            return f"there is none for {pair.source.names[n]}, whose type is {shown}"
        kinds |= {form.kind, *(type.name for type in types if type and type.name in _KNOWN)}
        kinds |= {"long text"} if form.kind == "text" and form.length > 60 else set()
    return next(filter(None, (_try(kind, pair.source.db, pair.target.db) for kind in sorted(kinds))), "")


def _has_checksum(form: Form, types: list[DataType | None]) -> bool:
    kinds = set(map(kind_of, types))
    if "other" in kinds or (form.kind == "decimal" and form.length > MAX_DIGITS):
        return False
    return "float" not in kinds or kinds == {"float"}


@lru_cache(64)
def _try(kind: str, source: Link, target: Link) -> str:
    type, values = _KNOWN[kind]
    # Each value stands in the first column and then in the second: a shift must show too.
    rows = [("NULL", "NULL"), *((value, "NULL") for value in values), *(("NULL", value) for value in values)]
    answers = []
    for db in (source, target):
        engine = ENGINES[db.platform]
        known = " UNION ALL ".join(
            f"SELECT {n}, {engine.cast(a, type)}, {engine.cast(b, type)} FROM {engine.dummy}"
            for n, (a, b) in enumerate(rows)
        )
        total = engine.total(engine.checksum([("A", form_of(type)), ("B", form_of(type))]))
        try:
            result = db.execute(f"WITH KNOWN (N, A, B) AS ({known}) SELECT N, {total} FROM KNOWN GROUP BY N ORDER BY N")
        except SqlError as error:
            return f"{db.name} gave SQLCODE {error.sqlcode} for the checksum of known {type.name} values"
        answers.append([total for _, total in result.rows])
        if len(set(answers[-1]) - {None}) != len(rows):
            return f"the checksums of {db.name} do not tell known {type.name} values apart"
    if answers[0] != answers[1]:
        return f"{source.name} and {target.name} give different checksums for the same known {type.name} values"
    return ""
