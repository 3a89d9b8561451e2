import json
import random
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from asnutil.db2 import times

QUEUE = "DB=DB2A SENDQ=PUB.Q"


def record(operation, data, table="STAFF", identifier="IBM"):
    return (
        f'10,"{identifier}","2027004","101500000123","HR","{table}","{operation}","0000:0000:0388:4642:0000",'
        f'"0000:0000:0271:000c:0000","2027-01-04-09.15.00","PAYROLL ",0000,{data}\n'
    )


INSERT = record("ISRT", ',,,7,"Ann",10.50')


def lines(name):
    return [json.loads(line, parse_float=Decimal) for line in Path(name).read_text().splitlines()]


def convert(box, text, parm="", rc=0):
    Path("in.del").write_bytes(text if isinstance(text, bytes) else text.encode())
    report = box.run("ASNQEVT", f"INPUT=in.del OUTPUT=out.jsonl {parm}", rc=rc)
    report.rows = lines("out.jsonl") if "out.jsonl" in report.outputs else None
    report.images = [(row["before"], row["after"]) for row in report.rows or ()]
    return report


def publish(box, name, columns, before="Y", changed_only="N", sendq="PUB.Q"):
    box.sql(
        "INSERT INTO ASN.IBMQREP_SUBS (SUBNAME, SOURCE_OWNER, SOURCE_NAME, SENDQ, BEFORE_VALUES, CHANGED_COLS_ONLY,\n"
        f"STATE, STATE_TIME) VALUES ('{name}', 'HR', 'STAFF', '{sendq}', '{before}', '{changed_only}',\n"
        "'A', '2000-01-01-00.00.00');\n"
        + "".join(
            "INSERT INTO ASN.IBMQREP_SRC_COLS (SUBNAME, SRC_COLNAME, IS_KEY)\n"
            f"VALUES ('{name}', '{column}', {int(column == 'ID')});\n"
            for column in columns
        )
    )


@pytest.fixture
def source(box, request):
    box.subsystem(platform=getattr(request, "param", "zos"))
    box.control_tables("QCAP")
    box.sql("""
        CREATE TABLE HR.STAFF (ID INTEGER NOT NULL, SECRET CHAR(4), NAME VARCHAR(20), PAY DECIMAL(31, 2));
        INSERT INTO ASN.IBMQREP_SENDQUEUES (PUBQMAPNAME, SENDQ, MESSAGE_FORMAT) VALUES ('MAP', 'PUB.Q', 'D');
        INSERT INTO ASN.IBMQREP_SENDQUEUES (PUBQMAPNAME, SENDQ, MESSAGE_FORMAT) VALUES ('XML', 'XML.Q', 'X');
    """)
    return box


def test_both_types_and_both_commit_times(box):
    newer = "20" + INSERT[2:].replace("09.15.00", "09.15.00.773600").replace(",0000,", ',0002,"0000:b261:e4cb",')
    old, new = convert(box, INSERT + newer).rows
    assert old == {
        "type": 10,
        "identifier": "IBM",
        "date": "2027004",
        "time": "101500000123",
        "table_owner": "HR",
        "table_name": "STAFF",
        "operation": "ISRT",
        "transaction_identifier": "0000:0000:0388:4642:0000",
        "commit_lsn": "0000:0000:0271:000c:0000",
        "commit_time": "2027-01-04-09.15.00",
        "plan_name": "PAYROLL",
        "segment_number": 0,
        "before": None,
        "after": [7, "Ann", Decimal("10.50")],
    }
    changes = {"type": 20, "commit_time": "2027-01-04-09.15.00.773600", "segment_number": 2}
    assert new == old | changes | {"row_lrsn": "0000:b261:e4cb"}


@pytest.mark.parametrize("source", ["zos", "luw"], indirect=True)
def test_names_are_the_published_columns_in_the_order_of_the_table(source):
    publish(source, "P", ["PAY", "NAME", "ID"])
    publish(source, "ELSEWHERE", ["ID", "SECRET", "PAY"], sendq="XML.Q")
    report = convert(source, INSERT + record("REPL", '7,"Ann",10.50,7,"",') + record("DLET", '7,"",,,,'), QUEUE)
    ann, blank = {"ID": 7, "NAME": "Ann", "PAY": Decimal("10.50")}, {"ID": 7, "NAME": "", "PAY": None}
    assert report.images == [(None, ann), (ann, blank), (blank, None)]
    assert [(t["operation"], t["records"]) for t in report.result["tables"]] == [("DLET", 1), ("ISRT", 1), ("REPL", 1)]


