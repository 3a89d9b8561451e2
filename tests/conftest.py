import pytest
from hypothesis import HealthCheck, settings

from tests.support.rehearsal import Rehearsal

pytest_plugins = ["tests.support.network", "tests.support.replication"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="one case of each test that is not marked slow")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        first_cases = {}
        for item in items:
            if not item.get_closest_marker("slow"):
                first_cases.setdefault(item.nodeid.partition("[")[0], item)
        items[:] = first_cases.values()


@pytest.fixture
def box(tmp_path, monkeypatch):
    """An empty sandbox, and a working directory beside it."""
    monkeypatch.chdir(tmp_path)
    return Rehearsal(tmp_path / "sandbox")
