"""The released code, from the repository's history, to run beside today's."""

import io
import os
import subprocess
import sys
import tarfile

import pytest

from .command import ROOT, lacking, need

#: By the format of its store.
RELEASES = {1: "cd207b6", 2: "57d808d"}
PACKAGES = ("protocol", "bots", "server", "clients")


class Release:
    """`python` and `fishpond` are commands that run it."""

    def __init__(self, format, folder):
        need("git")
        self.format, commit = format, RELEASES[format]
        archive = subprocess.run(["git", "archive", commit, *PACKAGES], cwd=ROOT, capture_output=True)
        if archive.returncode:
            lacking(f"this checkout does not have commit {commit}")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        path = os.pathsep.join(str(folder / package) for package in PACKAGES)
        self.python = ["env", f"PYTHONPATH={path}", sys.executable]
        self.fishpond = [*self.python, "-m", "fishpond_clients"]
        where = [*self.python, "-c", "import fishpond_server; print(fishpond_server.__file__)"]
        assert subprocess.check_output(where, text=True).startswith(str(folder))


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory):
    return Release(request.param, tmp_path_factory.mktemp("release"))
