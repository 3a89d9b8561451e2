import pytest


def queues(net, parm="DB=SRC", rc=0):
    return {queue["sendq"]: queue for queue in net.run("ASNQSTAT", f"LEVELS {parm}", rc=rc).result["queues"]}


def start(net):
    """Store what the handshake is said to settle on, as the engines would."""
    for sendq, queue in queues(net).items():
        settled = queue["next_start"]
        net.set("SRC", "SENDQUEUES", {"SENDQ": sendq}, APPLY_LEVEL=settled["apply_level"])
        net.set(queue["apply"][:-4], "RECVQUEUES", {"RECVQ": queue["recvq"]}, CAPTURE_LEVEL=settled["capture_level"])
    return {name: (q["apply_level"], q["capture_level"], q["format"]) for name, q in queues(net).items()}


@pytest.mark.slow
def test_one_source_and_two_targets_go_through_the_four_states(net):
    net.engine("T2", "QAPP")
    net.queue("SQ2", "RQ2", target="T2")
    net.queue("SQ3", "RQ3", target="T2")
    for db, table in (("SRC", "CAPPARMS"), ("TGT", "APPLYPARMS"), ("T2", "APPLYPARMS")):
        net.level(db, table, "1021")
    assert set(start(net).values()) == {(None, None, "1021")}

    net.level("SRC", "CAPPARMS", "1140.103")
    net.set("SRC", "SENDQUEUES", APPLY_LEVEL="1021")
    old, middle, new = ("1021", None, "1021"), ("1140.100", "1140.103", "1140.100"), ("1140.103",) * 3
    assert set(start(net).values()) == {old}
    assert net.run("ASNQSTAT", "LEVELS DB=SRC").result["upgrade_next"] == ["Q Apply T2.ASN", "Q Apply TGT.ASN"]

    net.level("T2", "APPLYPARMS", "1140.100")
    assert queues(net)["SQ2"]["format"] == "1021"
    assert start(net) == {"SQ1": old, "SQ2": middle, "SQ3": middle}

    net.level("TGT", "APPLYPARMS", "1140.103")
    assert start(net) == {"SQ1": new, "SQ2": middle, "SQ3": middle}
    usable = {name: queue["functions"] for name, queue in queues(net, "DB=T2").items()}
    assert [usable[name]["REDEFINE_REPL_KEY"] for name in ("SQ1", "SQ2")] == [True, False]
    assert usable["SQ2"]["inline LOBs of any size"]


def test_a_queue_above_its_q_apply_is_named_with_the_right_value(net):
    net.set("SRC", "SENDQUEUES", APPLY_LEVEL="1021")
    net.level("TGT", "APPLYPARMS", "1001")
    report = net.run("ASNQSTAT", "LEVELS DB=SRC", rc=8)
    assert "Send queue SQ1 of Q Capture SRC.ASN has APPLY_LEVEL 1021" in report.text
    assert "COMPATIBILITY to 1001" in report.text
    net.sql(next(m.text for m in report.messages if m.id == "ASNU524E").partition("queue: ")[2], "SRC")
    net.set("SRC", "CAPPARMS", COMPATIBILITY="1001")
    assert queues(net)["SQ1"]["format"] == "1001"


def test_1021_and_1021_0_are_one_level(net):
    net.set("SRC", "SENDQUEUES", APPLY_LEVEL="1021.0")
    net.level("TGT", "APPLYPARMS", "1021")
    assert queues(net)["SQ1"]["format"] == "1021"


def test_what_a_fall_back_leaves(net):
    start(net)
    net.set("SRC", "CAPPARMS", ARCH_LEVEL="1021")
    report = net.run("ASNQSTAT", "LEVELS DB=SRC", rc=4)
    assert "ASNU526W" in report.ids
    assert report.result["queues"][0]["format"] == "1021"
    net.run("ASNQFALL", "QAPP CAPTURE_LEVEL=1021 RECVQ=RQ1 DB=TGT RUNNOW=Y", rc=(0, 4))
    net.run("ASNQSTAT", "LEVELS DB=SRC", rc=0)


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        ({"CONTROL_TABLES_LEVEL": "1140.100"}, "ASNU527E"),
        ({"POSSIBLE_LEVEL": "1140.100"}, "ASNU528W"),
        ({"CURRENT_LEVEL": "1140.100"}, "ASNU530I"),
        ({"CURRENT_LEVEL": "soon"}, "ASNU302E"),
    ],
)
def test_an_engines_own_levels(net, levels, message):
    net.set("SRC", "CAPPARMS", **levels)
    assert message in net.run("ASNQSTAT", "LEVELS DB=SRC").ids


@pytest.mark.parametrize(
    "row", [{"APPLY_ALIAS": "GONE"}, {"APPLY_ALIAS": "../x"}, {"APPLY_SCHEMA": "NONE"}, {"RECVQ": "X"}]
)
def test_an_end_that_is_not_found_is_unknown(net, row):
    net.set("SRC", "SENDQUEUES", APPLY_LEVEL="1140.103", **row)
    queue = queues(net, rc=4)["SQ1"]
    assert queue["unknown"]
    assert queue["next_start"] is None
    assert queue["functions"]["REDEFINE_REPL_KEY"] is None


def test_peers_stand_in_for_an_alias(net):
    net.set("SRC", "SENDQUEUES", APPLY_ALIAS="FAR", APPLY_SERVER="FAR")
    assert queues(net, "DB=SRC PEERS=tgt.asn")["SQ1"]["apply"] == "TGT.ASN"
    assert "Nothing is known of the peer NOPE.ASN" in net.run("ASNQSTAT", "LEVELS DB=SRC PEERS=TGT,NOPE", rc=4).text


def test_a_peer_with_the_same_queue_names_for_another_source_is_not_taken(net):
    net.engine("T2", "QAPP")
    net.add("T2", "RECVQUEUES", REPQMAPNAME="M", RECVQ="RQ1", SENDQ="SQ1", CAPTURE_ALIAS="S2", CAPTURE_SERVER="S2")
    found = net.run("ASNQSTAT", "LEVELS DB=SRC PEERS=T2.ASN", rc=4).result["queues"]
    assert [bool(queue["unknown"]) for queue in found] == [True, True]


@pytest.mark.parametrize(
    ("parm", "rc"),
    [
        ("DB=NOPE", 12),
        ("DB=SRC SCHEMA=NONE", 8),
        ("DB=SRC PEERS=A,,B", 12),
        ("DB=SRC PEERS=A.", 12),
        ("DB=SRC LATENCY=-1", 12),
    ],
)
def test_bad_parameters(net, parm, rc):
    net.run("ASNQSTAT", parm, rc=rc)
