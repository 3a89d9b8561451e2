"""Tries the checksum expressions on known values, before any checksum is believed."""

from collections import defaultdict
from collections.abc import Sequence

from asnutil.compare.checksums import checksum, is_long, is_short_decimal
from asnutil.compare.hashes import HASH8, MD5, Hash
from asnutil.compare.pairs import Operand, Pair
from asnutil.db2.database import Row, SqlError
from asnutil.db2.dialect import dialect
from asnutil.db2.model import DataType, Platform
from asnutil.db2.sql import quoted
from asnutil.db2.values import MAX_DIGITS, Form, form_of, kind_of

HASHES: tuple[Hash, ...] = (HASH8, MD5)  # the quickest first

_TEXTS = ("", " ", "a", "A", "a ", "N", "a;", "[!|^]", "\xe9", "x" * 40 + "1", "x" * 40 + "2")
_BYTES = ("''", "'00'", "'0000'", "'20'", "'40'", "'FF'")
_DECIMALS = ("0", "0.01", "-0.01", "1", "10", "12345678901234567890.01", "12345678901234567890.02")
# Each kind's type for the trial, and values that must all get different checksums.
_KNOWN: dict[str, tuple[DataType, tuple[str, ...]]] = {
    "integer": (DataType("BIGINT"), ("0", "1", "-1", "10", "9007199254740992", "9007199254740993")),
    "decimal": (DataType("DECIMAL", 22, 2), _DECIMALS),
    "short decimal": (DataType("DECIMAL", 18, 2), (*_DECIMALS[:5], "9999999999999999.98", "9999999999999999.99")),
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


class Trials:
    """Each kind of value is tried once for two servers and a hash, and all that a pair needs in one query."""

    def __init__(self) -> None:
        self._objections: dict[tuple[str, str, Hash], dict[str, str]] = defaultdict(dict)

    def choose_hash(self, pair: Pair) -> str:
        """Give the pair the quickest hash that passes. If none does, say why its checksums cannot be trusted."""
        kinds = set()
        for n, form in enumerate(pair.forms):
            types = [operand.types[n] for operand in pair.operands]
            if not _has_checksum(form, types):
                shown = " and ".join(dict.fromkeys(str(type or "unknown") for type in types))
                return f"there is none for {pair.source.names[n]}, whose type is {shown}"
            kinds |= _kinds(form, types)
        for hash in HASHES:
            if all(operand.db.platform in hash.platforms for operand in pair.operands):
                pair.hash = hash
                if not (objection := self._objection(pair, kinds)):
                    break
        return objection

    def _objection(self, pair: Pair, kinds: set[str]) -> str:
        known = self._objections[pair.source.db.name, pair.target.db.name, pair.hash]
        if new := sorted(kinds - known.keys()):
            known.update(_try(pair, new))
        return next((known[kind] for kind in sorted(kinds) if known[kind]), "")


def _has_checksum(form: Form, types: list[DataType | None]) -> bool:
    kinds = set(map(kind_of, types))
    if "other" in kinds or (form.kind == "decimal" and form.length > MAX_DIGITS):
        return False
    return "float" not in kinds or kinds == {"float"}


def _kinds(form: Form, types: list[DataType | None]) -> set[str]:
    kinds = {type.name for type in types if type and type.name in _KNOWN}
    kinds.add("short decimal" if is_short_decimal(form) else form.kind)
    if form.kind == "text" and is_long(form):
        kinds.add("long text")
    return kinds


def _try(pair: Pair, kinds: Sequence[str]) -> dict[str, str]:
    def answers(operand: Operand) -> list[Row] | SqlError:
        each = (_known_rows(pair.hash, operand.db.platform, kind, number) for number, kind in enumerate(kinds))
        known = " UNION ALL ".join(each)
        sql = f"SELECT KIND, X, {pair.addend(operand, 'X')} FROM ({known}) AS ASNUTIL_KNOWN ORDER BY KIND, N"
        try:
            return list(operand.db.execute(sql).rows)
        except SqlError as error:
            return error

    given = pair.both(answers)
    if len(kinds) > 1 and any(isinstance(answer, SqlError) for answer in given):  # find out which kind it was
        return {kind: _try(pair, [kind])[kind] for kind in kinds}
    return {kind: _judge(pair, kind, number, given) for number, kind in enumerate(kinds)}


def _rows(kind: str) -> list[tuple[str, str]]:
    """Each value stands in the first column and then in the second: a shift must show too."""
    _, values = _KNOWN[kind]
    return [("NULL", "NULL"), *((value, "NULL") for value in values), *(("NULL", value) for value in values)]


def _known_rows(hash: Hash, platform: Platform, kind: str, number: int) -> str:
    type, _ = _KNOWN[kind]
    rows = " UNION ALL ".join(
        f"SELECT {n}, CAST({a} AS {type}), CAST({b} AS {type}) FROM {dialect(platform).UNICODE_DUMMY}"
        for n, (a, b) in enumerate(_rows(kind))
    )
    hashed = checksum(hash, platform, [("A", form_of(type)), ("B", form_of(type))])
    return f"SELECT {number} AS KIND, N, {hashed} AS X FROM ({rows}) AS V (N, A, B)"


def _judge(pair: Pair, kind: str, number: int, given: Sequence[list[Row] | SqlError]) -> str:
    type, _ = _KNOWN[kind]
    answers = []
    for operand, rows in zip(pair.operands, given, strict=True):
        if isinstance(rows, SqlError):
            return f"{operand.db.name} gave SQLCODE {rows.sqlcode} for the checksum of known {type.name} values"
        answers.append([(hashed, summed) for of_kind, hashed, summed in rows if of_kind == number])
        if len({summed for _, summed in answers[-1]} - {None}) != len(_rows(kind)):
            return f"the checksums of {operand.db.name} do not tell known {type.name} values apart"
    if answers[0] != answers[1]:
        servers = f"{pair.source.db.name} and {pair.target.db.name}"
        return f"{servers} give different checksums for the same known {type.name} values"
    return ""
