"""Symbols, PROCs, overrides, COND and IF, as asnutil submit runs them in a sandbox."""

import json
import random
import re

import pytest

from asnutil.messages import AsnError
from asnutil.sandbox.zos import tso as tso_programs
from asnutil.zos import jcl, skeletons
from asnutil.zos.convert import convert
from asnutil.zos.steps import read_job


def ends(name, code, extra=""):
    return f"//{name} EXEC PGM=ASNIVP,PARM='CODE RC={code}'{extra}\n"


@pytest.fixture
def submit(box, tmp_path):
    def run(text):
        (tmp_path / "job").write_text(text, newline="")
        rc, output = box.command("submit", "job")
        return rc, " ".join(re.findall(r"^-(?!-|JOBNAME).* (\S+)$", output, re.M)), output

    return run


@pytest.mark.parametrize(
    "cond, runs",
    [
        ("(4,LT)", True),
        ("(0,LT)", False),
        ("(0,NE,A)", True),
        ("((8,EQ),(4,EQ,B))", False),
        ("(0,LE,SKIPPED)", True),
        ("((4,LT),EVEN)", True),
        ("EVEN", True),
        ("ONLY", False),
    ],
)
def test_cond(submit, cond, runs):
    job = ends("A", 0) + ends("B", 4) + ends("SKIPPED", 16, ",COND=(0,LE)") + ends("C", 8, f",COND={cond}")
    assert submit(job)[:2] == ((8, "00 04 FLUSH 08") if runs else (4, "00 04 FLUSH FLUSH"))


@pytest.mark.parametrize(
    "test, holds",
    [
        ("RC <= 4", True),
        ("(RC LT 4)", False),
        ("A.RC = 0 & B.GO.RC=4", True),
        ("A.RC = 0 | A.RC = 1 AND B.GO.RC = 0", False),
        ("\xac(A.RC > 0)", True),
        ("A.RC \xac= 0", False),
        ("NOT ABEND AND\n//  B.GO.RUN", True),
        ("SKIPPED.RC = 0 OR SKIPPED.RC NE 0", False),
        ("SKIPPED.RUN=FALSE", True),
        ("(1 = 1)", True),
        ("1 > 2", False),
    ],
)
def test_if(submit, test, holds):
    job = ends("A", 0) + "//B EXEC ASNUTIL,PARM='ASNIVP CODE RC=4'\n" + ends("SKIPPED", 0, ",COND=(0,LE)")
    job += (
        f"// IF {test} THEN a comment\n{ends('T1', 12)}{ends('T2', 0)}// ELSE\n{ends('E', 8)}// ENDIF\n{ends('Z', 0)}"
    )
    assert submit(job)[1] == "00 04 FLUSH " + ("12 00 FLUSH 00" if holds else "FLUSH FLUSH 08 00")


def test_cond_on_the_job(submit):
    assert submit("//J JOB 1,COND=(4,LT)\n" + ends("A", 8) + ends("B", 0))[:2] == (8, "08 FLUSH")


def test_symbols_procs_and_overrides(box, submit):
    files = box.site.files()
    files.write("//'SITE.PROCS(TWO)'", ["//TWO PROC A=0,B=0", ends("ONE", "&A.")[:-1], ends("TWO", "&B")[:-1]])
    files.write("//'SITE.PROCS(SETS)'", ["// SET EIGHT=8,A=16"])
    files.write("//'SANDBOX.PARMS'", ["RC=4"])
    job = """\
// JCLLIB ORDER=(NO.SUCH,SITE.PROCS)
// EXPORT SYMLIST=*
// INCLUDE MEMBER=SETS
//INLINE PROC
//IN EXEC PGM=ASNIVP
//SYSIN DD *
CODE RC=12
// PEND
//DEFAULT EXEC TWO
//GIVEN EXEC PROC=TWO,B=&EIGHT,COND.ONE=(0,LE)
//PARM EXEC TWO,PARM='CODE RC=4'
//TWO.SYSIN DD *,SYMBOLS=JCLONLY
CODE RC=&EIGHT
//KEPT EXEC INLINE
//CONCAT EXEC INLINE
//IN.SYSIN DD *
CODE
// DD DISP=SHR,DSN=&SYSUID..PARMS
//LONG EXEC ASNUTIL,PARMDD=P
//P DD *
ASNIVP CO
DE
 RC=0
"""
    assert submit(job)[:2] == (12, "00 00 FLUSH 08 04 08 12 04 00")


def test_a_steps_settings_count_but_cannot_leave_the_sandbox(box, submit):
    job = "//A EXEC ASNUTIL,PARM='ASNIVP REFERENCE'\n//ASNENV DD *\nASNUTIL_REFERENCE=//'NO.SUCH'\nASNUTIL_SANDBOX=x\n"
    rc, _, output = submit(job)
    assert rc == 12 and "Could not read NO.SUCH" in output and output.count(f"in the sandbox {box.path}") == 2