def test_a_value_that_was_not_sent_does_not_pass_for_null(source):
    publish(source, "P", ["ID", "NAME", "PAY"], before="N", changed_only="Y")
    source.sql("UPDATE ASN.IBMQREP_SRC_COLS SET COL_OPTIONS_FLAG = 'YNNNNNNNNN' WHERE SRC_COLNAME = 'PAY'")
    report = convert(source, record("REPL", "7,,,7,,11") + record("ISRT", ",,,8,,"), QUEUE, rc=4)
    assert report.images[0] == ({"ID": 7, "PAY": None}, {"ID": 7, "NAME": None, "PAY": 11})
    assert [row.get("null_or_unchanged") for row in report.rows] == [["NAME"], None]
    assert "ASNU832W" in report.ids


def test_the_queue_gives_the_notation_and_a_parameter_replaces_it(source):
    publish(source, "P", ["ID", "NAME", "PAY"])
    source.sql("""UPDATE ASN.IBMQREP_SENDQUEUES SET MESSAGE_CODEPAGE = 273, COLUMN_DELIMITER = ';',
                  STRING_DELIMITER = '''', RECORD_DELIMITER = '!', DECIMAL_POINT = ','""")
    text = record("ISRT", ',,,7,"J\xfcrg!",1#5').translate(str.maketrans(',"\n#', ";'!,"))
    wanted = [(None, {"ID": 7, "NAME": "J\xfcrg!", "PAY": Decimal("1.5")})]
    assert convert(source, text.encode("cp273"), f"{QUEUE} CODEPAGE=500").images == wanted
    assert convert(source, text, f"{QUEUE} MESSAGE_CODEPAGE=1208").images == wanted


@pytest.mark.parametrize(("codepage", "newline"), [(37, b"\x15"), (37, b"\x25"), (1047, b"\x15"), (1047, b"\x25")])
def test_either_ebcdic_newline_ends_a_record(box, codepage, newline):
    text = (INSERT[:-1].encode("cp037") + newline) * 2
    assert len(convert(box, text, f"MESSAGE_CODEPAGE={codepage}").rows) == 2


@pytest.mark.parametrize(("codepage", "codec"), [(1200, "utf-16-be"), (819, "latin-1"), (1252, "cp1252")])
def test_other_code_pages_and_delimiters_by_name_or_byte(box, codepage, codec):
    text = record("ISRT", ',"\xe9"').replace(",", "\t").replace("\n", "\x1e").encode(codec)
    ending = "X'1E'" if codepage != 1200 else "NEWLINE"
    text = text if codepage != 1200 else text[:-1] + b"\n"
    parm = f"MESSAGE_CODEPAGE={codepage} COLUMN_DELIMITER=tab RECORD_DELIMITER={ending}"
    assert convert(box, text, parm).images == [(None, ["\xe9"])]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (record("ISRT", ',,7,"Ann"'), "its 3 columns need 6 values, and the record has 4"),
        (record("ISRT", ',,,7,1.5,"Ann"'), "NAME is VARCHAR(20), and the record has a number there"),
        (record("ISRT", '7,"Ann",1,,,'), "an insert, but has before values"),
        (record("DLET", ',,,7,"Ann",1'), "a delete, but has after values"),
        (record("ISRT", ",1", table="OTHER"), 'no publication of "HR"."OTHER"'),
        (record("ISRT", ',,,7,"Ann,1'), "field 17 has a string that is not closed"),
        (record("ISRT", ',,,7,"\udce9",1'), "X'E9' is not text in code page 1208"),
        ("9" + INSERT[2:], "its type is 9"),
        ("20" + INSERT[2:], "its row_lrsn cannot be null"),
        ('10,"IBM","2027004"\n', "ends after 3 of the header's 12 fields"),
    ],
)
def test_a_broken_record_is_kept_with_its_place_and_the_rest_is_converted(source, bad, reason):
    publish(source, "P", ["ID", "NAME", "PAY"])
    report = convert(source, (INSERT + bad + INSERT).encode(errors="surrogateescape"), QUEUE, rc=8)
    [reject] = lines("out.jsonl.rejects")
    assert reason in reject.pop("reason") and reason in report.text
    assert reject == {"record": 2, "line": 2, "character": len(INSERT) + 1, "text": bad[:-1]}
    assert (len(report.rows), report.result["rejected"]) == (2, 1)


