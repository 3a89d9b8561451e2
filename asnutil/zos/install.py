"""Puts members into libraries. A ledger of what was written tells a site's edits from an older release's text."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256

from asnutil.messages import Message
from asnutil.messages import jcl as msg
from asnutil.zos.cards import cards
from asnutil.zos.system import DataSets

Library = Mapping[str, Sequence[str]]
SETTINGS = "PARMLIB(ASNENV)"
_LEDGER = "PARMLIB(ASNSUMS)"


def install(
    datasets: DataSets, hlq: str, libraries: Mapping[str, Library], settings: Sequence[str]
) -> Iterator[Message]:
    if not datasets.exists(f"{hlq}.{SETTINGS}"):  # the site's own from then on
        datasets.write(f"{hlq}.{SETTINGS}", settings)
    ledger = _read_ledger(datasets, f"{hlq}.{_LEDGER}")
    for library, members in libraries.items():
        written = current = 0
        for member, text in members.items():
            entry, name = f"{library}({member})", f"{hlq}.{library}({member})"
            offered, last_offered = _sum(text), ledger.get(entry)
            found = _sum(datasets.read(name)) if datasets.exists(name) else None
            if found == offered:
                current += 1
            elif found in (None, last_offered):
                datasets.write(name, text)
                written += 1
            elif last_offered == offered:
                yield msg.KEPT(name=name)
            else:
                yield msg.EDITED(name=name)
            ledger[entry] = offered
        _write_ledger(datasets, f"{hlq}.{_LEDGER}", ledger)
        yield msg.INSTALLED(library=f"{hlq}.{library}", written=written, current=current)


def _read_ledger(datasets: DataSets, name: str) -> dict[str, str]:
    """The checksum of each member, by LIBRARY(MEMBER)."""
    ledger = {}
    for record in datasets.read(name) if datasets.exists(name) else []:
        match record.split():
            case [member, checksum, *_] if member != "*":
                ledger[member] = checksum
    return ledger


def _write_ledger(datasets: DataSets, name: str, ledger: Mapping[str, str]) -> None:
    heading = "* What asnutil install last offered. Do not edit."
    datasets.write(name, [heading, *(f"{member:20} {ledger[member]}" for member in sorted(ledger))])


def _sum(records: Sequence[str]) -> str:
    return sha256("\n".join(cards("\n".join(records))).encode()).hexdigest()[:32]
