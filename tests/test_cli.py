"""What must be the same in every program and command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asnutil import commands, programs
from asnutil.commands import demo
from asnutil.messages import catalog
from asnutil.messages.batch import RAN as STEPS
from asnutil.zos import skeletons
from tests.support.rehearsal import Rehearsal

ROOT = Path(__file__).parents[1]
each_program = pytest.mark.parametrize("name", programs.names())


@each_program
def test_help_names_every_parameter(box, name):
    rc, text = box.command(name.lower(), "--help")
    assert (rc, text) == (0, box.command(name, "?")[1])
    assert all(str(keyword) in text for keyword in programs.program(name).keywords)
    assert all(f"  {common}=" in text for common in ("DB", "SCHEMA", "ASNPATH", "DEBUG", "FORMAT", "CODEPAGE"))


@each_program
def test_it_is_a_command_with_a_skeleton(name):
    assert f"    {name.lower()} = asnutil.cli:main\n" in (ROOT / "setup.cfg").read_text()
    assert any(f'"{name}"' in skeletons.skeleton(member).body for member in skeletons.names())


@each_program
def test_a_bad_parameter_gives_the_same_report_and_json(box, name):
    report = box.run(name, "FORMT=JSON", rc=12)
    assert "sandbox" in report.lines[0] and "Did you mean FORMAT?" in report.text
    assert report.lines[-1] == f"ASNU002I {name} ended with return code 12. Nothing was changed in Db2."
    whole = json.loads(box.command(name, "FORMAT=JSON", "WHAT=1")[1])
    assert (list(whole), whole["program"], whole["rc"]) == (
        ["program", "rc", "messages", "outputs", "result"],
        name,
        12,
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    box = Rehearsal(tmp_path_factory.mktemp("site") / "sandbox")
    demo.build(box.site)
    return box


ODD = [
    "0",
    "1",
    "99999999999",
    "X",
    '""',
    '"\'"',
    '"a b;--"',
    "*",
    ".",
    "//",
    "//'A(B",
    "nope/x",
    "2027-01-04",
    "\xdf",
    "1021",
]
WAITS = {"WAIT", "RETRY_WAIT", "RETRY_COMPARE"}


@each_program
@settings(max_examples=25)
@given(st.data())
@pytest.mark.slow
def test_odd_values_give_no_traceback(box, site, name, data):
    """Up to two parameters are odd, and the required ones are there, so that most jobs get past their checks."""
    keywords = [keyword for keyword in programs.program(name).keywords if keyword.name not in WAITS]
    given = {"DB": "DB=DB2A", "SCHEMA": "SCHEMA=DEMO10"}
    for keyword in [k for k in keywords if k.required and k.name != "DB"] + data.draw(
        st.lists(st.sampled_from(keywords), max_size=2)
    ):
        value = data.draw(st.sampled_from(keyword.form.split("|") if keyword.bare else ODD))
        given[keyword.name] = value if keyword.bare else f"{keyword.name}={value}"
    assert site.run(name, " ".join(given.values())).lines[-1].startswith("ASNU002I")


@pytest.mark.parametrize("name", commands.names())
@pytest.mark.parametrize("args", [["--help"], ["--what"], ["no/such", "X="], ["//'", "=", "\0"]])
def test_commands_give_no_traceback(box, name, args):
    rc, text = box.command(name, *args)
    assert rc == (0 if args == ["--help"] else 12) and text.strip(), text


@pytest.mark.parametrize("damage", [b"", b"not a database" * 100, None])
def test_a_damaged_sandbox_gives_a_message(box, damage):
    box.subsystem()
    [file] = [path for path in box.path.rglob("DB2A*") if path.is_file()]
    file.write_bytes(file.read_bytes()[:5000] if damage is None else damage)
    assert "DB2A" in box.run("ASNV1140", "DB=DB2A", rc=12).lines[-2]


def test_a_closed_pipe_does_not_stop_a_migration(box):
    box.subsystem(platform="luw")
    box.control_tables("QAPP", "1021")
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "asnutil", "asnq1140", "DB=DB2A", "RUNNOW=Y"]
    done = subprocess.run(command, env=os.environ | box.settings, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")
    box.run("ASNV1140", "DB=DB2A", rc=0)


def test_a_value_with_blanks_is_one_parameter_and_a_single_argument_is_a_whole_parm(box):
    box.subsystem(platform="luw")
    Path("my outputs").mkdir()
    assert box.command("asnqctlz", "QAPP", "DB=DB2A", "QMGR=Q", "ASNPATH=my outputs")[0] == 0
    assert box.command("asnqctlz", "/QAPP DB=DB2A QMGR=Q")[0] == 0
    assert len(list(Path().rglob("DB2A.ASN.ASNQCTLZ.QAPP.SQL"))) == 2


def test_every_message_has_its_own_id_and_is_explained(box):
    entries = catalog()
    assert len({entry.number for entry in entries}) == len(entries)
    for entry in entries[::40]:
        assert entry.explanation in box.command("explain", entry.id.lower())[1]


def limited(limit, *args):
    return subprocess.run(
        ["sh", "-c", f'{limit}; exec "$0" -m asnutil "$@"', sys.executable, *args], capture_output=True, text=True
    )


@pytest.mark.slow
def test_output_that_cannot_be_written_is_a_failure(box):
    done = limited("exec >/dev/full", "jcl", "ASNWINDO")
    assert done.returncode == 12 and "Could not write standard output" in done.stderr
    assert limited("exec >&-", "--help").returncode == 0


@pytest.mark.parametrize(
    ("piece", "times"), [("\n", 60_000_000), ("A ", 20_000_000), ("CREATE TABLE IBMQREP_X (", 80_000)]
)
def test_oversized_input_is_refused_within_a_cap_on_memory_and_time(box, piece, times):
    Path("big").write_text(piece * times)
    done = limited("ulimit -v 1000000; ulimit -t 60", "asnv1140", "DB=A", "REFERENCE=big")
    assert done.returncode == 12 and "big" in done.stdout.splitlines()[-2]


def test_counts_agree_with_their_nouns():
    assert [STEPS(count=n, db="A").text for n in (1, 2)] == [
        f"Ran and committed {n} on A." for n in ("1 step", "2 steps")
    ]
