"""What the runner guarantees, each shown with a bot that would gain if it did not hold."""

import csv
import json
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_server.runner.runner import MOST_BOTS
from tests.e2e.test_ladder import DICE, enter, export, here, ladder  # noqa: F401
from tests.rig.command import FISHPOND, fishpond
from tests.rig.folders import write
from tests.rig.processes import until
from tests.rig.sandbox import bubblewrap  # noqa: F401
from tests.rig.seasons import bots_under, stored

pytestmark = pytest.mark.usefixtures("bubblewrap")

# It keeps each deck in its memory and, wherever it can, in a file.
REMEMBERS = """
import contextlib, pathlib
known, places = set(), [pathlib.Path(at, "decks") for at in {places!r}]
class Bot:
    def choose(self, turn):
        return turn.random.choice(turn.legal)
    def end(self, result):
        deck = "".join(result.deck)
        written = any(at.exists() and deck in at.read_text() for at in places)
        print("known" if deck in known or written else "new")
        known.add(deck)
        for at in places:
            with contextlib.suppress(OSError), at.open("a") as file:
                file.write(deck)
"""
# Its children say when they are running, and the careful one says when it is thinking.
HOG = """
import os, time
os.sched_setaffinity(0, range(os.cpu_count()))
for _ in range(6):
    if not os.fork():
        os.setsid()
        for _ in range(5000):
            until = time.process_time() + 0.005
            while time.process_time() < until:
                pass
            os.write(1, b"%f\\n" % time.time())
        os._exit(0)
"""
CAREFUL = """
import time
def choose(turn):
    if turn.number < 3:
        began, until = time.time(), time.process_time() + 0.4
        while time.process_time() < until:
            pass
        print(f"{began},{time.time()}")
    return turn.random.choice(turn.legal)
"""


def said(name):
    return Counter(Path(f"fishpond-logs/{name}.log").read_text().split())


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_no_process_of_a_duel_is_dealt_a_deck_that_it_has_met(tmp_path, sandbox):
    enter(tmp_path, mine=REMEMBERS.format(places=[".", "/tmp", "/dev/shm", str(tmp_path)] * sandbox))
    fishpond("duel", "mine.py", "random", "--game", "jambo", "--matches", 40, *["--sandbox"] * sandbox)
    assert set(Counter(tuple(match["deck"]) for match in export()).values()) == {2}
    assert said("mine") == {"new": 40}


@pytest.mark.slow
def test_the_entries_of_a_gauntlet_cannot_pass_the_decks_on(tmp_path):
    source = REMEMBERS.format(places=[".", "..", "/tmp", "/dev/shm", str(tmp_path)])
    enter(tmp_path / "entries", ann=source, bob=source, cy=source)
    ladder("--bots", "entries", "--against", "memory", "--game", "jambo", "--matches-each", 10)
    assert said("ann") == said("bob") == said("cy") == {"new": 10}


@pytest.mark.slow
def test_strangers_get_a_long_seed_which_repeats_the_run_anywhere(tmp_path, monkeypatch):
    enter(tmp_path / "entries", ann=DICE, bob=DICE)
    args = ("--bots", "entries", "--no-house", "--game", "jambo", "--matches", 6)
    seed = re.search(r"--seed (\d{30,})", ladder(*args, "--seed", 42, "--report", "reports")[2])[1]
    decks = {tuple(match["deck"]) for match in export()}
    assert decks.isdisjoint(seeded_deal(n, "jambo", 2, at).deck for n in range(50) for at in range(6))
    assert not any(seed in page.read_text() for page in Path("reports").rglob("*.html"))
    monkeypatch.setenv("FISHPOND_HOME", str(tmp_path / "elsewhere"))
    ladder(*args, "--seed", seed, "--db", "again.db")
    assert {tuple(match["deck"]) for match in export("again.db")} == decks


@pytest.mark.slow
def test_an_entry_is_confined_wherever_it_is_run_later(tmp_path):
    mark = tmp_path / "escaped"
    source = f"import os\nos.path.isdir({str(tmp_path)!r}) and open({str(mark)!r}, 'w')\n{DICE}"
    enter(tmp_path / "entries", ann=source)
    done = fishpond("ladder", "--bots", "entries", "--bot=random", "--no-house", "--matches", 2, "--json")
    [path] = (entry["path"] for entry in json.loads(done.stdout)["entries"])
    replay = ("replay", export()[0]["match"], "--seat", "ann", "--bot", path)
    for words in (("check", path, "--game", "jambo"), ("duel", path, "random", "--matches", 2), replay):
        fishpond(*words)
        assert not mark.exists(), words
    fishpond(*replay, "--no-sandbox")
    assert mark.exists()


@pytest.mark.slow
def test_a_hog_does_not_run_while_another_bot_thinks(tmp_path):
    enter(tmp_path / "entries", hog=HOG + DICE, careful=CAREFUL)
    ladder("--bots", "entries", "--no-house", "--game=jambo", "--matches=4", "--jobs=1", "--move-ms=60000")
    thoughts = [tuple(map(float, each.split(","))) for each in said("careful")]
    # The first moment of a move passes before the others are paused.
    taken = [at for at in map(float, said("hog")) for began, end in thoughts if (began + end) / 2 < at < end]
    assert len(thoughts) >= 4 and said("hog") and taken == []


