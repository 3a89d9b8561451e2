import shlex
import subprocess
from pathlib import Path

import pytest

from asnutil.db2.tokens import tokens

START, DONE = (f"METHOD=UTILITY STEP={step}" for step in ("START", "DONE"))
ROWS = ["INSERT INTO APP.T VALUES (1, 'one', 1)", "INSERT INTO APP.T VALUES (2, 'two', 2)"]


def test_the_cross_loader_s_job_has_the_handshake_and_a_query_that_runs(loads, sites):
    sites.start()
    loads.subscribe(options='SEARCH CONDITION "WHERE :ID > 0"')
    loads.run("METHOD=UTILITY")
    job = Path("A.ASN.ASNQLOAD.JCL").read_text()
    assert "REPLACE" not in job and "RESUME YES" in job
    assert sites.states() == "NI"
    query = job.partition("CURSOR FOR")[2].partition("ENDEXEC")[0]
    assert sites.sql("A", query.strip().replace("A.APP.T", "APP.T")) == sites.rows("A") and "A.APP.T" in query
    Path("first").write_text(job.partition("//* This step")[0])  # a sandbox has no DSNUTILB
    sites.command("submit first")
    assert sites.states() == "LE"
    assert "ASNU468E" in loads.now(DONE, rc=8).ids
    sites.sql("B", *ROWS)
    Path("last").write_text(job.partition("//START")[0] + "//DONE" + job.partition("//DONE")[2])
    sites.command("submit last")
    assert sites.states() == "AA"
    assert "only adds to an empty table" in loads.now(f"{START} ALLOW=DELETES", rc=8).text


@pytest.mark.parametrize("sites", ["luw 1140.103"], indirect=True)
@pytest.mark.slow
def test_between_two_luw_databases_the_job_is_a_shell_script(loads, sites):
    loads.subscribe()
    sites.start()
    loads.run("METHOD=UTILITY")
    subprocess.run(["sh", "-n", "A.ASN.ASNQLOAD.RUN"], check=True)
    script = Path("A.ASN.ASNQLOAD.RUN").read_text()
    call = script.partition("<<'END OF SQL;'")[2].partition("END OF SQL;")[0]
    command = "".join(token.text[1:-1] for token in tokens(call) if token.kind == "STRING")
    assert command.startswith("LOAD FROM (DATABASE A SELECT ")
    assert command.endswith(") OF CURSOR INSERT INTO APP.T (ID, A, N) NONRECOVERABLE")
    assert "no STEP=START" in loads.now(DONE, rc=8).text
    start, done = (shlex.split(line.partition("asnutil ")[2]) for line in script.split("\n") if "asnqload" in line)
    assert sites.box.command(*start)[0] == 0
    sites.sql("B", ROWS[0])
    assert sites.box.command(*done)[0] == 4  # the counts differ


@pytest.mark.parametrize("words", ["METHOD=UTILITY RUNNOW=Y", "STEP=DONE RUNNOW=Y", START, "PARALLEL=0"])
def test_parameters_that_do_not_go_together(box, words):
    report = box.run("ASNQLOAD", f"DB=A SUBNAME=* {words}", rc=12)
    assert not report.outputs
