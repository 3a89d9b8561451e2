"""Which changes arrive, and what Q Apply does when they do not fit."""

import json
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from asnutil.db2.times import timestamp

INSERT = "INSERT INTO APP.T VALUES (3, 'three', 3)"


def test_committed_changes_arrive_in_order_and_others_do_not(sites):
    sites.subscribe()
    sites.start()
    assert sites.states() == "AA" and sites.control("B", "TARGETS", "STATE_INFO") == ["ASN7606I"]
    assert sites.control("A", "SUBS", "SUB_ID") == sites.control("B", "TARGETS", "SUB_ID") == [1]
    sites.sql("A", INSERT, "UPDATE APP.T SET ID = ID + 1", "UPDATE APP.T SET ID = 9, A = NULL WHERE ID = 2")
    sites.sql("A", "DELETE FROM APP.T WHERE ID = 3")
    with closing(sites.box.site.connect("A")) as db:
        db.execute("DELETE FROM APP.T")
        sites.box.site.clock.wait(600)  # with the source's lock held
    sites.box.site.settle()
    assert sites.rows("B") == sites.rows("A") == [(4, "three", 3), (9, None, 1)]
    assert not sites.control("B", "EXCEPTIONS", "REASON")


def test_a_table_without_data_capture_sends_nothing(sites):
    sites.subscribe()
    sites.start()
    sites.sql("A", "ALTER TABLE APP.T DATA CAPTURE NONE")
    sites.sql("A", INSERT)
    assert len(sites.rows("B")) == 2 and sites.states() == "AA"


def test_a_search_condition_and_suppressed_deletes(sites):
    sites.subscribe('SEARCH CONDITION "WHERE :N > 1" SUPPRESS DELETES Y')
    sites.start()
    assert sites.rows("B") == [(2, "two", 2)]
    sites.sql("A", "UPDATE APP.T SET N = 5 WHERE ID = 1", "DELETE FROM APP.T WHERE ID = 2")
    sites.sql("A", "INSERT INTO APP.T VALUES (0, 'zero', 0)")
    assert sites.rows("B") == [(1, "one", 5), (2, "two", 2)]


def test_an_expression(sites):
    sites.subscribe()
    sites.sql(
        "B", "UPDATE ASN.IBMQREP_TRG_COLS SET MAPPING_TYPE = 'E', SOURCE_COLNAME = ':N * 10' WHERE TARGET_COLNAME = 'N'"
    )
    sites.start()
    sites.sql("A", "UPDATE APP.T SET N = 7 WHERE ID = 1")
    assert [row[2] for row in sites.rows("B")] == [70, 20]


def test_ignored_transactions(sites):
    sites.subscribe()
    sites.sql("A", "INSERT INTO ASN.IBMQREP_IGNTRAN (AUTHID) VALUES ('PURG%')")
    sites.start()
    with closing(sites.box.site.connect("A", ("purger", ""))) as db:
        db.execute("DELETE FROM APP.T")
        db.commit()
    sites.sql("A", INSERT)
    assert len(sites.rows("B")) == 3 and sites.control("A", "IGNTRANTRC", "AUTHID") == ["PURGER"]


@pytest.mark.parametrize(
    ("action", "rows", "states", "queue"),
    [
        ("I", [(2, "two", 2), (3, "stray", 0), (4, "", 4)], "AA", "A"),
        ("F", [(1, "one", 9), (2, "two", 2), (3, "three", 3), (4, "", 4)], "AA", "A"),
        ("D", [(2, "two", 2), (3, "stray", 0)], "II", "A"),
        ("Q", [(2, "two", 2), (3, "stray", 0)], "AA", "I"),
    ],
)
def test_conflict_actions(sites, action, rows, states, queue):
    sites.subscribe(target=f"CONFLICT ACTION {action}")
    sites.start()
    sites.sql("B", "DELETE FROM APP.T WHERE ID = 1", "INSERT INTO APP.T VALUES (3, 'stray', 0)")
    sites.sql("A", INSERT, "UPDATE APP.T SET N = 9 WHERE ID = 1", "INSERT INTO APP.T VALUES (4, '', 4)")
    assert (sites.rows("B"), sites.states(), sites.control("B", "RECVQUEUES", "STATE")) == (rows, states, [queue])
    applied = "Y" if action == "F" else "N"
    expected = [("DUPLICATE", -803, applied), ("NOTFOUND", 100, applied)][: 2 if action in "IF" else 1]
    assert sites.control("B", "EXCEPTIONS", "REASON, SQLCODE, IS_APPLIED", "ORDER BY 1") == expected


