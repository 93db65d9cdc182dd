"""In any language, and from any system, the sources in a bot's folder are what is built and played."""

import os
import subprocess
import sys

import pytest
import trio

from fishpond_clients.check.faults import Fault
from fishpond_protocol.errors import UserError
from fishpond_server.projects.building import build
from fishpond_server.projects.resolving import resolve
from fishpond_server.system.files import cache_folder
from tests.rig.command import need
from tests.rig.folders import CHOOSE, play, write
from tests.rig.release import release  # noqa: F401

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
    write(tmp_path, {"shared/book.txt": "Data does not count."})
    assert len(versions) == 2 and resolve("bot", tmp_path).version in versions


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
        ({"bot.py": "import Plan\n" + CHOOSE, "plan.py": ""}, "the file is 'plan', not 'Plan'"),
        ({"bot.py": "open('data\\\\w.txt')\n" + CHOOSE, "data/w.txt": ""}, "Write 'data/w.txt'"),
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


@pytest.mark.slow
def test_a_bot_that_the_release_played_plays_under_the_same_version(tmp_path, release):  # noqa: F811
    kit = "from fishpond_bots import run\n" + CHOOSE + "if __name__ == '__main__':\n    run(choose)\n"
    files = {
        "file/bot.py": "import plan\n" + CHOOSE,
        "file/plan.py": "import msgpack",
        "file/requirements.txt": "msgpack\nfishpond",
        "kit.py": kit,
        "pinned/bot.py": "import msgpack\n" + CHOOSE,
        "pinned/requirements.txt": "msgpack==1.0.0\nmatplotlib",
        "listed/bot.toml": "run = 'bot.py --fast'\nsources = ['*.py', 'book']",
        "listed/bot.py": CHOOSE,
        "listed/book/openings.txt": "",
        "built/bot.toml": "build = 'cp lib/start.sh made'\nrun = 'sh made'",
        "built/moves.py": CHOOSE,
        "built/table.inc": "",
        "shared/start.sh": says("hi"),
    }
    (write(tmp_path, files) / "built/lib").symlink_to("../shared")
    playable = ["file/bot.py", "kit.py", f"env W=1 {sys.executable} -m kit", "listed", "built"]
    # This one would need an index to be played.
    texts = [*playable, "pinned/bot.py"]
    code = (
        "import sys, trio\nfrom fishpond_server.launch import build, resolve\n"
        "for text in sys.argv[1:]:\n    trio.run(build, resolve(text))\n    print(resolve(text).version)"
    )
    then = subprocess.check_output([*release.python, "-c", code, *texts], cwd=tmp_path, text=True).split()
    for text in playable:
        play(text, tmp_path)
    assert [resolve(text, tmp_path).version for text in texts] == then
    write(tmp_path, {"built/table.inc": "1, 2"})
    trio.run(build, edited := resolve("built", tmp_path))
    assert edited.version not in then
