"""These run on Windows, by `make test`. Elsewhere tests/e2e/test_wine.py runs them under Wine."""

import sys

import pytest

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with a space and an accent in its path."""
    path = tmp_path / "Zoë's bots"
    path.mkdir()
    monkeypatch.chdir(path)
    return path
