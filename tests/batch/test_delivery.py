"""What holds for the outputs of every program, shown on the two with the smallest plans."""

from contextlib import closing
from pathlib import Path

import pytest

from asnutil.batch import deliver
from asnutil.db2.plan import COMMIT, Plan, Step
from asnutil.zos.locks import locked

STEM = "TGT.ASN.ASNQPARM.QAPP"


def tune(net, value, more="", rc=0, sysin=""):
    return net.run("ASNQPARM", f"QAPP DB=TGT SET=WARNTXLATENCY:{value} {more}", sysin, rc=rc)


def output(kind):
    return Path(f"{STEM}.{kind}")


def latency(net):
    return net.sql("SELECT WARNTXLATENCY FROM ASN.IBMQREP_APPLYPARMS", "TGT")[0][0]


def test_the_undo_of_committed_work_outlasts_later_plans_dry_runs_and_reruns(net):
    for value, more in ((1, "RUNNOW=Y"), (1, "RUNNOW=Y"), (2, "RUNNOW=Y"), (3, ""), (4, ""), (4, "")):
        tune(net, value, more)
    assert sorted(path.suffix for path in Path().glob("TGT.*")) == [".BAK", ".LOG", ".OLD", ".SQL", ".U01", ".U02"]
    for kind, value in (("BAK", 2), ("OLD", 2), ("U02", 1), ("U01", 0)):
        net.sql(output(kind).read_text(), "TGT")
        assert latency(net) == value


def test_a_refused_job_leaves_the_earlier_script_and_disowns_it(net):
    assert "ASNU028I" not in tune(net, "X", rc=8).ids + tune(net, 1).ids
    script = output("SQL").read_text()
    assert f"{STEM}.SQL is left from an earlier job" in tune(net, "X", rc=8).text
    assert output("SQL").read_text() == script


@pytest.mark.parametrize("kind", ["SQL", "BAK", "LOG"])
def test_a_read_only_output_stops_the_job_before_any_is_replaced(net, kind):
    tune(net, 1)
    output(kind).chmod(0o444)
    before = [output(kind).read_text() for kind in ("SQL", "BAK")]
    assert "it is read-only" in tune(net, 2, "RUNNOW=Y", rc=12).text
    assert [output(kind).read_text() for kind in ("SQL", "BAK")] == before and latency(net) == 0


@pytest.mark.parametrize("kind", ["SQL", "BAK", "LOG"])
def test_no_output_replaces_the_sysin(net, kind):
    output(kind).write_bytes(b"\xef\xbb\xbf* tuning\r\nQAPP DB=TGT SET=WARNTXLATENCY:1\r\n")
    rc, text = net.box.command("asnqparm", "--sysin", output(kind))
    assert rc == 12 and "holds this job's SYSIN" in text and output(kind).read_text().endswith("LATENCY:1\n")


def test_two_schemas_do_not_share_a_data_set(box):
    box.subsystem(platform="luw")
    for schema in ("ONE", '"one"'):
        box.control_tables("QAPP", "1021", schema=schema)
    report = box.run("ASNQ1140", "DB=DB2A SCHEMA=* ASNPATH=//'H", rc=12)
    assert "also another output of this job" in report.text
    assert "schema ONE " in box.data_set("H.DB2A.ONE.ASNQ1140.QAPP.SQL")


def test_a_second_job_at_once_has_its_own_log_and_writes_no_script(net):
    with locked(f".{STEM}.LOG.lock"), locked(f".{STEM}.BAK.lock"):
        assert "ASNU036E" in tune(net, 1, "RUNNOW=Y", rc=12).ids
    assert [path.name for path in Path().glob("*TGT.*")] == [f"{STEM}.L02"]
    tune(net, 1, "RUNNOW=Y")


def test_a_statement_that_changes_no_row_stops_the_run(net, monkeypatch):
    real = deliver.run

    def overtaken(db, sql):
        if sql.startswith("UPDATE"):
            with closing(net.box.site.connect("TGT")) as other:
                other.execute("UPDATE ASN.IBMQREP_APPLYPARMS SET WARNTXLATENCY = 7")
                other.commit()
        return real(db, sql)

    with monkeypatch.context() as patch:
        patch.setattr(deliver, "run", overtaken)
        report = tune(net, 1, "RUNNOW=Y", rc=12)
    assert "ASNU027E" in report.ids and not report.changed and latency(net) == 7


def test_the_log_is_a_change_record_of_bounded_growth_and_without_passwords(net, monkeypatch):
    monkeypatch.setenv("LOGNAME", "dba7")
    output("SQL").write_text("CONNECT TO X USER A USING s3cret;\n" + "COMMIT;\n" * 5000)
    tune(net, 500, "RUNNOW=Y")
    log = output("LOG").read_text()
    assert "user dba7" in log and "On server TGT as " in log and "ASN.IBMQREP_APPLYPARMS: WARNTXLATENCY 0 -> 500" in log
    assert "s3cret" not in log and "... and 3001 more lines." in log


@pytest.mark.parametrize("program", ["asnqlat", "asnqstat"])
def test_a_page_does_not_replace_the_sysin(net, program):
    Path("in.txt").write_text("DB=TGT\n")
    rc, text = net.box.command(program, "REPORT=in.txt", "--sysin", "in.txt")
    assert rc == 12 and "holds this job's SYSIN" in text and Path("in.txt").read_text() == "DB=TGT\n"


def test_no_message_or_log_quotes_a_script_of_users_data(net, monkeypatch):
    insert = Step("INSERT INTO APP.T1 (ID, A, FIRM) VALUES (1, 'Private Name', 0)", "insert")  # too long for A
    monkeypatch.setattr(
        "asnutil.migrate.parameters.plan",
        lambda control, changes: Plan(control.db, "Repairs.", [insert, COMMIT], [insert, COMMIT], users_data=True),
    )
    reports = [tune(net, 1, "RUNNOW=Y", rc=12).text for _ in range(2)]
    assert f"Stopped at: step 1 of {STEM}.SQL" in reports[0] and "Private" in output("SQL").read_text()
    assert "Private" not in "".join([*reports, output("LOG").read_text()])
