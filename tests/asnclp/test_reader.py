import random
import re
from importlib.resources import files

import pytest

from asnutil.asnclp.interpreter import ACTIONS
from asnutil.asnclp.reader import _grammar, read
from asnutil.asnclp.refused import REFUSED
from asnutil.asnclp.sources import like
from asnutil.messages import AsnError, zos

SESSION = "ASNCLP SESSION SET TO Q REPLICATION;\n"
SCRIPT = f"""{SESSION}SET SERVER TARGET TO DB TARGET ID ME PASSWORD "s3cret";
# the orders; all of them
CREATE QSUB USING REPLQMAP M1
 (SUBNAME "Orders" SHOP."Order Lines"
  OPTIONS SEARCH CONDITION "WHERE :REGION = 'a;#b'"
  HAS LOAD PHASE N EXIST TARGET NAME TARGET.KEYS
  KEYS (ID+, LINE -) ERROR ACTION S);
"""


def parsed(script, **loadable):
    def load(name):
        if name not in loadable:
            raise zos.CANNOT_READ.error(name=name, reason="no such file")
        return loadable[name]

    return read(script, load)


def meaning(command):
    return command.kind, command.values, [meaning(clause) for kind in command.clauses for clause in command.each(kind)]


def problems(commands):
    return [message.text for message in parsed(SESSION + commands)[1]]


def test_a_command_gives_its_columns_and_clauses():
    (_, server, create), messages = parsed(SCRIPT)
    [item] = create.each("item")
    assert not messages
    assert (server.get("alias"), server.get("password")) == ("TARGET", "s3cret")
    assert item.columns == {"SEARCH_CONDITION": "WHERE :REGION = 'a;#b'", "HAS_LOADPHASE": "N", "ERROR_ACTION": "S"}
    assert (item.get("name"), item.get("table")) == ("Orders", ("SHOP", "Order Lines"))
    assert item.get("target_name") == ("TARGET", "KEYS")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SCRIPT.replace("\n", "\r\n") + "\x1a",
        "".join(f"{line:72}{n:08}\n" for n, line in enumerate(SCRIPT.splitlines())),
        re.sub(r'"[^"]*"|[^"]+', lambda part: part[0] if part[0][0] == '"' else part[0].lower(), SCRIPT),
        "/* a banner's ; */\n\n" + SCRIPT.replace(";\n", " ; # why\n\n") + "-- the end\nQUIT;\nnot read",
        SCRIPT.replace("\n ", "\n\t\xa0"),
        SCRIPT.replace(":REGION = ", ":REGION =\n    "),
    ],
)
def test_the_way_a_script_is_saved_changes_nothing(saved):
    commands, messages = parsed(saved)
    assert not messages
    assert list(map(meaning, commands)) == list(map(meaning, parsed(SCRIPT)[0]))


@pytest.mark.parametrize("name", ["TYPE", "USING", "TARGET", "LABEL", "COMMA", "#TEMP", "A-B", "$END"])
def test_no_word_is_reserved(name):
    commands, messages = parsed(f"{SESSION}CREATE QSUB USING REPLQMAP {name} (SUBNAME {name} {name});")
    assert not messages
    assert commands[1].each("item")[0].get("table") == (name,)


