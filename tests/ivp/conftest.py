import tempfile

import pytest

from asnutil.programs.ivp import suite


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """The folder of temporary files, which the suite must leave empty."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def probing(box, monkeypatch):
    """Runs the suite with just the probes whose names start so. The report gets each one's `status`."""
    every = suite.PROBES

    def run(*starts, parm="DB=DB2A", rc=0):
        monkeypatch.setattr(suite, "PROBES", [probe for probe in every if probe.name.startswith(starts)])
        report = box.run("ASNIVP", f"SUITE SCRATCH=IVP {parm}", rc=rc)
        report.status = {check["name"]: check["status"] for check in report.result.get("checks", ())}
        return report

    return run
