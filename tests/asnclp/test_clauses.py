"""No clause that the grammar accepts is ignored: each is run, and must leave its mark or be listed as having none."""

import pytest

from asnutil.asnclp import reader
from asnutil.db2.database import read_records
from tests.asnclp.conftest import DEFINITIONS, SESSION

QSUB = "CREATE QSUB USING REPLQMAP M (SUBNAME E HR.EMP {});"
EXISTING = "CREATE QSUB USING REPLQMAP M (SUBNAME E HR.DEPT EXIST TARGET NAME X.D {});"
PUBQMAP = "CREATE PUBQMAP P USING SENDQ PQ {};"
REPLQMAP = "CREATE REPLQMAP N USING ADMINQ A RECVQ R SENDQ S {};"
PUB = PUBQMAP.format("") + "CREATE PUB USING PUBQMAP P (PUBNAME B HR.EMP {});"
ALTER_QSUB = QSUB.format("") + "ALTER QSUB E REPLQMAP M{};"

# Each clause, and all that it changes: TABLE.COLUMN=value, where _ stands for a blank.
SOURCE = {
    "ALL CHANGED ROWS Y": "SUBS.ALL_CHANGED_ROWS=Y",
    "SUPPRESS DELETES YES": "SUBS.SUPPRESS_DELETES=Y",
}
BEFORE = "SUBS.BEFORE_VALUES=Y SRC_COLS.COL_OPTIONS_FLAG=YNNNNNNNNN"
SUBSCRIPTION = SOURCE | {
    'SEARCH CONDITION "WHERE :ID=1"': "SUBS.SEARCH_CONDITION=WHERE_:ID=1 TARGETS.SEARCH_CONDITION=WHERE_:ID=1",
    'CHANGE CONDITION "$PARTITION=1"': "SUBS.CHANGE_CONDITION=$PARTITION=1",
    "HAS LOAD PHASE E": "SUBS.HAS_LOADPHASE=E TARGETS.HAS_LOADPHASE=E",
    "CAPTURE_LOAD R": "SUBS.CAPTURE_LOAD=R",
    "SPILL_MODELQ MQ": "TARGETS.MODELQ=MQ",
    "REPLICATE ADD COLUMN Y": "SUBS.REPL_ADDCOL=Y",
    "IGNORE TRIGGERS": "SUBS.IGNTRIG=Y",
    "IGNORE CASCADE DELETES": "SUBS.IGNCASDEL=Y",
    "IGNORE SET NULL": "SUBS.IGNSETNULL=Y",
    "CONFLICT RULE C": f"TARGETS.CONFLICT_RULE=C {BEFORE}",
    "CONFLICT RULE A": f"TARGETS.CONFLICT_RULE=A SUBS.CHANGED_COLS_ONLY=N {BEFORE}",
    "CONFLICT ACTION F": "TARGETS.CONFLICT_ACTION=F SUBS.CHANGED_COLS_ONLY=N",
    "ERROR ACTION B": "TARGETS.ERROR_ACTION=B",
    'OKSQLSTATES "23505"': "TARGETS.OKSQLSTATES=23505",
    "LOAD TYPE 4 EXIST DATA REPLACE": "TARGETS.LOAD_TYPE=4",
}
PUBLICATION = SOURCE | {
    'SEARCH_COND "WHERE :ID=1"': "SUBS.SEARCH_CONDITION=WHERE_:ID=1",
    'TOPIC "t"': "SUBS.TOPIC=t",
    "BEFORE VALUES Y": BEFORE,
    "CHANGED COLS ONLY N": "SUBS.CHANGED_COLS_ONLY=N",
    "HAS LOAD PHASE E": "SUBS.HAS_LOADPHASE=E",
}
SEND = {
    "ERROR ACTION Q": "SENDQUEUES.ERROR_ACTION=Q",
    "HEARTBEAT INTERVAL 5000": "SENDQUEUES.HEARTBEAT_INTERVAL=5000",
    "MAX MESSAGE SIZE 128": "SENDQUEUES.MAX_MESSAGE_SIZE=128",
}
REPLICATING = SEND | {
    "NUM APPLY AGENTS 4": "RECVQUEUES.NUM_APPLY_AGENTS=4",
    "MAXAGENTS CORRELID 2": "RECVQUEUES.MAXAGENTS_CORRELID=2",
    "MEMORY LIMIT 8": "RECVQUEUES.MEMORY_LIMIT=8",
}
PUBLISHING = SEND | {
    "MESSAGE FORMAT DELIMITED HEARTBEAT INTERVAL 0": "SENDQUEUES.MESSAGE_FORMAT=D SENDQUEUES.HEARTBEAT_INTERVAL=0",
    "MESSAGE CONTENT TYPE R": "SENDQUEUES.MSG_CONTENT_TYPE=R",
    "ON CODEPAGE ERROR SEND RAW DATA": "SENDQUEUES.SENDRAW_IFERROR=Y",
}


