from contextlib import ExitStack, closing

import pytest

from asnutil.control import questions, rows
from asnutil.control.letters import MappingType, State, TargetType
from asnutil.control.model import ColumnMapping
from asnutil.control.patterns import TablePattern, pick
from asnutil.control.topology import Address, Topology
from asnutil.db2.model import ForeignKey
from asnutil.db2.order import parents_first


@pytest.fixture
def read(box):
    with ExitStack() as stack:
        opened = {}

        def connect(name):
            if name not in opened:
                opened[name] = stack.enter_context(closing(box.site.connect(name)))
            return opened[name]

        yield lambda home="SRC": Topology(connect, Address(home, "ASN"))


def test_both_ends_give_the_same_subscription(any_net, read):
    source, target = read("SRC"), read("TGT")
    [seen_at_source], [seen_at_target] = source.subscriptions(source.capture()), target.subscriptions(target.apply())
    for subscription in (seen_at_source, seen_at_target):
        assert str(subscription.queue_map) == "SQ1 of SRC.ASN to RQ1 of TGT.ASN"
        assert (subscription.source, subscription.capture.key) == (("APP", "T1"), ("ID",))
        assert subscription.apply.state is State.ACTIVE
        assert {column.target for column in subscription.apply.columns} == {"ID", "A", "B", "DOC"}


def test_a_half_is_written_back_as_it_was_read(net, read):
    capture = read().capture()
    assert [rows.CAPTURE_HALVES.to_row(capture.halves["T1"])] == capture.control.read("IBMQREP_SUBS")


def test_a_missing_half_is_told_from_an_unknown_end(net, read):
    net.sql("DELETE FROM ASN.IBMQREP_SUBS;", "SRC")
    topology = read()
    [subscription] = topology.subscriptions(topology.capture())
    assert (subscription.capture, subscription.queue_map.unknown) == (None, "")
    net.sql("DROP TABLE ASN.IBMQREP_SRC_COLS;", "SRC")
    topology = read("TGT")
    [subscription] = topology.subscriptions(topology.apply())
    assert "IBMQREP_SRC_COLS" in subscription.queue_map.unknown


@pytest.mark.parametrize(("letter", "publishes"), [("C", False), ("D", True), ("E", True), ("X", True), ("J", True)])
def test_every_format_but_one_publishes(net, read, letter, publishes):
    net.set("SRC", "SENDQUEUES", MESSAGE_FORMAT=letter)
    topology = read()
    assert topology.queue_map(topology.capture(), "SQ1").publishes == publishes


def test_unknown_letters_are_kept():
    assert (State("U"), State("U").stopped, TargetType(9)) == ("U", False, 9)


def test_the_way_back_may_lie_in_another_schema(net, read):
    def ways_back():
        topology = read()
        return [way.name for way in questions.ways_back(topology, topology.subscriptions(topology.capture())[0])]

    assert ways_back() == []
    net.box.control_tables("QCAP", db="TGT", schema="BACK")
    net.sql(
        "INSERT INTO BACK.IBMQREP_SENDQUEUES (PUBQMAPNAME, SENDQ, APPLY_ALIAS) VALUES ('M', 'Q', 'SRC');"
        "INSERT INTO BACK.IBMQREP_SUBS (SUBNAME, SOURCE_OWNER, SOURCE_NAME, TARGET_OWNER, TARGET_NAME, SENDQ)"
        "VALUES ('BACK1', 'APP', 'T1', 'APP', 'T1', 'Q');",
        "TGT",
    )
    assert ways_back() == ["BACK1"]


def test_the_columns_of_an_expression():
    assert ColumnMapping("T", ":A CONCAT ':B' CONCAT :c", False, MappingType.EXPRESSION).source_columns == ("A", "C")


def test_patterns():
    assert pick(["B*", "A?", "X", "B1"], ["A?", "AB", "B1", "B2"]) == (["B1", "B2", "A?"], ["X"])
    assert TablePattern("A*", "T").covers(("APP", "T"), "C")
    assert not TablePattern("APP", "T", "C").covers(("APP", "T"))


def test_parents_come_first_and_a_cycle_is_one_group():
    a, b, c, d = (("S", name) for name in "ABCD")
    keys = [ForeignKey("", child, parent, "R") for child, parent in [(a, b), (b, c), (c, b), (c, d), (d, d)]]
    assert parents_first([a, b, c, d], keys) == [(d,), (b, c), (a,)]
