"""What a comparison costs the server. Nobody has seen Db2's access path for its ordered pass."""

from asnutil.messages import REFUSED
from asnutil.programs.ivp.awkward_values import queries
from asnutil.programs.ivp.probe import Fails, Probe, expect
from asnutil.programs.ivp.rig import Rig

_DOUBLINGS = 18
_SANDBOX_DOUBLINGS = 12  # its times say nothing of Db2's
_PARTS = 16
_SLACK = 2.0  # seconds that connecting, or a busy system, may add


def _ordered_pass(rig: Rig) -> str:
    doublings = _SANDBOX_DOUBLINGS if rig.job.site.sandbox else _DOUBLINGS
    rows = 2**doublings
    table = rig.scratch.create_table("IVP_COST", "ID INTEGER NOT NULL PRIMARY KEY, NAME VARCHAR(20)")
    rig.commit(f"INSERT INTO {table} VALUES (0, 'A ROW OF THE SUITE')")
    rig.commit(*(f"INSERT INTO {table} SELECT ID + {2**n}, NAME FROM {table}" for n in range(doublings)))

    part = _seconds(rig, table, below=rows // _PARTS)
    whole = _seconds(rig, table)
    figures = f"{rows:,} rows took {whole:.1f} s, and {rows // _PARTS:,} of them {part:.1f} s."
    if part > whole / 2 + _SLACK:
        raise Fails(f"A range of keys costs about as much as the table. {figures}")
    if whole > part * _PARTS * 3 + _SLACK:
        raise Fails(f"The time grows much faster than the rows. {figures}")
    return figures


def _seconds(rig: Rig, table: str, below: int | None = None) -> float:
    """To find one missing row."""
    start = rig.clock.seconds()
    found = rig.run(
        "ASNTDIFF", up_to=REFUSED, KEYTO=below or "", **queries(rig, table, f"{table} WHERE ID <> 7")
    ).result
    expect("the rows only in the source", found["source_only"], 1)
    expect("the method", found["pairs"][0]["method"], "checksums")
    return rig.clock.seconds() - start


PROBES = (Probe("compare.cost", _ordered_pass, "ASNTDIFF's run time on large tables"),)
