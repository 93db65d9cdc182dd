"""A real Dask scheduler and its workers, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from .command import lacking
from .seasons import eventually

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """Each worker has a folder and a cache of its own, as on another machine."""

    def __init__(self, folder, stack):
        self.folder, self._stack, self.workers = folder, stack, []
        found = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", found)
        eventually(lambda: found.exists() and found.read_text().endswith("}"))
        self.address = json.loads(found.read_text())["address"]

    def add_worker(self, **env):
        name = f"worker-{len(self.workers)}"
        self.workers.append(self._start(name, "worker", self.address, "--nthreads", "1", "--no-nanny", **env))
        eventually(lambda: "Registered to" in (self.folder / name / "log").read_text())
        return self.workers[-1]

    def _start(self, name, kind, *args, **env):
        home = self.folder / name
        home.mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *map(str, args), *_LOOPBACK]
        env = os.environ | {"FISHPOND_HOME": str(home), "DASK_TEMPORARY_DIRECTORY": str(home)} | env
        with (home / "log").open("w") as log:
            process = self._stack.enter_context(subprocess.Popen(command, cwd=home, env=env, stderr=log))
        self._stack.callback(process.kill)
        return process


@contextmanager
def cluster(folder, workers=2):
    try:
        import distributed  # noqa: F401
    except ImportError:
        lacking("Dask is not installed")
    folder.mkdir()
    with ExitStack() as stack:
        running = Cluster(folder, stack)
        for _ in range(workers):
            running.add_worker()
        yield running
