"""The life of a schema of control tables, by the product's own jobs: create, upgrade, verify, define, fall back."""

from asnutil.control.sides import SIDES
from asnutil.control.state import Survey
from asnutil.control.topology import Address, Topology
from asnutil.db2 import catalog
from asnutil.messages import REFUSED, WARNING
from asnutil.programs.ivp.probe import MIGRATION, Probe, expect
from asnutil.programs.ivp.rig import Rig
from asnutil.programs.shared.migration_keywords import BUILTIN, REFERENCE

_DEFINITIONS = """ASNCLP SESSION SET TO Q REPLICATION;
SET SERVER CAPTURE TO DB {db};
SET SERVER TARGET TO DB {db};
SET CAPTURE SCHEMA SOURCE {schema};
SET APPLY SCHEMA {schema};
CREATE REPLQMAP IVP_MAP USING ADMINQ "IVP.ADMINQ" RECVQ "IVP.DATAQ" SENDQ "IVP.DATAQ";
CREATE QSUB USING REPLQMAP IVP_MAP (SUBNAME IVP_SUB {schema}.IVP_SOURCE
  OPTIONS SEARCH CONDITION "WHERE :ID > 0"
  TARGET NAME {schema}.IVP_TARGET {placement});
"""
_SOURCE_COLUMNS = (
    "ID INTEGER NOT NULL PRIMARY KEY, NAME VARCHAR(20) NOT NULL WITH DEFAULT 'NONE', "
    "MADE TIMESTAMP NOT NULL WITH DEFAULT, NOTE CLOB(1M) NOT NULL WITH DEFAULT"
)


def reference(rig: Rig) -> str:
    return rig.job.parameters.get(REFERENCE) or BUILTIN


def _migrate(rig: Rig, command: str, **parameters: object) -> None:
    """With the parameters of a job that may create tables."""
    scratch = rig.scratch
    common = {"SCHEMA": scratch.schema, "DATABASE": scratch.database, "REFERENCE": reference(rig), "RUNNOW": "Y"}
    rig.run(command, "", WARNING, **common, **parameters)


def _expect_level(rig: Rig, level: str) -> None:
    schema = rig.scratch.schema
    survey = Survey(rig.db, [schema])
    for side in SIDES.values():
        expect(f"{side.engine}'s ARCH_LEVEL", survey.control(side, schema).parms["ARCH_LEVEL"], level)


def _create(rig: Rig) -> None:
    _migrate(rig, "ASNQCTLZ QCAP QMGR=IVP RESTARTQ=IVP.RESTARTQ ADMINQ=IVP.ADMINQ CONTROL_TABLE_LEVEL=1021")
    _migrate(rig, "ASNQCTLZ QAPP QMGR=IVP CONTROL_TABLE_LEVEL=1021")
    _expect_level(rig, "1021")


def _upgrade(rig: Rig) -> None:
    early = rig.run("ASNV1140", up_to=REFUSED, SCHEMA=rig.scratch.schema, REFERENCE=reference(rig))
    expect("the code of ASNV1140 at 1021", early.rc, REFUSED)
    _migrate(rig, "ASNQ1140")
    _expect_level(rig, "1140")


def _verify(rig: Rig) -> None:
    rig.run("ASNV1140", SCHEMA=rig.scratch.schema, REFERENCE=reference(rig))


def _define(rig: Rig) -> None:
    scratch = rig.scratch
    many = ", ".join(f"C{n} SMALLINT" for n in range(60))  # so that ASNCLP writes its longest INSERT
    scratch.create_table("IVP_SOURCE", f"{_SOURCE_COLUMNS}, {many}")
    placement = scratch.database and f"IN DB {scratch.database}"
    script = _DEFINITIONS.format(db=rig.db.name, schema=scratch.schema, placement=placement)
    rig.run("ASNCLP RUNNOW=Y", script)
    expect("the servers that a second run changed", rig.run("ASNCLP RUNNOW=Y", script).changed, [])

    topology = Topology(rig.job.database, Address(rig.db.name, scratch.schema))
    halves = [(sub.capture, sub.apply) for sub in topology.subscriptions(topology.capture())]
    expect("the keys of both halves", [half and half.key for pair in halves for half in pair], [("ID",), ("ID",)])
    tables = {table.name: table for table in catalog.tables(rig.db, scratch.selection).values()}
    expect("DATA CAPTURE on the source", tables["IVP_SOURCE"].data_capture, True)
    expect("the target's columns", list(tables["IVP_TARGET"].columns), list(tables["IVP_SOURCE"].columns))


def _fall_back(rig: Rig) -> None:
    rig.run("ASNQFALL RUNNOW=Y", SCHEMA=rig.scratch.schema)
    _expect_level(rig, "1021")


PROBES = (
    Probe("job.create", _create, f"{MIGRATION}, ASNCLP"),
    Probe("job.upgrade", _upgrade, "ASNCATM, ASNQ1140, ASNV1140", needs="job.create"),
    Probe("job.verify", _verify, "ASNCATM, ASNQ1140, ASNV1140", needs="job.upgrade"),
    Probe("job.asnclp", _define, "ASNCLP", needs="job.create"),
    Probe("job.fallback", _fall_back, "ASNQFALL", needs="job.upgrade"),
)
