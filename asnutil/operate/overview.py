"""ASNQSTAT's result: every engine and queue that can be reached, with their levels and health."""

from collections.abc import Sequence
from typing import NamedTuple

from asnutil.control.engines import Engine
from asnutil.control.findings import Finding, Ignored, finding, flow
from asnutil.control.findings.thresholds import Limits
from asnutil.control.topology import Estate, Topology
from asnutil.messages import REFUSED, WARNING, Message
from asnutil.messages import status as msg
from asnutil.operate import queue_levels
from asnutil.operate.health import Health, examine


class Overview(NamedTuple):
    estate: Estate
    with_levels: bool
    health: Health | None
    findings: list[Finding]
    upgrades: list[tuple[Engine, Message]]  # in the order in which to do them

    @property
    def failures(self) -> list[Message]:
        return self.health.failures if self.health else []

    @property
    def verdict(self) -> Message:
        codes = [*(each.rc for each in self.findings), *(failure.rc for failure in self.failures)]
        parts = [name for name, done in (("levels", self.with_levels), ("health", self.health)) if done]
        return msg.STATUS(
            what=" and ".join(parts),
            engines=len(self.estate.engines),
            queues=len(self.estate.queue_maps),
            errors=sum(code >= REFUSED for code in codes),
            warnings=codes.count(WARNING),
        )


def overview(
    topology: Topology, with_levels: bool, limits: Limits | None, subnames: Sequence[str] = (), ignored: Ignored = ()
) -> Overview:
    """Without `limits`, health is not looked at."""
    estate = topology.estate()
    findings = [finding(msg.UNKNOWN_PEER, reason.partition(":")[0], reason=reason) for reason in estate.unread_peers]
    health = examine(topology, estate, limits, subnames, ignored) if limits else None
    upgrades = []
    if with_levels:
        for queue_map in estate.queue_maps:
            findings += [*flow.about_unknown_end(queue_map), *queue_levels.about_queue(queue_map)]
        for engine in estate.engines:
            findings += queue_levels.about_engine(engine, estate.queue_maps)
        upgrades = list(queue_levels.upgrades(estate.engines, estate.queue_maps))
    findings += health.findings if health else []
    return Overview(estate, with_levels, health, list(dict.fromkeys(findings)), upgrades)