def both(column, value):
    return f"SUBS.{column}={value} TARGETS.{column}={value}"


def led_by(words, clauses):
    return {f" {words} {clause}": marks for clause, marks in clauses.items()}


NO_PAY = "-SRC_COLS.PAY"
NEW_KEY = "SRC_COLS.IS_KEY=1 SRC_COLS.IS_KEY=2"
# A command with a gap, and what each filling changes, compared with an empty gap.
EFFECTS = {
    QSUB: SUBSCRIPTION
    | {
        "START AUTOMATICALLY NO": "SUBS.STATE=I",
        "TARGET NAME X.Y": f"{both('TARGET_OWNER', 'X')} {both('TARGET_NAME', 'Y')}",
        "TARGET NAMING PREFIX Z": both("TARGET_NAME", "ZEMP"),
        "TARGET TABLE OWNER O": both("TARGET_OWNER", "O"),
        "TARGET TABLE OWNER SAME AS SOURCE": both("TARGET_OWNER", "HR"),
        "TARGET TABLE NAME N": both("TARGET_NAME", "N"),
        "TARGET TABLE NAME SAME AS SOURCE": both("TARGET_NAME", "EMP"),
        "TARGET TABLE NAME NAMING PREFIX Y": both("TARGET_NAME", "YEMP"),
        "TRGCOLS EXCLUDE (PAY)": f"{NO_PAY} -TRG_COLS.PAY",
        "TRGCOLS INCLUDE (ID, DEPT, N NAME)": f"{NO_PAY} -TRG_COLS.PAY -TRG_COLS.NAME +TRG_COLS.N",
        "WITH LOGMARKER": "+TRG_COLS.IBMSNAP_LOGMARKER",
        "KEYS (DEPT +, ID)": NEW_KEY,
        "OPTIONS TARGET TABLE OWNER SAME AS USERID TYPE USERTABLE TRGCOLS ALL": "",  # the defaults
    },
    ALTER_QSUB: led_by("USING OPTIONS", SUBSCRIPTION) | {' DESC "d"': both("DESCRIPTION", "d")},
    REPLQMAP.format("") + "CREATE QSUB SUBTYPE U USING REPLQMAP M (SUBNAME E {} HR.EMP);": {
        'DESC "d"': both("DESCRIPTION", "d"),
        "REPLQMAP N": "SUBS.SENDQ=S TARGETS.RECVQ=R TRG_COLS.RECVQ=R",
    },
    PUB: PUBLICATION
    | {
        "START AUTOMATICALLY NO": "SUBS.STATE=I",
        "COLS INCLUDE (ID, DEPT, NAME)": NO_PAY,
        "COLS EXCLUDE (PAY)": NO_PAY,
        "KEYS (DEPT, ID)": NEW_KEY,
        "OPTIONS COLS ALL": "",
    },
    PUB.format("") + "ALTER PUB B FOR HR.EMP{};": led_by("OPTIONS", PUBLICATION) | {' DESC "d"': "SUBS.DESCRIPTION=d"},
    REPLQMAP: REPLICATING,
    "ALTER REPLQMAP M{};": led_by("USING", REPLICATING)
    | {
        ' DESC "d"': "SENDQUEUES.DESCRIPTION=d RECVQUEUES.DESCRIPTION=d",
        " USING SENDQ S": "SENDQUEUES.SENDQ=S RECVQUEUES.SENDQ=S",
        " USING RECVQ R": "SENDQUEUES.RECVQ=R RECVQUEUES.RECVQ=R",
        " USING ADMINQ A": "RECVQUEUES.ADMINQ=A",
    },
    PUBQMAP: PUBLISHING | {"MESSAGE FORMAT XML HEADER NONE": ""},
    PUBQMAP.format("") + "ALTER PUBQMAP P{};": led_by("USING", PUBLISHING),
    PUBQMAP.format("ON CODEPAGE ERROR SEND RAW DATA") + "ALTER PUBQMAP P{};": {
        " USING ON CODEPAGE ERROR SEND NO DATA": "SENDQUEUES.SENDRAW_IFERROR=N"
    },
    "{}": {  # the manual lists them
        "SET TRACE ON; SET TRACE OFF; SET OUTPUT MULTIDIR; SET DROP TARGET NEVER; SET LOG x WITH DETAILS;": "",
        "SET DROP CONTROL TABLES TABLESPACE NEVER;": "",
        "SET RUN SCRIPT NOW STOP ON SQL ERROR ON GENERATE SQL FOR EXISTING NO;": "",
    },
}


