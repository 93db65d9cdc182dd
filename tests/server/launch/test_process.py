import signal
import subprocess
import sys

import pytest
import trio

from fishpond_protocol.errors import UserError
from fishpond_server.process.output import LOG_BYTES
from fishpond_server.projects.building import build
from fishpond_server.projects.launching import launch
from fishpond_server.projects.resolving import resolve
from tests.rig.processes import running, until

WHERE = {"host": "127.0.0.1", "port": 9, "name": "pike", "token": "t" * 16}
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


def script(folder, source, *words):
    (folder / "script.py").write_text(source)
    return resolve(" ".join([sys.executable, str(folder / "script.py"), *words]), folder)


def project(folder, build_script, extra=""):
    (folder / "bot.toml").write_text(f'build = "sh make.sh"\nrun = "./out/bot"\n{extra}')
    (folder / "make.sh").write_text(build_script)
    return folder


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
    program = script(tmp_path, "import os, sys\nprint(repr(sys.stdin.read()), dict(os.environ))")
    async with launch(program, **WHERE, log=tmp_path / "log", secrets=["77", "hunter2"]) as process:
        assert await process.wait() == 0
    said = (tmp_path / "log").read_text()
    assert said.startswith("'' ") and "'FISHPOND_NAME': 'pike'" in said and "'FISHPOND_PORT': '9'" in said
    assert [name for name in ours if f"'{name}'" in said] == ["COLUMNS"]


async def test_a_flood_of_output_is_bounded_and_its_end_is_kept(tmp_path):
    source = (
        "import os, sys\nprint('x' * 9_000_000)\nprint('\\x1b[31mlast\\x07', file=sys.stderr)\nos.abort()"
    )
    async with launch(script(tmp_path, source), **WHERE, log=tmp_path / "log") as process:
        assert await process.wait() == -signal.SIGABRT
    assert process.stderr_tail() == "last?"
    assert LOG_BYTES // 2 <= (tmp_path / "log").stat().st_size <= LOG_BYTES
    assert b"last" in (tmp_path / "log").read_bytes()


async def test_leaving_the_block_ends_every_descendant(tmp_path):
    with pytest.raises(UserError, match="the caller's own"):
        async with launch(script(tmp_path, FAMILY), **WHERE):
            await trio.to_thread.run_sync(until, (tmp_path / "ready").exists)
            assert len(running(tmp_path)) >= 3
            raise UserError("the caller's own")
    assert running(tmp_path) == []


async def test_a_bot_that_exits_takes_its_descendants_along(tmp_path):
    async with launch(script(tmp_path, FAMILY, "quit"), **WHERE) as process:
        assert await process.wait() == 3
        assert running(tmp_path) == []


def test_nothing_outlives_a_parent_that_is_killed_outright(tmp_path):
    (tmp_path / "script.py").write_text(FAMILY)
    parent = f"""
import trio
from fishpond_server.launch import launch, resolve
async def main():
    async with launch(resolve("{sys.executable} {tmp_path}/script.py"), **{WHERE}):
        await trio.sleep(100)
trio.run(main)
"""
    with subprocess.Popen([sys.executable, "-c", parent], cwd=tmp_path) as process:
        until((tmp_path / "ready").exists)
        process.kill()
    until(lambda: not running(tmp_path))


async def test_a_file_that_the_bot_saves_is_not_part_of_its_version(tmp_path):
    words = (tmp_path, "import os, sys\nopen(sys.argv[1], 'a').write('more')", "saved.txt")
    first = script(*words)
    for _ in range(2):
        async with launch(first, **WHERE) as process:
            await process.wait()
        assert script(*words).version == first.version
    (tmp_path / "saved.txt").write_text("the author's")
    assert script(*words).version != first.version


async def test_a_bot_is_built_only_when_it_has_to_be(tmp_path):
    make = "echo >> builds\nmkdir -p out\ncp make.sh out/bot\nchmod +x out/bot\necho $$ > generated.c\n"
    first = resolve(str(project(tmp_path, make)))

    async def builds():
        await build(resolve(str(tmp_path)))
        return len((tmp_path / "builds").read_text())

    async with trio.open_nursery() as nursery:
        nursery.start_soon(builds)
        nursery.start_soon(builds)
    (tmp_path / "saved.json").write_text("{}")
    assert await builds() == 1
    (tmp_path / "out/bot").unlink()
    assert await builds() == 2
    assert resolve(str(tmp_path)).version == first.version
    (tmp_path / "strategy.c").write_text("int depth;")
    assert (await builds(), await builds()) == (3, 3)


async def test_a_failed_build_shows_the_compiler_and_what_to_install(tmp_path):
    project(tmp_path, "echo 'bot.c:1: no msgpack.h' >&2; exit 1", 'install = "apt install libmsgpack-dev"')
    for _ in range(2):
        with pytest.raises(
            UserError, match=r"status 1.\n  bot.c:1: no msgpack.h\nIf the cause .*:\napt install"
        ):
            await build(resolve(str(tmp_path)))


@pytest.mark.parametrize("keys", ['build = "no-such-cc"\nrun = "./bot"', 'run = "no-such-cc bot.c"'])
async def test_a_missing_toolchain_is_named(tmp_path, keys):
    (tmp_path / "bot.toml").write_text(f'{keys}\ninstall = "Get it from its makers."')
    with pytest.raises(UserError, match=r"needs 'no-such-cc', which is not installed.*\nGet it from"):
        await build(resolve(str(tmp_path)))


async def test_a_script_with_no_first_line_is_told_so(tmp_path):
    (tmp_path / "bot.pl").write_text("print 1;")
    (tmp_path / "bot.pl").chmod(0o755)
    async with launch(resolve(str(tmp_path / "bot.pl")), **WHERE) as process:
        assert await process.wait() == 127
    assert "A script needs a #! line" in process.stderr_tail()
