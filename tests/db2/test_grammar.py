import random

import pytest

from asnutil.db2 import statements as st
from asnutil.db2.grammar import DdlError, parse
from asnutil.db2.model import Column, DataType, Grant, Index

DB2LOOK = """CREATE TABLE "ASN     "."T"  (
      "K" BIGINT NOT NULL GENERATED ALWAYS AS IDENTITY (  START WITH +5  INCREMENT BY +2  NO CYCLE  CACHE 20 ) ,
      "v" VARCHAR(48 OCTETS) NOT NULL WITH DEFAULT 'it''s' ,
      "L" CLOB(32768 OCTETS) LOGGED NOT COMPACT )
     DATA CAPTURE CHANGES
     IN "QCASN" INDEX IN "IX"
     ORGANIZE BY ROW"""
ZOS = """create table asn.t ( -- a comment, with (
    type char not null with default primary key, data int check (data in (1, (2)) and not data is null),
    key date default, key2 timestamp(0) without time zone, constraint u unique (data, key),
    constraint f foreign key (type) references p (x) on delete set null, /* too */ check (type <> ')'))
  in db.ts ccsid ebcdic not volatile audit none append no with restrict on drop"""


def test_db2look():
    table, definitions, *_ = parse(DB2LOOK)
    [numbering] = [each.generation.identity for each in definitions if each.generation]
    identity = numbering["start"], numbering["increment"]
    assert (str(table), table.tablespace, table.data_capture, identity) == ("ASN.T", "QCASN", True, (5, 2))
    assert list(table.columns.values()) == [
        Column("K", DataType("BIGINT"), False, None, "ALWAYS"),
        Column("v", DataType("VARCHAR", 48), False, "'it''s'"),
        Column("L", DataType("CLOB", 32768)),
    ]


def test_volatile():
    assert parse("CREATE TABLE T (A INT) VOLATILE CARDINALITY").table.volatile
    assert not parse(ZOS).table.volatile


def test_keywords_as_names_and_constraints():
    table, foreign_keys = parse(ZOS).table, parse(ZOS).foreign_keys
    assert (list(table.columns), table.database, table.tablespace) == (["TYPE", "DATA", "KEY", "KEY2"], "DB", "TS")
    assert table.indexes == (Index("", "primary", ("TYPE",)), Index("U", "unique", ("DATA", "KEY")))
    assert [(key.name, key.parent, key.delete_rule) for key in foreign_keys] == [("F", ("", "P"), "N")]


