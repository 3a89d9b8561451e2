from contextlib import closing
from pathlib import Path

import pytest

from tests.support.runners import run_ignoring_errors


@pytest.fixture
def net(net):
    if net.sql("SELECT ARCH_LEVEL FROM ASN.IBMQREP_CAPPARMS", "SRC") == [("1140",)]:
        net.set("SRC", "SENDQUEUES", APPLY_LEVEL="1140.106")
    return net


def signal(net, parm, rc=0):
    return net.run("ASNQSIG", f"{parm} DB=SRC" + " SUBNAME=T1" * ("SUBNAME" not in parm), rc=rc)


def rows(net):
    sql = (
        "SELECT SIGNAL_SUBTYPE, SIGNAL_INPUT_IN FROM ASN.IBMQREP_SIGNAL WHERE SIGNAL_TYPE = 'CMD' ORDER BY SIGNAL_TIME"
    )
    return net.sql(sql, "SRC")


def script(kind="SQL"):
    return Path(f"SRC.ASN.ASNQSIG.QCAP.{kind}").read_text()


@pytest.mark.parametrize(
    ("parm", "sub", "expected"),
    [
        ("CAPSTART", {"STATE": "I"}, ["T1"]),
        ("CAPSTOP", {}, ["T1"]),
        ("LOADDONE", {"STATE": "L", "HAS_LOADPHASE": "E"}, ["T1"]),
        ("REINIT_SUB", {}, ["T1"]),
        ("ADDCOL COLUMNS=extra,A", {}, ["T1;EXTRA"]),
        ("ADD_REPL_KEY_COL COLUMNS=B,A", {}, ["T1;B", "T1;A"]),
        ("REDEFINE_REPL_KEY COLUMNS=B,ID", {}, ["T1;B;ID"]),
    ],
)
def test_each_signal_as_a_script_that_runs_once(net, parm, sub, expected):
    net.set("SRC", "SUBS", **{"STATE": "A", **sub})
    signal(net, parm)
    assert rows(net) == []
    net.sql(script(), "SRC")
    assert "75001" in net.run("ASNSQL", "DB=SRC", script(), rc=12).text
    assert rows(net) == [(parm.split()[0], text) for text in expected]


def test_run_now_at_each_platform_and_level(any_net):
    signal(any_net, "CAPSTOP RUNNOW=Y")
    assert "ASNU506W" in signal(any_net, "CAPSTOP RUNNOW=Y", rc=4).ids
    any_net.sql(script("BAK"), "SRC")
    assert rows(any_net) == [("CAPSTOP", "T1"), ("CAPSTART", "T1")]


@pytest.mark.parametrize(
    ("columns", "db", "table", "values", "text"),
    [
        ("A", "SRC", "CAPPARMS", {"CURRENT_LEVEL": "1140.100"}, "SRC.ASN is at 1140.100 and needs 1140.103"),
        ("A", "SRC", "CAPPARMS", {"ARCH_LEVEL": "1021"}, "SRC.ASN is at 1021"),
        ("A", "TGT", "APPLYPARMS", {"CURRENT_LEVEL": "1140.100"}, "TGT.ASN is at 1140.100"),
        ("A", "SRC", "SENDQUEUES", {"APPLY_LEVEL": "1021", "APPLY_ALIAS": "GONE"}, "format 1021"),
        ("A", "SRC", "SUBS", {"SUBTYPE": "P"}, "peer-to-peer"),
        ("A", "SRC", "SUBS", {"TARGET_TYPE": 5}, "stored procedure"),
        ("A", "TGT", "TARGETS", {"TARGET_TYPE": 5}, "stored procedure"),
        ("A", "SRC", "SUBS", {"STATE": "I"}, "not active"),
        ("A", "SRC", "SUBS", {"SOURCE_NAME": "OLD"}, "not in the catalog"),
        ("A", "SRC", "SUBS", {"SENDQ": "OLD"}, "send queue OLD"),
        ("A", "TGT", "TARGETS", {"TARGET_NAME": "OLD"}, "target table APP.OLD lacks it"),
        ("DOC", None, None, {}, "it is CLOB"),
        ("EXTRA", None, None, {}, "not subscribed"),
        ("EXTRAS", None, None, {}, "Did you mean EXTRA"),
        ("A,B,A", None, None, {}, "named twice"),
    ],
)
def test_each_restriction_of_a_new_key(net, columns, db, table, values, text):
    if db:
        net.set(db, table, **values)
    assert text in signal(net, f"REDEFINE_REPL_KEY COLUMNS={columns} RUNNOW=Y", rc=8).text
    assert rows(net) == [] and not list(Path().glob("*.SQL"))


