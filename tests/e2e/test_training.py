"""docs/training.md, followed section by section, with less training than it asks for."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.rig.command import ROOT, lacking

PAGE = (ROOT / "docs/training.md").read_text(encoding="utf-8")
# By a command's second word. A busy machine gets more time, and a seed fixes a duel's verdict.
ADDED = {
    "mybot/train.py": "--steps 100000",
    "tuned/tune.py": "--trials 4 --decks 10",
    "duel": "--seed 1 --move-ms 60000 --matches 1000",
    "ladder": "--seed 1 --move-ms 60000 --matches 40",
}


def follow(heading, folder, python=sys.executable, **added):
    """Run a section's code and commands, except those that install. Returns what each printed."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    said, programs = {}, {"python": [python], "fishpond": [python, "-m", "fishpond_clients"], "cp": ["cp"]}

    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    for language, code in re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", section):
        if shipped := re.match(r"# (examples/\S+)\n", code):
            assert code[shipped.end() :] in (ROOT / shipped[1]).read_text(encoding="utf-8")
        elif language == "python":
            said.setdefault("code", []).append(run(python, "-c", code))
        else:
            for line in code.splitlines():
                line, _, file = line.partition(" > ")
                program, *args = shlex.split(line, comments=True)
                if program != "pip":
                    said[args[0]] = run(*programs[program], *args, *(ADDED | added).get(args[0], "").split())
                if file:
                    (folder / file).write_text(said[args[0]], encoding="utf-8")
    return said


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_from_training_to_a_ladder(tmp_path):
    python = os.environ.get("FISHPOND_TEST_TORCH_PYTHON") or (find_spec("sb3_contrib") and sys.executable)
    if not python:
        lacking("install sb3-contrib, or name a Python with it and fishpond in FISHPOND_TEST_TORCH_PYTHON")
    said = follow("From nothing to a trained bot", tmp_path, python)
    assert "mybot is better than random" in said["duel"]
    assert "mybot" in said["ladder"] and "forfeit" not in said["ladder"]


def test_the_environments(tmp_path):
    one, table = follow("The environments", tmp_path)["code"]
    assert re.fullmatch(r"(1|-1).0 [12]\n", one)
    assert re.fullmatch(r"(player_[012] \S+\n){3}", table)


@pytest.mark.slow
def test_the_data(tmp_path):
    [printed] = follow("Learning from stored matches", tmp_path)["code"]
    assert re.fullmatch(r"\((\d{3,}), 148\) \(\1, 13\) \(\1,\)\n", printed)


@pytest.mark.slow
def test_tuning(tmp_path):
    said = follow("Tuning a bot's constants", tmp_path, duel="--move-ms 60000 --matches 20")
    weights = json.loads((tmp_path / "tuned/weights.json").read_text(encoding="utf-8"))
    assert list(weights) == ["held", "secret", "in_pond"] and all(weights.values())
    assert "The best took" in said["tuned/tune.py"]
    assert re.search(r"tuned (is|and|stands) .*before", said["duel"])
