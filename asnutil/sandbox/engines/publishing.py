"""One change as a delimited record of Event Publishing, in format D or E."""

from typing import Any

from asnutil.db2.model import LOBS, NUMBERS
from asnutil.sandbox.clock import local_time
from asnutil.sandbox.engines.engine import lsn, utc_stamp
from asnutil.sandbox.engines.sources import StartedSource
from asnutil.sandbox.log import Commit, Image

DELIMITERS = {"COLUMN_DELIMITER": ",", "STRING_DELIMITER": '"', "RECORD_DELIMITER": "\n", "DECIMAL_POINT": "."}


def record(
    source: StartedSource,
    commit: Commit,
    before: Image | None,
    after: Image | None,
    *,
    extended: bool,
    fractions: bool,
    marks: dict[str, str],
) -> str:
    """`fractions` is whether the commit time has them, as it does from 1140 on."""
    quote = marks["STRING_DELIMITER"]

    def text(value: str) -> str:
        return quote + value.replace(quote, quote * 2) + quote

    def field(name: str, value: Any) -> str:
        if value is None:
            return ""
        if source.types[name].partition("(")[0] in NUMBERS:
            return str(value).replace(".", marks["DECIMAL_POINT"])
        return text(value.hex().upper() if isinstance(value, bytes) else str(value))

    local, committed = local_time(commit.position), utc_stamp(commit.position)
    operation = "ISRT" if before is None else "DLET" if after is None else "REPL"
    began, ended = lsn(commit.began)[4:].hex(":", 2), lsn(commit.position).hex(":", 2)
    named = ["IBM", f"{local:%Y%j}", f"{local:%H%M%S%f}", source.owner, source.table, operation, began, ended]
    header = ["20" if extended else "10", *map(text, named), text(committed if fractions else committed[:19])]
    header += [text(commit.writer.plan) if commit.writer.plan else "", "0000"]
    if extended:
        header.append(text(lsn(commit.began).hex(":", 2)))
    old, new = _sent(source, before or {}, after or {})
    values = [field(name, image.get(name)) for image in (old, new) for name in source.columns]
    return marks["COLUMN_DELIMITER"].join(header + values) + marks["RECORD_DELIMITER"]


def _sent(source: StartedSource, before: Image, after: Image) -> tuple[Image, Image]:
    old = {name: before.get(name) for name in source.with_before if not source.types[name].startswith(LOBS)}
    if before and source.changed_only:
        return old, {name: value for name, value in after.items() if name in source.key or value != before.get(name)}
    return old, after