def stored(pair, commands):
    """The definitions after a script, by table and name. The sandbox is then put back."""
    files = {file: file.read_bytes() for file in pair.path.rglob("*") if file.is_file()}
    pair.clp(commands, (0, 4))
    found = {}
    for name, tables in DEFINITIONS.items():
        db = pair.site.connect(name)
        for table in tables:
            for row in read_records(db, table, f"SELECT * FROM ASN.IBMQREP_{table}"):
                row.pop("STATE_TIME", None)
                found[table, row.get("SRC_COLNAME") or row.get("TARGET_COLNAME") or next(iter(row.values()))] = row
        db.close()
    for file, content in files.items():
        file.write_bytes(content)
    return found


def marks(old, new):
    found = {f"{'+' if key in new else '-'}{'.'.join(key)}" for key in old.keys() ^ new.keys()}
    for key in old.keys() & new.keys():
        found |= {f"{key[0]}.{c}={value}".replace(" ", "_") for c, value in new[key].items() if old[key][c] != value}
    return found


@pytest.mark.parametrize("command", EFFECTS)
@pytest.mark.slow
def test_each_clause_changes_its_own_columns_and_no_other(pair, command):
    plain = stored(pair, command.format(""))
    found = {clause: marks(plain, stored(pair, command.format(clause))) for clause in EFFECTS[command]}
    assert found == {clause: set(expected.split()) for clause, expected in EFFECTS[command].items()}


SHARED = {
    "MONITOR INTERVAL 1001": 1001,
    "MONITOR LIMIT 2": 2,
    "TRACE LIMIT 3": 3,
    "PRUNE INTERVAL 4": 4,
    "AUTOSTOP Y": "Y",
    "LOGREUSE Y": "Y",
    "LOGSTDOUT Y": "Y",
    "TERM N": "N",
}
PARAMETERS = {
    "CAPPARMS": SHARED
    | {"RESTARTQ R": "R", "ADMINQ A": "A", "STARTMODE COLD": "COLD", "MEMORY LIMIT 5": 5, "COMMIT INTERVAL 6": 6}
    | {"SLEEP INTERVAL 7": 7, "SIGNAL LIMIT 8": 8, 'CAPTURE PATH "/c"': "/c"},
    "APPLYPARMS": SHARED | {'APPLY PATH "/a"': "/a", 'PWDFILE "f"': "f", "DEADLOCK RETRIES 9": 9},
}
CONTROL = f"""SET CAPTURE SCHEMA SOURCE NEW; SET APPLY SCHEMA NEW;
SET QMANAGER QC FOR CAPTURE SCHEMA; SET QMANAGER QA FOR APPLY SCHEMA;
CREATE CONTROL TABLES FOR CAPTURE SERVER USING {" ".join(PARAMETERS["CAPPARMS"])} IN ZOS DB D1;
CREATE CONTROL TABLES FOR APPLY SERVER USING {" ".join(PARAMETERS["APPLYPARMS"])} RELEASE "1021" IN UW TBSPACE TS;"""


