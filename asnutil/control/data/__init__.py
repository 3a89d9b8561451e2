"""The built-in definitions: text tables whose cells are separated by bars."""

import os
from functools import cache


@cache
def rows(name: str) -> list[list[str]]:
    with open(os.path.join(__path__[0], f"{name}.txt"), encoding="ascii") as file:
        lines = [line for line in map(str.strip, file) if line and not line.startswith("#")]
    return [list(map(str.strip, line.split("|"))) for line in lines]
