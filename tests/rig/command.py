"""Running `fishpond` as its users do."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FISHPOND = [sys.executable, "-m", "fishpond_clients"]


def fishpond(*args, status=0, timeout=180, **options):
    """Run a command to its end, and check its exit status (None: any) and that it showed no traceback."""
    if "--bots" in args and "--no-sandbox" not in args:
        need("bwrap")
    done = subprocess.run(
        [*FISHPOND, *map(str, args)], capture_output=True, text=True, timeout=timeout, **options
    )
    assert status is None or done.returncode == status, (
        f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    )
    if status == 2:
        assert "Traceback" not in done.stderr
    # A bot's own traceback may be shown, but never one of a child process that outlives the command.
    assert "run_as_child" not in done.stderr, done.stderr
    return done


class Served:
    """A running `fishpond serve`: its `process`, `port`, `web` address and `log()`."""

    def __init__(self, process, log):
        self.process, self._log, self.web = process, log, None
        for line in process.stdout:
            if found := re.fullmatch(r"web on (\S+)\n", line):
                self.web = found[1]
            if found := re.fullmatch(r"listening on \S+:(\d+)\n", line):
                self.port = int(found[1])
                self.address = f"127.0.0.1:{self.port}"
                return
        raise AssertionError(f"the server did not start:\n{self.log()}")

    def log(self):
        return self._log.read_text()


@contextmanager
def serve(folder, *args, port=0, command=FISHPOND, **options):
    """`fishpond serve` in `folder`, and so on `folder/fishpond.db` unless `args` say otherwise."""
    log = Path(folder) / "serve.log"
    command = [*command, "serve", "--port", str(port), *map(str, args)]
    with (
        log.open("a") as errors,
        subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=errors, text=True, **options
        ) as process,
    ):
        try:
            yield Served(process, log)
        finally:
            # A second signal stops the server without waiting for running matches.
            for _ in range(100):
                process.terminate()
                try:
                    process.wait(0.2)
                    break
                except subprocess.TimeoutExpired:
                    continue
            process.kill()


def lacking(reason):
    """Skip a test on a user's machine, and fail it in CI, which installs everything."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            lacking(f"{program} is not installed")
