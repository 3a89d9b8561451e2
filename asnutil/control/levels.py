"""Architecture and function levels, and their order."""

import re
from functools import cache
from typing import NamedTuple

from asnutil.control import data
from asnutil.db2.model import Platform


class Level(NamedTuple):
    release: int  # 100Z comes before 1001, as in EBCDIC, so it is kept as 1000
    function: int = 0

    @property
    def arch(self) -> str:
        """As ARCH_LEVEL and COMPATIBILITY hold it."""
        return "100Z" if self.release == 1000 else f"{self.release:04}"

    def __str__(self) -> str:
        return f"{self.arch}.{self.function}" if self.release >= 1140 else self.arch


V1021 = Level(1021)
V1140 = Level(1140)


@cache
def parse(text: str) -> Level:
    """1021 and 1021.0 are the same level. ValueError if the text is none."""
    match = re.fullmatch(r"([0-9]{4}|100Z)(?:\.(0{1,3}|[1-9][0-9]{2}))?", text.strip().upper())
    if not match:
        raise ValueError("a level is written like 1021, 1140.0 or 1140.103")
    return Level(int(match[1].replace("Z", "0")), int(match[2] or 0))


@cache
def known(platform: Platform, note: str | None = None) -> list[Level]:
    """The platform's function levels, lowest first, or just those with a note of data/levels.txt."""
    return [parse(level) for on, level, notes in data.rows("levels") if on == platform and note in (None, notes)]


def first(platform: Platform) -> Level:
    """The level that a migration from 1021 activates by itself."""
    return known(platform)[0]


def upgradable(platform: Platform) -> list[Level]:
    """The levels below 1021 from which asnutil upgrades."""
    return [parse(level) for on, level, job in data.rows("older") if on == platform and job == "ASNCATM"]


def way_up(platform: Platform, level: Level) -> list[str]:
    """IBM's jobs from a level below 1021 to one that asnutil takes."""
    rows = [(parse(start), job) for on, start, job in data.rows("older") if on == platform]
    start = next((start for start, _ in rows if start >= level), V1021)
    unlisted = [f"ask IBM for the way from {level} to {start}"] if start != level else []
    return unlisted + [job for its, job in rows if its >= level and job != "ASNCATM"]
