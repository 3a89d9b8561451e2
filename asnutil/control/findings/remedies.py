"""The commands that findings tell people to type."""

import re
from shlex import quote

from asnutil.control.engines import Engine
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.sides import QCAP
from asnutil.control.state import Control
from asnutil.zos.parm import quoted

_PLAIN = re.compile(r"[A-Z0-9_@#$.]+")


def parameter(keyword: str, *parts: str) -> str:
    """As a shell takes it. A name that is not plain keeps its case in double quotes."""
    names = (part if _PLAIN.fullmatch(part) else quoted(part) for part in parts)
    return quote(f"{keyword}={'.'.join(names)}")


def at(program: str, engine: Engine | Control) -> str:
    return f"{program} DB={engine.db.name} {parameter('SCHEMA', engine.schema)}"


def for_subscription(program: str, subscription: Subscription) -> str:
    """One of our programs, at the Q Capture end."""
    capture, receive = subscription.queue_map.capture, subscription.queue_map.receive
    named = receive.other_end if receive else None
    elsewhere = f"{program} DB={named.database} SCHEMA={named.schema}" if named else program
    return f"{at(program, capture) if capture else elsewhere} {parameter('SUBNAME', subscription.name)}"


def repair(subscription: Subscription) -> str:
    return f"{for_subscription('asntrep', subscription)} RUNNOW=Y"


def signal(subtype: str, subscription: Subscription, *more: str) -> str:
    return " ".join([for_subscription(f"asnqsig {subtype}", subscription), *more, "RUNNOW=Y"])


def resend(queue_map: QueueMap) -> str:
    engine, direction = (queue_map.capture, "OUT") if queue_map.capture else (queue_map.apply, "IN")
    assert engine
    return f"{at('asnqcut RESTART', engine)} DIRECTION={direction} {parameter('RECVQ', queue_map.recvq)}"


def _addressed(engine: Engine | Control) -> str:
    word = "capture" if engine.side == QCAP else "apply"
    return f"{word}_server={engine.db.name} {parameter(f'{word}_schema', engine.schema)}"


def start_engine(engine: Engine) -> str:
    return f"{'asnqcap' if engine.side == QCAP else 'asnqapp'} {_addressed(engine)}"


def tell_engine(engine: Engine | Control, command: str) -> str:
    return f"{'asnqccmd' if engine.side == QCAP else 'asnqacmd'} {_addressed(engine)} {command}"


def stop_queue(engine: Engine, queue: str) -> str:
    return tell_engine(engine, f"stopq={quote(queue)}")


def start_queue(engine: Engine, queue: str) -> str:
    return tell_engine(engine, f"startq={quote(queue)}")
