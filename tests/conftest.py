import gc
import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More than the cores, because many tests wait for a process or a clock."""
    return min(os.cpu_count() + 1, 8)


def pytest_collection_modifyitems(items):
    # It takes minutes, and were it last, the other workers would stand idle.
    items.sort(key=lambda item: item.name != "test_on_windows")
    # A collection of all that the tests import would hold up the threads that play against a clock.
    gc.freeze()


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep the tokens that tests make out of the user's own files, and the user's settings out of tests."""
    for name in [name for name in os.environ if name.startswith("FISHPOND_") and "TEST" not in name]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("FISHPOND_HOME", str(tmp_path_factory.mktemp("home")))
