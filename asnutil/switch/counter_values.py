"""Where a sequence or an identity column has to go on. Arithmetic on plain data."""

from collections.abc import Iterable

from asnutil.db2.model import Counter


def furthest(counter: Counter, values: Iterable[int]) -> int:
    """The last of these in the direction in which it counts."""
    return max(values) if counter.increment > 0 else min(values)


def is_beyond(counter: Counter, value: int, mark: int) -> bool:
    return (value - mark) * counter.increment > 0


def in_range(counter: Counter, value: int) -> bool:
    return counter.minimum <= value <= counter.maximum


def last_value(counter: Counter) -> int:
    return furthest(counter, (counter.minimum, counter.maximum))


def position(counter: Counter) -> int:
    """The value before its next one. A whole cache counts as used: the catalog does not say how much of it is."""
    return counter.next_value - counter.increment


def used_by(other: Counter, counter: Counter) -> list[int]:
    """The ends of what the other one has given out or passed over. None if the two have separate ranges."""
    ends = [position(other)] if other.reserved is None else [other.start, other.reserved, position(other)]
    return ends if min(ends) <= counter.maximum and max(ends) >= counter.minimum else []


def first_beyond(counter: Counter, used: Iterable[int]) -> int:
    """Its first value beyond these and its own. It keeps its step, so sites that take turns at values still do."""
    mark = furthest(counter, [*used, *used_by(counter, counter), position(counter)])
    steps = (mark - position(counter)) // counter.increment + 1
    return position(counter) + steps * counter.increment


def wrapped(counter: Counter, value: int) -> int:
    """What a cycle makes of a value beyond its range."""
    if in_range(counter, value):
        return value
    return counter.minimum if counter.increment > 0 else counter.maximum


def earliest_next(counter: Counter) -> int:
    """Its next value is no earlier than this: that may come from the cache."""
    if counter.restart is not None or counter.reserved is None:
        return counter.next_value
    return counter.next_value - (max(counter.cache, 1) - 1) * counter.increment
