"""Q Replication's messages in a program log or JES log. Memory does not grow with the log."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from asnutil.messages import some
from asnutil.operate.latency import PARTS

TOP = 10
_OPEN = 20_000  # transactions that still take messages; a job's output may hold each message twice
_NAMES = 50_000  # plans, tables or engines that are told apart
_LONGEST = 4000  # characters of one message
_BLOCK = 2**18
_PREFIX = 80  # characters before a message's id that may hold its time

_ID = re.compile(r"ASN ?\d{4} ?[IWED]")
_WANTED = re.compile(r"ASN ?(0732|787[89]|78[89]\d) ?[IWED]")
_TIME = re.compile(r"\d{4}-\d\d-\d\d-\d\d\.\d\d\.\d\d|\d\d\.\d\d\.\d\d(?= +[A-Z]+ ?\d)")
_WRAP = re.compile(r"\s*\n(?:[ 0]?\d\d\.\d\d\.\d\d +[A-Z]+\d+)?\s*")
# JES ends the first line of a long message with a number, and starts each of the others with it.
_JES_NUMBER = re.compile(r"[^\n]* (\d{3}) *\n(?=\s+\1\s)")

# Q Replication puts each value in quotes. It is known by the words before it, here without blanks and colons.
_LABELS = {
    "transactionid": "id",
    "transaction": "id",
    "authorizationid": "authid",
    "authorization": "authid",
    "authorizationtoken": "token",
    "planname": "plan",
    "applylatency": "latency",
    "parameterwas": "latency",
    "dbms_time": "dbms",
    "dependency_delay": "dependency",
    "workq_wait_time": "workq",
    "retry_time": "retry",
    "targettable": "table",
    "possible_level": "possible_level",
    "current_level": "current_level",
    "currentlevel": "current_level",
    "control_tables_level": "control_tables_level",
    "controltableslevel": "control_tables_level",
    "maintenance": "maintenance",
}
_NEEDS = {
    "0732": ("possible_level", "current_level", "control_tables_level"),
    "7878": ("id", "latency"),
    "7879": ("id", "table"),
    "7880": ("id",),
    "7881": ("count",),
    "7882": ("id", "latency"),
    "7898": ("id", "latency", *PARTS),
    "7899": ("id", "table"),
}
_NUMBERS = frozenset(("latency", "count", *PARTS))


class Total(NamedTuple):
    transactions: int = 0
    latency: int = 0  # their sum, in ms
    worst: int = 0

    def plus(self, latency: int) -> "Total":
        return Total(self.transactions + 1, self.latency + latency, max(self.worst, latency))


class Transaction(NamedTuple):
    id: str
    schema: str
    time: str
    latency: int | None = None  # None while it is only known to be running
    plan: str = ""
    authid: str = ""
    parts: tuple[int, ...] = ()  # in the order of PARTS
    tables: tuple[str, ...] = ()


class Summary:
    def __init__(self) -> None:
        self.messages = 0
        self.starts: dict[tuple[str, str], dict[str, str]] = {}  # each engine's last
        self.slowest: list[Transaction] = []
        self.unfinished: list[Transaction] = []  # reported as running, and never as complete
        self.described = 0
        self.counted: Counter[int] = Counter()  # by the form of the messages' time
        self.plans: dict[str, Total] = {}
        self.tables: dict[str, Total] = {}
        self.parts = [0] * len(PARTS)
        self.undated = 0  # messages that FROM= and TO= could not place
        self.unread, self.first_unread = 0, ""

    @property
    def exceeded(self) -> int:
        """By Q Apply's own count, which WARNTXEVTS does not cap. A job's output may hold both of its logs."""
        return max(self.counted.values(), default=0)

    def add(self, done: Transaction) -> None:
        if done.latency is None:
            self.unfinished = [*self.unfinished[1 - TOP :], done]
            return
        self.described += 1
        for totals, names in ((self.plans, [done.plan or "(not given)"]), (self.tables, done.tables)):
            for name in names:
                key = name if name in totals or len(totals) < _NAMES else "(others)"
                totals[key] = totals.get(key, Total()).plus(done.latency)
        for n, part in enumerate(done.parts):
            self.parts[n] += part
        if len(self.slowest) < TOP or done.latency > (self.slowest[-1].latency or 0):
            self.slowest = sorted([*self.slowest, done], key=lambda t: -(t.latency or 0))[:TOP]


def ranked(totals: dict[str, Total]) -> list[tuple[str, Total]]:
    return sorted(totals.items(), key=lambda item: (-item[1].latency, item[0]))[:TOP]


def tables(log: Summary) -> Iterator[tuple[tuple[str, ...], list[tuple[object, ...]]]]:
    """The rankings that have rows, each with its heading."""
    blank = (None,) * len(PARTS)
    rows: list[tuple[object, ...]] = [
        (t.id, t.time, t.plan or None, t.authid or None, t.latency, *(t.parts or blank), some(t.tables, 3) or None)
        for t in log.slowest
    ]
    if rows:
        yield ("SLOWEST TRANSACTIONS", "TIME", "PLAN", "AUTHID", "MS", *map(str.upper, PARTS), "TABLES"), rows
    if log.unfinished:
        yield (
            ("SEEN ONLY IN FLIGHT", "TIME", "PLAN", "AUTHID"),
            [(t.id, t.time, t.plan, t.authid) for t in log.unfinished],
        )
    for name, totals in (("PLAN", log.plans), ("TABLE", log.tables)):
        if totals:
            yield (name, "TRANSACTIONS", "TOTAL MS", "WORST MS"), [(key, *total) for key, total in ranked(totals)]


def summarise(lines: Iterable[str], start: str = "", end: str = "") -> Summary:
    """The limits are Db2 timestamps."""
    summary = Summary()
    recent: dict[tuple[str, str], Transaction] = {}
    for number, time, text in _messages(lines):
        if start or end:
            if len(time) < len("2027-01-04-10.00.00"):
                summary.undated += 1
            elif time < start[:19] or (end and time > end[:19]):
                continue
        values = _values(text)
        if number not in _NEEDS or not all(map(values.__contains__, _NEEDS[number])):
            summary.unread += 1
            summary.first_unread = summary.first_unread or f"ASN{number} at {time or 'an unknown time'}"
            continue
        summary.messages += 1
        if number == "0732":
            if len(summary.starts) < _NAMES:
                summary.starts[values["program"], values["schema"]] = {"time": time, **values}
        elif number == "7881":
            summary.counted[len(time)] += int(values["count"])
        else:
            key = schema, transaction_id = values["schema"], values["id"].upper()
            recent[key] = _merged(recent.get(key) or Transaction(transaction_id, schema, time), values)
            if len(recent) > _OPEN:
                for old in list(recent)[: _OPEN // 4]:
                    summary.add(recent.pop(old))
    for transaction in recent.values():
        summary.add(transaction)
    return summary


def _merged(old: Transaction, values: dict[str, str]) -> Transaction:
    table = values.get("table")
    return Transaction(
        old.id,
        old.schema,
        old.time,
        int(values["latency"]) if "latency" in values else old.latency,
        values.get("plan", old.plan),
        values.get("authid", old.authid),
        tuple(int(values[part]) for part in PARTS) if values.keys() >= PARTS.keys() else old.parts,
        (*old.tables, table) if table and len(old.tables) < 1000 and table not in old.tables else old.tables,
    )


def _messages(lines: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """The number, time and text of each message that concerns us. A text runs to the next id."""
    text, at = "", 0
    for block in _blocks(lines):
        text += block
        ready = len(text) - _LONGEST  # a message that starts before this is whole
        for found in _WANTED.finditer(text, at):
            start, end = found.span()
            if start >= ready:
                break
            time = _TIME.search(text[max(0, start - _PREFIX) : start].rpartition("\n")[2])
            following = _ID.search(text, end, start + _LONGEST)
            yield found[1], time[0] if time else "", text[end : following.start() if following else start + _LONGEST]
        cut = max(0, ready - _PREFIX)
        text, at = text[cut:], max(at, ready) - cut


def _blocks(lines: Iterable[str]) -> Iterator[str]:
    """One search of a block is much quicker than one of each line. Blanks at the end bring out the last message."""
    block: list[str] = []
    size = 0
    for few in map("\n".join, zip_longest(*[iter(lines)] * 16, fillvalue="")):  # a blank line more does no harm
        block += few, "\n"
        size += len(few)
        if size > _BLOCK:
            yield "".join(block)
            block, size = [], 0
    yield "".join(block) + " " * _LONGEST


def _values(text: str) -> dict[str, str]:
    if numbered := _JES_NUMBER.match(text):
        rest = re.sub(rf"\n\s+{numbered[1]}\s", "\n", text[numbered.end() - 1 :])
        text = text[: numbered.start(1)] + rest
    if not text.isascii():
        text = text.replace("\u201c", '"').replace("\u201d", '"')
    parts = text.split('"')
    values: dict[str, str] = {}
    names = ("program", "schema", None, *map(_field, parts[6:-2:2]))
    for name, value in zip(names, parts[1:-1:2], strict=False):
        if name and name not in values:
            value = (_WRAP.sub("", value) if "\n" in value else value).strip()
            if name not in ("program", "schema", "table", "maintenance"):
                value = value.replace(" ", "")
            if name not in _NUMBERS or (value.isascii() and value.isdigit() and len(value) < 16):
                values[name] = value[:300] if value.isprintable() else ascii(value[:300])
    return values


@lru_cache(maxsize=1024)
def _field(before: str) -> str:
    words = re.sub(r"[\s:]", "", _WRAP.sub("", before)).lower()
    return next((name for label, name in _LABELS.items() if words.endswith(label)), "" if words else "count")