def test_every_error_is_in_one_report_with_its_place_and_the_nearest_word():
    found = problems(
        "CREATE REPLMAP M;\n"
        'CREATE REPLQMAP M USING SENDQ "a b" NUM APPLY AGENTS 500;\n'
        "CREATE QSUB USING REPLQMAP M (T\n  CONFLICT ACTON F);\n"
        "CREATE QSUB (T TRGCOLS ALL TRGCOLS EXCLUDE (A));\n"
        "SET LOG \u201cx\u201d;\n"
        'SET LOG "x;\n'
        "DROP PUBQMAP <NAME>;\n"
        "DROP PUBQMAP M"
    )
    expected = [
        "Line 2, column 8: REPLMAP cannot stand here. Did you mean REPLQMAP?",
        'Line 3, column 31: USING SENDQ "a b" is not valid: an MQ name',
        "Line 3, column 54: APPLY AGENTS 500 is not valid: give a whole number from 1 to 128.",
        "Line 5, column 12: ACTON cannot stand here. Did you mean ACTION?",
        "Line 6, column 28: TRGCOLS EXCLUDE repeats or contradicts TRGCOLS ALL.",
        "Line 7, column 9: the character U+201C",
        "Line 8, column 9: this quote is not closed",
        "Line 9, column 14: <NAME> is a placeholder.",
        "Line 10, column 1: this command does not end with a semicolon.",
    ]
    assert [text[: len(start)] for text, start in zip(found, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("command", "form"),
    [
        ("CREATE SUBSCRIPTION SET SETNAME S APPLYQUAL Q", "SUBSCRIPTION SET"),
        ("CREATE MEMBER IN SETNAME S", "MEMBER"),
        ("CREATE QSUB (T TYPE CCD MANAGE TARGET CCD)", "MANAGE TARGET CCD"),
        ("CREATE QSUB (T TYPE NICKNAME WITH LOGMARKER)", "NICKNAME"),
        ("CREATE QSUB (T LOAD TYPE 4 EXIST DATA APPEND)", "EXIST DATA APPEND"),
        ("CREATE QSUB (T TARGET NAME X IN DB D TS CREATE USING PROFILE P)", "USING PROFILE"),
        ("CREATE QSUB (T TARGET NAME X IN DB D NAMING PREFIX TS)", "NAMING PREFIX"),
        ("CREATE CONTROL TABLES FOR APPLY SERVER IN ZOS PAGE LOCK DB D TS", "PAGE LOCK"),
        ("ALTER ADD COLUMN USING SIGNAL (A) QSUB S USING REPQMAP M WITH BEFORE IMAGE PREFIX 'X'", "WITH BEFORE IMAGE"),
        ("VALIDATE WSMQ MESSAGE FLOW FOR REPLQMAP M", "WSMQ MESSAGE FLOW"),
        ("CREATE QSUB SUBTYPE B FROM NODE A.B SOURCE SRCPARTS (1)", "SRCPARTS"),
        ("START QSUB SUBNAME S CAP SERVER OPTIONS DBALIAS A", "CAP SERVER OPTIONS"),
        ("SET DROP TARGET ALWAYS", "DROP TARGET ALWAYS"),
    ],
)
def test_a_form_that_is_not_supported_is_refused_by_name(command, form):
    [message] = parsed(f"{SESSION}{command};")[1]
    assert message.rc == 8
    assert f"{form} is not supported" in message.text


@pytest.mark.parametrize("condition", ["WHERE A = 1; DROP TABLE T", "WHERE A = 'x", "WHERE (A = 1", "WHERE A = 1 --"])
def test_a_condition_is_one_whole_predicate(condition):
    [text] = problems(f'CREATE QSUB (T SEARCH CONDITION "{condition}");')
    assert "give one condition" in text


def test_a_loaded_file_takes_the_place_of_its_command():
    script = f'{SESSION}LOAD MULTIDIR REPL SCRIPT "in\\a";'
    commands, _ = parsed(script, **{"in/a": "\nDROP SUBGROUP;"})
    assert commands[1][:2] == ("drop_subgroup", "in/a line 2, column 1")
    assert "cannot load another" in parsed(script, **{"in/a": script})[1][0].text
    assert parsed(script)[1][0].text == "Line 2, column 1: Could not read in/a: no such file."


@pytest.mark.slow
def test_damaged_scripts_give_only_messages_and_never_the_password():
    chance, pieces = random.Random(6), re.findall(r"\w+|\W", SCRIPT)
    for _ in range(1500):
        damaged = list(pieces)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(30 if chance.random() < 0.5 else len(damaged) - 1)
            damaged[at : at + chance.randint(0, 2)] = chance.choice(
                [[], [chance.choice("\"';(.\n<#\0\u201c")], ["SET"]]
            )
        commands, messages = parsed("".join(damaged))
        assert commands or messages
        assert not any("s3cret" in message.text.lower() for message in messages), "".join(damaged)


def test_a_flood_of_errors_is_cut_short():
    assert len(problems("NOPE;" * 10_000)) == 51
    assert len(problems("CREATE QSUB " + "(T LOAD TYPE 9)" * 1000 + ";")) == 50
    with pytest.raises(AsnError, match="limit of 8 MiB"):
        parsed(" " * (8 * 2**20 + 1))


def test_like_is_sql_like():
    assert [name for name in ("AB", "A.B", "AXXB", "BA") if like("A%B").fullmatch(name)] == ["AB", "A.B", "AXXB"]
    assert [name for name in ("A.", "AB", "A..") if like("_.").fullmatch(name)] == ["A."]
    assert not like("%A" * 40 + "%B").fullmatch("A" * 128)


def test_no_rule_hides_its_clauses_when_it_has_several():
    """lark inlines a ?rule only while it has one child. With more they would be out of the command's sight."""
    inlined = [rule for rule in _grammar().rules if rule.options.expand1 and not rule.alias]
    assert inlined
    assert [rule for rule in inlined if len(rule.expansion) > 1 or rule.expansion[0].name.startswith("_")] == []


def test_a_hyphen_is_part_of_a_name_only_inside_it():
    [_, command], messages = parsed(SESSION + "CREATE QSUB (SUBNAME A-B T KEYS (C-, D+));")
    [item] = command.each("item")
    keys = [(key.values[0], key.has("descending")) for key in item.each("keys")[0].each("key")]
    assert (messages, item.get("name"), keys) == ([], "A-B", [("C", True), ("D", False)])


@pytest.mark.parametrize(
    "command",
    [
        'CREATE QSUB (T SEARCH CONDITION "WHERE :A = 1) OR (1 = 1")',
        "ALTER REPLQMAP M USING MAX MESSAGE SIZE 0",
        "ALTER REPLQMAP M USING MAX MESSAGE SIZE 102401",
    ],
)
def test_a_value_that_the_engines_cannot_use_is_an_error(command):
    assert [message.id for message in parsed(f"{SESSION}{command};")[1]] == ["ASNU605E"]


def test_each_command_has_a_function_and_the_manual_lists_each_keyword_and_refusal(request):
    grammar = files("asnutil.asnclp").joinpath("asnclp.lark").read_text()
    rules = re.findall(r"^(?:setting|control|queue_map|qsub|pub|pair|other|sql):.*\n(?: .*\n)*", grammar, re.M)
    assert set(re.findall(r"-> (\w+)", "".join(rules))) == {*ACTIONS, "load_script"}
    manual = "".join(page.read_text() for page in request.config.rootpath.glob("docs/*.md"))
    assert set(re.findall(r'"(\w+)"', grammar)) <= set(re.findall(r"\w+", manual))
    assert [form for form in REFUSED if f"`{form}`" not in manual] == []