@pytest.mark.parametrize(
    ("written", "type", "default"),
    [
        ("CHARACTER( 8) WITH DEFAULT", DataType("CHAR", 8), "''"),
        ("INT DEFAULT - 1 NOT NULL", DataType("INTEGER"), "-1"),
        ("SMALLINT NOT NULL DEFAULT", DataType("SMALLINT"), "0"),
        ("NUMERIC(9,2) DEFAULT NULL", DataType("DECIMAL", 9, 2), None),
        ("DEC DEFAULT +1.5", DataType("DECIMAL", 5), "1.5"),
        ("TIMESTAMP DEFAULT CURRENT_TIMESTAMP", DataType("TIMESTAMP", 6), "CURRENT TIMESTAMP"),
        ("TIMESTAMP(12) WITH DEFAULT", DataType("TIMESTAMP", 12), "CURRENT TIMESTAMP"),
        ("TIMESTAMP WITH TIME ZONE", DataType("TIMESTAMP WITH TIME ZONE", 6), None),
        ("TIMESTAMP(9) WITH TIME ZONE DEFAULT", DataType("TIMESTAMP WITH TIME ZONE", 9), "CURRENT TIMESTAMP"),
        ("CLOB(32K)", DataType("CLOB", 32768), None),
        ("BLOB(2 G) NOT LOGGED", DataType("BLOB", 2**31 - 1), None),
        ("char varying(3) for bit data default x'0a'", DataType("VARCHAR", 3, 0, True), "X'0a'"),
        ("VARCHAR(8) FOR SBCS DATA DEFAULT SESSION_USER", DataType("VARCHAR", 8), "USER"),
        ("LONG VARCHAR", DataType("VARCHAR", 32700), None),
        ("DOUBLE PRECISION", DataType("DOUBLE"), None),
        ("FLOAT(21)", DataType("REAL"), None),
    ],
)
def test_types_and_defaults(written, type, default):
    column = parse(f"CREATE TABLE T (C {written}, LAST INT)").table.columns["C"]
    assert (column.type, column.default) == (type, default)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "ALTER TABLE S.T ADD A INT WITH DEFAULT ADD COLUMN B DATE ALTER C SET DATA TYPE BIGINT SET DEFAULT "
            "ALTER COLUMN D DROP NOT NULL DROP COLUMN E VOLATILE CARDINALITY RENAME COLUMN F TO G "
            "ADD CONSTRAINT P PRIMARY KEY (A) DROP PRIMARY KEY DATA CAPTURE CHANGES INCLUDE LONGVAR COLUMNS",
            st.AlterTable(
                "S",
                "T",
                (
                    st.AddColumn(Column("A", DataType("INTEGER"), True, "0")),
                    st.AddColumn(Column("B", DataType("DATE"))),
                    st.SetType("C", DataType("BIGINT")),
                    st.SetDefault("C", ""),
                    st.SetNullable("D", True),
                    st.DropColumn("E"),
                    st.RenameColumn("F", "G"),
                    st.AddKey(Index("P", "primary", ("A",))),
                    st.DropKey(""),
                    st.SetDataCapture(True),
                ),
            ),
        ),
        (
            "CREATE TYPE 2 UNIQUE INDEX S.I ON T (A ASC, B DESC) INCLUDE (C) USING STOGROUP G PRIQTY -1 NOT PADDED",
            st.CreateIndex("S", "", "T", Index("I", "unique", ("A", "B"), ("B",))),
        ),
        ("CREATE UNIQUE INDEX I ON AUX COPY YES", st.CreateIndex("", "", "AUX", Index("I", "unique", ()))),
        (
            "CREATE LOB TABLESPACE L IN D USING STOGROUP G PRIQTY -1 LOG NO DSSIZE 4G",
            st.CreateTablespace("D", "L", ("USING STOGROUP G", "PRIQTY -1", "LOG NO", "DSSIZE 4 G"), True),
        ),
        ("CREATE DATABASE D STOGROUP G BUFFERPOOL BP0 CCSID EBCDIC", st.CreateDatabase("D")),
        ("CREATE STOGROUP G VOLUMES ('*') VCAT C", st.Inert()),
        ("GRANT BIND, EXECUTE ON PLAN P TO PUBLIC", st.Inert()),
        ("COMMENT ON COLUMN T.C IS 'x'", st.Inert()),
        (
            "GRANT SELECT, UPDATE (A) ON TABLE S.T TO ROLE R WITH GRANT OPTION",
            st.Authorize((("S", "T"),), (Grant("ROLE", "R", ("SELECT",), True),)),
        ),
        (
            "ALTER TABLE C FOREIGN KEY F (A, B) REFERENCES S.P (X, Y) ON DELETE CASCADE NOT ENFORCED",
            st.AlterTable("", "C", (), (st.ForeignKeyClause("F", ("S", "P"), "C", ("A", "B"), ("X", "Y"), False),)),
        ),
        (
            "ALTER TABLE T ALTER ID RESTART WITH -5 SET NO CYCLE SET GENERATED BY DEFAULT ALTER G DROP EXPRESSION "
            "ALTER FOREIGN KEY F NOT ENFORCED ADD PARTITION ENDING AT (9)",
            st.AlterTable(
                "",
                "T",
                (
                    st.SetNumbering("ID", {"restart": -5}),
                    st.SetNumbering("ID", {"cycle": False}),
                    st.SetGenerated("ID", st.Generation("BY DEFAULT")),
                    st.SetGenerated("G", None),
                    st.SetEnforced("F", False),
                    st.ChangePartitions("ADD"),
                ),
            ),
        ),
        (
            'CREATE SEQUENCE "S   "."Q" AS BIGINT MINVALUE 1 NO MAXVALUE START WITH +5, NOCACHE NO ORDER',
            st.CreateSequence(("S", "Q"), DataType("BIGINT"), {"minimum": 1, "maximum": None, "start": 5, "cache": 0}),
        ),
        ("DROP TABLE T IF EXISTS", st.Drop("TABLE", ("", "T"), if_exists=True)),
        (
            "CREATE INDEX I ON T (X) GENERATE KEY USING XMLPATTERN '/a/@b' AS SQL VARCHAR(9)",
            st.CreateIndex("", "", "T", Index("I", "index", ("X",))),
        ),
        ("DROP SEQUENCE Q RESTRICT", st.Drop("SEQUENCE", ("", "Q"))),
        ("GRANT ALTER, USAGE ON SEQUENCE Q TO PUBLIC", st.Inert()),
        (
            "CREATE INDEX I ON T (UPPER(A) DESC)",
            st.CreateIndex("", "", "T", Index("I", "index", *[("UPPER ( A )",)] * 2)),
        ),
        ("CREATE OR REPLACE PROCEDURE P () BEGIN DELETE FROM T; END", st.Routine("CREATE OR REPLACE PROCEDURE")),
        ("DROP TABLESPACE D.S", st.Drop("TABLESPACE", ("D", "S"))),
        ("CREATE VIEW V (A) AS select 1 from T", st.CreateView(("", "V"), ("A",), "select 1 from T")),
    ],
)
def test_other_statements(sql, expected):
    assert (type(parse(sql)), parse(sql)) == (type(expected), expected)


