"""Fail each kind of statement, and each commit and write in turn, or kill the process: a rerun finishes."""

import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from asnutil.db2.database import SqlError
from asnutil.messages.zos import CANNOT_WRITE
from asnutil.site import Site
from tests.support.schemas import LEVELS, OK, QUEUES, SIDES_AND_PLATFORMS, levels, restricted, rows, shape, site, steps


class Faulty(Site):
    """A site whose nth operation fails."""

    def __init__(self, settings, fail):
        super().__init__(settings)
        self.fail, self.seen = fail, []

    def watch(self, target, method, error):
        real = getattr(target, method)

        def call(*args):
            self.seen.append(args[0] if args else method)
            if self.fail(len(self.seen), self.seen[-1]):
                raise error
            return real(*args)

        setattr(target, method, call)

    def connect(self, name, login=None):
        db = super().connect(name)
        for method in ("execute", "commit"):
            self.watch(db, method, SqlError(name, -904, "57011", "RESOURCE UNAVAILABLE"))
        return db

    def files(self, codepage=1047):
        files = super().files(codepage)
        for method in ("write", "append"):
            self.watch(files.datasets, method, CANNOT_WRITE.error(name="a data set", reason="out of space"))
        return files


def run_failing(box, program, parm, fail):
    sound, box.site = box.site, Faulty(box.settings, fail)
    try:
        return box.run(program, parm), box.site.seen
    finally:
        box.site = sound


class Scenario:
    def __init__(self, box, platform, side, program):
        top = LEVELS[platform][-1]
        self.box, self.side, self.program = box, side, program
        start, self.parm = {
            "up": ("1021", f"UPGRADE {side} ACTIVATE={top}"),
            "on": (LEVELS[platform][1], f"UPGRADE {side} ACTIVATE={top}"),
            "back": (top, f"{side} LEVEL={LEVELS[platform][1]}"),
            "out": (top, side),
        }[program]
        self.program = "ASNCATM" if "UPGRADE" in self.parm else "ASNQFALL"
        self.parm += " DB=DB2A ASNPATH=//'HLQ RUNNOW=Y"
        site(box, platform, side, start)
        if start != "1021":
            box.sql("UPDATE ASN.{} SET {} = '{}'".format(*QUEUES[side], start))
        self.shape, self.rows, self.levels = shape(box), rows(box), levels(box, side)
        self.saved = shutil.copytree(box.path, box.path.with_name("saved"))
        self.start_image = self.image()
        _, self.operations = run_failing(box, self.program, self.parm, lambda *_: False)
        self.end = shape(box), rows(box)

    def image(self):
        """The database's file as it is stored, which is far cheaper to compare than its catalog and rows."""
        with closing(sqlite3.connect(next(self.box.path.rglob("DB2A.sqlite")))) as stored:
            return stored.serialize()[100:]  # the header counts transactions

    def outputs(self):
        """The statements of each script that is there."""
        files = sorted(path for path in self.box.path.glob("datasets/HLQ.*") if path.suffix != ".LOG")
        return tuple((path.name, re.sub("(?m)^--.*", "", path.read_text())) for path in files)

    def reset(self):
        shutil.rmtree(self.box.path)
        shutil.copytree(self.saved, self.box.path)

    def check_and_finish(self):
        box = self.box
        if levels(box, self.side) == self.levels:
            assert restricted(rows(box), self.rows) == self.rows
        else:
            assert (shape(box), rows(box)) == self.end  # a level claims only what is there
        box.run(self.program, self.parm, rc=OK)
        assert (shape(box), rows(box)) == self.end
        box.sql(box.data_set(f"HLQ.DB2A.ASN.{self.program}.{self.side}.BAK"))
        assert restricted(rows(box), self.rows) == self.rows

    def start(self):
        command = [sys.executable, "-m", "asnutil", self.program, self.parm]
        return subprocess.Popen(command, env=os.environ | self.box.settings, stdout=subprocess.PIPE, text=True)


def points_that_differ(operations):
    """Every commit and write, and of the statements the first and the last of each form.

    Those in between, such as the ADD COLUMNs of one unit of work, fail through the same code into the same state.
    """
    points, forms = set(), {}
    for point, operation in enumerate(operations, 1):
        form = re.sub(r"IBMQREP_\w+|'[^']*'|(?<= COLUMN ).*|(?<=CREATE )(\w+).*", r"\1", operation, flags=re.S)
        if operation == "commit" or operation.startswith("HLQ."):
            points.add(point)
        else:
            forms.setdefault(form, []).append(point)
    return sorted(points.union(*((found[0], found[-1]) for found in forms.values())))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("platform", "side", "way"),
    [
        ("zos", "QAPP", "up"),
        ("luw", "QCAP", "up"),
        ("zos", "QCAP", "on"),
        ("luw", "QAPP", "back"),
        ("zos", "QCAP", "out"),
    ],
)
def test_a_failure_at_every_point(box, platform, side, way):
    scenario, finished = Scenario(box, platform, side, way), set()
    points = points_that_differ(scenario.operations)
    for point in points:
        scenario.reset()
        report, seen = run_failing(box, scenario.program, scenario.parm, lambda n, _, point=point: n == point)
        assert report.rc == 12 or {"ASNU023W", "ASNU432W"} & set(report.ids), report.text
        assert bool(report.changed) == (scenario.image() != scenario.start_image)
        state = (seen[: point - 1].count("commit"), scenario.outputs())
        if state not in finished:  # what follows a failure depends only on what is committed and written
            finished.add(state)
            scenario.check_and_finish()
    assert len(points) > 20 and len(finished) > 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("platform", "side", "way"), [("zos", "QCAP", "up"), ("luw", "QAPP", "up"), ("luw", "QCAP", "back")]
)
def test_a_kill_at_random_moments(box, platform, side, way):
    scenario, moments = Scenario(box, platform, side, way), random.Random(1140)
    for _ in range(2):
        scenario.reset()
        with scenario.start() as process:
            next(line for line in process.stdout if "Wrote" in line)
            time.sleep(moments.random() * (0.25 if way == "up" else 0.02))
            process.kill()
        scenario.check_and_finish()


