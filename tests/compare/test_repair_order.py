"""Repairs of tables with constraints. The judge is the sandbox, which enforces them."""

import random
from contextlib import closing
from pathlib import Path

import pytest

from asnutil.db2.database import run
from asnutil.db2.script import statements
from asnutil.db2.sql import insert
from asnutil.zos.cards import cards
from tests.compare.tables import SOURCE, TARGET, Tables
from tests.support.rehearsal import Rehearsal

KEYED = "K INT NOT NULL PRIMARY KEY"


def left_keys(report):
    return {(pair["name"], *left["key"]) for pair in report.result["pairs"] for left in pair["left_keys"]}


def repair_and_undo(tables, source, target, left=()):
    report = tables.repair("RUNNOW=Y COMMIT_COUNT=1", rc=8 if left else 0)
    assert left_keys(report) == {("QUERY", key) for key in left}
    assert set(tables.rows()) == {row for row in source if row[0] not in left} | {r for r in target if r[0] in left}
    tables.on_target(tables.script("BAK"))
    assert set(tables.rows()) == set(target)
    return report


@pytest.mark.parametrize(
    ("column", "source", "target", "left"),
    [
        ("VARCHAR(9) NOT NULL", [(1, "y"), (2, "z"), (3, "n")], [(1, "x"), (2, "y"), (3, "o")], ()),
        ("CHAR(1) NOT NULL", [(1, "b"), (2, "a"), (3, "?")], [(1, "a"), (2, "b"), (3, "?")], ()),
        ("INT", [(1, 2), (2, 3), (3, 1), (4, None)], [(1, 1), (2, 2), (3, 3), (4, None)], ()),
        ("INT", [(1, None), (2, 5)], [(1, 5), (2, None)], ()),
        ("INT", [(1, 5), (2, 5), (3, 1)], [(2, 5), (3, 0)], (1,)),
        ("BINARY(1) NOT NULL", [(1, b"b"), (2, b"a"), (3, b"c")], [(1, b"a"), (2, b"b")], (1, 2)),
    ],
)
def test_values_of_a_second_unique_index(tables, column, source, target, left):
    tables.create(f"{KEYED}, V {column}", source, target)
    tables.on_target("CREATE UNIQUE INDEX APP.TV ON APP.T (V);")
    report = repair_and_undo(tables, source, target, left)
    assert ("unique index TV" in report.text) == bool(left)


@pytest.mark.parametrize(
    ("column", "source", "target", "left"),
    [
        ("INT NOT NULL", [(1, 2), (2, 3), (3, 3)], [(7, 7), (8, 7), (9, 8)], ()),
        ("INT", [(1, 2), (2, 1)], [(8, 9), (9, 8)], ()),
        ("INT NOT NULL", [(1, 2), (2, 1), (3, 1), (4, 4)], [], (1, 2, 3)),
        ("INT", [(1, 2), (2, 3), (3, 99), (4, None)], [], (1, 2, 3)),
    ],
)
def test_rows_that_refer_to_each_other(tables, column, source, target, left):
    tables.create(f"{KEYED}, BOSS {column}", source, target)
    tables.on_target("ALTER TABLE APP.T ADD CONSTRAINT UP FOREIGN KEY (BOSS) REFERENCES APP.T ON DELETE CASCADE;")
    repair_and_undo(tables, source, target, left)


@pytest.mark.parametrize(("index", "left"), [("UNIQUE WHERE NOT NULL", ()), ("UNIQUE", (2,))])
def test_nulls_in_a_unique_index(box, index, left):
    tables, source, target = Tables(box, ("luw", "zos")), [(1, None), (2, None), (3, 3)], [(1, None)]
    tables.create("K INT, V INT", source, target)
    tables.on_target(f"CREATE {index} INDEX APP.TV ON APP.T (V);")
    repair_and_undo(tables, source, target, left)


def test_a_default_counts_for_constraints(tables):
    tables.create("K INT", [(1,), (2,)], [], "K INT, P DECIMAL(5) NOT NULL DEFAULT 7")
    tables.on_target(f"CREATE TABLE APP.P ({KEYED}); ALTER TABLE APP.T ADD FOREIGN KEY (P) REFERENCES APP.P;")
    select = "SELECT K FROM APP.T ORDER BY K"
    assert "its parent in APP.P is missing" in tables.repair(rc=8, source=select).text
    tables.on_target("INSERT INTO APP.P VALUES (7);")
    tables.repair(source=select)


@pytest.mark.parametrize(
    ("column", "source", "target", "reason"),
    [("INT NOT NULL", [(1,)], [], "has no default"), ("INT GENERATED ALWAYS AS IDENTITY", [], [1], "bring back W")],
)
def test_columns_that_the_source_cannot_fill(tables, column, source, target, reason):
    tables.create("K INT", source, [], f"K INT, W {column}")
    for key in target:
        tables.on_target(f"INSERT INTO APP.T (K) VALUES ({key});")
    assert reason in tables.repair(rc=8, source="SELECT K FROM APP.T ORDER BY K").text


# Twenty tables. Each row refers to one of the table before, and to any of another table. T0 closes a cycle.

