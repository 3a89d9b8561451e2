"""Search and change conditions are tried on the source before they are stored."""

import pytest

FORMS = (
    'CREATE QSUB USING REPLQMAP M (HR.EMP OPTIONS SEARCH CONDITION "{}");',
    'CREATE QSUB USING REPLQMAP M (SUBNAME E HR.EMP); ALTER QSUB E REPLQMAP M USING SEARCH CONDITION "{}";',
    'CREATE PUBQMAP P USING SENDQ P; CREATE PUB USING PUBQMAP P (HR.EMP SEARCH_COND "{}");',
    "CREATE PUBQMAP P USING SENDQ P; CREATE PUB USING PUBQMAP P (HR.EMP);"
    ' ALTER PUB EMP0001 FOR HR.EMP OPTIONS SEARCH_COND "{}";',
)


@pytest.mark.parametrize("form", FORMS)
def test_a_column_with_no_colon_is_refused_wherever_a_condition_is_given(pair, form):
    report = pair.clp(form.format("WHERE :ID > 0 AND pay > 10"), 8)
    assert "takes a colon, as in :PAY." in report.text
    assert not report.changed


@pytest.mark.parametrize(
    ("clause", "rc", "told"),
    [
        ('SEARCH CONDITION "WHERE NOPE > 10"', 8, "NOPE is not a column"),
        ('SEARCH CONDITION "WHERE :""Pay"" > 10"', 8, "no column Pay"),
        ('SEARCH CONDITION "WHERE : PAY > 10"', 8, "directly before PAY"),
        ('SEARCH CONDITION "WHERE :PAY >"', 8, "-104"),
        ('SEARCH CONDITION "WHERE"', 8, "-104"),
        ('SEARCH CONDITION "WHERE :PAY > CURRENT DATE"', 8, "-401"),
        ('SEARCH CONDITION "WHERE :PAY = ?"', 12, "no comment, ?"),
        ('SEARCH CONDITION "WHERE :DEPT IN (SELECT ID FROM HR.NOPE)"', 8, "-204"),
        ("SEARCH CONDITION \"WHERE $OPERATION = 'I'\"", 8, "-206"),
        ("SEARCH CONDITION \"WHERE SOUNDEX(:NAME) = 'A'\"", 4, "could not be tried"),
        ('SEARCH CONDITION "WHERE :DEPT IN (SELECT ID FROM HR.DEPT WHERE NAME = :NAME)"', 0, ""),
        ('SEARCH CONDITION "where abs(:pay - :""ID"") > 1 and :name <> \':NOPE?\'"', 0, ""),
        ("CHANGE CONDITION \"$OPERATON = 'I'\"", 8, "The variables are $OPERATION"),
        ("CHANGE CONDITION \"$APPL_NAME = 'I'\"", 8, "$PLANNAME"),
        ("CHANGE CONDITION \"$operation IN 'I' AND $PARTITION > 2\"", 0, ""),
    ],
)
def test_the_source_judges_a_condition(pair, clause, rc, told):
    assert told in pair.clp(f"CREATE QSUB USING REPLQMAP M (HR.EMP {clause});", rc, parm="").text


def test_a_condition_for_a_pattern_is_tried_once_and_reported_once(pair):
    pair.sql("".join(f"CREATE TABLE APP.T{n} (ID INTEGER NOT NULL PRIMARY KEY, V CHAR({n}));" for n in range(1, 30)))
    command = 'CREATE QSUB USING REPLQMAP M (SRC OWNER LIKE "APP" SEARCH CONDITION "WHERE {} = \'a\'");'
    assert pair.clp(command.format(":V"), parm="DEBUG=Y").text.count("WHERE 1 = 0") == 1
    assert pair.clp(command.format("V"), 8).ids.count("ASNU637E") == 1
