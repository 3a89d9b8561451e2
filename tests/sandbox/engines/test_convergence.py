"""Whatever the order of turns, stops and restarts, a loaded target ends equal to its source."""

import random
from contextlib import closing, suppress

import pytest

from asnutil.db2.database import SqlError
from asnutil.sandbox.engines.engine import StartOptions
from asnutil.sandbox.engines.store import EngineId
from asnutil.sandbox.engines.turns import Engines

CAPTURE, APPLY = EngineId("QCAP", "A", "ASN"), EngineId("QAPP", "B", "ASN")
CHANGES = (
    "INSERT INTO APP.T VALUES ({0}, 'new', {1})",
    "UPDATE APP.T SET N = {1} WHERE ID = {0}",
    "UPDATE APP.T SET ID = {1} WHERE ID = {0}",
    "UPDATE APP.T SET ID = 9 - ID, A = 'turn{0}'",
    "UPDATE APP.T SET A = 'to{1}' WHERE ID < {0}",
    "DELETE FROM APP.T WHERE ID = {0}",
)
SIGNAL = "INSERT INTO ASN.IBMQREP_SIGNAL (SIGNAL_TYPE, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN) VALUES ('CMD', '{}', 'S')"


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_turns(sites, seed):
    chance, clock = random.Random(seed), sites.box.site.clock
    for db in "AB":
        sites.sql(db, "CREATE UNIQUE INDEX APP.SECOND_KEY ON APP.T (N)")
    sites.subscribe('SEARCH CONDITION "WHERE :ID <> 5"')
    with Engines(clock.sandbox) as engines, closing(sites.box.site.connect("A")) as source:
        engines.start(CAPTURE)
        engines.start(APPLY)
        began = clock.moment()
        for _ in range(200):
            roll = chance.random()
            if roll < 0.45:
                with suppress(SqlError):  # a duplicate key
                    source.execute(chance.choice(CHANGES).format(chance.randrange(10), chance.randrange(10)))
                source.commit() if chance.random() < 0.9 else source.rollback()
            elif roll < 0.9:
                engines.turn(chance.choice([CAPTURE, APPLY]))
            elif roll < 0.93:
                engines.hold("AB", chance.random() < 0.4)
            elif roll < 0.95:
                source.execute(SIGNAL.format("CAPSTOP"))
                source.execute(SIGNAL.format("CAPSTART"))
                source.commit()
            else:
                engine = chance.choice([CAPTURE, APPLY])
                engines.command(engine, "STOP")
                engines.start(engine, StartOptions(lsn=began) if engine == CAPTURE and roll > 0.99 else StartOptions())
        engines.hold("AB", False)
        engines.settle()
    assert sites.states() == "AA" and not sites.control("B", "EXCEPTIONS", "REASON, TEXT")
    assert sites.rows("B") == [row for row in sites.rows("A") if row[0] != 5]
