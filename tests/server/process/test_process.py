import signal
import subprocess
import sys

import pytest
import trio

from fishpond_protocol.errors import UserError
from fishpond_server.process.output import LOG_BYTES
from fishpond_server.projects import Confinement, build
from fishpond_server.projects.launching import launch
from fishpond_server.projects.resolving import resolve
from tests.rig.processes import running, until

WHERE = {"port": 9, "name": "pike", "token": "t" * 16}
# A child, and a daemon in a session of its own whose parent has gone. Both ignore SIGTERM.
FAMILY = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if not os.fork():
    if sys.platform == "linux":
        os.setsid()
    if os.fork():
        os._exit(0)
    open("ready", "w").close()
elif os.fork():
    while not os.path.exists("ready"):
        time.sleep(0.01)
    if "quit" in sys.argv:
        sys.exit(3)
time.sleep(100)
"""


async def script(folder, source, *words, secrets=()):
    (folder / "script.py").write_text(source)
    text = " ".join([sys.executable, str(folder / "script.py"), *words])
    return await build(resolve(text, folder, Confinement(secrets=secrets)))


async def test_a_bot_gets_its_variables_and_no_secrets(tmp_path, monkeypatch):
    ours = {
        "PGPASSWORD": "hunter2",
        "DATABASE_URL": "postgresql://me:hunter2@localhost/pond",
        "MAKEFLAGS": "ARGS=--seed=77",
        "MY_SEED": "77",
        "PW": "hunter2",
        "COLUMNS": "77",
    }
    for name, value in ours.items():
        monkeypatch.setenv(name, value)
    source = "import os, sys\nprint(repr(sys.stdin.read()), dict(os.environ), flush=True)\nos._exit(0)"
    program = await script(tmp_path, source, secrets=("77", "hunter2"))
    async with launch(program, **WHERE, logs=tmp_path) as process:
        assert await process.wait() == 0
    said = (tmp_path / "pike.log").read_text()
    assert said.startswith("'' ") and "'FISHPOND_NAME': 'pike'" in said and "'FISHPOND_PORT': '9'" in said
    assert [name for name in ours if f"'{name}'" in said] == ["COLUMNS"]


async def test_a_flood_of_output_is_bounded_and_its_end_is_kept(tmp_path):
    source = (
        "import os, sys\nprint('x' * 9_000_000)\nprint('\\x1b[31mlast\\x07', file=sys.stderr)\nos.abort()"
    )
    async with launch(await script(tmp_path, source), **WHERE, logs=tmp_path) as process:
        assert await process.wait() == -signal.SIGABRT
    assert process.stderr_tail() == "last?"
    assert LOG_BYTES // 2 <= (tmp_path / "pike.log").stat().st_size <= LOG_BYTES
    assert b"last" in (tmp_path / "pike.log").read_bytes()


async def test_leaving_the_block_ends_every_descendant(tmp_path):
    with pytest.raises(UserError, match="the caller's own"):
        async with launch(await script(tmp_path, FAMILY), **WHERE):
            await trio.to_thread.run_sync(until, (tmp_path / "ready").exists)
            assert len(running(tmp_path)) >= 3
            raise UserError("the caller's own")
    assert running(tmp_path) == []


async def test_a_bot_that_exits_takes_its_descendants_along(tmp_path):
    async with launch(await script(tmp_path, FAMILY, "quit"), **WHERE) as process:
        assert await process.wait() == 3
        assert running(tmp_path) == []


def test_nothing_outlives_a_parent_that_is_killed_outright(tmp_path):
    (tmp_path / "script.py").write_text(FAMILY)
    parent = f"""
import trio
from fishpond_server.projects import build, launch, resolve
async def main():
    async with launch(await build(resolve("{sys.executable} {tmp_path}/script.py")), **{WHERE}):
        await trio.sleep(100)
trio.run(main)
"""
    with subprocess.Popen([sys.executable, "-c", parent], cwd=tmp_path) as process:
        until((tmp_path / "ready").exists)
        process.kill()
    until(lambda: not running(tmp_path))
