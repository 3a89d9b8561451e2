"""What both catalogs show alike."""

from asnutil.db2.model import LOBS, STRINGS, Counter, DataType


def flag(holds: bool) -> str:
    return "Y" if holds else "N"


def length(type: DataType) -> int:
    if type.name in (*STRINGS, *LOBS, "DECIMAL"):
        return type.length
    return {16: 8, 34: 16}[type.length] if type.name == "DECFLOAT" else type.row_bytes


def scale(type: DataType) -> int:
    return type.length if type.name.startswith("TIMESTAMP") else type.scale


def decimal(number: int | None) -> str | None:
    """In its stored form."""
    return None if number is None else str(number)


def numbering(counter: Counter) -> dict[str, object]:
    return {
        "START": decimal(counter.start),
        "INCREMENT": decimal(counter.increment),
        "MINVALUE": decimal(counter.minimum),
        "MAXVALUE": decimal(counter.maximum),
        "CYCLE": flag(counter.cycle),
        "CACHE": counter.cache,
    }
