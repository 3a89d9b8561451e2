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


@pytest.fixture
def box(tmp_path, monkeypatch):
    """An empty sandbox, and a working directory beside it."""
    monkeypatch.chdir(tmp_path)
    return Rehearsal(tmp_path / "sandbox")