def test_rule_a_compares_the_old_values(sites):
    sites.subscribe()
    sites.sql("B", "UPDATE ASN.IBMQREP_TARGETS SET CONFLICT_RULE = 'A'", "INSERT INTO APP.T VALUES (7, '', 0)")
    sites.start()
    sites.sql("B", "UPDATE APP.T SET A = 'stray' WHERE ID = 1")
    sites.sql("A", "UPDATE APP.T SET N = 9")
    assert sites.rows("B") == [(1, "stray", 1), (2, "two", 9)]
    assert sites.control("B", "EXCEPTIONS", "REASON") == ["CHECKFAILED"]


@pytest.mark.parametrize(("action", "resume"), [("Q", "startq=AB"), ("S", ""), ("B", "resumesub=AB:S")])
def test_after_an_error_nothing_is_lost(sites, action, resume):
    sites.subscribe()
    sites.sql(
        "B", f"UPDATE ASN.IBMQREP_TARGETS SET ERROR_ACTION = '{action}'", "CREATE UNIQUE INDEX APP.X ON APP.T (N)"
    )
    sites.start()
    sites.sql("A", INSERT, "INSERT INTO APP.T VALUES (4, 'four', 3)")
    sites.sql("A", "UPDATE APP.T SET A = 'later'")
    assert len(sites.rows("B")) == (3 if action == "B" else 2)
    assert sites.control("B", "EXCEPTIONS", "REASON, SQLCODE") == [("SQLERROR", -803)]
    assert ("SQLCODE -803" in sites.apply("status", rc=8 * (action == "S"))) == (action == "S")
    sites.sql("B", "DROP INDEX APP.X")
    sites.apply(resume)
    assert sites.rows("B") == sites.rows("A") and sites.states() == "AA"


def test_a_bidirectional_pair_has_no_echo(sites):
    sites.queue_map("B", "A")
    nodes = "SET BIDI NODE 1 SERVER DBALIAS A; SET BIDI NODE 2 SERVER DBALIAS B;"
    script = "SET TABLES (A.ASN.APP.T, B.ASN.APP.T); CREATE QSUB SUBTYPE B;"
    sites.clp(f"{nodes}\nSET CONNECTION SOURCE A.ASN TARGET B.ASN REPLQMAP AB;\n"
              f"SET CONNECTION SOURCE B.ASN TARGET A.ASN REPLQMAP BA;\nSET SUBGROUP G;\n{script}")  # fmt: skip
    sites.start()
    sites.capture(db="B")
    sites.apply(db="A")
    sites.sql("A", INSERT)
    sites.sql("B", "UPDATE APP.T SET N = 0", "DELETE FROM APP.T WHERE ID = 1")
    assert sites.rows("A") == sites.rows("B") == [(2, "two", 0), (3, "three", 0)]
    assert not sites.control("A", "EXCEPTIONS", "REASON") + sites.control("B", "EXCEPTIONS", "REASON")
    sites.signal("CAPSTOP", sites.control("A", "SUBS", "SUBNAME")[0])
    assert sites.control("B", "SUBS", "STATE") == sites.control("A", "TARGETS", "STATE") == ["I"]


def test_three_tiers_carry_the_first_tiers_log_marker(sites):
    sites.queue_map("B", "C")
    sites.clp(
        "CREATE QSUB USING REPLQMAP AB (SUBNAME S APP.T TARGET NAME APP.TIER2 TYPE USERTABLE WITH LOGMARKER KEYS (ID));"
    )
    sites.clp(
        "CREATE QSUB USING REPLQMAP BC (SUBNAME S APP.TIER2 TARGET NAME APP.TIER3 TYPE USERTABLE KEYS (ID));", "B", "C"
    )
    sites.start()
    sites.apply(db="C")
    sites.capture(db="B")
    sites.capture("stop", db="B")
    [(before,)] = sites.sql("A", INSERT, "SELECT CURRENT TIMESTAMP - CURRENT TIMEZONE FROM SYSIBM.SYSDUMMY1")
    sites.command("sandbox wait 7200")
    sites.capture(db="B")
    markers = [row[3] for row in sites.rows("C", "APP.TIER3")]
    assert markers[:2] == [None, None] and timedelta() < timestamp(markers[2]) - timestamp(before) < timedelta(hours=1)
    assert sites.rows("C", "APP.TIER3") == sites.rows("B", "APP.TIER2")


CHANGES = [(1, "new", "U", "one"), (2, "two", "D", "two"), (3, "three", "I", None)]
HISTORY = [(1, "one", "I", None), CHANGES[0], (2, "two", "I", None), *CHANGES[1:]]