def test_sysprint_to_a_data_set(box, submit, tmp_path):
    for disposition in ("(NEW,CATLG)", "OLD", "MOD"):
        submit(ends("A", 0) + f"//SYSPRINT DD DSN=A.REPORT,DISP={disposition}")
    assert box.data_set("A.REPORT").count("ASNU002I") == 2
    (tmp_path / "parameters").write_text(f"PARM FORMAT=JSON TEXT={'x' * 300}")
    submit("//A EXEC ASNUTIL,PARM=ASNIVP\n//SYSPRINT DD DSN=A.REPORT,DISP=OLD\n//SYSIN DD PATH='parameters'")
    assert "x" * 300 in json.loads(box.data_set("A.REPORT"))["messages"][1]["text"]


@pytest.mark.parametrize(
    "rest, problem",
    [
        ("//B EXEC PGM=IEBGENER", "cannot run step B: it has no program IEBGENER"),
        ("//B EXEC ASNUTIL,PARM='/UPGRADE QCAP'", "must start with the name"),
        ("//B EXEC PGM=IKJEFT01\n//SYSTSIN DD *\n DSN SYSTEM(A)\n BIND PLAN(X)", "TSO command BIND"),
        ("//B EXEC PGM=IEFBR14\n//D DD DSN=A.B,DISP=(MOD,DELETE)", "create or delete"),
        ("//SYSIN DD DSN=&&TEMP,DISP=OLD", "temporary"),
        ("//SYSIN DD DSN=A_B,DISP=OLD", "qualifier 'A_B'"),
        ("//B EXEC NOPROC", "NOPROC is no in-stream PROC"),
        ("//B EXEC ASNUTIL,DB=DB2A", "has no symbol DB"),
        ("//B EXEC PGM=&NONE", "&NONE is not defined"),
        ("//B EXEC ASNUTIL,PARM='ASNIVP CODE'\n// IF B.RC = 0 THEN\n// ENDIF", "write B.GO"),
        ("//B EXEC PGM=IEFBR14,COND=(0,EQ,B)", "no earlier step"),
        ("// IF RC = 0 THEN", "no ENDIF"),
        ("// IF RC = THEN\n// ENDIF", "no return code"),
        ("// ELSE", "ELSE has no IF"),
        ("//SYSIN DD *\nA\n//* a comment\nB", "second SYSIN"),
        ("//\n//B EXEC PGM=IEFBR14", "ends the job"),
        ("//J JOB 1", "one job at a time"),
        ("//B EXEC PGM=ASNIVP,PARM='A\n//             " + "B" * 56 + "\n//             C'", "PARM has 102"),
        ("//P PROC\n// EXEC P\n// EXEC P\n// PEND\n// EXEC P", "more than 15 deep"),
        ("// EXEC PGM=IEFBR14\n" * 255, "more than 255 steps"),
    ],
)
def test_what_cannot_run_is_named_before_any_step(submit, rest, problem):
    rc, _, output = submit(ends("A", 0) + rest)
    assert rc == 12 and problem in output and "ASNU001I" not in output


def test_a_job_that_is_only_to_be_scanned_does_not_run(submit):
    rc, _, output = submit("//J JOB 1,TYPRUN=SCAN\n" + ends("A", 0))
    assert rc == 12 and "TYPRUN" in output


def test_a_missing_data_set_ends_the_job(submit):
    rc, steps, output = submit(ends("A", 0) + ends("B", 0) + "//SYSIN DD DSN=NO.SUCH,DISP=SHR\n" + ends("C", 0))
    assert (rc, steps) == (12, "00 FLUSH FLUSH") and "NO.SUCH" in output and "JCL error" in output


def test_a_job_as_editors_save_it(submit):
    cards = ["//J JOB 1", "//A EXEC ASNUTIL,", "//  PARM='ASNIVP", "//             CODE'", "//SYSIN DD *", "RC=8"]
    numbered = [f"{card:72}{n:08}" for n, card in enumerate(cards)]
    for text in ("\ufeff" + "\r\n".join(cards), "\n".join(numbered), "\n\n".join([cards[0], "\n".join(cards[1:]), ""])):
        assert submit(text)[:2] == (8, "08")


def tso(program, sql):
    commands = f" DSN SYSTEM(DB2A)\n RUN PROG({program}) -\n PLAN(P) LIB('A.B')\n END\n"
    return f"//SQL EXEC PGM=IKJEFT01\n//SYSTSIN DD *\n{commands}//SYSIN DD *\n{sql}"


