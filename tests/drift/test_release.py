"""A release in a running sandbox."""

import shlex

import pytest

PARENT = "CREATE TABLE APP.Z_ORDER (ID INTEGER NOT NULL PRIMARY KEY, T_ID INTEGER REFERENCES APP.T)"
CHILD = "CREATE TABLE APP.A_LINE (ID INTEGER NOT NULL PRIMARY KEY, ORDER_ID INTEGER NOT NULL REFERENCES APP.Z_ORDER)"
OTHER = "CREATE TABLE APP.U (ID INTEGER NOT NULL PRIMARY KEY, OLD_CODE CHAR(2) NOT NULL, KEPT INTEGER)"
RELEASE = [
    "ALTER TABLE APP.T ADD COLUMN EXTRA VARCHAR(10)",
    "ALTER TABLE APP.T ALTER COLUMN A SET DATA TYPE VARCHAR(40)",
    "ALTER TABLE APP.T ALTER COLUMN N SET DATA TYPE BIGINT",
    "ALTER TABLE APP.U DROP COLUMN OLD_CODE RESTRICT",
    "ALTER TABLE APP.U ADD COLUMN NEW_CODE CHAR(4) NOT NULL WITH DEFAULT 'NONE'",
    PARENT,
    CHILD,
]


def run_scripts(sites, report):
    for script in report.result["scripts"]:
        sites.run("ASNSQL", f"DB={script['db']}", sites.box.site.files().read(script["name"]), rc=0)


def actions(report):
    return [(script["db"], step["action"]) for script in report.result["scripts"] for step in script["steps"]]


@pytest.mark.slow
@pytest.mark.parametrize(("sites", "at_once"), [("zos 1140.103", False), ("luw 1140.103", True)], indirect=["sites"])
def test_after_the_scripts_and_the_named_repair_all_is_equal(sites, at_once, tmp_path):
    is_luw = at_once
    for db in "AB":
        sites.sql(db, OTHER)
    sites.sql("A", "INSERT INTO APP.U VALUES (1, 'X', 1)")
    sites.subscribe()
    sites.subscribe(table="APP.U", name="U")
    sites.start()
    numbers = iter(range(10, 99))

    def drift(more="", rc=8):
        n = next(numbers)
        sites.sql("A", f"INSERT INTO APP.T (ID, A, N) VALUES ({n}, 'flow', {n})", f"UPDATE APP.U SET KEPT = {n}")
        return sites.run("ASNQDRFT", f"DB=A TABLES=APP.* ALLOW=DELETES {more}", rc=rc)

    assert drift(rc=0).result["findings"] == []

    (tmp_path / "release.sql").write_text(";\n".join(RELEASE) + ";\n")
    ahead = drift(f'DDL="{tmp_path}/release.sql"')
    assert actions(ahead) == [("B", "widen column")] * 2 + [("B", "reorganise")] * is_luw
    assert {"ASNU547E", "ASNU911W", "ASNU912E", "ASNU926E"} <= set(ahead.ids) and "ASNU956W" not in ahead.ids
    run_scripts(sites, ahead)

    reorgs = [f"REORG TABLE APP.{table}" for table in "TU"] * is_luw
    sites.box.sql(";\n".join([*RELEASE, "COMMIT", *reorgs]), "A")
    sites.sql("A", f"UPDATE APP.T SET EXTRA = 'early', A = '{'w' * 40}', N = 5000000000 WHERE ID = 1")
    sites.sql("A", "INSERT INTO APP.Z_ORDER VALUES (1, 1)", "INSERT INTO APP.A_LINE VALUES (1, 1)")
    if at_once:
        last = drift("RUNNOW=Y", rc=4)
    else:
        first = drift()
        assert {db for db, _ in actions(first)} == {"B"}
        run_scripts(sites, first)
        last = drift()
        assert {db for db, _ in actions(last)} == {"A"} and not {"ASNU900E", "ASNU539W"} & set(last.ids)
        run_scripts(sites, last)
    starts = [s["subject"] for s in last.result["scripts"][-1]["steps"] if s["action"] == "signal CAPSTART"]
    assert starts == ["U", "Z_ORDER0001", "A_LINE0001"]

    assert sites.rows("A") != sites.rows("B")
    [repair] = [each for each in last.result["findings"] if each["id"] == "ASNU955W"]
    code, output = sites.box.command(*shlex.split(repair["remedy"].partition(": ")[2]))
    assert code == 0, output

    sites.sql("A", "INSERT INTO APP.A_LINE VALUES (2, 1)", "INSERT INTO APP.U VALUES (2, 2, 'NEW')")
    sites.sql("A", "UPDATE APP.T SET EXTRA = 'late' WHERE ID = 2")
    second = drift(rc=0)
    assert second.result["findings"] == second.result["scripts"] == second.result["later"] == []
    for table in ("APP.T", "APP.Z_ORDER", "APP.A_LINE"):
        assert sites.rows("A", table) == sites.rows("B", table)
    kept = "SELECT ID, KEPT, NEW_CODE FROM APP.U ORDER BY ID"
    assert sites.sql("A", kept) == sites.sql("B", kept)
    assert len(sites.sql("B", "SELECT OLD_CODE FROM APP.U")) == 2