@pytest.mark.parametrize(
    ("condensed", "complete", "expected"),
    [("Y", "Y", CHANGES), ("Y", "N", CHANGES), ("N", "N", CHANGES), ("N", "Y", HISTORY)],
)
def test_ccd_targets(sites, condensed, complete, expected):
    sites.subscribe(f"HAS LOAD PHASE {'I' if complete == 'Y' else 'N'}")
    audit = {
        "COMMITSEQ": "VARCHAR(16) FOR BIT DATA",
        "INTENTSEQ": "VARCHAR(16) FOR BIT DATA",
        "OPERATION": "CHAR(1)",
        "LOGMARKER": "TIMESTAMP",
    }
    columns = ", ".join(f"IBMSNAP_{name} {type} NOT NULL" for name, type in audit.items())
    sites.sql(
        "B",
        f"CREATE TABLE APP.CCD (ID INTEGER, A VARCHAR(8), N INTEGER, XA VARCHAR(8), {columns})",
        f"UPDATE ASN.IBMQREP_TARGETS SET TARGET_NAME = 'CCD', TARGET_TYPE = 2, CCD_CONDENSED = '{condensed}'",
        "UPDATE ASN.IBMQREP_TRG_COLS SET BEF_TARG_COLNAME = 'XA' WHERE TARGET_COLNAME = 'A'",
        *(
            "INSERT INTO ASN.IBMQREP_TRG_COLS (RECVQ, SUBNAME, SOURCE_COLNAME, TARGET_COLNAME, IS_KEY, MAPPING_TYPE) "
            f"VALUES ('AB', 'S', 'IBMSNAP_{name}', 'IBMSNAP_{name}', 'N', 'C')"
            for name in audit
        ),
    )
    sites.start()
    sites.sql("A", INSERT, "UPDATE APP.T SET A = 'new' WHERE ID = 1", "DELETE FROM APP.T WHERE ID = 2")
    assert sites.sql("B", "SELECT ID, A, IBMSNAP_OPERATION, XA FROM APP.CCD ORDER BY ID, IBMSNAP_COMMITSEQ") == expected


@pytest.mark.parametrize("letter", ["D", "E"])
def test_asnqevt_reads_what_is_published(sites, letter):
    sites.clp(
        'CREATE PUBQMAP P USING SENDQ "P" MESSAGE FORMAT DELIMITED; CREATE PUB USING PUBQMAP P (PUBNAME E APP.T);'
    )
    sites.sql("A", f"UPDATE ASN.IBMQREP_SENDQUEUES SET MESSAGE_FORMAT = '{letter}' WHERE SENDQ = 'P'")
    sites.capture()
    sites.sql("A", """INSERT INTO APP.T VALUES (3, 'a,"b', NULL)""", "UPDATE APP.T SET N = 5 WHERE ID = 1")
    sites.sql("A", "DELETE FROM APP.T WHERE ID = 2")
    Path("events").write_text(sites.command("sandbox queue P get"))
    assert not sites.command("sandbox queue P get")
    sites.run("ASNQEVT", "DB=A SENDQ=P INPUT=events OUTPUT=out", rc=(0, 4))
    changes = [json.loads(line) for line in Path("out").read_text().splitlines()]
    assert [(c["type"], c["operation"]) for c in changes] == [
        (10 + 10 * (letter == "E"), o) for o in ("ISRT", "REPL", "DLET")
    ]
    assert changes[0]["after"] == {"ID": 3, "A": 'a,"b', "N": None}
    assert (changes[1]["after"]["N"], changes[2]["before"]) == (5, {"ID": 2})
    assert "for Q Apply" in sites.command("sandbox queue AB get", rc=12)


@pytest.mark.parametrize("unique_at", ["AB", "B"])
def test_a_repeated_change_pushes_a_row_aside_only_if_that_row_will_change_too(sites, unique_at):
    for db in unique_at:
        sites.sql(db, "CREATE UNIQUE INDEX APP.X ON APP.T (N)")
    sites.subscribe()
    sites.start()
    [(time,)] = sites.sql("A", "SELECT CURRENT TIMESTAMP - CURRENT TIMEZONE FROM SYSIBM.SYSDUMMY1")
    sites.sql("A", INSERT)
    if unique_at == "AB":
        sites.sql("A", "UPDATE APP.T SET N = 9 WHERE ID = 3", "UPDATE APP.T SET N = 3 WHERE ID = 1")
    sites.capture("stop")
    if unique_at == "B":
        sites.sql("A", "INSERT INTO APP.T VALUES (4, 'four', 3)")
    sites.capture(f"lsn={time.replace(' ', '-').replace(':', '.')} maxcmtseq=0")
    assert sites.rows("B") == sites.rows("A")[:3]
    assert sites.control("B", "EXCEPTIONS", "SQLCODE") == ([-803] if unique_at == "B" else [])
