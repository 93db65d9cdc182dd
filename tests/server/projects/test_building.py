"""In any language, and from any system, the sources in a bot's folder are what is built and played."""

import os
import subprocess
import sys

import pytest
import trio

from fishpond_clients.check.faults import Fault
from fishpond_protocol.errors import UserError
from fishpond_server.projects import Confinement, build
from fishpond_server.projects.resolving import resolve
from fishpond_server.system.files import cache_folder
from tests.rig.command import need
from tests.rig.folders import CHOOSE, play, write

PLAYS = f"exec {sys.executable} -m fishpond_bots moves.py\n"
MOVES = {"moves.py": CHOOSE}
# It says its DEPTH, and leaves the playing to Python.
C_BOT = MOVES | {
    "bot.toml": 'build = "make"\nrun = "./pike"',
    "Makefile": "pike: pike.o\n\tcc -o pike pike.o\n",
    "pike.c": '#include <stdio.h>\n#include <stdlib.h>\n#include "lib/depth.h"\n'
    f'int main(void) {{ fprintf(stderr, "%d\\n", DEPTH); return system("{PLAYS.strip()}"); }}\n',
}


def says(text):
    return f"#!/bin/sh\necho {text} >&2\n{PLAYS}"


def git(folder, *words):
    settings = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, *words], cwd=folder, check=True, capture_output=True)


def committed(folder, files):
    write(folder, files)
    for words in (["init"], ["add", "."], ["commit", "-m", "More"]):
        git(folder, *words)
    return folder


@pytest.mark.slow
def test_an_edit_behind_a_link_is_built_and_has_a_new_version(tmp_path):
    need("make", "cc")
    (write(tmp_path / "bot", C_BOT) / "lib").symlink_to("../shared")
    (write(tmp_path / "shared", {"book.txt": ""}) / "loop").symlink_to("..")
    versions = set()
    for depth in "12":
        write(tmp_path, {"shared/depth.h": f"#define DEPTH {depth}\n"})
        assert play("bot", tmp_path) == depth
        versions.add(resolve("bot", tmp_path).version)
    assert len(versions) == 2


def test_compiled_files_that_came_with_the_sources_are_made_again(tmp_path):
    need("make", "cc")
    foreign = dict.fromkeys(("pike.o", "pike"), b"\xcf\xfa\xed\xfe from a Mac")
    assert play(".", write(tmp_path, C_BOT | {"lib/depth.h": "#define DEPTH 3\n"} | foreign)) == "3"


def test_a_program_in_the_folder_comes_before_one_on_the_path(tmp_path, monkeypatch):
    write(tmp_path, MOVES | {"bot.toml": 'run = "pike"', "pike": says("own"), "bin/pike": says("other")})
    (tmp_path / "bin/pike").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    assert play(".", tmp_path) == "own"