COUNT = 20
OTHER = [(n * 7 + 3) % COUNT if n % 5 else n for n in range(COUNT)]
RULES = ("NO ACTION", "CASCADE", "RESTRICT", "SET NULL")


def define(box):
    Tables(box)
    box.control_tables("QCAP", db=SOURCE)
    box.control_tables("QAPP", db=TARGET)
    ends = {"SENDQ": "Q", "RECVQ": "Q"}
    home = {"CAPTURE_SERVER": SOURCE, "CAPTURE_ALIAS": SOURCE}
    source = [insert("ASN.IBMQREP_SENDQUEUES", {"PUBQMAPNAME": "M", "APPLY_ALIAS": TARGET, **ends})]
    target, keys = [insert("ASN.IBMQREP_RECVQUEUES", {"REPQMAPNAME": "M", "ADMINQ": "A", **ends, **home})], []
    for n in range(COUNT):
        name, up = f"T{n}", "INT NOT NULL" if n % 2 else "INT"
        table = f"CREATE TABLE APP.{name} ({KEYED}, U INT NOT NULL, UP {up}, SIDE INT)"
        sub = {"SUBNAME": name, "SOURCE_OWNER": "APP", "SOURCE_NAME": name}
        there = {"RECVQ": "Q", "SOURCE_SERVER": SOURCE, "TARGET_OWNER": "APP", "TARGET_NAME": name}
        source += [table, insert("ASN.IBMQREP_SUBS", {**sub, "SENDQ": "Q"})]
        target += [table, f"CREATE UNIQUE INDEX APP.U{n} ON APP.{name} (U)"]
        target.append(insert("ASN.IBMQREP_TARGETS", {**sub, **there, "SOURCE_ALIAS": SOURCE}))
        for column in ("K", "U", "UP", "SIDE"):
            mapped = {"SOURCE_COLNAME": column, "TARGET_COLNAME": column, "IS_KEY": "NY"[column == "K"]}
            source.append(insert("ASN.IBMQREP_SRC_COLS", {"SUBNAME": name, "SRC_COLNAME": column}))
            target.append(insert("ASN.IBMQREP_TRG_COLS", {"RECVQ": "Q", "SUBNAME": name, **mapped}))
        keys.append(f"ALTER TABLE APP.{name} ADD FOREIGN KEY (UP) REFERENCES APP.T{(n - 1) % COUNT}")
        keys.append(
            f"ALTER TABLE APP.{name} ADD FOREIGN KEY (SIDE) REFERENCES APP.T{OTHER[n]} ON DELETE {RULES[n % 4]}"
        )
    return source, target, keys


def consistent(chance):
    keys = [chance.sample(range(1, 5), 3) for _ in range(COUNT)]
    return {
        (f"T{n}", key): (unique, chance.choice(keys[n - 1]), chance.choice([None, *keys[OTHER[n]]]))
        for n in range(COUNT)
        for key, unique in zip(keys[n], chance.sample(range(1, 5), 3), strict=True)
    }


def inserts(rows):
    columns = ("K", "U", "UP", "SIDE")
    return [insert(f"APP.{t}", dict(zip(columns, (k, *rest), strict=True))) for (t, k), rest in rows.items()]


def execute(box, name, sqls):
    with closing(box.site.connect(name)) as db:
        for sql in sqls:
            run(db, sql)
        db.commit()


def contents(box):
    with closing(box.site.connect(TARGET)) as db:
        tables = ((f"T{n}", db.execute(f"SELECT * FROM APP.T{n}").rows) for n in range(COUNT))
        return {(name, key): tuple(rest) for name, rows in tables for key, *rest in rows}


def script(kind):
    return [each.sql for each in statements(cards(Path(f"{SOURCE}.ASN.ASNTREP.{kind}").read_text()), "luw")]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1])
def test_twenty_tables_stopped_at_any_commit(box: Rehearsal, few_rows, seed):
    few_rows()
    chance = random.Random(seed)
    wanted, before = consistent(chance), consistent(chance)
    orphans = {("T3", 9): (9, 99, None), ("T4", 9): (9, 9, None)}
    source, target, keys = define(box)
    execute(box, SOURCE, source + inserts(wanted | orphans))
    execute(box, TARGET, target + inserts(before) + keys)

    def repair(parm):
        report = box.run("ASNTREP", f"DB={SOURCE} ALLOW=STOPPED LIVE=N COMMIT_COUNT=8 {parm}", rc=8)
        assert left_keys(report) == set(orphans)

    repair("")
    forward, undo = script("SQL"), script("BAK")
    commits = [n for n, sql in enumerate(forward, 1) if sql == "COMMIT"]
    assert len(commits) > 2
    for stop in [*chance.sample(commits, 2), commits[-1]]:
        execute(box, TARGET, forward[:stop])
        assert (contents(box) == wanted) == (stop == commits[-1])
        execute(box, TARGET, undo)
        assert contents(box) == before
    execute(box, TARGET, forward[: chance.choice(commits)])
    repair("RUNNOW=Y")
    assert contents(box) == wanted
