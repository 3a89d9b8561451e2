"""The functions that table compare builds its checksums from. A sandbox's text is UTF-8 on both platforms."""

from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from asnutil.db2.model import INTEGERS, DataType
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.sql.context import Context
from asnutil.sandbox.sql.typed_sql import BIGINT, INTEGER, Expr
from asnutil.sandbox.sql.values import EXACT, as_bytes, is_binary, is_string

_ALGORITHMS = ("md5", "sha1", "sha256", "sha512")  # z/OS lacks the last


def hashed(context: Context, value: Expr, algorithm: Expr | None = None) -> Expr:
    import hashlib

    number, on_zos = algorithm.constant if algorithm else 0, context.platform == "zos"
    if number >= len(_ALGORITHMS) - on_zos or (on_zos and not is_string(value.type)):
        raise Rejected(-171, "HASH takes a string and the number of an algorithm")
    start = getattr(hashlib, _ALGORITHMS[number])
    type = DataType("VARBINARY", start(usedforsecurity=False).digest_size)
    return context.call(_digest, type, context.text(value), given=(start,))


def _digest(start: Callable[..., Any], data: str | bytes) -> Any:
    return start(as_bytes(data), usedforsecurity=False).digest()


def _named_hash(algorithm: int) -> Callable[..., Expr]:
    def named(context: Context, value: Expr) -> Expr:
        if context.platform != "zos":
            raise Rejected(-440, "Db2 LUW has HASH, and no function for each algorithm", "42884")
        digest = hashed(context, value, Expr(str(algorithm), INTEGER))
        return digest._replace(type=DataType("BINARY", digest.type.length))

    return named


def hash8(context: Context, value: Expr, algorithm: Expr | None = None) -> Expr:
    """IBM does not publish the algorithm, so these are other numbers than Db2's."""
    import hashlib

    if context.platform == "zos":
        raise Rejected(-440, "Db2 for z/OS has no HASH8", "42884")
    if algorithm and algorithm.constant:
        raise Rejected(-171, "HASH8 has only the algorithm 0")
    return context.call(_as_bigint, BIGINT, context.text(value), given=(hashlib.sha256,))


def _as_bigint(start: Callable[..., Any], data: str | bytes) -> int:
    return int.from_bytes(_digest(start, data)[:8], signed=True)


@lru_cache
def _translation(to: str, these: str) -> dict[int, str]:
    """A short list of new characters is padded with blanks, and of a repeated character the first counts."""
    changes = {ord(old): new for old, new in reversed(list(zip(these, to.ljust(len(these)), strict=False)))}
    return {code: chr(code) for code in range(128)} | changes  # a miss is slow


def _translated(text: str, to: str, these: str) -> str:
    return text.translate(_translation(to, these))


def translate(context: Context, value: Expr, to: Expr, these: Expr) -> Expr:
    value, to, these = map(context.text, (value, to, these))
    if any(is_binary(argument.type) for argument in (value, to, these)):
        raise unsupported("TRANSLATE of binary data")
    return context.call(_translated, value.type, value, to, these)


def digits(context: Context, value: Expr) -> Expr:
    if value.type.name != "DECIMAL" and value.type.name not in INTEGERS:
        raise Rejected(-171, "DIGITS takes an integer or a decimal")
    size = INTEGERS.get(value.type.name, value.type.length)
    bare = f"replace(ltrim({value.sql}, '-'), '.', '')"
    return Expr(f"substr('{'0' * size}' || {bare}, -{size})", DataType("CHAR", size))


def normalize_decfloat(context: Context, value: Expr) -> Expr:
    value = value if value.type.name == "DECFLOAT" else context.cast(value, DataType("DECFLOAT", 34))
    return context.call(_normalized, value.type, value)


def _normalized(number: str) -> str:
    return str(Decimal(number).normalize(EXACT))


FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "HASH": hashed,
    "HASH8": hash8,
    "HASH_MD5": _named_hash(0),
    "HASH_SHA1": _named_hash(1),
    "HASH_SHA256": _named_hash(2),
    "TRANSLATE": translate,
    "DIGITS": digits,
    "NORMALIZE_DECFLOAT": normalize_decfloat,
}
