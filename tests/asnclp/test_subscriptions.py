import pytest

QSUB = "CREATE QSUB USING REPLQMAP M "
EMP = QSUB + "(SUBNAME E HR.EMP TARGET NAME HR.EMP {});"
EXISTING = QSUB + "(SUBNAME E HR.EMP EXIST TARGET NAME HR.EMP {});"
COLUMNS = "ID INTEGER NOT NULL, DEPT SMALLINT NOT NULL, NAME VARCHAR(30), PAY DECIMAL(9, 2)"
ALL_OF_HR = QSUB + '(SRC OWNER LIKE "H_" TARGET TABLE OWNER SAME AS SOURCE TABLE NAME SAME AS SOURCE);'


def set_state(pair, state):
    pair.sql(f"UPDATE ASN.IBMQREP_SUBS SET STATE = '{state}'")


def test_a_new_target_and_the_rows_of_both_sides(pair):
    pair.twice(EMP.format(""))
    assert pair.rows(
        "SUBS",
        "SUBNAME, SOURCE_OWNER, SOURCE_NAME, SENDQ, TARGET_SERVER, TARGET_ALIAS, TARGET_OWNER, TARGET_NAME,"
        " TARGET_TYPE, APPLY_SCHEMA, SUBTYPE, STATE, HAS_LOADPHASE, BEFORE_VALUES, CHANGED_COLS_ONLY,"
        " OPTIONS_FLAG, SUBGROUP",
    ) == [("E", "HR", "EMP", "SQ", "LUW1", "LUW1", "HR", "EMP", 1, "ASN", "U", "N", "I", "N", "Y", "NNNN", None)]
    assert pair.rows(
        "TARGETS",
        "SUBNAME, RECVQ, SOURCE_SERVER, SOURCE_NAME, TARGET_NAME, STATE, HAS_LOADPHASE, CONFLICT_RULE, CONFLICT_ACTION,"
        " ERROR_ACTION, LOAD_TYPE, MODELQ, SOURCE_TYPE",
    ) == [("E", "RQ", "DB2A", "EMP", "EMP", "I", "I", "K", "I", "Q", 0, "IBMQREP.SPILL.MODELQ", "D")]
    assert pair.rows("SRC_COLS", "SRC_COLNAME, IS_KEY, COL_OPTIONS_FLAG") == [
        ("DEPT", 2, "YNNNNNNNNN"),
        ("ID", 1, "YNNNNNNNNN"),
        ("NAME", 0, "NNNNNNNNNN"),
        ("PAY", 0, "NNNNNNNNNN"),
    ]
    assert pair.rows("TRG_COLS", "TARGET_COLNO, TARGET_COLNAME, IS_KEY, MAPPING_TYPE") == [
        (0, "NAME", "N", "R"),
        (1, "DEPT", "Y", "R"),
        (2, "ID", "Y", "R"),
        (3, "PAY", "N", "R"),
    ]
    source, target = pair.table("DB2A", "HR.EMP"), pair.table("LUW1", "HR.EMP")
    assert source.data_capture
    assert list(target.columns.values()) == list(source.columns.values())
    assert [(index.unique, index.columns) for index in target.indexes] == [(True, ("ID", "DEPT"))]