@pytest.mark.slow
@pytest.mark.parametrize(("platform", "side"), [("zos", "QCAP"), ("luw", "QAPP")])
def test_two_runs_at_once(box, platform, side):
    scenario = Scenario(box, platform, side, "up")
    scenario.reset()
    processes = [scenario.start(), scenario.start()]
    reports = [process.communicate()[0] for process in processes]
    assert sum("set parameters" in report and "ASNU022I" in report for report in reports) == 1, reports
    assert all(process.returncode <= 12 for process in processes)
    assert (shape(box), rows(box)) == scenario.end
    scenario.check_and_finish()


def test_a_failed_alter_is_reported_with_what_was_committed_and_a_rerun_does_the_rest(box):
    site(box, "zos", "QAPP", "1021")
    planned = steps(box.run("ASNQ1140", "DB=DB2A", rc=4))
    report, _ = run_failing(box, "ASNQ1140", "DB=DB2A RUNNOW=Y", lambda _, sql: "ADD COLUMN CAPTURE_LEVEL" in sql)
    assert all(
        text in report.text for text in ("-904", "ADD COLUMN CAPTURE_LEVEL", "steps 1 to 6", "Changes were committed")
    )
    assert (report.rc, levels(box, "QAPP")) == (12, ("1021", None, None))
    assert steps(box.run("ASNQ1140", "DB=DB2A RUNNOW=Y", rc=4)) == planned[6:]


def test_a_failed_read_is_never_taken_for_something_missing(box):
    site(box, "zos", "QCAP", "1021")
    report, _ = run_failing(box, "ASNCATM", "CHECK QCAP DB=DB2A", lambda _, sql: "FROM ASN.IBMQREP_CAPPARMS" in sql)
    assert (report.rc, report.outputs) == (12, ["DB2A.ASN.ASNCATM.QCAP.LOG"])
    assert "Could not read ASN.IBMQREP_CAPPARMS" in report.text and "missing" not in report.text


@pytest.mark.parametrize(("platform", "side"), SIDES_AND_PLATFORMS)
def test_without_runnow_the_database_gets_only_queries(box, platform, side):
    site(box, platform, side, LEVELS[platform][1])
    for program, parm in [
        ("ASNCATM", f"UPGRADE {side} ACTIVATE={LEVELS[platform][-1]}"),
        ("ASNQFALL", ""),
        ("ASNV1140", ""),
    ]:
        _, seen = run_failing(box, program, f"{parm} DB=DB2A", lambda *_: False)
        assert {sql.split()[0] for sql in seen} == {"SELECT"}


@pytest.mark.parametrize("platform", LEVELS)
def test_catalog_queries_do_not_grow_with_the_schemas_and_a_bad_one_stops_no_other(box, platform):
    box.subsystem(platform=platform)
    counts = []
    for schemas in (["QC1"], ["QC2", "QC_3", "QC4", "OTHER"]):
        for schema in schemas:
            box.control_tables("QCAP", "1021", schema=schema)
        _, seen = run_failing(box, "ASNQ1140", "DB=DB2A SCHEMA=QC*", lambda *_: False)
        counts.append(sum(" SYS" in sql for sql in seen))
    assert counts[0] == counts[1]
    box.sql("DELETE FROM QC2.IBMQREP_CAPPARMS")
    report = box.run("ASNQ1140", "DB=DB2A SCHEMA=qc* ASNPATH=//HLQ RUNNOW=Y", rc=12)
    fine = 4 if platform == "zos" else 0
    assert {s["schema"]: s["rc"] for s in report.result["schemas"]} == {"QC1": fine, "QC2": 8, "QC4": fine, "QC_3": 12}
    assert [levels(box, "QCAP", schema=s)[0] for s in ("QC1", "QC_3", "QC4", "OTHER")] == [
        "1140",
        "1021",
        "1140",
        "1021",
    ]
    assert "ALTER TABLE QC4." in box.data_set("SANDBOX.HLQ.DB2A.QC4.ASNQ1140.QCAP.SQL")


def test_asncatm_starts_without_the_model_of_subscriptions():
    """Start-up is most of its time."""
    check = "import sys, asnutil.programs.asncatm; sys.exit('asnutil.control.model' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