@pytest.mark.parametrize("net", ["luw 1140.106"], indirect=True)
def test_luw_needs_its_own_level(net):
    signal(net, "REDEFINE_REPL_KEY COLUMNS=A")
    net.set("SRC", "SENDQUEUES", APPLY_LEVEL="1140.104")
    assert "needs APPLY_LEVEL 1140.105" in signal(net, "REDEFINE_REPL_KEY COLUMNS=A", rc=8).text
    net.level("TGT", "APPLYPARMS", "1140.104")
    assert "needs 1140.105" in signal(net, "REDEFINE_REPL_KEY COLUMNS=A", rc=8).text
    signal(net, "ADD_REPL_KEY_COL COLUMNS=A")
    assert "INSERT" not in script("BAK")


def test_a_long_key_is_split_in_one_transaction_and_at_most_40_columns_change(net):
    names = [f"COLUMN_NUMBER_{n:02}" for n in range(41)]
    net.subscribe("WIDE", dict.fromkeys(names, "INTEGER"), key=names[:1])
    assert "would change 41" in signal(net, f"REDEFINE_REPL_KEY SUBNAME=WIDE COLUMNS={','.join(names)}", rc=8).text
    key = names[39::-1]
    signal(net, f"REDEFINE_REPL_KEY SUBNAME=WIDE COLUMNS={','.join(key)} RUNNOW=Y")
    first, *rest = rows(net)
    assert first == ("REDEFINE_REPL_KEY", ";".join(["WIDE", *key[:29]]))  # 497 of the column's 500 bytes
    assert rest == [("ADD_REPL_KEY_COL", f"WIDE;{name}") for name in key[29:]]
    assert script().count("COMMIT") == 1 and max(map(len, script().splitlines())) <= 72
    signal(net, f"REDEFINE_REPL_KEY SUBNAME=WIDE COLUMNS={','.join(key)} RUNNOW=Y", rc=4)
    net.sql(script("BAK"), "SRC")
    assert rows(net)[12:] == [("REDEFINE_REPL_KEY", f"WIDE;{names[0]}")]


def test_added_columns_commit_by_twenties(net):
    names = [f"C{n}" for n in range(41)]
    net.subscribe("WIDE", dict.fromkeys(["ID", *names], "INTEGER"), without=names)
    signal(net, f"ADDCOL SUBNAME=WIDE COLUMNS={','.join(names)}")
    assert [unit.count("INSERT") for unit in script().split("COMMIT")] == [20, 20, 1, 0]


def test_names_stay_text(net):
    net.add("SRC", "SUBS", SUBNAME="it's,_%", SENDQ="SQ1", STATE="N")
    signal(net, """CAPSTART SUBNAME="it's,_%",T1 RUNNOW=Y""")
    assert rows(net) == [("CAPSTART", "it's,_%")]


@pytest.mark.parametrize(("state", "rc", "message"), [("C", 0, "ASNU510I"), ("F", 8, "ASNU511E")])
def test_waiting_for_the_final_state(net, monkeypatch, state, rc, message):
    net.add("SRC", "SIGNAL", SIGNAL_TYPE="CMD", SIGNAL_SUBTYPE="CAPSTOP", SIGNAL_INPUT_IN="T1", SIGNAL_STATE="F")
    assert "ASNU512E" in signal(net, "CAPSTOP RUNNOW=Y WAIT=0.03", rc=8).ids
    net.sql("DELETE FROM ASN.IBMQREP_SIGNAL WHERE SIGNAL_STATE = 'P'", "SRC")
    states = iter(["R", state])

    def capture_works(seconds):
        net.sql(
            f"UPDATE ASN.IBMQREP_SIGNAL SET SIGNAL_STATE = '{next(states)}' WHERE SIGNAL_STATE IN ('P', 'R')", "SRC"
        )

    monkeypatch.setattr("time.sleep", capture_works)
    report = signal(net, "CAPSTOP RUNNOW=Y WAIT=20", rc=rc)
    assert report.ids[-4:-1] == ["ASNU509I", "ASNU509I", message]


@pytest.mark.parametrize(
    ("parm", "rc"),
    [
        ("CAPSTOP SUBNAME=T1,T2 RUNNOW=Y", 8),
        ("LOADDONE RUNNOW=Y", 8),
        ("ADDCOL COLUMNS=FIRM RUNNOW=Y", 8),
        ("CAPSTART RUNNOW=Y", 0),
        ("ADDCOL", 12),
        ("CAPSTOP COLUMNS=A", 12),
        ("ADDCOL SUBNAME=T1,T2 COLUMNS=A", 12),
        ("CAPSTOP WAIT=5", 12),
        ("CAPSTOP SUBNAME=,", 12),
    ],
)
def test_nothing_is_sent(net, parm, rc):
    signal(net, parm, rc=rc)
    assert rows(net) == []