def test_each_option_reaches_its_column_and_alter_changes_it(pair):
    pair.twice(
        QSUB
        + """(SUBNAME E DESC "it's" HR.EMP OPTIONS SEARCH CONDITION "WHERE :NAME <> 'a;b'" HAS LOAD PHASE E
        CHANGE CONDITION "$OPERATION = 'I'" ALL CHANGED ROWS YES SUPPRESS DELETES Y REPLICATE ADD COLUMN Y
        CAPTURE_LOAD R SPILL_MODELQ "MY.Q" IGNORE TRIGGERS SET NULL START AUTOMATICALLY NO TARGET NAME HR.EMP
        CONFLICT ACTION F ERROR ACTION D OKSQLSTATES "02000" LOAD TYPE 2);"""
    )
    source = "DESCRIPTION, SEARCH_CONDITION, CHANGE_CONDITION, HAS_LOADPHASE, ALL_CHANGED_ROWS, SUPPRESS_DELETES"
    source += ", REPL_ADDCOL, CAPTURE_LOAD, IGNTRIG, IGNCASDEL, IGNSETNULL, STATE, CHANGED_COLS_ONLY"
    assert pair.rows("SUBS", source) == [("it's", "WHERE :NAME <> 'a;b'", "$OPERATION = 'I'", *"EYYYRYNYIN")]
    target = "HAS_LOADPHASE, MODELQ, CONFLICT_ACTION, ERROR_ACTION, OKSQLSTATES, LOAD_TYPE, STATE"
    assert pair.rows("TARGETS", target) == [("E", "MY.Q", "F", "D", "02000", 2, "I")]

    pair.twice(
        'ALTER QSUB E REPLQMAP M USING OPTIONS HAS LOAD PHASE N CONFLICT RULE C CONFLICT ACTION I OKSQLSTATES "";'
    )
    assert pair.rows("TARGETS", target) == [("N", "MY.Q", "I", "D", None, 2, "I")]
    assert pair.rows("SUBS", "HAS_LOADPHASE, BEFORE_VALUES, CHANGED_COLS_ONLY") == [("N", "Y", "Y")]
    assert set(pair.rows("SRC_COLS", "COL_OPTIONS_FLAG")) == {("YNNNNNNNNN",)}


def test_columns_are_chosen_renamed_and_keyed(pair):
    pair.twice(EMP.format("TRGCOLS INCLUDE (ID, UNIT DEPT, PAY) KEYS HR.MINE (UNIT -, ID)"))
    assert pair.rows("SRC_COLS", "SRC_COLNAME, IS_KEY") == [("DEPT", 1), ("ID", 2), ("PAY", 0)]
    assert pair.rows("TRG_COLS", "SOURCE_COLNAME, TARGET_COLNAME", "IS_KEY = 'Y'") == [("DEPT", "UNIT"), ("ID", "ID")]
    assert pair.table("LUW1", "HR.EMP").indexes == (("MINE", "unique", ("UNIT", "ID"), ("UNIT",)),)


def test_an_existing_target_gives_the_key_and_the_column_numbers(pair):
    pair.sql(f"CREATE TABLE HR.EMP (EXTRA DATE, {COLUMNS}, PRIMARY KEY (DEPT, ID))", "LUW1")
    pair.twice(EXISTING.format("TRGCOLS EXCLUDE (PAY)"))
    assert pair.rows("SRC_COLS", "SRC_COLNAME, IS_KEY") == [("DEPT", 1), ("ID", 2), ("NAME", 0)]
    assert pair.rows("TRG_COLS", "TARGET_COLNO, TARGET_COLNAME") == [(1, "ID"), (2, "DEPT"), (3, "NAME")]


def test_an_existing_target_is_checked_column_by_column(pair):
    columns = "ID INTEGER NOT NULL GENERATED ALWAYS AS IDENTITY, DEPT SMALLINT, NAME VARCHAR(29), MORE DATE NOT NULL"
    pair.sql(f"CREATE TABLE HR.EMP ({columns})", "LUW1")
    text = pair.clp(EXISTING.format("TYPE USERTABLE WITH LOGMARKER"), 8).text
    for reason in (
        "ID is GENERATED ALWAYS",
        "NAME is VARCHAR(29)",
        "no column PAY",
        "MORE is NOT NULL",
        "LOGMARKER needs",
    ):
        assert reason in text


def test_a_table_with_rows_is_a_target_only_with_exist(pair):
    pair.clp(EMP.format(""))
    pair.sql("INSERT INTO HR.EMP (ID, DEPT) VALUES (1, 1)", "LUW1")
    assert not pair.clp(EMP.format("")).changed
    pair.clp("DROP QSUB ALL;")
    assert "ASNU627E" in pair.clp(EMP.format(""), 8).ids
    pair.twice(EXISTING.format(""))


