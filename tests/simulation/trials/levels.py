"""Upgrades and fall-backs."""

from tests.simulation import applications, events
from tests.simulation.layouts import LEVELS
from tests.simulation.trials.common import trial
from tests.simulation.world import GRACE, apply, capture


@trial("up", "down", "refused")
def level(world):
    """An upgrade or fall-back is accepted: the engines start, and no message is rejected."""
    random = world.random
    engine = random.choice(world.every_engine)
    present = world.levels[engine]
    wanted = random.choice([each for each in LEVELS[world.layout.platforms[engine.server]] if each != present])
    where = f"{engine.side} DB={engine.server} RUNNOW=Y"
    if wanted < present and engine.side == "QAPP":
        if world.unreported:  # no control table shows those messages
            events.mend_flow(world)
            world.unreported.clear()
        world.calm_down()
        if random.random() < 0.7:
            _lower_send_queues(world, engine, wanted)
    if random.random() < 0.8:
        world.command(engine, "STOP")
        applications.transaction(world)
        world.wait(GRACE)
    world.definitions += 1
    if wanted > present:
        report = world.job_with_kills(
            "ASNCATM",
            f"UPGRADE {where} CONTROL_TABLE_LEVEL={wanted} ACTIVATE={wanted} POSSIBLE_LEVEL={wanted}",
            within=30,
        )
    else:
        report = world.job_with_kills("ASNQFALL", f"{where} LEVEL={wanted}")
    if report.rc <= 4:
        world.command(engine, "STOP")
        world.levels[engine] = wanted
    for each in world.every_engine:
        if not world.running(each):
            world.start(each)
    applications.transaction(world)
    world.disturb()
    return "refused" if report.rc > 4 else "up" if wanted > present else "down"


def _lower_send_queues(world, engine, wanted):
    """Each Q Capture that sends to it stops, and is told to send the older format."""
    for queue, (source, target) in world.layout.queues.items():
        if apply(target) == engine and world.levels[capture(source)] > wanted:
            world.command(capture(source), "STOP")
            world.wait(GRACE)
            world.job("ASNQFALL", f"QCAP DB={source} APPLY_LEVEL={wanted} SENDQ={queue} RUNNOW=Y")