def test_each_parameter_of_the_control_tables_is_stored(pair):
    pair.sql("CREATE DATABASE D1")
    pair.sql("CREATE TABLESPACE TS", "LUW1")
    pair.twice(CONTROL, (0, 4))
    for (table, clauses), db, qmgr in zip(PARAMETERS.items(), DEFINITIONS, ("QC", "QA"), strict=True):
        columns = ", ".join("_".join(clause.split()[:-1]) for clause in clauses)
        assert pair.rows(table, f"QMGR, {columns}", db=db, schema="NEW") == [(qmgr, *clauses.values())]
    assert pair.rows("APPLYPARMS", "ARCH_LEVEL", db="LUW1", schema="NEW") == [("1021",)]
    assert pair.table("DB2A", "NEW.IBMQREP_SUBS").database == "D1"
    assert pair.table("LUW1", "NEW.IBMQREP_TARGETS").tablespace == "TS"


PLACED = QSUB.format("TARGET NAME X.E IN TS KEYS X.I (ID -, DEPT)")


def test_a_new_target_gets_its_place_and_its_index(pair):
    pair.sql("CREATE TABLESPACE TS", "LUW1")
    pair.twice(PLACED + PLACED)
    target = pair.table("LUW1", "X.E")
    assert (target.tablespace, target.indexes) == ("TS", (("I", "unique", ("ID", "DEPT"), ("ID",)),))


BOTH = QSUB.format("") + PUB.format("")
# Clauses that could have no effect where they stand, and the code and the words that say so.
TOLD = [
    (EXISTING.format("IN TS"), 8, "IN moves no table"),
    (EXISTING.format("IN DB D"), 8, "IN moves no table"),
    (EXISTING.format("KEYS X.OTHER (ID)"), 8, "no index of the name and order"),
    (EXISTING.format("KEYS (ID -)"), 8, "no index of the name and order"),
    (EXISTING.format("KEYS X.I (ID +)"), 0, "create subscription"),
    (QSUB.format("") + QSUB.format("KEYS (ID, DEPT -)"), 8, "no index of the name and order"),
    (QSUB.format("") + QSUB.format("START AUTOMATICALLY NO"), 8, "starts by itself"),
    (QSUB.format("IN TS IN DB D"), 12, "repeats or contradicts"),
    (QSUB.format("SRCPARTS (1 TO 2)"), 8, "SRCPARTS is not supported"),
    (ALTER_QSUB.format(" USING EXIST DATA REPLACE"), 8, "give LOAD TYPE"),
    ('CREATE QSUB USING M (SRC ALL SRC OWNER LIKE "HR" SRC NAME LIKE "E%");', 8, "no LIKE pattern"),
    (PUB.format("KEYS (ID -)"), 12, "cannot stand here"),
    (BOTH + "START QSUB SUBNAME B;", 8, "it is a publication"),
    (BOTH + "STOP PUB PUBNAME E;", 8, "it is a Q subscription"),
    (BOTH + "ALTER ADD COLUMN USING SIGNAL (PAY) PUB E;", 8, "it is a Q subscription"),
    (BOTH + "ALTER ADD COLUMN USING SIGNAL (PAY) QSUB B;", 8, "it is a publication"),
    (BOTH + "CREATE MQ SCRIPT FOR REPLQMAP P;", 8, "it is a publishing queue map"),
    ("CREATE MQ SCRIPT FOR PUBQMAP M;", 8, "it is a replication queue map"),
    ("LIST QSUB FOR QCAPTURE FOR QAPPLY;", 8, "not both"),
    ("SET RUN SCRIPT NOW STOP ON SQL ERROR OFF;", 4, "OFF is ignored"),
    ("SET LOG a; SET LOG b;", 4, "b is not written"),
    ('SET PWDFILE "f";', 0, "is not read"),
    ("DROP REPLQMAP M; SET OUTPUT CAPTURE SCRIPT c TARGET SCRIPT t;", 4, "No SQL goes to t"),
    ("SET SERVER CAPTURE TO DB DB2A ID ME; LIST PUBS;", 0, "connection to DB2A is that of SANDBOX"),
    ('LIST PUBS; SET SERVER CAPTURE TO DB DB2A ID ME PASSWORD "p";', 8, "before its first use"),
    ("LIST PUBS; SET SERVER CAPTURE TO DBALIAS DB2A DBNAME FAR; LIST PUBS;", 4, "DBNAME says FAR"),
]


