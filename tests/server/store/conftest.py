import pytest

from fishpond_server.store import open_store
from tests.rig.postgres import postgres, postgres_url  # noqa: F401
from tests.rig.release import release  # noqa: F401


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """Where a store can be made, once for each kind of database."""
    return str(tmp_path / "pond.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def store(db):
    with open_store(db, create=True) as store:
        yield store


@pytest.fixture
def impatient(monkeypatch):
    """Stores opened from here on give up on a lock at once."""
    for module in ("sqlite", "postgres"):
        monkeypatch.setattr(f"fishpond_server.store.{module}.LOCK_SECONDS", 0.05)
