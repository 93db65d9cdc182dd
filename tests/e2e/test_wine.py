"""fishpond on Windows, under Wine. It is one test, so that one worker sets Wine up, once."""

import re

import pytest

from fishpond_bots.starters import STRATEGY_FILES, create
from fishpond_server.projects.resolving import resolve
from tests.rig.processes import until
from tests.rig.terminal import Terminal
from tests.rig.wine import open_wine

VERSIONS = "import sys; from fishpond_server.projects import resolve\n"
VERSIONS += "for bot in sys.argv[1:]: print(resolve(bot).version)"


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_on_windows(tmp_path):
    with open_wine(tmp_path) as wine:
        # The README's two commands. The second runs the tests in tests/windows.
        assert re.search(r"(?m)^\d+ passed in", wine.make("test", "tests/windows"))
        assert "6 rated matches" in wine.make("ladder", "--matches", "6")
        a_bot_has_the_same_version(wine, tmp_path / "bots")
        the_table_is_drawn_and_takes_a_move(wine, tmp_path)


def a_bot_has_the_same_version(wine, folder):
    for language in STRATEGY_FILES:
        create(language, folder / language)
    (folder / "java/bot.toml").write_text('build = "./gradlew x.bin"\nrun = "java -cp out;lib/a.jar Main"\n')
    for name, content in (("gradlew", b"#!/bin/sh\n"), ("x.bin", b"\x7fELF")):
        (folder / "java" / name).write_bytes(content)
        (folder / "java" / name).chmod(0o755)
    bots = [*STRATEGY_FILES, "python/bot.py", "python/bot.py --deep"]
    here = [resolve(bot, folder).version for bot in bots]
    # As git checks them out there.
    for path in folder.rglob("*.py"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert wine.run("wine", wine.scripts / "python.exe", "-c", VERSIONS, *bots, cwd=folder).split() == here


def the_table_is_drawn_and_takes_a_move(wine, folder):
    command = ["wine", str(wine.scripts / "fishpond.exe")]
    with Terminal("play", "--seed", 2, cwd=folder, command=command, **wine.env) as terminal:
        terminal.expect(r"│ ♦♠│[\s\S]*Your turn")
        # Keys that come all at once with Enter are taken for pasted text.
        terminal.press("8s")
        terminal.expect("Enter: ask memory for 8s")
        terminal.press("\r")
        terminal.expect("Go fish! You draw 4♠")
        terminal.press("\x04")
        until(lambda: terminal.text and terminal.process.poll() is not None)
        assert terminal.process.returncode == 0