@pytest.mark.parametrize(
    ("run", "name", "script"),
    [
        ("./start.sh", "start.sh", says("hi").replace("\n", "\r\n")),
        ("sh start.sh", "start.sh", "\ufeff" + says("hi").replace("\n", "\r\n")),
        ("bin\\Start.bat", "bin/Start", says("hi")),
        ("./Start.sh", "start.sh", says("hi").replace("/bin/sh", "/opt/homebrew/bin/sh")),
    ],
    ids=["CRLF", "a mark and CRLF", "Windows' name", "letter case and a Mac's path"],
)
def test_a_script_from_another_system_plays(tmp_path, run, name, script):
    assert play(".", write(tmp_path, MOVES | {"bot.toml": f"run = '{run}'", name: script})) == "hi"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"bot.toml": "run = 'pike.exe'", "pike.exe": b"MZ\x90\0"}, "compiled for Windows. Put its sources"),
        ({"bot.toml": "run = 'go.bat'", "go.bat": "@echo off"}, "is for Windows. Put its command"),
        ({"bot.py": "import Plan\n" + CHOOSE, "plan.py": ""}, "the file is 'plan.py', not 'Plan'"),
        ({"bot.py": "open('data\\\\w.txt')\n" + CHOOSE, "data/w.txt": ""}, "the file is 'data/w.txt'"),
        ({"bot.py": "open('C:/Users/ann/w.txt')\n" + CHOOSE}, "on another computer"),
        ({"bot.py": "import msvcrt\n" + CHOOSE}, "only on Windows"),
        ({"bot.py": "open('w', encoding='utf-8').read()\n" + CHOOSE, "w": b"\xe9"}, "Save it as UTF-8"),
        ({"bot.py": CHOOSE.encode("utf-16")}, "saved as UTF-16"),
        ({"bot.toml": "run = 'sh a.sh'", "a.sh": "sh b.sh", "b.sh": "\r\nexit 1\r\n"}, "CRLF"),
        (C_BOT | {"lib/Depth.h": ""}, "the file is 'lib/Depth.h', not 'lib/depth.h'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_play_here_is_told_the_cause_and_the_fix(tmp_path, files, words):
    if "Makefile" in files:
        need("make", "cc")
    with pytest.raises((UserError, Fault)) as raised:
        play("." if "bot.toml" in files else "bot.py", write(tmp_path, files))
    assert words in getattr(raised.value, "stderr", str(raised.value))


@pytest.mark.slow
def test_a_revision_has_its_submodules_as_they_were(tmp_path):
    need("git")
    library = committed(tmp_path / "library", {"plan.py": "DEPTH = 1"})
    source = "import sys, lib.plan\nprint(lib.plan.DEPTH, file=sys.stderr)\n" + CHOOSE
    work = committed(tmp_path / "work", {"bot/bot.toml": "run = 'bot.py'", "bot/bot.py": source})
    git(work, "submodule", "add", library, "bot/lib")
    first = resolve("bot", committed(work, {})).version
    committed(work / "bot/lib", {"plan.py": "DEPTH = 2"})
    committed(work, {})
    assert (play("bot@HEAD", work), play("bot@@~1", work)) == ("2", "1")
    assert (resolve("bot@@~1", work).name, resolve("bot@@~1", work).version) == ("bot-HEAD-1", first)
    git(tmp_path, "clone", work, "clone")
    assert resolve("bot@HEAD", tmp_path / "clone").version == resolve("bot", tmp_path / "clone").version


def test_a_relative_cache_folder_is_ignored(tmp_path, monkeypatch):
    monkeypatch.delenv("FISHPOND_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", "cache")
    assert cache_folder() == tmp_path / ".cache/fishpond"


def project(folder, build_script, extra=""):
    (folder / "bot.toml").write_text(f'build = "sh make.sh"\nrun = "./out/bot"\n{extra}')
    (folder / "make.sh").write_text(build_script)
    return folder


async def test_a_bot_is_built_only_when_it_has_to_be(tmp_path):
    make = "echo >> builds\nmkdir -p out\ncp make.sh out/bot\nchmod +x out/bot\necho $$ > generated.c\n"
    first = resolve(str(project(tmp_path, make)))

    async def builds():
        await build(resolve(str(tmp_path)))
        return len((tmp_path / "builds").read_text())

    async with trio.open_nursery() as nursery:
        nursery.start_soon(builds)
        nursery.start_soon(builds)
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


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_an_edit_to_the_weights_alone_is_built_and_played(tmp_path, sandbox):
    need("make", *["bwrap"] * sandbox)
    files = {
        "bot.toml": 'build = "make"\nrun = "bot.py"',
        "Makefile": "table.bin: weights.json\n\tcp weights.json $@\n",
        "bot.py": "import sys\nprint(open('table.bin').read(), file=sys.stderr)\n" + CHOOSE,
    }
    write(tmp_path, files)
    for weights in "121":
        write(tmp_path, {"weights.json": weights})
        assert play(resolve(".", tmp_path, Confinement(sandbox))) == weights
