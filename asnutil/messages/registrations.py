"""ASNU197 to ASNU199: SQL Replication's registrations."""

from asnutil.messages import REFUSED, Entry

ACTIVE = Entry(
    197,
    REFUSED,
    "The registration of {table} is active. Stop it with a CAPSTOP signal in {signals}, and then drop it.",
    "Capture is writing to its CD table.",
)
SUBSCRIBED = Entry(
    198,
    REFUSED,
    "{table} has subscribers: {sets}. Remove them, and their rows in {rows}, first.",
    "A subscriber would lose the changes that it has not yet read.",
)
HAS_CHANGES = Entry(
    199,
    REFUSED,
    "The CD table {table} holds changes, which no undo brings back. ALLOW=DELETES drops it all the same.",
    "A program may read a CD table without being listed as a subscriber.",
)
