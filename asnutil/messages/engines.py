"""ASNU250 to ASNU299: the sandbox's clock, queues and engines."""

from asnutil.messages import FAILED, Entry

DAMAGED = Entry(
    250,
    FAILED,
    "The sandbox's file {path} is damaged or unavailable: {reason}.",
    "Check that the sandbox's directory can be written and has room. Without the file clock, the sandbox is at the "
    "real time again. Without engines.sqlite, its engines are stopped and its queues are empty.",
)