def test_patterns_pick_subscriptions(net):
    net.add("SRC", "SUBS", {"SUBNAME": "T2"}, {"SUBNAME": "U1"}, SENDQ="SQ1", STATE="A")
    assert "ASNU500E" in signal(net, "CAPSTOP SUBNAME=T*,X* RUNNOW=Y", rc=8).ids
    assert "one subscription at a time" in signal(net, "ADDCOL SUBNAME=T* COLUMNS=EXTRA RUNNOW=Y", rc=8).text
    signal(net, "CAPSTOP SUBNAME=T*,T1 RUNNOW=Y")
    assert rows(net) == [("CAPSTOP", "T1"), ("CAPSTOP", "T2")]


@pytest.mark.parametrize(
    ("sub", "gap"),
    [
        ({"HAS_LOADPHASE": "N", "SUB_ID": 1}, True),
        ({"HAS_LOADPHASE": "N", "STATE_INFO": "ASN7019I"}, True),
        ({"HAS_LOADPHASE": "N"}, False),
        ({"HAS_LOADPHASE": "I", "SUB_ID": 1}, False),
    ],
)
def test_starting_again_with_no_load_needs_its_word(net, sub, gap):
    net.set("SRC", "SUBS", **{"STATE": "I", "SUB_ID": None, **sub})
    if gap:
        assert "asntrep DB=SRC SCHEMA=ASN SUBNAME=T1" in signal(net, "CAPSTART", rc=8).text
        assert not list(Path().glob("*.SQL"))
    signal(net, "CAPSTART RUNNOW=Y" + " ALLOW=GAP" * gap)
    assert rows(net) == [("CAPSTART", "T1")] and ("ALLOW=GAP" in script()) == gap


@pytest.mark.parametrize("db", ["SRC", "TGT"])
def test_a_key_that_rows_share_is_refused(net, db):
    net.sql("INSERT INTO APP.T1 (ID, A, B, FIRM) VALUES (1, 'X', 1, 0); ", db)
    net.sql("INSERT INTO APP.T1 (ID, A, B, FIRM) VALUES (2, 'X', 2, 0)", db)
    assert f"APP.T1 on {db} share" in signal(net, "REDEFINE_REPL_KEY COLUMNS=A RUNNOW=Y", rc=8).text
    signal(net, "REDEFINE_REPL_KEY COLUMNS=A,B RUNNOW=Y")
    assert rows(net) == [("REDEFINE_REPL_KEY", "T1;A;B")]


def carelessly(net, text):
    with closing(net.box.site.connect("SRC")) as db:
        return run_ignoring_errors(db, text)


def test_an_undo_sends_once_and_only_after_its_script(net):
    signal(net, "CAPSTOP")
    net.set("SRC", "SUBS", STATE="I")  # someone else's work
    assert carelessly(net, script("BAK")) and rows(net) == []
    net.set("SRC", "SUBS", STATE="A")
    for kind in ("SQL", "SQL", "BAK", "BAK", "SQL"):
        carelessly(net, script(kind))
    assert rows(net) == [("CAPSTOP", "T1"), ("CAPSTART", "T1")]


def test_a_key_is_restored_after_its_signal_is_pruned_unless_it_has_changed_again(net):
    signal(net, "REDEFINE_REPL_KEY COLUMNS=A RUNNOW=Y")
    for key, expected in (("B", []), ("A", [("REDEFINE_REPL_KEY", "T1;ID")])):
        net.sql("DELETE FROM ASN.IBMQREP_SIGNAL", "SRC")
        net.sql(f"UPDATE ASN.IBMQREP_SRC_COLS SET IS_KEY = CASE SRC_COLNAME WHEN '{key}' THEN 1 ELSE 0 END", "SRC")
        carelessly(net, script("BAK") * 2)
        assert rows(net) == expected


def test_a_signal_that_is_complete_is_not_sent_again_by_its_script(net):
    signal(net, "REINIT_SUB RUNNOW=Y")
    net.set("SRC", "SIGNAL", SIGNAL_STATE="C")
    assert carelessly(net, script()) and len(rows(net)) == 1
    signal(net, "REINIT_SUB RUNNOW=Y")
    assert len(rows(net)) == 2


@pytest.mark.parametrize(("phase", "refusal"), [("I", "load"), ("N", "changes back")])
def test_a_way_back_starts_only_once_the_way_there_has_stopped(sites, phase, refusal):
    sites.subscribe()
    sites.start()
    sites.queue_map("B", "A")
    options = "OPTIONS HAS LOAD PHASE N START AUTOMATICALLY NO"
    sites.clp(f"CREATE QSUB USING REPLQMAP BA (SUBNAME BACK APP.T {options} EXIST TARGET NAME APP.T);", "B", "A")
    sites.sql("B", f"UPDATE ASN.IBMQREP_SUBS SET HAS_LOADPHASE = '{phase}'")
    start = "CAPSTART DB=B SUBNAME=BACK RUNNOW=Y"
    refused = sites.run("ASNQSIG", start, rc=8)
    assert refusal in refused.text and "ALLOW=TWOWAY" in refused.text and not refused.changed
    sites.signal("CAPSTOP")
    assert sites.run("ASNQSIG", start, rc=0).changed