@pytest.mark.parametrize(
    ("commands", "reason"),
    [
        (QSUB + "(HR.NOPE);", "DB2A has no table HR.NOPE"),
        (QSUB + '(SRC OWNER LIKE "hr");', "no table like hr.%"),
        (QSUB + '(SUBNAME S SRC OWNER LIKE "HR");', "takes no single name"),
        ("CREATE QSUB (HR.EMP);", "name the queue map"),
        ("CREATE QSUB USING REPLQMAP MM (HR.EMP);", "no queue map MM. Did you mean M?"),
        (EXISTING.format(""), "LUW1 has no table HR.EMP"),
        (EMP.format("KEYS (IDD)"), "no column IDD. Did you mean ID"),
        (EMP.format("KEYS (ID, ID)"), "ID is named twice"),
        (EMP.format("TRGCOLS EXCLUDE (ID)"), "key (ID, DEPT) is not among"),
        (EMP.format("TRGCOLS EXCLUDE (PAY) KEYS (PAY)"), "PAY is not replicated"),
        (EMP.format("TRGCOLS INCLUDE (ID, ID DEPT)"), "each target column once"),
        (EMP.format('SEARCH CONDITION ":ID = 1"'), "starts with WHERE"),
        (EMP.format('SEARCH CONDITION "WHERE :NOPE = 1"'), "no column NOPE"),
        (EMP.format(f'SPILL_MODELQ "{"Q" * 37}"'), "MODELQ, which holds 36 bytes"),
        (EMP.format("") + EMP.format("").replace("SUBNAME E", "SUBNAME F"), "each change twice"),
        (EMP.format("") + QSUB + "(HR.DEPT TARGET NAME HR.EMP);", "Name another target"),
        (EMP.format("") + QSUB + "(SUBNAME E HR.DEPT);", "SOURCE_NAME is 'EMP', not 'DEPT'"),
        (EMP.format("") + "DROP REPLQMAP M;", "First drop E"),
        (EMP.format("") + "START PUB PUBNAME E;", "not a publication"),
        (EMP.format("") + "LOAD DONE QSUB SUBNAME E;", "only a manual load"),
        ("ALTER QSUB E REPLQMAP M;", "no subscription E"),
    ],
)
def test_a_broken_rule_stops_the_whole_script(pair, tmp_path, commands, reason):
    report = pair.clp('CREATE PUBQMAP P USING SENDQ "PQ";\n' + commands, 8)
    assert reason in report.text
    assert "Line 3, column" in report.text
    assert not report.changed
    assert not list(tmp_path.glob("*.SQL"))


def test_a_view_is_no_source_and_a_pattern_passes_it_by(pair):
    pair.sql("CREATE VIEW HR.V AS SELECT ID FROM HR.EMP")
    assert "no base table" in pair.clp(QSUB + "(HR.V);", 8).text
    pair.twice(QSUB + "(SRC ALL TARGET TABLE OWNER COPY TABLE NAME NAMING PREFIX X);")
    names = pair.rows("SUBS", "SUBNAME, TARGET_OWNER, TARGET_NAME")
    assert names == [("DEPT0001", "COPY", "XDEPT"), ("EMP0001", "COPY", "XEMP")]


def test_a_rerun_adds_only_the_new_tables_of_a_pattern(pair):
    pair.clp(ALL_OF_HR)
    pair.sql("CREATE TABLE HA.EMP (ID INTEGER NOT NULL PRIMARY KEY)")
    pair.twice(ALL_OF_HR)
    assert pair.rows("SUBS", "SUBNAME, SOURCE_OWNER", "SOURCE_NAME = 'EMP'") == [("EMP0001", "HR"), ("EMP0002", "HA")]


def test_a_pattern_takes_a_fixed_number_of_queries(pair):
    def queries():
        return pair.clp(ALL_OF_HR, parm="DEBUG=Y").ids.count("ASNU020I")

    few = queries()
    pair.sql("".join(f"CREATE TABLE H{n % 7}.T{n} (ID INTEGER NOT NULL PRIMARY KEY);" for n in range(210)))
    assert 0 < few == queries()


