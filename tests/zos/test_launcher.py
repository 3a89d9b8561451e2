"""The launcher's own source under Regina, with stand-ins for bpxwunix and for the routine that holds EXECIO.

Regina works in ASCII, so the stand-ins give c2x and x2c the EBCDIC bytes that they would meet on z/OS.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from asnutil.zos import launch, names
from asnutil.zos.steps import read_job

pytestmark = pytest.mark.slow

STAND_INS = """
c2x: procedure
  return 'C2X'(translate(arg(1), 'X2C'('{ebcdic}')))
x2c: procedure
  return translate('X2C'(arg(1)), 'X2C'('{latin}'))
records:
  if stream(arg(2), 'C', 'QUERY EXISTS') == '' then return 20
  if arg(1) == 'DISKR' then call load arg(2), arg(3)
  else call save arg(2), arg(3)
  return 0
load:
  do k = 1 while lines(arg(1)) > 0
    call value arg(2)k, linein(arg(1))
  end
  call value arg(2)'0', k - 1
  return
save:
  do k = 1 to value(arg(2)'0')
    call lineout arg(1), value(arg(2)k)
  end
  call lineout arg(1)
  return
bpxwunix:
  call lineout 'command', arg(1)
  call lineout 'command'
  call save 'fd0', arg(2)
  call save 'env', arg(5)
  address system '{python} spawn.py'
  call load 'fd1', arg(3)
  call load 'fd2', arg(4)
  return linein('status')
"""
SPAWN = """
import subprocess
assert all(len(line) <= 2048 for line in open("fd0"))
if {ebcdic_pipe}:
    data = open("fd0").read().replace("\\n", "\\x85").encode("cp037")
    open("fd0", "wb").write(data)
