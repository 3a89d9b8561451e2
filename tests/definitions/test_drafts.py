"""The differ, used with no ASNCLP script and no file."""

import pytest

from asnutil.control import rows
from asnutil.control.model import ReceiveEnd, SendEnd
from asnutil.control.sides import QAPP, QCAP
from asnutil.db2.database import run
from asnutil.definitions import shapes, subscribing
from asnutil.definitions.draft import Draft
from asnutil.definitions.planned_catalog import PlannedCatalog
from asnutil.definitions.routes import Route
from asnutil.definitions.targets import WantedTarget
from tests.support.rehearsal import Rehearsal

WIDTH = 120  # more columns than one INSERT takes


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = Rehearsal(tmp_path / "sandbox")
    site.subsystem("DB2A", "luw")
    site.control_tables("QCAP")
    site.control_tables("QAPP")
    site.sql(f"CREATE TABLE A.T (ID INT NOT NULL PRIMARY KEY{''.join(f', C{n} DATE' for n in range(WIDTH - 1))})")
    connection = site.site.connect("DB2A")
    yield connection
    connection.close()


def subscribed(db):
    catalog = PlannedCatalog(db)
    capture, apply = (Draft(catalog.survey("ASN").control(side, "ASN"), catalog) for side in (QCAP, QAPP))
    capture.define(capture.queues, SendEnd("M", "Q", "Q", heartbeat_interval=0))
    apply.define(apply.queues, ReceiveEnd("M", "Q", "Q", "A", db.server, db.name, "ASN"))
    route, source = Route("M", capture, apply), catalog.existing(("A", "T"))
    name = subscribing.Names().subscription(route, source, ("B", "T"))
    subscribing.subscribe(
        route, name, shapes.shape(source), WantedTarget(("B", "T")), {"ERROR_ACTION": "D"}, pytest.fail
    )
    return route


def test_a_table_is_subscribed_once_and_the_undo_takes_it_back(db):
    route = subscribed(db)
    plans = [draft.plan("Subscribe A.T.") for draft in (route.apply, route.capture)]
    for plan in plans:
        for step in plan.steps:
            run(db, step.sql)
    [sent], [received] = (
        rows.capture_halves(route.capture.control).values(),
        rows.apply_halves(route.apply.control).values(),
    )
    assert (sent.name, sent.key, len(sent.columns)) == ("T0001", ("ID",), WIDTH)
    assert (received.target, received.error_action, len(received.columns)) == (("B", "T"), "D", WIDTH)
    again = subscribed(db)
    assert not again.capture.plan("").has_work and not again.apply.plan("").has_work
    for plan in plans:
        for step in plan.undo:
            run(db, step.sql)
    assert not rows.capture_halves(route.capture.control) and not rows.receive_ends(route.apply.control)