def test_a_pattern_in_one_database_does_not_find_its_own_targets(pair):
    pair.control_tables("QAPP")
    script = 'SET SERVER TARGET TO DB DB2A; CREATE REPLQMAP L USING ADMINQ "A" RECVQ "L" SENDQ "L";'
    pair.twice(script + 'CREATE QSUB USING REPLQMAP L (SRC OWNER LIKE "HR" TARGET TABLE OWNER HR IN DB DSNDB04);')
    assert pair.rows("SUBS", "TARGET_NAME") == [("TGTDEPT",), ("TGTEMP",)]
    assert pair.table("DB2A", "HR.TGTEMP").database == "DSNDB04"
    assert "its own target" in pair.clp(script + EXISTING.format("").replace(" M ", " L "), 8).text


def test_a_table_with_no_unique_index_has_all_columns_but_lobs_as_its_key(pair):
    pair.sql("CREATE TABLE HR.NOTES (A INTEGER, B CLOB(1000), C DATE)")
    assert "ASNU654W" in pair.twice(QSUB + "(HR.NOTES);", 4).ids
    assert pair.rows("SRC_COLS", "SRC_COLNAME, IS_KEY") == [("A", 1), ("B", 0), ("C", 2)]


def test_odd_names_stay_names(pair):
    pair.sql("""CREATE TABLE "o'k"."a b;""c" ("--x" INTEGER NOT NULL PRIMARY KEY, "SELECT" DATE)""")
    pair.clp(QSUB + """("o'k"."a b;""c" TARGET TABLE OWNER SAME AS SOURCE);""", parm="")
    for db, side in (("LUW1", "QAPP"), ("DB2A", "QCAP")):
        pair.sql(pair.site.files().read(f"{db}.ASN.ASNCLP.{side}.SQL"), db)
    assert pair.rows("TARGETS", "SUBNAME, TARGET_OWNER, TARGET_NAME") == [('a_b_"c0001', "o'k", 'TGTa b;"c')]
    assert pair.rows("SRC_COLS", "SRC_COLNAME") == [("--x",), ("SELECT",)]


def test_signals_are_sent_once_and_an_active_subscription_is_not_dropped(pair):
    pair.twice(EMP.format("HAS LOAD PHASE E") + 'START QSUB SUBNAME E; LOAD DONE QSUB FOR SUBNAME LIKE "%";')
    pair.sql("UPDATE ASN.IBMQREP_SIGNAL SET SIGNAL_STATE = 'C'; ALTER TABLE HR.EMP ADD COLUMN BORN DATE")
    set_state(pair, "A")
    assert "ASNU628E" in pair.clp("STOP QSUB SUBNAME E; DROP QSUB (SUBNAME E USING REPLQMAP M);", 8).ids
    assert "no such column" in pair.clp("ALTER ADD COLUMN USING SIGNAL (BORM) SOURCE HR.EMP;", 8).text
    pair.twice("ALTER ADD COLUMN USING SIGNAL (BORN, PAY) QSUB E USING REPQMAP M;")
    pair.twice("STOP QSUB SUBNAME E; START QSUB SUBNAME E;")
    sent = pair.sql("SELECT SIGNAL_SUBTYPE, SIGNAL_INPUT_IN FROM ASN.IBMQREP_SIGNAL ORDER BY SIGNAL_TIME")
    assert [" ".join(row) for row in sent] == ["CAPSTART E", "LOADDONE E", "ADDCOL E;BORN", "CAPSTOP E", "CAPSTART E"]


def test_drop_takes_the_rows_and_leaves_the_tables(pair):
    before = pair.everything()
    pair.clp(ALL_OF_HR)
    pair.twice('DROP QSUB FOR SUBNAME LIKE "D%";', again=4)
    assert pair.rows("TARGETS", "SUBNAME") == [("EMP0001",)]
    pair.twice("DROP QSUB (SUBNAME EMP0001);", again=4)
    assert pair.everything() == before
    assert pair.table("LUW1", "HR.EMP")


