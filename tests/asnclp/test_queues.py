from pathlib import Path

from asnutil.zos import jcl

NEW = """SET CAPTURE SCHEMA SOURCE NEW; SET APPLY SCHEMA NEW;
CREATE MQ SCRIPT CONFIG TYPE U MQSERVER 1 NAME DB2A MQHOST "a.example", MQSERVER 2 NAME LUW1 MQHOST "b" MQPORT 1415;
CREATE CONTROL TABLES FOR CAPTURE SERVER; CREATE CONTROL TABLES FOR APPLY SERVER; CREATE REPLQMAP M;
CREATE QSUB USING REPLQMAP M (SUBNAME E HR.EMP);
"""
VALIDATE = """SET CAPTURE SCHEMA SOURCE NEW; SET APPLY SCHEMA NEW;
VALIDATE WSMQ ENVIRONMENT FOR CAPTURE SCHEMA; VALIDATE WSMQ ENVIRONMENT FOR APPLY SCHEMA;
VALIDATE WSMQ ENVIRONMENT FOR REPLQMAP M; VALIDATE WSMQ ENVIRONMENT FOR QSUB E USING REPLQMAP M;
"""


def test_a_new_site_needs_no_queue_names_and_passes_the_check(pair):
    pair.clp(NEW, (0, 4))
    assert pair.rows("SENDQUEUES", "SENDQ", schema="NEW") == [("ASN.DB2A_TO_LUW1.DATA",)]
    source, target = Path("DB2A.ASNCLP.MQSC"), Path("LUW1.ASNCLP.MQSC")
    assert "CONNAME('b(1415)')" in source.read_text()
    job = Path("DB2A.ASNCLP.JCL").read_text()
    assert "PGM=CSQUTIL" in job and source.read_text() in job and not Path("LUW1.ASNCLP.JCL").exists()
    assert max(map(len, job.splitlines())) <= jcl.LAST_COLUMN
    both = f"MQDEFS={source},{target}"
    assert pair.clp(VALIDATE, 0, both).ids.count("ASNU193I") == 3
    assert "ASNU187W" in pair.clp(VALIDATE, 4, f"MQDEFS={source}").ids
    assert "ASNU191E" in pair.clp(VALIDATE, 8, "").ids

    target.write_text(target.read_text().partition("\n")[2].replace("PERMDYN", "TEMPDYN"))
    assert "does not say which" in pair.clp(VALIDATE, 12, both).text
    assert "DEFTYPE(TEMPDYN)" in pair.clp(VALIDATE, 8, f"MQDEFS={source},LUW1:{target}").text


def test_peers_need_no_database(empty):
    servers = ", ".join(f'MQSERVER {n} NAME DB{n} MQHOST "h{n}"' for n in (1, 2, 3))
    session = "ASNCLP SESSION SET TO Q REPLICATION;"
    empty.clp(f"CREATE MQ SCRIPT CONFIG TYPE P {servers};", session=session, parm="")
    assert Path("DB2.ASNCLP.MQSC").read_text().count("DEFINE CHANNEL") == 4
    assert "takes two" in empty.clp(f"CREATE MQ SCRIPT CONFIG TYPE B {servers};", 8, session=session, parm="").text


def test_mqdefaults_gives_the_names_that_config_type_defines(pair):
    create = "SET CAPTURE SCHEMA SOURCE NEW; CREATE CONTROL TABLES FOR CAPTURE SERVER USING MQDEFAULTS;"
    assert "ASNU196I" in pair.clp(f"{create} CREATE PUBQMAP P;", (0, 4)).ids
    pair.clp('CREATE MQ SCRIPT CONFIG TYPE E MQSERVER 1 NAME DB2A MQHOST "h";')
    validate = "SET CAPTURE SCHEMA SOURCE NEW; VALIDATE WSMQ ENVIRONMENT FOR PUBQMAP P;"
    pair.clp(validate, 0, "MQDEFS=DB2A.ASNCLP.MQSC")
    pair.clp('CREATE MQ SCRIPT CONFIG TYPE E MQSERVER 1 NAME DB2A MQHOST "h" QNAME_QUAL OTHER;')
    assert "ASNU180E" in pair.clp(validate, 8, "MQDEFS=DB2A.ASNCLP.MQSC").ids