env = dict(line.rstrip("\\n").split("=", 1) for line in open("env", encoding="latin-1"))
streams = dict(stdin=open("fd0"), stdout=open("fd1", "w"), stderr=open("fd2", "w"))
print(subprocess.call(["/bin/sh", "-c", open("command").read()], env=env, **streams), file=open("status", "w"))
assert all(len(line) <= 2048 for line in open("fd1"))
"""


@pytest.fixture
def step(box, tmp_path):
    """Runs PARM as IRXJCL would, and gives the code and SYSPRINT."""
    if not shutil.which("regina"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Regina is not installed (Debian: regina-rexx)")

    def run(parm, sysin=(), settings=(), python=None, codepage=1047, without="", ebcdic_pipe=False):
        ebcdic = bytes(range(256)).decode("latin-1").encode(names.encoding(codepage), "replace").hex()
        latin = bytes(range(256)).decode(names.encoding(codepage)).encode("latin-1", "replace").hex()
        name, _, argument = parm.partition(" ")
        for member, lines in launch.execs([name]).items():
            text = "\n".join(lines) + "\n"
            if member == "ASNUTIL":
                text = text[: text.index("\nrecords:")] + STAND_INS.format(
                    ebcdic=ebcdic, latin=latin, python=sys.executable
                )
            (tmp_path / member).write_text(text)
        if python is not None:
            (tmp_path / "python3").write_text(f"#!/bin/sh\n{python}\n")
            (tmp_path / "python3").chmod(0o755)
        site = {"PATH": os.path.dirname(sys.executable) if python is None else tmp_path, **box.settings}
        cards = [*launch.setting_cards(site), *settings]
        dds = {"ASNENV": cards, "SYSIN": [line.ljust(80) for line in sysin], "SYSPRINT": []}
        dds["spawn.py"] = [SPAWN.format(ebcdic_pipe=ebcdic_pipe)]
        for dd, lines in {**dds, "command": [], "fd0": [], "env": []}.items():
            (tmp_path / dd).write_text("".join(f"{line}\n" for line in lines), encoding="latin-1")
        if without:
            (tmp_path / without).unlink()
        env = {**os.environ, "REGINA_MACROS": str(tmp_path)}
        done = subprocess.run(["regina", f"./{name}", argument.encode("latin-1")], env=env, capture_output=True)
        assert not done.stderr
        return done.returncode, (done.stdout if without == "SYSPRINT" else (tmp_path / "SYSPRINT").read_bytes()).decode(
            "latin-1"
        )

    return run


def test_it_drives_asncatm(box, step):
    box.subsystem()
    box.control_tables("QAPP", "1021", schema="DEMO10")
    parm = "ASNCATM /UPGRADE QAPP CONTROL_TABLE_LEVEL=LATEST DB=DB2A       ASNPATH=//'OEUSR01"
    code, report = step(parm, ["SCHEMA=DEMO10", f"{'ACTIVATE=LATEST':72}00020000"])
    assert code == 4 and "ASNCATM ended with return code 4" in report
    assert "ALTER TABLE" in box.data_set("OEUSR01.DB2A.DEMO10.ASNCATM.QAPP.SQL")
    assert max(map(len, report.split("\n"))) <= 132


@pytest.mark.parametrize("code", [0, 4, 8, 12, 16])
def test_each_code_is_passed_on(step, code):
    ended, report = step(f"ASNIVP CODE RC={code}")
    assert ended == code and f"ends with {code} on purpose" in report and "ASNU109E" not in report


@pytest.mark.parametrize(
    "python, shown",
    [
        ("echo Traceback >&2; exit 1", "Traceback"),
        ("kill -9 $$", "status is -9"),
        ("exit 0", "status is 0"),
        ("echo CODE 0; exit 4", "status is 4"),
        ("echo CODE 3; exit 3", "status is 3"),
        ("exec nothing", "not on the PATH"),
    ],
)
def test_anything_else_is_16(step, python, shown):
    code, report = step("ASNIVP CODE", python=python)
    assert code == 16 and shown in report and "ASNU109E" in report


def test_text_arrives_intact(step):
    assert step('''ASNIVP PARM TEXT="It's  A&B; (x,y) <z> *"''')[0] == 0
    code, report = step('ASNIVP PARM TEXT="$(echo a) `b` $HOME"')
    assert code == 8 and '"$(echo a) `b` $HOME"' in report


def test_a_wrong_code_page_is_found_and_the_right_one_named(step):
    sysin = ["TEXT=!#$@[\\]^{}~`|"]
    code, report = step("ASNIVP SYSIN", sysin, codepage=285)
    assert code == 8 and "ASNUTIL_CODEPAGE=285 " in report
    assert step("ASNIVP SYSIN", sysin, [f"{'ASNUTIL_CODEPAGE=285':72}00000100"], codepage=285)[0] == 0


def test_a_setting_is_in_the_sites_code_page(step):
    settings = ["ASNUTIL_CODEPAGE=285", "ASNUTIL_REFERENCE=//'AB\xa3C'"]
    assert "Could not read AB\xa3C: No such" in step("ASNIVP REFERENCE", settings=settings, codepage=285)[1]


def test_a_sysin_of_50000_lines(box, step):
    box.subsystem()
    code, report = step("ASNSQL DB=DB2A", ["-- filler"] * 49999 + ["SELECT 'LAST' AS X FROM SYSIBM.SYSDUMMY1;"])
    assert code == 0 and "LAST" in report


def test_half_a_sysin_does_not_run(step):
    python = f"read -r first; exec {sys.executable} -m asnutil.launcher"
    code, report = step("ASNIVP CODE", ["RC=0", ""], python=python)
    assert code == 12 and "not all of its 2 records" in report


def test_both_readers_of_the_settings_agree(step, tmp_path):
    settings = {"A_1": "x=y " * 40 + "z", "B": ""}
    cards = ["A_1=overridden", "B=2", "* a comment", "", *launch.setting_cards(settings), f"{'C=1':72}00010000"]
    step("ASNIVP CODE", settings=cards, python="")
    passed = dict(line.split("=", 1) for line in (tmp_path / "env").read_text().splitlines())
    assert launch.read_settings(cards) == {**settings, "C": "1"} == {name: passed[name] for name in ("A_1", "B", "C")}
    code, report = step("ASNIVP CODE", settings=["export PWD=secret"])
    assert code == 16 and "of ASNENV is not NAME=value" in report and "secret" not in report
    with pytest.raises(ValueError, match=r"^line 1 of ASNENV is not NAME=value$"):
        launch.read_settings(["export PWD=secret"])


def test_the_rest_of_a_setting_that_is_commented_out_joins_no_other(step):
    cards = ["A=1", "*B=2", "+3"]
    assert step("ASNIVP CODE", settings=cards)[0] == 16
    with pytest.raises(ValueError, match="line 3"):
        launch.read_settings(cards)


@pytest.mark.parametrize("ebcdic_pipe", [False, True])
def test_long_records_cross_either_kind_of_pipe_and_json_stays_whole(box, step, ebcdic_pipe):
    box.subsystem()
    text = "a. b" * 700
    sysin = ["", f"SELECT '{text}' AS X FROM SYSIBM.SYSDUMMY1;".ljust(3000), "--".ljust(500, "-")]
    code, report = step(f"ASNSQL DB=DB2A {' ' * 2000} FORMAT=JSON", sysin, ebcdic_pipe=ebcdic_pipe)
    assert code == 0 and json.loads(report)["result"]["rowsets"][0]["rows"] == [[text]]


def test_a_missing_launcher_is_16(step, tmp_path):
    (tmp_path / "ASNIVP").write_text("\n".join(launch.execs(["ASNIVP"])["ASNIVP"]))
    (tmp_path / "ASNUTIL").write_text("exit\n")
    env = {**os.environ, "REGINA_MACROS": str(tmp_path)}
    done = subprocess.run(["regina", "./ASNIVP"], env=env, capture_output=True)
    assert done.returncode == 16 and b"ASNU109E" in done.stdout


def test_missing_dds(step):
    assert step("ASNIVP CODE", without="SYSIN") == (16, "ASNU109E The launcher failed: it could not read SYSIN.\n")
    code, systsprt = step("ASNIVP CODE", without="SYSPRINT")
    assert code == 4 and "on purpose" in systsprt


@pytest.mark.parametrize("line", ["word " * 99 + "end", "x" * 500, "a" + " " * 300 + "b", "x" * 132])
def test_folding_loses_no_text(line):
    records = list(launch.folded(line))
    assert max(map(len, records)) <= 132 and "\n".join(records).replace("\n" + launch.MORE, "") == line


def test_the_execs_read_the_same_in_every_code_page():
    for lines in launch.execs(["ASNCATM"]).values():
        assert not re.findall(r"[][!#$@\\^{}~`|]", "".join(lines)) and max(map(len, lines)) <= 72


def test_a_report_that_sysprint_cannot_take_goes_to_asnprint(step, tmp_path):
    (tmp_path / "ASNPRINT").touch()
    code, systsprt = step("ASNIVP CODE", without="SYSPRINT")
    assert code == 4 and "It is in ASNPRINT" in systsprt and "on purpose" in (tmp_path / "ASNPRINT").read_text()


def test_the_look_for_the_step_adds_nothing_to_the_report(step):
    line = "LINE " + "AB".encode("cp037").hex()
    assert step("ASNIVP CODE", python=f"echo MORE; echo {line}; echo 'MORE '; echo CODE 0") == (0, "AB\n")


def test_the_proc_forces_no_record_format_on_a_data_set():
    job = ["//S EXEC ASNUTIL,PARM=ASNIVP", "//SYSPRINT DD DISP=SHR,DSN=OPS.REPORTS(CATM)"]
    [step] = read_job(job, lambda *_: launch.proc("LIB"), "ME").steps
    assert step.dds["SYSPRINT"][0].parameters == {"DISP": "SHR", "DSN": "OPS.REPORTS(CATM)"}
