"""Sequences and identity columns. As in Db2, the catalog moves a whole cache at a time."""

import json
from typing import NamedTuple
from zlib import crc32

from asnutil.db2.model import Counter, DataType, Name, Numbering
from asnutil.sandbox.catalog import counter_rows
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.subsystem import Subsystem

SEQUENCE, IDENTITY = "SEQUENCE", "IDENTITY"  # the kinds of object; an identity has its table's name
_BITS = {"SMALLINT": 15, "INTEGER": 31, "BIGINT": 63}
_USUAL_CACHE = 20


class Stored(NamedTuple):
    counter: Counter
    type: DataType
    cached: int = 0  # how many reserved values it has not yet given out

    @property
    def name(self) -> Name:
        return self.counter.schema, self.counter.name

    @property
    def kind(self) -> str:
        return IDENTITY if self.counter.column else SEQUENCE


def find(subsystem: Subsystem, kind: str, name: Name) -> Stored | None:
    text = subsystem.definition(kind, name)
    if not text:
        return None
    counter, type, cached = json.loads(text)
    return Stored(Counter(*counter), DataType(*type), cached)


def existing(subsystem: Subsystem, kind: str, name: Name) -> Stored:
    if stored := find(subsystem, kind, name):
        return stored
    raise Rejected(-204, f"{'.'.join(name)} is an undefined name")


def save(subsystem: Subsystem, stored: Stored) -> None:
    number = crc32(f"{stored.kind} {stored.name}".encode()) >> 1
    subsystem.define(stored.kind, stored.name, stored, counter_rows(subsystem.platform, stored.counter, number))


def create(subsystem: Subsystem, name: Name, column: str, type: DataType, options: Numbering) -> None:
    lowest, highest = _range(type)
    increment = _given(options, "increment", 1)
    near_end = _given(options, "minimum", 1) if increment >= 0 else _given(options, "maximum", -1)
    start = _given(options, "start", near_end)
    counter = Counter(*name, column, start, increment, lowest, highest, False, _USUAL_CACHE, reserved=None)
    save(subsystem, _with_options(Stored(counter, type), {"minimum": None, "maximum": None} | options))


def alter(subsystem: Subsystem, kind: str, name: Name, options: Numbering) -> None:
    save(subsystem, _with_options(existing(subsystem, kind, name), options))


def rename(subsystem: Subsystem, table: Name, new_name: str, column: str) -> None:
    """Follow an identity column whose table, or which itself, has a new name."""
    stored = existing(subsystem, IDENTITY, table)
    subsystem.define(IDENTITY, table, None)
    save(subsystem, stored._replace(counter=stored.counter._replace(name=new_name, column=column)))


def change_type(subsystem: Subsystem, table: Name, type: DataType) -> None:
    """Its limits stay as they are."""
    _range(type)
    save(subsystem, existing(subsystem, IDENTITY, table)._replace(type=type))


def _with_options(stored: Stored, options: Numbering) -> Stored:
    """Whatever was in the cache is lost."""
    counter, (lowest, highest) = stored.counter, _range(stored.type)
    increment = _given(options, "increment", counter.increment)
    minimum, maximum = counter.minimum, counter.maximum
    if "minimum" in options:
        minimum = _given(options, "minimum", counter.start if increment >= 0 else lowest)
    if "maximum" in options:
        maximum = _given(options, "maximum", highest if increment >= 0 else counter.start)
    restart = _given(options, "restart", counter.start) if "restart" in options else counter.restart
    if minimum > maximum or not all(lowest <= n <= highest for n in (minimum, maximum, counter.start, restart or 0)):
        raise Rejected(-846, f"the values for {counter} are out of order, or out of the range of {stored.type}")
    changed = counter._replace(
        increment=increment,
        minimum=minimum,
        maximum=maximum,
        cycle=bool(_given(options, "cycle", counter.cycle)),
        cache=_given(options, "cache", counter.cache),
        restart=restart,
    )
    return Stored(changed, stored.type)


def _given(options: Numbering, option: str, otherwise: int) -> int:
    value = options.get(option)
    return otherwise if value is None else value


def _range(type: DataType) -> tuple[int, int]:
    if type.name in _BITS:
        return -(1 << _BITS[type.name]), (1 << _BITS[type.name]) - 1
    if type.name != "DECIMAL" or type.scale:
        raise Rejected(-336, f"a sequence or identity column takes whole numbers, and not {type}")
    largest = int("9" * type.length)
    return -largest, largest


def draw(subsystem: Subsystem, kind: str, name: Name) -> int:
    """A statement may draw millions, so the file learns of it only from keep_drawn()."""
    in_file, now = subsystem.drawn_from.get((kind, name)) or [existing(subsystem, kind, name)] * 2
    value, now = _next(now)
    subsystem.drawn_from[kind, name] = in_file, now
    return value


def keep_drawn(subsystem: Subsystem) -> None:
    for (kind, name), (in_file, now) in subsystem.drawn_from.items():
        if now.counter == in_file.counter:
            subsystem.redefine(kind, name, now)
        else:
            save(subsystem, now)


def _next(stored: Stored) -> tuple[int, Stored]:
    counter, left = stored.counter, stored.cached - 1
    if stored.cached and counter.reserved is not None:
        return counter.reserved - left * counter.increment, Stored(counter, stored.type, left)
    value, step = counter.next_value, counter.increment
    first, last = (counter.minimum, counter.maximum) if step >= 0 else (counter.maximum, counter.minimum)
    if (last - value) * step < 0:
        if not counter.cycle:
            raise Rejected(-359, f"the range of values for {counter} is exhausted")
        value = first
    more = min(max(counter.cache - 1, 0), (last - value) // step) if step else 0
    return value, Stored(counter._replace(reserved=value + more * step, restart=None), stored.type, more)