@pytest.mark.parametrize(("commands", "rc", "told"), TOLD)
def test_a_clause_that_cannot_take_effect_is_named(pair, commands, rc, told):
    pair.sql("CREATE TABLE X.D (ID SMALLINT NOT NULL, NAME CHAR(10)); CREATE UNIQUE INDEX X.I ON X.D (ID)", "LUW1")
    assert told in pair.clp(commands, rc).text


def test_an_option_is_not_lost_where_the_tables_are_of_another_shape(pair):
    pair.clp(QSUB.format("") + PUBQMAP.format(""))
    pair.sql("ALTER TABLE ASN.IBMQREP_SUBS RENAME COLUMN IGNTRIG TO OTHER")
    assert "no column IGNTRIG" in pair.clp("ALTER QSUB E REPLQMAP M USING IGNORE TRIGGERS;", 8).text
    pair.sql("UPDATE ASN.IBMQREP_SENDQUEUES SET MESSAGE_FORMAT = 'J' WHERE SENDQ = 'PQ'")
    assert "give MESSAGE FORMAT" in pair.clp("ALTER PUBQMAP P USING HEADER NONE;", 8).text


LISTS = {
    "LIST QSUBS;": ("2 Q subscriptions", "SUBNAME", "DEPT0001 E"),
    "LIST QSUB FOR TABLE HR.EMP;": ("1 Q subscription", "SUBNAME", "E"),
    "LIST QSUB FOR QAPPLY FOR TABLE TGTDEPT;": ("1 Q subscription", "SUBNAME", "DEPT0001"),
    "LIST QSUB FOR QMAP N FOR QCAPTURE;": ("1 Q subscription", "SUBNAME", "DEPT0001"),
    "LIST PUBS;": ("1 publication", "PUBNAME", "B"),
    "LIST REPLQMAPS;": ("2 replication queue maps", "REPLQMAP", "M N"),
    "LIST REPLQMAP FOR QAPPLY FOR QMAP N;": ("1 replication queue map", "REPLQMAP", "N"),
    "LIST PUBQMAPS;": ("1 publishing queue map", "PUBQMAP", "P"),
}


def test_a_list_is_filtered_counted_and_headed_by_the_scripts_own_word(pair):
    script = BOTH + REPLQMAP.format("") + "CREATE QSUB USING REPLQMAP N (HR.DEPT);" + "".join(LISTS)
    report = pair.clp(script, parm="")
    counts = [message.text.split(" in ")[0] for message in report.messages if message.id == "ASNU664I"]
    lists = [found["rows"] for found in report.result["lists"]]
    found = [(next(iter(rows[0])), " ".join(next(iter(row.values())) for row in rows)) for rows in lists]
    assert [(count, *rest) for count, rest in zip(counts, found, strict=True)] == list(LISTS.values())


# Whole commands, and the parts of bidirectional ones. The other files of this folder check what they do.
ELSEWHERE = """create_peers alter_peers drop_peers ccd to_ccd_condensed to_ccd_complete to_ccd_keyupd_as_delins
uow_columns before_images before_prefix
sql_session set_control_server control_output create_sql_control_tables create_registration
drop_registration sources stage cd_database cd_space image both image_prefix split_updates whole_updates every_row
excluded list_schemas layout mq_server host port qualifier mq_defaults validate_mq
create_pair alter_pair drop_pair drop_subgroup set_subgroup set_node set_multidir_schema set_connection
set_tables set_reference load_script origin destination node ends multidir drop_control_tables drop_pubqmap drop_qsub
drop_pub like start_pub stop_qsub load_done"""


def test_every_clause_of_the_grammar_is_tried_here():
    def kinds(command):
        return {command.kind}.union(*(kinds(clause) for clauses in command.clauses.values() for clause in clauses))

    scripts = [command.format(clause) for command, clauses in EFFECTS.items() for clause in clauses]
    scripts += [CONTROL, PLACED, *LISTS, *(commands for commands, rc, _ in TOLD if rc < 12)]
    commands = [command for script in scripts for command in reader.read(SESSION + script, str)[0]]
    rules = [rule for rule in reader._grammar().rules if rule.alias or not rule.options.expand1]
    named = {str(rule.alias or rule.origin.name) for rule in rules}
    untried = {name for name in named if not name.startswith("_")}.difference(*map(kinds, commands))
    assert untried == {"start", "bare_map", "later", *ELSEWHERE.split()}