@pytest.mark.parametrize(
    ("sql", "line", "reason"),
    [
        ("CREATE TABLE T (A INT\nB INT)", 2, "B is not expected"),
        ("CREATE TABLE T (A INT WITH DEFAULT\nB INT)", 2, "B is not expected"),
        ("CREATE TABLE T (A INT)\nIN D.S\nB INT", 3, "B is not expected"),
        ("CREATE TABLE T (A INT),\nB INT)", 2, "is not expected"),
        ("CREATE TABLE T (A INT)\nCREATE TABLE U (B INT)", 2, "CREATE is not expected"),
        ("COMMENT ON TABLE T IS 'x'\nALTER TABLE T ADD B INT", 2, "ALTER is not expected"),
        ("CREATE VIEW V AS SELECT A FROM T\nCREATE TABLE U (B INT)", 2, "CREATE is not expected"),
        ("CREATE TABLE T (A INT,\nB HARACTER(3))", 2, "HARACTER is not a built-in"),
        ("CREATE TABLE T (A VARCHAR)", 1, "VARCHAR cannot have"),
        ("CREATE TABLE T (A INT(4))", 1, "INT cannot have"),
        ("CREATE TABLE A (A INT,\nB INT,\nA INT)", 3, "A is defined twice"),
        ("CREATE TABLE T (A CHAR DEFAULT \u2018N\u2019)", 1, "u2018"),
        ("CREATE TABLE T (A INT /* open", 1, "is not expected"),
        ("CREATE TABLE T (A INT,\nB INT", 2, "not complete"),
        ("", 1, "not complete"),
        ("CREATE TABLE T (A INT CHECK " + "(" * 5000, 1, "nested"),
        ("CREATE TABLE T (A INT)" + " " * 2**21, 1, "limit"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_rejects_with_a_line(sql, line, reason):
    with pytest.raises(DdlError, match=reason) as caught:
        parse(sql)
    assert caught.value.line == line


def test_damaged_statements_give_only_our_error():
    chance, outcomes = random.Random(1), set()
    pool = [*DB2LOOK.split(), *ZOS.split(), *"()',.\"", "ALTER", "GRANT", "INDEX", "ON", "1E9", "\0"]
    for _ in range(1500):
        words = chance.choice([DB2LOOK, ZOS.replace("--", "/**/").replace("a comment, with (", "")]).split()
        at = chance.randrange(len(words))
        words[at : at + chance.randrange(3)] = chance.sample(pool, chance.randrange(3))
        try:
            outcomes.add(type(parse(" ".join(words))))
        except DdlError:
            outcomes.add(DdlError)
    assert outcomes == {st.CreateTable, DdlError}
