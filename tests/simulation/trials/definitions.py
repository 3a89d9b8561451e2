"""The programs that look after definitions and parameters."""

from pathlib import Path

from tests.simulation import applications, events, judge
from tests.simulation.judge import require
from tests.simulation.trials.common import expect_zero, live_feed, only_the_applications_wrote, trial

REPAIR_NAMED = "ASNU955W"
RELEASES = (events.add_column, events.widen_column, events.drop_column, events.switch_off_data_capture)


@trial("healthy", "mended", "left")
def drift(world):
    """ASNQDRFT drops and narrows nothing. Once it is content, a new row arrives in every column of its source."""
    random = world.random
    for release in random.sample(RELEASES, random.choice([0, 0, 1, 1, 2])):
        release(world)
        applications.transaction(world)
        world.disturb()
    source = live_feed(world).source
    healthy, rows = judge.healthy(world), judge.everything(world)
    columns = {place: world.columns(*place) for place in rows}
    world.definitions += 1
    report = world.job("ASNQDRFT", f"DB={source} TABLES=APP.* RUNNOW=Y WAIT=10 {world.ignore}")
    expect_zero(healthy, report)
    require(not (healthy and report.changed), "ASNQDRFT changed a healthy site")
    for place, widths in columns.items():
        now = world.columns(*place)
        require(all(now.get(name, -1) >= width for name, width in widths.items()), f"a column of {place} has shrunk")
    only_the_applications_wrote(world, rows, set())
    feeds = [feed for feed in world.feeds if feed.source == source and not feed.stopped]
    if report.changed:
        world.disturb()
        _excuse_what_it_names(world, feeds, report)
    if any(each["id"] != REPAIR_NAMED and each["rc"] for each in report.result["findings"]) or report.rc > 4:
        return "left"
    _new_rows_arrive(world, feeds)
    return "healthy" if healthy else "mended" if report.changed else "nothing"


def _excuse_what_it_names(world, feeds, report):
    named = " ".join(each["remedy"] for each in report.result["findings"] if each["id"] == REPAIR_NAMED)
    for feed in feeds:
        for each in events.both_ways(world, feed) if feed.name in named else ():
            each.excused |= judge.differing(world, each) | judge.rows(world, each.source, each.table).keys()


def _new_rows_arrive(world, feeds):
    events.mend_flow(world)
    world.disturb()
    for feed in feeds:
        if judge.moves(world, feed):
            key = applications.probe(world, feed)
            wanted = {name: value for name, value in judge.due(world, feed)[key].items() if name != "SECRET"}
            found = judge.rows(world, feed.target, feed.table).get(key, {})
            require(wanted.items() <= found.items(), f"ASNQDRFT is content, and {feed.name} makes {found} of {wanted}")


@trial("healthy", "same")
def definitions(world):
    """ASNQDEF gives the same text whatever the states are, and ASNCLP finds nothing in it to change."""
    feed, healthy = live_feed(world), judge.healthy(world)
    report = world.job("ASNQDEF", f"DB={feed.source} OUTPUT=first.clp")
    expect_zero(healthy, report)
    if report.rc or any(fault[0] == "drift" for fault in world.faults):  # it has named what it cannot say
        return "drifted"
    text = Path("first.clp").read_text()
    world.random.choice([events.stop_engine, events.stop_either_end, events.stop_subscription])(world)
    world.disturb()
    world.job("ASNQDEF", f"DB={feed.source} OUTPUT=second.clp")
    require(Path("second.clp").read_text() == text, "the text of ASNQDEF follows a state")
    again = world.job("ASNCLP", f"RUNNOW=Y {world.ignore}", text)
    require(again.rc <= 4 and not again.changed, "ASNCLP does not take the definitions for those that it finds")
    return "healthy" if healthy else "same"


@trial("set", "refused")
def parameters(world):
    """ASNQPARM changes only what it is told to, never a level, and its undo puts that back."""
    engine = world.random.choice(world.every_engine)
    table = "ASN.IBMQREP_CAPPARMS" if engine.side == "QCAP" else "ASN.IBMQREP_APPLYPARMS"
    [before] = world.query(engine.server, f"SELECT * FROM {table}")
    name = world.random.choice(["TRACE_LIMIT", "PRUNE_INTERVAL", "ARCH_LEVEL"])
    script = f"parameters{len(world.commands)}"
    parm = f"{engine.side} DB={engine.server} SET={name}:1001 RUNNOW=Y SQLOUT={script}.SQL"
    report = world.job_with_kills("ASNQPARM", parm, within=2)
    wanted = {} if name == "ARCH_LEVEL" else {name: 1001}
    require(report.rc == (0 if wanted else 8), f"ASNQPARM ends with {report.rc}")
    require(world.query(engine.server, f"SELECT * FROM {table}") == [before | wanted], "another value has changed")
    if wanted:
        world.script(engine.server, f"{script}.BAK")
        require(world.query(engine.server, f"SELECT * FROM {table}") == [before], "the undo does not put it back")
    return "set" if wanted else "refused"
