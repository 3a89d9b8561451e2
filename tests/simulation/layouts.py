"""Random small topologies, as the judge knows them. Nothing here is read from control tables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

SHAPES = {
    "one way": ("AB",),
    "fan-out": ("AB", "AC"),
    "fan-in": ("AC", "BC"),
    "way back": ("AB", "BA"),
    "bidirectional": ("AB", "BA"),
    "three tiers": ("AB", "BC"),
}
LEVELS = {"zos": ("1021", "1140.100", "1140.103"), "luw": ("1021", "1140.101", "1140.106")}
PARENT, CHILD = "PARENT", "CHILD"
KEYS_PER_SITE = 1000


class Condition(NamedTuple):
    text: str
    selects: Callable[[dict], bool]


EVERY_ROW = Condition("", lambda row: True)
CONDITIONS = (
    Condition("WHERE :N > 2", lambda row: row["N"] is not None and row["N"] > 2),
    Condition("WHERE :N IS NULL OR :N <> 4", lambda row: row["N"] != 4),
)


@dataclass(eq=False)
class Feed:
    """A subscription, and what the history has done to it."""

    name: str
    queue: str
    source: str
    target: str
    table: str
    columns: dict[str, str]  # the target's name of each subscribed column
    condition: Condition = EVERY_ROW
    keys: range | None = None  # its share of a target that has several sources
    load: str = "N"
    conflict_action: str = "I"
    error_action: str = "Q"
    stopped: bool = False  # on request
    excused: set[int] = field(default_factory=set)  # keys that may differ with no trace in any control table


@dataclass
class Layout:
    shape: str
    platforms: dict[str, str]
    levels: dict[str, str]
    tables: list[str]
    foreign_key: bool
    names: dict[str, str]  # what each server calls the column NAME
    private: list[str]  # the servers whose tables have a column SECRET, which is left out on purpose
    writers: list[str]  # where the applications run
    feeds: list[Feed] = field(default_factory=list)

    @property
    def queues(self):
        return {feed.queue: (feed.source, feed.target) for feed in self.feeds}

    def opposite(self, feed):
        ways = (f for f in self.feeds if (f.source, f.target, f.table) == (feed.target, feed.source, feed.table))
        return next(ways, None)


def keys_of(db):
    first = "ABC".index(db) * KEYS_PER_SITE + 1
    return range(first, first + KEYS_PER_SITE)


def layout(number):
    random = Random(f"layout {number}")
    shape = list(SHAPES)[number % len(SHAPES)]
    servers = sorted(set("".join(SHAPES[shape])))
    symmetric = shape in ("way back", "bidirectional")
    tables = random.choice([[PARENT], [PARENT, CHILD], [PARENT, CHILD]])
    platforms = {db: random.choice(["zos", "luw"]) for db in servers}
    age = random.randrange(3)
    drawn = Layout(
        shape=shape,
        platforms=platforms,
        levels={db: LEVELS[platform][age] for db, platform in platforms.items()},
        tables=tables,
        foreign_key=CHILD in tables and random.random() < 0.5,
        names={
            db: "LABEL" if db == servers[-1] and not symmetric and random.random() < 0.4 else "NAME" for db in servers
        },
        private=["A"] if not symmetric and random.random() < 0.3 else [],
        writers=["A", "B"] if shape in ("fan-in", "bidirectional") else ["A"],
    )
    for source, target in SHAPES[shape]:
        two_queues = not (drawn.foreign_key or symmetric) and random.random() < 0.8
        load = random.choice("IEN")
        for table in tables:
            queue = source + target + ("2" if two_queues and table == CHILD else "")
            drawn.feeds.append(_feed(random, drawn, queue, table, load))
    return drawn


def _feed(random, drawn, queue, table, usual_load):
    source, target = queue[:2]
    columns = {"ID": "ID", drawn.names[source]: drawn.names[target], "N": "N", "REF": "REF"}
    feed = Feed(f"{table}_{source}{target}", queue, source, target, table, columns)
    feed.conflict_action, feed.error_action = random.choice("IIFFDQ"), random.choice("QQDDSB")
    if drawn.shape == "bidirectional":
        feed.name = f"{table}000{1 if source == 'A' else 2}"  # as ASNCLP names it
        feed.conflict_action = "F" if source == "A" else "I"
    elif drawn.shape == "way back":
        feed.stopped = source == "B"
    elif drawn.shape == "fan-in":
        feed.keys = keys = keys_of(source)
        if random.random() < 0.5:
            feed.condition = Condition(f"WHERE :ID BETWEEN {keys[0]} AND {keys[-1]}", lambda row: row["ID"] in keys)
    else:
        feed.load = usual_load if random.random() < 0.8 else random.choice("IEN")
        if (table == CHILD or not drawn.foreign_key) and random.random() < 0.5:
            feed.condition = random.choice(CONDITIONS)
    return feed
