import re

import pytest

from asnutil.messages import AsnError
from asnutil.zos import jcl, launch
from asnutil.zos.convert import convert
from asnutil.zos.steps import read_job

IBM_JOB = """\
//ASNCATM  EXEC PGM=ASNCATM,REGION=0M,
// PARM='/UPGRADE QAPP CONTROL_TABLE_LEVEL=LATEST DB=DB2A
//             ASNPATH=//''OEUSR01'
//STEPLIB  DD DSN=DPROPR.V11.SASNLOAD,DISP=SHR,UNIT=SYSDA
//MSGS     DD PATH='/opt/db2repl/msg/En_US/db2asn.cat'
//CEEDUMP  DD SYSOUT=*
//SYSPRINT DD SYSOUT=*
//SYSTERM  DD DUMMY
//SYSIN    DD *
SCHEMA=DEMO10
RUNNOW=N
DEBUG=N
ACTIVATE=LATEST
"""
LONG = f"PARM='/{'UPGRADE QCAP':20}\n//             CONTROL_TABLE_LEVEL=LATEST ACTIVATE=LATEST DB=DB2A\n//             "


def converted(text, library=""):
    return convert(text.splitlines(), {"ASNCATM": True, "ASNSQL": False}, library)


def received(cards):
    step = read_job(cards, lambda *_: launch.proc("LIB"), "ME").steps[0]
    given = step.parameters
    parm = jcl.parmdd_text(step.dds[given["PARMDD"]][0].data) if given["PARMDD"] else jcl.parm_text(given["PARM"])
    return parm, step.dds["SYSIN"][0].data


def test_ibms_job_runs_unchanged_and_gives_the_same_script_once_converted(box, tmp_path):
    box.subsystem()
    box.control_tables("QAPP", "1021", schema="DEMO10")
    (tmp_path / "before").write_text(IBM_JOB)
    rc, text = box.command("convert", "before")
    (tmp_path / "after").write_text(text)
    assert rc == 0 and "PGM=" not in text and "DPROPR.V11.SASNSAMP(ASNQCTLZ)" in text
    assert text.endswith(IBM_JOB[IBM_JOB.index("//STEPLIB") :])
    scripts = []
    for job in ("before", "after"):
        assert box.command("submit", job)[0] == 4
        scripts.append(re.sub(r"\d+-\d+-\d+ \d+:\d+", "", box.data_set("OEUSR01.DB2A.DEMO10.ASNCATM.QAPP.SQL")))
        box.site.files().datasets.delete("OEUSR01.DB2A.DEMO10.ASNCATM.QAPP.SQL")
    assert scripts[0] == scripts[1] and "ALTER TABLE" in scripts[0]


@pytest.mark.parametrize("sysin, kept", [("", []), ("\n//SYSIN DD *\nRUNNOW=N", ["RUNNOW=N"])])
def test_parameters_move_to_sysin(sysin, kept):
    parm, data = received(converted(f"//S EXEC PGM=ASNCATM,{LONG}SCHEMA=\"a b\" ASNPATH=//''A&&B.QREP'{sysin}"))
    assert parm == 'ASNCATM /UPGRADE QCAP CONTROL_TABLE_LEVEL=LATEST ACTIVATE=LATEST DB=DB2A SCHEMA="a b"'
    assert data == ["ASNPATH=//'A&B.QREP", *kept]


@pytest.mark.parametrize("program, sysin", [("ASNSQL", "*\nCOMMIT;"), ("ASNCATM", "DSN=A.B,DISP=SHR")])
def test_or_to_a_parmdd_where_sysin_cannot_take_them(program, sysin):
    cards = converted(f"//S EXEC PGM={program},{LONG}SCHEMA=QCAPPROD ASNPATH=/u/replication'\n//SYSIN DD {sysin}")
    assert received(cards)[0].endswith("DB=DB2A SCHEMA=QCAPPROD ASNPATH=/u/replication")
    assert "\n".join(cards).endswith(f"//SYSIN DD {sysin}")


def test_a_parmdd():
    assert received(converted("//S EXEC PGM=ASNCATM,PARMDD=P\n//P DD *\n/CHECK\n QCAP"))[0] == "ASNCATM /CHECK QCAP"


def test_symbols_stay_symbols():
    cards = converted("// SET DB=DB2A\n//S EXEC PGM=ASNCATM,PARM='/CHECK QCAP DB=&DB'")
    assert "&DB" in cards[1] and received(cards)[0] == "ASNCATM /CHECK QCAP DB=DB2A"


