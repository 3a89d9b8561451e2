"""Where the platforms differ, and the sandbox must not be kinder than Db2."""

import hashlib
import signal

import pytest

from asnutil.db2 import catalog
from asnutil.db2.catalog import Selection
from asnutil.db2.dialect import dialect
from asnutil.db2.model import Placement, Trigger
from asnutil.db2.sql import identifier, literal

ALL, T = Selection(), ("SANDBOX", "T")


@pytest.mark.parametrize("value", ["\0", "\0\0", "a\0 b", "\0\n"])
def test_low_values_arrive(sql, value):
    sql(
        f"CREATE TABLE T (C CHAR(4), V VARCHAR(4)); "
        f"INSERT INTO T VALUES ({literal(value)}, {literal(value)}), ('', ' ')"
    )
    assert sql(f"SELECT * FROM T WHERE C = {literal(value)} AND V = {literal(value)}") == [(value.ljust(4), value)]
    assert sql("VALUES CHR(0)") == [("\0" if sql.platform == "zos" else " ",)]


def test_zos_takes_a_types_own_default_only_without_a_value(zos):
    types = ["CLOB(9)", "BLOB(9)", "VARBINARY(9)", "TIMESTAMP(9) WITH TIME ZONE"]
    assert {zos.code(f"CREATE TABLE T (C {type} DEFAULT '')") for type in types} == {-574}
    zos(f"CREATE TABLE T ({', '.join(f'C{n} {type} NOT NULL WITH DEFAULT' for n, type in enumerate(types))})")
    table = catalog.tables(zos.db, ALL)[T]
    [step] = dialect("zos").create_table(table._replace(name="U"), Placement())
    assert "TIMESTAMP(9) WITH TIME ZONE" in step.sql and zos(step.sql) == []
    assert catalog.tables(zos.db, ALL)["SANDBOX", "U"].columns == table.columns


def test_a_pending_change_blocks_a_new_column(zos):
    zos("CREATE TABLESPACE S IN D; CREATE TABLE T (K INT) IN D.S; ALTER TABLESPACE D.S LOCKSIZE ROW BUFFERPOOL BP1")
    assert catalog.pending_changes(zos.db, ALL) == {}
    assert zos.code("ALTER TABLESPACE D.S DSSIZE 8 G BUFFERPOOL BP32K; ALTER TABLE T ADD V INT") == -20385
    assert catalog.pending_changes(zos.db, ALL) == {T: ["BUFFERPOOL", "DSSIZE"]}
    zos("ALTER TABLESPACE D.S DROP PENDING CHANGES; ALTER TABLE T ADD V INT")


def test_range_partitions(zos):
    zos("CREATE TABLE T (K INT) PARTITION BY (K) (PARTITION 1 ENDING AT (9), PARTITION 2 ENDING AT (99))")
    zos("ALTER TABLE T ADD PARTITION ENDING AT (MAXVALUE)")
    assert zos("SELECT TYPE, PARTITIONS FROM SYSIBM.SYSTABLESPACE") == [("R", 3)]
    assert zos.code("ALTER TABLE T ROTATE PARTITION FIRST TO LAST ENDING AT (999) RESET") == -142


def test_a_peer_to_peer_trigger_is_catalogued(luw):
    luw('CREATE TABLE T (K INT, "ibmqrepVERTIME" TIMESTAMP, "ibmqrepVERNODE" SMALLINT)')
    luw.db.execute(
        "CREATE TRIGGER BT NO CASCADE BEFORE UPDATE ON T REFERENCING OLD AS O NEW AS N FOR EACH ROW MODE DB2SQL "
        'WHEN (N."ibmqrepVERTIME" = O."ibmqrepVERTIME") BEGIN ATOMIC SET N."ibmqrepVERNODE" = 4; END'
    )
    assert catalog.triggers(luw.db, ALL) == {T: [Trigger("SANDBOX", "BT", "B", "U")]}


def test_what_only_one_platform_has(session):
    zos = session("zos")
    assert zos("SELECT HASH_MD5('a') FROM SYSIBM.SYSDUMMYU") == [(hashlib.md5(b"a").digest(),)]
    assert zos.code("SELECT * FROM (VALUES 1, 2) AS T (K)") == -104
    assert identifier("SYSTIMESTAMP") == '"SYSTIMESTAMP"'


def test_running_totals(luw):
    over = "OVER (ORDER BY K DESC ROWS UNBOUNDED PRECEDING)"
    items = f"SUM(DECIMAL(K, 31)) {over}, COUNT(*) {over}, ROW_NUMBER() OVER (ORDER BY K)"
    query = f"SELECT {items} FROM (VALUES 1, 9, 10) T (K)"
    assert luw(f"{query} ORDER BY 2") == [("10", 1, 3), ("19", 2, 2), ("20", 3, 1)]


@pytest.mark.parametrize("step", ["N", "LENGTH(UPPER(CHAR(N)))"])
def test_a_signal_ends_an_endless_query(luw, step):
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
            luw(f"WITH R (N) AS (VALUES 1 UNION ALL SELECT {step} FROM R) SELECT COUNT(*) FROM R")
    finally:
        signal.signal(signal.SIGVTALRM, previous)
