"""Running small scripts as confined bots, and running fishpond as an unprivileged user."""

import json
import os
import sys
from pathlib import Path

import pytest

from fishpond_server.process import Log
from fishpond_server.projects.building import build
from fishpond_server.projects.launching import launch
from fishpond_server.projects.program import Confinement
from fishpond_server.projects.resolving import resolve

from .command import ROOT, need
from .folders import write

SANDBOX = Confinement(sandbox=True)
NOBODY = 65534


@pytest.fixture
def bubblewrap():
    if sys.platform != "linux":
        pytest.skip("the sandbox needs Linux")
    need("bwrap")


def script_bot(folder, source, toml=""):
    """A bot that runs `source` with Python, and never connects."""
    run = json.dumps([sys.executable, "-c", "exec(open('script.py').read())"])
    return write(folder, {"bot.toml": f"run = {run}\n{toml}", "script.py": source})


async def run_bot(folder, confinement=SANDBOX, **options):
    """Build a bot and run it to its end. Returns its process and all that it printed."""
    program = await build(resolve(str(folder), confinement=confinement))
    log = Log(Path(os.environ["FISHPOND_HOME"]), "pike").path
    log.write_text("")
    async with launch(program, port=4000, name="pike", token="t" * 16, logs=log.parent, **options) as process:
        await process.wait()
    return process, log.read_text()


def unprivileged(folder):
    """Words that run a command as a user who is not root, and who owns `folder`."""
    if os.geteuid():
        return []
    need("setpriv")
    for path in (folder, *folder.rglob("*")):
        os.chown(path, NOBODY, NOBODY, follow_symlinks=False)
    # Python may be in root's home. In a mount namespace of the command's own, the way to it is opened.
    needed = [Path(path).resolve() for path in (sys.base_prefix, ROOT, sys.prefix, folder)]
    closed = {parent for path in needed for parent in path.parents if not parent.stat().st_mode & 0o001}
    words = ["bwrap", "--dev-bind", "/", "/", "--cap-add", "ALL", "--die-with-parent"]
    words += [word for path in sorted(closed) for word in ("--tmpfs", path)]
    words += [word for path in needed for word in ("--dir", path.parent, "--bind", path, path)]
    user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all"]
    return [*map(str, words), "setpriv", *user, "env", f"HOME={folder}", f"FISHPOND_HOME={folder}/.fishpond"]
