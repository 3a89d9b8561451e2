"""Drives asnutil in a sandbox, as a user does."""

import contextlib
import io

from asnutil import cli, programs
from asnutil.site import Site


class Rehearsal:
    def __init__(self, path):
        self.path = path
        self.settings = {"ASNUTIL_SANDBOX": str(path)}
        self.site = Site(self.settings)

    def command(self, *args):
        """The return code and the output of asnutil ARGS."""
        out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
        with contextlib.redirect_stdout(out):
            rc = cli.dispatch([str(arg) for arg in args], self.site)
        return rc, out.buffer.getvalue().decode()

    def subsystem(self, name="DB2A", platform="zos"):
        rc, text = self.command("sandbox", "create", name, "--platform", platform)
        assert rc == 0, text

    def run(self, program, parm="", sysin="", rc=None):
        """The report of a job, which must end with rc (a code, or a tuple of them) and never with a defect."""
        report = programs.run(program, parm, sysin, self.site)
        report.text = "\n".join(report.lines)
        report.ids = [message.id for message in report.messages]
        assert report.rc in ((0, 4, 8, 12) if rc is None else rc if isinstance(rc, tuple) else (rc,)), report.text
        return report

    def sql(self, script, db="DB2A"):
        """The rows of the script's last query, if it has one."""
        rowsets = self.run("ASNSQL", f"DB={db}", script + "\n;", rc=0).result["rowsets"]
        return rowsets[-1]["rows"] if rowsets else None

    def control_tables(self, side, level="LATEST", db="DB2A", schema="ASN"):
        own = "".join(filter(str.isalnum, schema))[:30]
        queues = f"RESTARTQ={own}.RESTARTQ ADMINQ={own}.ADMINQ" if side == "QCAP" else ""
        parm = f"{side} DB={db} SCHEMA={schema} QMGR=QM1 {queues} CONTROL_TABLE_LEVEL={level} RUNNOW=Y"
        self.run("ASNQCTLZ", parm, rc=(0, 4))

    def data_set(self, name):
        return self.site.files().read(f"//'{name}'")
