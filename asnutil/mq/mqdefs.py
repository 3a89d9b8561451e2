"""The files of MQDEFS=, as queue managers."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from asnutil.messages import mq as msg
from asnutil.messages import some
from asnutil.mq import mqsc_reader
from asnutil.mq.objects import Manager
from asnutil.zos.cards import cards


class MqFile(NamedTuple):
    location: str
    manager: str = mqsc_reader.UNNAMED


def managers(sources: Iterable[MqFile], load: Callable[[str], str], wanted: Collection[str]) -> dict[str, Manager]:
    """Text that names no queue manager belongs to the `wanted` one, if there is just one."""
    found: dict[str, Manager] = {}
    only = next(iter(wanted)) if len(wanted) == 1 else mqsc_reader.UNNAMED
    for source in sources:
        if not mqsc_reader.read(cards(load(source.location)), found, source.manager or only):
            raise msg.UNUSABLE.error(file=source.location, problem="has no MQSC definition and no DISPLAY output")
        if mqsc_reader.UNNAMED in found:
            problem = f"does not say which of {some(sorted(wanted))} it describes. Give MQDEFS=QMGR:file"
            raise msg.UNUSABLE.error(file=source.location, problem=problem)
    return found