def test_tests_of_a_converted_step_name_the_procs_step():
    job = """\
//J JOB 1
// JCLLIB ORDER=SITE.PROCS
//S EXEC PGM=ASNCATM
//O EXEC PGM=OTHER    untouched
//T EXEC PGM=OTHER,COND=((4,LT,S),(4,LT,O))
// IF (S.RC <= 4 & O.RC = 0) THEN
// ENDIF"""
    cards = converted(job, "NEW")
    assert [" ".join(card.split()) for card in cards[1:]] == [
        "// JCLLIB ORDER=(SITE.PROCS,NEW.PROCLIB)",
        "//S EXEC ASNUTIL,PARM='ASNCATM'",
        "//O EXEC PGM=OTHER untouched",
        "//T EXEC PGM=OTHER,COND=((4,LT,S.GO),(4,LT,O))",
        "// IF (S.GO.RC <= 4 & O.RC = 0) THEN",
        "// ENDIF",
    ]
    assert converted("//J JOB 1\n//S EXEC PGM=ASNCATM", "NEW")[1].split() == ["//", "JCLLIB", "ORDER=NEW.PROCLIB"]


@pytest.mark.parametrize(
    "job, reason",
    [
        ("//S EXEC PGM=ASNCATM,PARMDD=P\n//P DD DSN=A.B,DISP=SHR", "PARMDD is not plain"),
        ("//P PROC\n//S EXEC PGM=ASNCATM\n// PEND\n//C EXEC P\n//S.SYSIN DD *\nX", "overrides the PROC"),
        (f"//S EXEC PGM=ASNCATM,{LONG}SCHEMA=&SCHEMA ASNPATH=/u/replication'", "has symbols"),
    ],
)
def test_what_would_change_its_meaning_is_refused(job, reason):
    with pytest.raises(AsnError, match=reason):
        converted(job)


def test_a_job_with_no_such_step_is_printed_as_it_is(box, tmp_path, capsys):
    (tmp_path / "job").write_text("//S EXEC PGM=IKJEFT01\n")
    assert box.command("convert", "job") == (4, "//S EXEC PGM=IKJEFT01\n")
    assert "ASNU122W" in capsys.readouterr().err


def test_remarks_are_kept():
    job = f"""\
//S EXEC PGM=ASNCATM,   first
//* between
// {"PARM='CHECK'  second":68}X
//    third
// IF S.RC = 0 THEN fourth
//T EXEC PGM=OTHER,COND=(0,NE,S)  fifth
// ENDIF"""
    kept = [card[4:] for card in converted(job) if card.startswith("//*")]
    assert kept == ["between", "first", "second", "third", "fourth", "fifth"]


def test_other_references_to_a_converted_step():
    job = "//J JOB 1,RESTART=S why\n//* about S\n//S EXEC PGM=ASNCATM\n//T EXEC PGM=X\n//A DD DSN=*.S.SYSPRINT,DCB=*.S"
    assert [" ".join(card.split()) for card in converted(job, "NEW")] == [
        "//J JOB 1,RESTART=S.GO",
        "//* why",
        "// JCLLIB ORDER=NEW.PROCLIB",
        "//* about S",
        "//S EXEC ASNUTIL,PARM='ASNCATM'",
        "//T EXEC PGM=X",
        "//A DD DSN=*.S.GO.SYSPRINT,DCB=*.S",
    ]


def test_a_small_region_is_not_passed_on():
    [card] = converted("//S EXEC PGM=ASNCATM,REGION=4M,MEMLIMIT=1M,TIME=5")
    assert card.endswith("ASNUTIL,TIME=5,PARM='ASNCATM'")


@pytest.mark.parametrize("between", ["//O OUTPUT DEST=X", "// INCLUDE MEMBER=DDS"])
def test_a_step_never_gets_a_second_sysin(between):
    cards = converted(f"//S EXEC PGM=ASNCATM,{LONG}SCHEMA=QCAPPROD ASNPATH=/u/replication'\n{between}\n//SYSIN DD *\nX")
    assert sum(card.startswith("//SYSIN") for card in cards) == 1 and "/u/replication" in "".join(cards)


def test_a_cataloged_proc_gets_no_jcllib():
    assert "JCLLIB" not in "".join(converted("//P PROC\n//S EXEC PGM=ASNCATM", "NEW"))


def test_a_dd_that_holds_an_output_is_pointed_out(box, tmp_path):
    box.subsystem()
    box.control_tables("QAPP", "1021", schema="DEMO10")
    name = "OEUSR01.DB2A.DEMO10.ASNCATM.QAPP.SQL"
    job = f"{IBM_JOB}//NEXT EXEC PGM=IEFBR14\n//SYSIN DD DISP=SHR,DSN={name}\n"
    (tmp_path / "before").write_text(job)
    (tmp_path / "after").write_text("\n".join(converted(job)))
    assert "remove this DD" in " ".join(card[4:] for card in converted(job))
    assert "ASNU111W" not in box.command("submit", "before")[1]
    assert f"ASNU111W Step ASNCATM.GO writes {name}," in box.command("submit", "after")[1]


