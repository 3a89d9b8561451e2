"""Search conditions and column expressions, in which :NAME stands for a source column. The subsystem computes them."""

import re
from collections.abc import Mapping
from typing import Any

from asnutil.db2.database import Database
from asnutil.sandbox.log import Image

_PARTS = re.compile(r"""'[^']*'|"[^"]*"|:\s*(?:"((?:[^"]|"")+)"|([\w@#$]+))""")


def _first_row(db: Database, sql: str, types: Mapping[str, str], image: Image) -> Any:
    values = []

    def marker(part: re.Match[str]) -> str:
        name = part[1].replace('""', '"') if part[1] else (part[2] or "").upper()
        if name not in types:  # a constant, a delimited name, or a mistake that the subsystem will name
            return part[0]
        values.append(image.get(name))
        return f"CAST(? AS {types[name]})"

    text = _PARTS.sub(marker, sql)
    return next(iter(list(db.execute(text, values).rows)), None)


def holds(db: Database, condition: str, types: Mapping[str, str], image: Image) -> bool:
    test = re.sub(r"(?i)^\s*WHERE\b", "", condition)
    return _first_row(db, f"SELECT 1 FROM SYSIBM.SYSDUMMY1 WHERE {test}", types, image) is not None


def value(db: Database, expression: str, types: Mapping[str, str], image: Image) -> Any:
    return _first_row(db, f"SELECT {expression} FROM SYSIBM.SYSDUMMY1", types, image)[0]