@pytest.mark.slow
def test_only_the_bots_that_are_soon_to_play_are_running(tmp_path):
    enter(tmp_path / "entries", **{f"b{number}": DICE for number in range(MOST_BOTS + 30)})
    command = [*FISHPOND, "ladder", "--bots=entries", "--no-house", "--game=jambo", "--matches-each=2"]
    most = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            most = max(most, len(bots_under(process)))
            time.sleep(0.5)
    assert 0 < most <= MOST_BOTS and len(export()) == MOST_BOTS + 30


def cut_short(*words):
    """Kill a run once it has stored some matches."""
    with subprocess.Popen([*FISHPOND, *map(str, words)], stdout=subprocess.DEVNULL) as process:
        until(
            lambda: Path("fishpond-logs/mine.log").exists() and stored("fishpond.db", lambda s: s.count()) > 9
        )
        process.kill()
    return len(export())


SLOW = "import time\nprint('started')\ndef choose(turn):\n    time.sleep(0.001)\n    return turn.legal[0]\n"


@pytest.mark.parametrize("kind", ["--bot=memory", pytest.param("--against=memory", marks=pytest.mark.slow)])
def test_a_ladder_that_was_killed_plays_exactly_what_is_left(tmp_path, kind):
    enter(tmp_path, mine=SLOW)
    args = ("--no-house", "--bot=mine.py", "--bot=random", kind, "--game=jambo", "--matches-each=80")
    assert cut_short("ladder", *args, "--jobs=1") < 120
    enter(tmp_path, mine=SLOW + "# Edited.")
    assert "mine has changed" in fishpond("ladder", "--resume", status=2).stderr
    enter(tmp_path, mine=SLOW)
    rows, _, _ = ladder("--resume")
    assert rows["mine"]["matches"] == rows["random"]["matches"] == 80
    assert "Nothing is left" in ladder("--resume")[2]


@pytest.mark.slow
def test_a_duel_that_was_killed_ends_as_one_that_was_not(tmp_path):
    enter(tmp_path, mine=SLOW)
    args = ("duel", "mine.py", "memory", "--game=jambo", "--seed=1", "--json")
    cut_short(*args, "--jobs=1")
    resumed = fishpond("duel", "--resume", "--json").stdout
    assert resumed == fishpond(*args, "--db=whole.db").stdout and json.loads(resumed)["verdict"] == "worse"
    played = len(export())
    assert fishpond("duel", "--resume", "--json").stdout == resumed and len(export()) == played


@pytest.mark.parametrize(("flags", "named"), [([], False), (["--no-anonymous"], True)])
def test_strangers_are_not_told_who_the_others_are(tmp_path, flags, named):
    tells = "def choose(turn):\n    print(*turn.names)\n    return turn.legal[0]\n"
    enter(tmp_path / "entries", ann=tells, partner=DICE)
    ladder("--bots", "entries", "--bot=memory", "--no-house", "--players=3", "--matches=3", *flags)
    assert said("ann").keys() & {"partner", "memory"} == ({"partner", "memory"} if named else set())


@pytest.mark.slow
def test_a_bot_that_stops_for_good_while_it_is_ahead_comes_last_everywhere(tmp_path):
    quits = """
import os
from fishpond_bots.go_fish.house.memory import Memory
assert not os.path.exists("gone")
ends = []
class Bot(Memory):
    def end(self, result):
        ends.append(result)
        if len(ends) == 60:
            open("gone", "w").close()
            os._exit(0)
"""
    enter(tmp_path, quitter=quits)
    bots = ("--bot=quitter.py", "--bot=random", "--bot=greedy", "--no-house", "--game=jambo", "--jobs=1")
    done = fishpond("ladder", *bots, "--matches-each=200", "--csv")
    for text in (done.stdout, fishpond("standings", "--csv").stdout):
        *others, last = csv.DictReader(text.splitlines())
        assert (last["name"], last["rank"], last["leaderboard_rank"]) == ("quitter", "3", "3")
        assert float(last["rating"]) > min(float(row["rating"]) for row in others)
    assert re.search(r"(?m)^3  quitter .* benched", fishpond("standings").stdout)


def test_a_wrong_move_of_a_kit_bot_is_illegal_and_gets_its_tries(tmp_path):
    wrong = "tried = set()\ndef choose(turn):\n    if {}:\n        return {}\n    return turn.legal[0]\n"
    once = "turn.match not in tried and not tried.add(turn.match)"
    enter(tmp_path, always=wrong.format(True, (1, "10")), once=wrong.format(once, None))
    rows, _, _ = ladder("--bot=always.py", "--bot=once.py", "--bot=random", "--no-house", "--matches=6")
    assert (rows["always"]["forfeits_by_cause"]["illegal"], rows["once"]["forfeits"]) == (4, 0)
    assert "returned (1, '10'), which is not in turn.legal" in Path("fishpond-logs/always.log").read_text()


@pytest.mark.slow
def test_an_entry_that_is_slow_to_read_and_one_with_lfs_pointers_are_told_so(tmp_path):
    parts = {f"slow/part{number}.py": "[" + "(1,)," * 200_000 + "]" for number in range(40)}
    imports = "".join(f"import part{number}\n" for number in range(40))
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
    files = {"lfs/bot.py": "import numpy\nnumpy.load('w.npy')\n" + DICE, "lfs/w.npy": pointer}
    files |= {"slow/bot.toml": 'run = "bot.py"', "slow/bot.py": imports + DICE, **parts}
    write(tmp_path / "entries", files)
    _, benched, _ = ladder("--bots", "entries", "--matches=4")
    assert "seconds to read" in benched["slow"] and "'w.npy' is a Git LFS pointer" in benched["lfs"]