def test_two_publications_of_one_table_are_told_apart_or_refused(source):
    publish(source, "A", ["ID", "NAME", "PAY"])
    publish(source, "B", ["ID", "NAME"])
    publish(source, "C", ["ID", "SECRET"])
    report = convert(source, INSERT + record("ISRT", ',,7,"x"'), QUEUE, rc=8)
    assert [list(after) for _, after in report.images] == [["ID", "NAME", "PAY"]]
    assert "may belong to publication B or C" in report.text


def test_a_published_column_that_the_table_lacks_names_nothing(source):
    publish(source, "P", ["ID", "NAME", "PAY", "GONE"])
    assert "its table has no column GONE" in convert(source, INSERT, QUEUE, rc=8).text


def test_the_report_is_short_the_rejects_are_complete_and_a_clean_run_removes_them(box):
    assert convert(box, INSERT + "junk\n" * 500, rc=8).ids.count("ASNU820E") == 20
    assert [reject["line"] for reject in lines("out.jsonl.rejects")] == list(range(2, 502))
    assert len(convert(box, INSERT).rows) == 1
    assert not Path("out.jsonl.rejects").exists()


def test_records_that_ran_together_do_not_pass_for_one_wide_row(box):
    assert "another record's header" in convert(box, record("REPL", "1,2")[:-1] * 3 + "\n", rc=8).text
    assert convert(box, record("REPL", '10,"IBM",10,"IBM"')).images == [([10, "IBM"], [10, "IBM"])]


def test_a_wrong_code_page_keeps_the_earlier_output(box):
    earlier = convert(box, INSERT).rows
    assert "ASNU822E" in convert(box, INSERT.encode("cp037"), rc=8).ids
    assert lines("out.jsonl") == earlier


def test_an_empty_input_never_wipes_an_output(box):
    assert convert(box, "").rows == []
    earlier = convert(box, INSERT).rows
    for empty in ("", "\ufeff\r\n\x1a"):
        assert "ASNU833W" in convert(box, empty, rc=4).ids
        assert lines("out.jsonl") == earlier


def test_a_last_record_is_rejected_wherever_it_is_cut(box):
    for size in range(1, len(INSERT), 3):
        report = convert(box, INSERT + INSERT[:-size], rc=8)
        assert report.images == [(None, [7, "Ann", Decimal("10.50")])]
    assert "ASNU830W" in convert(box, INSERT[:-2], rc=8).ids


def sent(put, commit):
    return INSERT.replace('"2027004","101500000123"', f'"2020001","{put}000000"').replace("2027-01-04-09.15.00", commit)


@pytest.mark.parametrize("state", ["A", "I"])
def test_a_message_from_before_the_last_start_is_not_named(source, state):
    publish(source, "P", ["ID", "NAME", "PAY"])
    offset = times.server_time(source.site.connect("DB2A")).offset
    start, stop = "2020-01-01-12.00.00", "2020-02-02-12.00.00"
    source.sql(f"""
        UPDATE ASN.IBMQREP_SUBS SET STATE = '{state}', STATE_TIME = '{start if state == "A" else stop}';
        INSERT INTO ASN.IBMQREP_SIGNAL (SIGNAL_TIME, SIGNAL_TYPE, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN, SIGNAL_STATE)
        VALUES ('{start}', 'CMD', 'CAPSTART', 'P', 'C')""")

    def utc(seconds):
        return times.shown(times.timestamp(start) - offset + timedelta(seconds=seconds))

    since = sent("120001", utc(1)) + sent("120000", utc(0)) + sent("120001", utc(-60))  # the last was read late
    assert len(convert(source, since, QUEUE).rows) == 3
    report = convert(source, sent("115959", utc(-1)) + sent("120001", utc(-7200)) + since, QUEUE, rc=8)
    assert [reject["record"] for reject in lines("out.jsonl.rejects")] == [1, 2]
    assert f"older than the last start of publication P, at {start}" in report.text


