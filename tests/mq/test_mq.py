import random

import pytest

from asnutil.messages import AsnError
from asnutil.mq import mqsc, mqsc_reader
from asnutil.mq.checks import check
from asnutil.mq.design import design
from asnutil.mq.objects import Flow, Host, Receiver, Sender

SOURCE = Sender(Host("QMA", zos=False), "RESTART", "ADMIN")
TARGET = Receiver(Host("qmb", zos=True), "Recv.Q", "TO.ADMIN", ("IBMQREP.SPILL.MODELQ",))
FLOW = Flow(SOURCE, "SEND", 64 * 1024, 60, TARGET)


def findings(flows, **edits):
    """What the check says of our own MQSC, with more commands for some queue managers."""
    senders, managers = {flow.sender for flow in flows}, {}
    for name, manager in design(senders, flows, {"QMA": "host" * 30 + "(1414)"}).items():
        lines = mqsc.commands(manager)
        assert max(map(len, lines)) <= 72
        mqsc_reader.read(lines + edits.get(name, "").split("\n"), managers)
    return check(senders, flows, managers)


@pytest.mark.parametrize("seed", range(20))
def test_what_we_write_passes_our_check(seed):
    pick = random.Random(seed).choice
    places = [Host("QM1", True), Host("a.long.queue.manager", False), Host("a.long.queue.other", False)]
    flows = []
    for n in range(6):
        receiver = pick([None, *(Receiver(place, f"R{n}", f"BACK{n}", ("MODEL",)) for place in places)])
        flows.append(
            Flow(Sender(pick(places), "RESTART", "ADMIN"), f"S{n}", pick([64, 4096, 90000]) * 1024, 0, receiver)
        )
    assert findings(flows) == []


@pytest.mark.parametrize(
    ("manager", "command", "expected"),
    [
        ("QMA", "DELETE QLOCAL(RESTART)", "180E"),
        ("qmb", "delete ql('Recv.Q')\ndef ql (Recv.Q)", "180E"),
        ("qmb", "DELETE QMODEL(IBMQREP.SPILL.MODELQ)", "180E"),
        ("QMA", "DELETE QLOCAL('qmb')", "180E"),
        ("QMA", "DEFINE QLOCAL(SEND) REPLACE", "181E"),
        ("QMA", "ALTER QREMOTE(SEND) RNAME(OTHER)", "182E"),
        ("QMA", "ALTER QREMOTE(SEND) RQMNAME(qmb)", "182E"),
        ("qmb", "ALTER QR(TO.ADMIN) +\n   RNAME(RESTART)", "182E"),
        ("QMA", "DELETE CHANNEL('QMA_TO_qmb')", "183E"),
        ("QMA", "DELETE CHL('qmb_TO_QMA')", "184E"),
        ("QMA", "ALTER QLOCAL('qmb') USAGE(NORMAL)", "185E"),
        ("QMA", "ALTER QREMOTE(SEND) PUT(DISABLED)", "185E"),
        ("qmb", "ALTER QLOCAL('Recv.Q') GET(DISABLED)", "185E"),
        ("qmb", "ALTER QMODEL(IBMQREP.SPILL.MODELQ) DEFTYPE(TEMPDYN)", "185E"),
        ("qmb", "ALTER QMODEL(IBMQREP.SPILL.MODELQ) MAXMSGL(65535)", "185E"),
        ("qmb", "ALTER QLOCAL('Recv.Q') MAXMSGL(65535)", "185E"),
        ("QMA", "ALTER QLOCAL('qmb') MAXMSGL(65536)", "185E"),
        ("QMA", "ALTER CHANNEL('QMA_TO_qmb') MAXMSGL(65536)", "185E"),
        ("qmb", "ALTER CHANNEL('QMA_TO_qmb') MAXMSGL(65536)", "185E"),
        ("QMA", "ALTER QMGR MAXMSGL(32768)", "185E"),
        ("qmb", "ALTER QMGR MAXMSGL(32768)", "185E"),
        ("QMA", "ALTER QLOCAL(RESTART) MAXDEPTH(5000)", "186W"),
        ("QMA", "ALTER QLOCAL('qmb') MAXDEPTH(5000)", "186W"),
        ("qmb", "ALTER QLOCAL('Recv.Q') INDXTYPE(NONE)", "186W"),
        ("qmb", "ALTER QLOCAL('Recv.Q') NOSHARE", "186W"),
        ("QMA", "ALTER CHANNEL('QMA_TO_qmb') DISCINT(30)", "186W"),
        ("QMA", "ALTER CHANNEL('QMA_TO_qmb') CONVERT(YES)", "186W"),
        ("qmb", "ALTER QMGR DEADQ(DLQ)", "189I"),
        ("QMA", "ALTER CHANNEL('QMA_TO_qmb') DISCINT(6000) MAXMSGL(0)", None),
        ("QMA", "ALTER QREMOTE(SEND) XMITQ(' ')", None),
        ("QMA", "DEFINE QR(REAL) LIKE(SEND)\nDELETE QR(SEND)\nDEFINE QA(SEND) TARGQ(REAL)", None),
    ],
)
def test_each_fault_is_caught(manager, command, expected):
    assert {message.id[4:] for message in findings([FLOW], **{manager: command})} == {expected} - {None}


LISTING = """\
5724-H72 (C) Copyright IBM Corp. 1994, 2024.
Starting MQSC for queue manager QMA.

     1 : DISPLAY QUEUE(*) ALL
AMQ8409I: Display Queue details.
   QUEUE(RESTART)                          TYPE(QLOCAL)
   DESCR(Restart (one message))            GET(ENABLED)
   MAXDEPTH(1)                             PUT(ENABLED)
AMQ8409: Display Queue details.
   QUEUE(ADMIN)                            TYPE(QLOCAL)
   {}
One MQSC command read.
"""


@pytest.mark.parametrize(
    ("attributes", "expected"), [("GET(ENABLED) PUT(ENABLED)", []), ("GET(DISABLED) PUT(ENABLED)", [8]), ("", [4])]
)
def test_a_listing_proves_only_what_it_shows(attributes, expected):
    managers = {}
    mqsc_reader.read(LISTING.format(attributes).splitlines(), managers)
    assert [message.rc for message in check([SOURCE], [], managers)] == expected


def test_a_queue_manager_that_was_not_given_is_not_called_right():
    managers = design([SOURCE], [FLOW], {})
    assert [message.id for message in check([SOURCE], [FLOW], {"QMA": managers["QMA"]}) if message.id[4:7] == "187"]


def test_one_name_for_two_things_is_refused():
    with pytest.raises(AsnError, match="two things"):
        design([SOURCE], [FLOW._replace(sendq="ADMIN")], {})