def test_publications(pair):
    pair.twice(
        'CREATE PUBQMAP P USING SENDQ "PQ" MESSAGE FORMAT DELIMITED MESSAGE CONTENT TYPE R;'
        'CREATE XML PUB USING PUBQMAP P (PUBNAME "Emp" HR.EMP BEFORE VALUES Y COLS EXCLUDE (PAY) TOPIC "t"), (HR.DEPT);'
        'START PUB PUBNAME "Emp";'
    )
    queue = "MESSAGE_FORMAT, MSG_CONTENT_TYPE, HEARTBEAT_INTERVAL, RECVQ"
    assert pair.rows("SENDQUEUES", queue, "SENDQ = 'PQ'") == [("D", "R", 0, None)]
    pub = "SUBNAME, SENDQ, TARGET_NAME, TARGET_TYPE, HAS_LOADPHASE, BEFORE_VALUES, TOPIC"
    assert pair.rows("SUBS", pub) == [
        ("DEPT0001", "PQ", None, None, "N", "N", None),
        ("Emp", "PQ", None, None, "N", "Y", "t"),
    ]
    assert pair.rows("SRC_COLS", "COL_OPTIONS_FLAG", "SUBNAME = 'Emp'") == [("YNNNNNNNNN",)] * 3
    pair.twice('ALTER PUB "Emp" FOR HR.EMP OPTIONS BEFORE VALUES N;')
    assert pair.rows("SRC_COLS", "COL_OPTIONS_FLAG", "SRC_COLNAME = 'NAME'") == [("NNNNNNNNNN",)] * 2
    assert "publishing queue map" in pair.clp(EMP.format("").replace(" M ", " P "), 8).text
    assert "another map's" in pair.clp("DROP QSUB (SUBNAME DEPT0001);", 8).text
    pair.twice('STOP PUB PUBNAME "Emp";')
    assert pair.rows("SIGNAL", "SIGNAL_SUBTYPE, SIGNAL_INPUT_IN") == [("CAPSTART", "Emp"), ("CAPSTOP", "Emp")]
    pair.sql("UPDATE ASN.IBMQREP_SIGNAL SET SIGNAL_STATE = 'C'")
    pair.twice("DROP PUB ALL; DROP PUBQMAP P;", again=4)
    assert pair.rows("SENDQUEUES", "SENDQ") == [("SQ",)]


def test_srcparts_is_refused_with_each_restriction_that_it_breaks(pair):
    pair.sql("CREATE TABLE HR.NOTES (A INTEGER, B CLOB(1000))")
    report = pair.clp(QSUB + '(HR.NOTES SRCPARTS (1 TO 3, 5) SEARCH CONDITION "WHERE :A = 1" CONFLICT ACTION F);', 8)
    for reason in ("no unique key", "(B) must be", "search condition", "must be I", "by range", "LUW1 is not on z/OS"):
        assert reason in report.text
    assert "ASNU634E" in report.ids


def test_srcparts_looks_at_partitioning_and_constraints(pair):
    pair.control_tables("QAPP")
    script = "SET SERVER TARGET TO DB DB2A; CREATE REPLQMAP L USING ADMINQ A RECVQ L SENDQ L;"
    script += "CREATE QSUB USING REPLQMAP L (HR.{} SRCPARTS (1) EXIST TARGET NAME HR.{});"
    for name, parts, more in (("A", 4, ""), ("B", 4, ""), ("C", 2, ", FOREIGN KEY (ID) REFERENCES HR.DEPT")):
        pair.sql(
            f"CREATE TABLESPACE {name} IN DSNDB04 NUMPARTS {parts};"
            f"CREATE TABLE HR.{name} (ID SMALLINT NOT NULL{more}) IN DSNDB04.{name};"
            f"CREATE UNIQUE INDEX HR.I{name} ON HR.{name} (ID);"
        )
    assert "ASNU633E" not in pair.clp(script.format("A", "B"), 8).ids
    text = pair.clp(script.format("A", "C"), 8).text
    assert "HR.C on DB2A has a referential constraint" in text
    assert "another number of partitions" in text
