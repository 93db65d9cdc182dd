"""docs/bots.md, followed from top to bottom."""

import re
import shlex
import subprocess
import sys

import pytest

from fishpond_bots import Result, Turn
from fishpond_bots.starters import STRATEGY_FILES
from tests.rig.command import ROOT, fishpond, serve

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs/bots.md").read_text()
# A busy machine gets more time, and a ladder fewer matches. A seed fixes the duel's verdict.
ADDED = {
    "check": ["--wait", 60, "--move-ms", 60000],
    "ladder": ["--matches", 60, "--seed", 1],
    "duel": ["--seed", 1],
}


def test_its_code_runs_and_its_bot_beats_random(tmp_path):
    said, blanks = {}, {}
    (tmp_path / "server").mkdir()
    with serve(tmp_path / "server", "--move-ms", 60000) as server:
        blanks["HOST:PORT"] = server.address
        for language, code in re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", PAGE):
            if language == "python":
                (tmp_path / re.match(r"# (\S+)\n", code)[1]).write_text(code)
                continue
            for line in code.splitlines():
                program, command, *args = [blanks.get(word, word) for word in shlex.split(line)]
                assert program == "fishpond"
                said[command] = fishpond(command, *args, *ADDED.get(command, ()), cwd=tmp_path)
                if command == "matches":
                    blanks["MATCH"] = re.search(r"(?m)^[0-9a-f]{8}", said[command].stdout)[0]
        subprocess.run([sys.executable, "alone.py", server.address], cwd=tmp_path, check=True, timeout=120)
    assert len(re.findall("loner", fishpond("export", cwd=tmp_path / "server").stdout)) == 3
    assert "mybot is better than random" in said["duel"].stdout
    assert said["bot"].stdout.startswith("mybot played 10 matches")
    assert f"place 2 in {blanks['MATCH']}" in said["replay"].stderr
    assert said["check"].stdout.endswith("bare conforms.\n")
    fishpond("replay", blanks["MATCH"], "--seat", "mybot", "--bot", "plain.py", cwd=tmp_path)


def test_its_tables_are_whole():
    def rows(heading):
        return set(re.findall(r"(?m)^\| `(\w+)` \|", PAGE.split(heading)[1].split("\n##")[0]))

    assert rows("### `Turn`") == {name for name in dir(Turn) if name[0] != "_"}
    assert rows("### `Result`") == {name for name in dir(Result) if name[0] != "_"}
    for language, file in STRATEGY_FILES.items():
        assert f"| `{language}` | `{file}` |" in PAGE