@pytest.mark.parametrize("state", ["I", "N"])
def test_a_publication_whose_last_start_is_not_known_names_nothing(source, state):
    publish(source, "P", ["ID", "NAME", "PAY"])
    assert len(convert(source, INSERT, QUEUE).rows) == 1
    source.sql(f"UPDATE ASN.IBMQREP_SUBS SET STATE = '{state}'")
    assert "nothing shows since when" in convert(source, INSERT, QUEUE, rc=8).text


def test_format_e_with_a_blank_for_a_delimiter_and_a_percent_sign_in_a_name(source):
    source.sql("""ALTER TABLE HR.STAFF ADD COLUMN "%S" INTEGER;
                  UPDATE ASN.IBMQREP_SENDQUEUES SET MESSAGE_FORMAT = 'E', COLUMN_DELIMITER = ' '""")
    publish(source, "P", ["ID", "NAME", "%S"])
    text = "20" + record("ISRT", '"0000:b261",,,,7,"A n",1')[2:].replace(",", " ")
    assert convert(source, text, QUEUE).images == [(None, {"ID": 7, "NAME": "A n", "%S": 1})]


def test_flagged_data_warns(box):
    report = convert(box, record("ISRT", ',"C1"', identifier="IBM-INVALID"), rc=4)
    assert (report.rows[0]["identifier"], "ASNU831W" in report.ids) == ("IBM-INVALID", True)


@pytest.mark.parametrize(
    ("parm", "text"),
    [
        ("INPUT=in.del OUTPUT=./in.del", "is the input"),
        ("INPUT=out.rejects OUTPUT=out", "is the input"),
        ("INPUT=//'A.B' OUTPUT=out", "cp -B"),
        ("INPUT=nope OUTPUT=out", "Could not read nope"),
        ("INPUT=in.del OUTPUT=nope/out", "Could not write nope/out"),
        ("INPUT=in.del OUTPUT=out DB=DB2A", "go together"),
        ("INPUT=in.del OUTPUT=out COLUMN_DELIMITER=.", "COLUMN_DELIMITER and DECIMAL_POINT must differ"),
        ("INPUT=in.del OUTPUT=out COLUMN_DELIMITER=x", "no letter or digit"),
        ("INPUT=in.del OUTPUT=out COLUMN_DELIMITER=X'FF'", "one character of code page 1208"),
        ("INPUT=in.del OUTPUT=out MESSAGE_CODEPAGE=930", "930 is not supported"),
    ],
)
def test_refusals_write_nothing(box, parm, text):
    Path("in.del").write_text(INSERT)
    assert text in box.run("ASNQEVT", parm, rc=12).text
    assert [path.name for path in Path().iterdir() if path.is_file()] == ["in.del"]


def test_a_queue_that_is_unknown_or_not_delimited(source):
    assert "Did you mean PUB.Q?" in convert(source, INSERT, "DB=DB2A SENDQ=PUBQ", rc=12).text
    assert "MESSAGE_FORMAT X" in convert(source, INSERT, "DB=DB2A SENDQ=XML.Q", rc=12).text


def test_damage_never_costs_a_sound_record(source):
    publish(source, "P", ["ID", "NAME", "PAY"])
    chance, parts = random.Random(8), []
    for n in range(1000):
        damaged = bytearray(record("REPL", '-1,"a""b",1.5,-1,"c\nd",').encode()[:-1])
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(damaged) + 1)
            damaged[at : at + chance.choice([0, 1, 30])] = chance.choices(b'",\n\xff\0 1.', k=chance.randrange(3))
        parts += [damaged, b"\n", record("ISRT", f',,,{n},"sound",').encode()]
    report = convert(source, b"".join(parts), QUEUE, rc=8)
    assert [after["ID"] for _, after in report.images if after and after.get("NAME") == "sound"] == list(range(1000))
