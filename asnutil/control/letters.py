"""IBM's code letters. Later levels add letters, so each of these keeps one that it does not know."""

from enum import IntEnum, StrEnum
from typing import Self


class Letter(StrEnum):
    @classmethod
    def _missing_(cls, value: object) -> Self:
        unknown = str.__new__(cls, str(value))
        unknown._name_, unknown._value_ = "UNKNOWN", str(value)
        return unknown


class State(Letter):
    """Of one half of a subscription."""

    NEW = "N"  # Q Capture starts it by itself
    INACTIVE = "I"
    LOADING = "L"
    AWAITING_LOAD = "E"
    LOADED = "D"
    APPLYING_SPILL = "F"
    SPILLING = "S"
    ACTIVE = "A"

    @property
    def stopped(self) -> bool:
        return self in STOPPED_STATES


STOPPED_STATES = (State.INACTIVE, State.NEW)


class QueueState(Letter):
    ACTIVE = "A"
    INACTIVE = "I"


class MessageFormat(Letter):
    COMPACT = "C"  # the only one that Q Apply reads
    XML = "X"
    DELIMITED = "D"
    DELIMITED_EXTENDED = "E"


class Subtype(Letter):
    UNIDIRECTIONAL = "U"
    BIDIRECTIONAL = "B"
    PEER_TO_PEER = "P"


class LoadPhase(Letter):
    AUTOMATIC = "I"
    MANUAL = "E"
    NONE = "N"


class Action(Letter):
    """What Q Apply does at a conflict or an error."""

    IGNORE = "I"
    FORCE = "F"
    STOP_SUBSCRIPTION = "D"
    STOP_ENGINE = "S"
    STOP_QUEUE = "Q"
    SPILL = "B"


class MappingType(Letter):
    COLUMN = "R"
    EXPRESSION = "E"
    AUDIT = "C"


class SignalState(Letter):
    PENDING = "P"
    RECEIVED = "R"
    COMPLETE = "C"
    FAILED = "F"

    @property
    def open(self) -> bool:
        return self in OPEN_STATES


OPEN_STATES = (SignalState.PENDING, SignalState.RECEIVED)


class TargetType(IntEnum):
    USER_TABLE = 1
    CCD = 2
    STORED_PROCEDURE = 5

    @classmethod
    def _missing_(cls, value: object) -> Self:
        unknown = int.__new__(cls, int(str(value)))
        unknown._name_, unknown._value_ = "UNKNOWN", int(unknown)
        return unknown
