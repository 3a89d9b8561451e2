"""The real ibm_db wheels, the oldest that we support and the newest, over a stand-in for the CLI library."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.db2.real_driver_checks import CHECKS

ROOT = Path(__file__).parents[2]
OLDEST = ROOT / "build" / "ibm_db_oldest"  # .ci/run installs it


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("it needs Linux and a C compiler")
    path = tmp_path_factory.mktemp("cli") / "cli_stand_in.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, ROOT / "tests/support/cli_stand_in.c"], check=True)
    return path


@pytest.mark.parametrize("wheel", ["oldest", "newest"])
def test_text_values_and_errors_cross_the_real_driver_whole(library, wheel):
    if not (OLDEST.is_dir() if wheel == "oldest" else importlib.util.find_spec("ibm_db")):
        missing(f"the {wheel} ibm_db is not installed; see .ci/run")
    folders = [OLDEST, ROOT] if wheel == "oldest" else [ROOT]
    done = subprocess.run(
        [sys.executable, "-m", "tests.db2.real_driver_checks", library],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders))},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    version, *passed = done.stdout.split()
    assert passed == [check.__name__ for check in CHECKS]
    assert version.startswith("3.2.") == (wheel == "oldest")
