"""Finding and starting programs on Windows."""

import json
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from fishpond_bots.kit.address import Address
from fishpond_bots.kit.tokens import token_for
from fishpond_protocol.errors import UserError
from fishpond_server.intake.unpacking import Allowance, unpack_download
from fishpond_server.process.output import LOG_BYTES, Log
from fishpond_server.projects.building import build
from fishpond_server.projects.launching import launch
from fishpond_server.projects.program import Confinement
from fishpond_server.projects.resolving import resolve
from fishpond_server.system.errors import describe_exit
from fishpond_server.system.locks import FolderLock
from fishpond_server.system.text import split_command

ECHO = "import json, os, sys; print(json.dumps([sys.argv[1:], os.environ.get('DEPTH')]))"
PYTHON = Path(sys.executable).as_posix()


async def run(program, folder):
    """What it prints, and how it ends."""
    log = folder / "a.log"
    async with launch(await build(program), port=1, name="a", token="t", logs=folder) as process:
        await process.wait()
    return log.read_text("utf-8") if log.exists() else "", process.ending


def project(folder, **keys):
    (folder / "bot.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
    return resolve(str(folder))


@pytest.mark.parametrize(
    "line, words",
    [
        (r"C:\Python312\python.exe .\bots\new.py", [r"C:\Python312\python.exe", "./bots/new.py"]),
        (
            r'"C:\Program Files\node.exe" \\host\share\b.js',
            [r"C:\Program Files\node.exe", r"\\host\share\b.js"],
        ),
        (r"""a my\ bot 'b\c' "d \"e\"" C:\x""" + "\\", ["a", "my bot", r"b\c", 'd "e"', "C:\\x\\"]),
    ],
)
def test_a_backslash_is_part_of_a_path(line, words):
    assert list(split_command(line)) == words


def test_a_name_and_a_path_with_a_drive(folder):
    (folder / "é.py").write_text("def choose(turn): return turn.legal[0]")
    whole, relative = resolve(f"pike={folder}\\é.py"), resolve(".\\é.py")
    assert (whole.name, whole.folder, whole.version) == ("pike", folder, relative.version)
    assert resolve(f'"{sys.executable}" "{folder}\\é.py"').run[1] == f"{folder}\\é.py"


def test_a_document_is_no_program(folder):
    (folder / "bot.js").write_text("")
    with pytest.raises(UserError, match=r'Give the whole command, as in "PROGRAM bot\.js"'):
        resolve("bot.js")


async def test_no_argument_of_a_batch_file_is_read_as_a_command(folder):
    words = ["a b", "x&echo>made", "!OS!", "^(|)<", "", 'q"&echo>made&"', "C:\\a b\\", "é"]
    (folder / "echo.py").write_text(ECHO)
    (folder / "start.cmd").write_text(f'@"{sys.executable}" echo.py %*\n')
    said, _ = await run(project(folder, run=["./start", *words]), folder)
    assert json.loads(said)[0] == words and not (folder / "made").exists()


@pytest.mark.parametrize("word", ["a\nb", "%CMDCMDLINE:~-1%&echo"])
async def test_what_no_quotes_hold_is_refused_for_a_batch_file(folder, word):
    (folder / "start.bat").write_text("@echo>made\n")
    said, ending = await run(project(folder, run=["start.bat", word]), folder)
    assert "no line break" in said and ending == "exited with status 127" and not (folder / "made").exists()


async def test_a_build_on_the_path_and_the_program_that_it_makes(folder, tmp_path, monkeypatch):
    """As npm is installed: a shell script, with a batch file beside it."""
    (tmp_path / "maker").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "maker.cmd").write_text("@echo @echo built %1>bot.bat\n")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=";")
    assert await run(project(folder, build="maker well", run="./bot"), folder) == (
        "built well\n",
        "exited with status 0",
    )


@pytest.mark.parametrize("name", ["bot.exe", "bot"])
async def test_a_compiled_program_with_or_without_its_ending(folder, name):
    shutil.copy(shutil.which("cmd"), folder / name)
    assert (await run(project(folder, run="./bot /c exit 7"), folder))[1] == "exited with status 7"


async def test_env_and_a_script_for_python3(folder):
    (folder / "tool").write_text(f"#!/usr/bin/env python3\n{ECHO}")
    said, _ = await run(project(folder, run="./tool one"), folder)
    assert json.loads(said) == [["one"], None]
    (folder / "a.log").unlink()
    said, _ = await run(project(folder, run=["env", "DEPTH=3", PYTHON, "tool"]), folder)
    # The log also has the word that this script is no bot.
    assert '[[], "3"]' in said


async def test_a_crash_is_named(folder):
    code = "import ctypes; print('♥'); ctypes.windll.kernel32.ExitProcess(ctypes.c_uint(0xC0000005))"
    said, ending = await run(project(folder, run=[PYTHON, "-c", code]), folder)
    assert said == "♥\n" and ending == describe_exit(0xC0000005) and "access violation" in ending


async def test_memory_is_counted_with_the_children(folder):
    (folder / "hog").write_text("import time; held = b'x' * 60_000_000; time.sleep(600)")
    code = "import subprocess as s, sys; [c.wait() for c in [s.Popen([sys.executable, 'hog']) for _ in 'ab']]"
    project(folder, run=[PYTHON, "-c", code])
    program = resolve(str(folder), confinement=Confinement(memory_mb=110))
    assert (await run(program, folder))[1] == "used more than its 110 MB of memory"


async def test_a_bots_own_virtual_environment_is_used(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True, capture_output=True)
    (folder / ".venv/Lib/site-packages/mine.py").write_text("print('imported'); raise SystemExit(5)")
    (folder / "bot.py").write_text("import mine\ndef choose(turn): ...")
    assert await run(resolve("bot.py"), folder) == ("imported\n", "exited with status 5")


def test_an_archive_with_names_that_windows_has_no_room_for(folder):
    names = ["Ann/bot.py", "ann/bot.py", "con.py", "a:b?.py", "dots./nul"]
    with zipfile.ZipFile("all.zip", "w") as archive:
        for name in names:
            archive.writestr(name, name)
    unpack_download(folder / "all.zip", folder / "out", Allowance())
    assert sorted(path.read_text() for path in (folder / "out").rglob("*") if path.is_file()) == sorted(names)


def test_a_token_for_a_name_like_a_devices():
    tokens = [token_for(Address("localhost", 1), name) for name in ("nul", "nul.2", "nul.2")]
    assert tokens[0] != tokens[1] == tokens[2]


def test_a_full_log_keeps_its_end(folder):
    with closing(Log(folder, "a")) as log:
        log.write(b"\n" * LOG_BYTES)
        log.write(b"\x1a\r\nend\n")
    assert (folder / "a.log").read_bytes().endswith(b"\n\n\x1a\r\nend\n")
    assert (folder / "a.log").stat().st_size < LOG_BYTES


def test_a_folder_has_one_lock_however_it_is_spelled(folder):
    with closing(FolderLock(str(folder).upper())) as second:
        with closing(FolderLock(folder)) as first:
            assert first.try_acquire() and not second.try_acquire()
        assert second.try_acquire() and not any(folder.iterdir())