def words(cards):
    return [" ".join(card.split()) for card in cards]


def test_each_job_of_a_member_stands_alone():
    untouched = ["//C JOB 1", "//S EXEC PGM=X", "//T EXEC PGM=X,COND=(0,NE,S)", "//", "//PARKED EXEC PGM=ASNCATM"]
    job = [
        *("//A JOB 1", "//*MAIN CLASS=A", "//S EXEC PGM=ASNCATM"),
        *("//B JOB 1,RESTART=T", "//S EXEC PGM=X", "//T EXEC PGM=ASNCATM,COND=(0,NE,S)"),
    ]
    assert words(converted("\n".join(job + untouched), "NEW")) == [
        *("//A JOB 1", "//*MAIN CLASS=A", "// JCLLIB ORDER=NEW.PROCLIB", "//S EXEC ASNUTIL,PARM='ASNCATM'"),
        *("//B JOB 1,RESTART=T.GO", "// JCLLIB ORDER=NEW.PROCLIB", "//S EXEC PGM=X"),
        "//T EXEC ASNUTIL,COND=(0,NE,S),PARM='ASNCATM'",
        *untouched,
    ]


def test_a_name_means_the_step_of_its_own_proc_and_text_stays_text():
    proc = ["//P PROC", "//S EXEC PGM=X", "//T EXEC PGM=X,COND=(0,NE,S)", "// PEND"]
    rest = ["//U EXEC PGM=X,PARM='(0,NE,S) =*.S.A'", "//V EXEC P"]
    cards = converted("\n".join(["//J JOB 1", *proc, "//S EXEC PGM=ASNCATM", *rest]))
    assert cards[1:5] == proc and cards[6:] == rest


@pytest.mark.parametrize("pend", ["", "\n// PEND"])
def test_a_cataloged_proc_stays_first_and_its_callers_are_advised(box, tmp_path, capsys, pend):
    (tmp_path / "proc").write_text(f"//P PROC R=4M\n//S EXEC PGM=ASNCATM,REGION=&R{pend}\n")
    rc, text = box.command("convert", "proc", "LIB=NEW")
    assert (rc, words(text.splitlines())[:2]) == (0, ["//P PROC R=4M", "//S EXEC ASNUTIL,REGION=&R,PARM='ASNCATM'"])
    assert "JCLLIB" not in text and re.findall(r"ASNU\d+", capsys.readouterr().err) == ["ASNU148", "ASNU149"]


def test_an_override_of_another_step_of_the_proc_does_no_harm():
    job = "//P PROC\n//S EXEC PGM=ASNCATM\n//T EXEC PGM=X\n// PEND\n//C EXEC P,PARM.T=A\n//T.A DD DUMMY\n//B DD DUMMY"
    assert converted(job)[2:] == job.splitlines()[2:]


@pytest.mark.parametrize("dummy", ["DUMMY", "DSN=NULLFILE,DISP=SHR", "DUMMY\n// DD DSN=NEVER.READ,DISP=SHR"])
def test_a_dummy_sysin_becomes_an_empty_one(dummy):
    cards = converted(f"//S EXEC PGM=ASNCATM\n//SYSIN DD {dummy}\n//SYSTERM DD DUMMY")
    [step] = read_job(cards, lambda *_: launch.proc("LIB"), "ME").steps
    assert step.dds["SYSIN"] == [({"": "*"}, [])] and cards[-1] == "//SYSTERM DD DUMMY"


def test_what_it_need_not_understand_passes_through():
    start = ["//J JOB <your accounting>,", "//  CLASS=<class>"]
    end = ["//STEPLIB DD DSN=<hlq>.load,DISP=SHR", "//T EXEC PGM=X,PARM='open", "//PRT CNTL", "// NEWVERB A=("]
    cards = converted("\n".join([*start, "//S EXEC PGM=ASNCATM", *end]), "NEW")
    assert cards[:2] == start and cards[4:] == end
    assert words(cards[2:4]) == ["// JCLLIB ORDER=NEW.PROCLIB", "//S EXEC ASNUTIL,PARM='ASNCATM'"]


@pytest.mark.parametrize(
    "job, reason",
    [
        ("//S EXEC PGM=ASNCATM\n//  PARM=CHECK", "ASNU147E Line 2: .* a comma is missing"),
        ("//s exec pgm=asncatm", "ASNU147E Line 1: JCL must be in upper case"),
        ("//P PROC X=ASNCATM\n//S EXEC PGM=&X", "caller chooses its program"),
        ("//P PROC\n//S EXEC PGM=ASNCATM\n// PEND\n//C EXEC P\n// IF C.S.RC = 0 THEN", "tested outside"),
    ],
)
def test_what_it_must_change_has_to_be_clear(job, reason):
    with pytest.raises(AsnError, match=reason):
        converted(job)
