import pytest

from fishpond_server.store import open_store


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "fishpond.db", create=True) as store:
        yield store