@pytest.mark.parametrize(
    "program, first, code, rows",
    [
        ("DSNTEP2", "SELECT * FROM A.T;", 0, 1),
        ("DSNTEP2", "DELETE FROM A.T;", 4, 1),
        ("DSNTEP2", "DELETE FROM A.NONE;", 8, 1),
        ("DSNTEP2", "--#SET MAXERRORS 1\nDELETE FROM A.NONE;", 8, 0),
        ("DSNTEP2", "DELETE FROM A.NONE;\n" * 10, 8, 0),
        ("DSNTEP2", f"{'COMMIT;':72}lost;", 4, 1),
        ("DSNTEP2", f"{'COMMIT;':72}00000100", 0, 1),
        ("DSNTIAD", "--#SET MAXERRORS 1\nSELECT * FROM A.T;", 8, 1),
    ],
)
def test_the_sql_programs_go_on_after_an_error_unless_told(box, submit, program, first, code, rows):
    box.subsystem()
    box.sql("CREATE TABLE A.T (N INTEGER);")
    assert submit(tso(program, f"{first}\nINSERT INTO A.T VALUES (1);"))[0] == code
    assert len(box.sql("SELECT N FROM A.T;")) == rows


@pytest.mark.parametrize("errors, rows", [(1, 1), (2, 0)])
def test_the_other_reading_of_maxerrors_tolerates_one_error(box, submit, monkeypatch, errors, rows):
    monkeypatch.setattr(tso_programs, "ERRORS_PAST_LIMIT", 1)
    box.subsystem()
    box.sql("CREATE TABLE A.T (N INTEGER);")
    script = "--#SET MAXERRORS 1\n" + "DELETE FROM A.NONE;\n" * errors + "INSERT INTO A.T VALUES (1);"
    assert submit(tso("DSNTEP2", script))[0] == 8
    assert len(box.sql("SELECT N FROM A.T;")) == rows


def test_dsntep2_cannot_reach_an_luw_database(box, submit):
    box.subsystem(platform="luw")
    box.sql("CREATE TABLE A.T (N INTEGER);")
    rc, _, output = submit(tso("DSNTEP2", "INSERT INTO A.T VALUES (1);"))
    assert rc == 12 and "ASNU142E" in output and not box.sql("SELECT N FROM A.T;")


@pytest.mark.parametrize(
    "rest",
    [
        "//PRT CNTL\n//PRT PRINTDEV FONTDD=*.F\n// ENDCNTL a remark",
        "//SYSPRINT DD SYSOUT=*\n//SYSPRINT DD DUMMY\n// DD DUMMY",
        "//B EXEC PGM=IEFBR14,TVSMSG=COMMIT",
    ],
)
def test_rare_forms_that_z_os_takes(submit, rest):
    rc, _, output = submit(ends("A", 4) + rest)
    assert rc == 4 and "on purpose" in output


def test_a_dummy_sysin_is_pointed_out(submit):
    step = "//A EXEC ASNUTIL,PARM='ASNIVP CODE RC=0'\n"
    assert "ASNU146I" in submit(f"{step}//SYSIN DD DUMMY")[2] and "ASNU146I" not in submit(step)[2]


def test_the_log_names_the_job(box, submit):
    box.subsystem()
    box.control_tables("QAPP", "1021")
    submit("//NIGHT JOB 1\n//A EXEC ASNUTIL,PARM='ASNCATM UPGRADE QAPP DB=DB2A ASNPATH=//OPS'")
    assert ", job NIGHT, " in box.data_set("SANDBOX.OPS.DB2A.ASN.ASNCATM.QAPP.LOG")


@pytest.mark.slow
def test_damaged_jobs_give_only_our_own_errors():
    chance = random.Random(1)
    seeds = [
        "\n".join(card for card in skeletons.render("ASNWFALL", {}) if not card.startswith("//*")),
        "//J JOB 1,COND=(4,LT)\n// SET A='X'\n//P PROC B=1\n//S EXEC PGM=ASNCATM,PARM=(&A,'&B')\n// PEND\n"
        "//C EXEC P,COND.S=((0,NE),EVEN)\n// IF (C.S.RC > 4 | ^ABEND) THEN\n//D EXEC PGM=ASNSQL,PARMDD=X\n"
        "//X DD DATA,DLM='$$'\nA\n$$\n// ENDIF\n",
    ]
    bits = [*"'(),=&. \n*", "//", "\n//  ", " DD ", " EXEC ", "PARM", "\xb2", ""]
    refused = 0
    for _ in range(1500):
        text = chance.choice(seeds)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(bits) + text[at + chance.randint(0, 4) :]
        cards = text.split("\n")
        assert len(jcl.in_stream(cards)) == len(cards)
        try:
            convert(cards, {"ASNCATM": True, "ASNSQL": False}, "LIB")
        except AsnError:
            refused += 1
        try:
            read_job(cards, lambda libraries, name: ["//RUN EXEC PGM=IRXJCL"], "ME")
        except AsnError:
            refused += 1
    assert 500 < refused < 2900
