"""`fishpond play` through a pipe."""

import json
import re
import subprocess
import sys

import pytest

from tests.rig.command import FISHPOND, fishpond
from tests.rig.processes import running, until
from tests.rig.terminal import Pipe

IMPATIENT = [
    sys.executable,
    "-c",
    "from fishpond_clients import cli, text; from fishpond_clients.text import local_server;"
    "local_server.CONNECT_WITHIN = 1; raise SystemExit(cli.main())",
]


def stored(folder, *args):
    return [json.loads(line) for line in fishpond("export", *args, cwd=folder).stdout.splitlines()]


@pytest.mark.parametrize(
    ("game", "players"), [("go-fish", 2), ("go-fish-pairs", 6), ("go-fish-suits", 3), ("jambo", 4)]
)
def test_each_game_to_its_end(tmp_path, game, players):
    with Pipe(
        "play", "--game", game, "--players", players, "--seed", 5, "--name", "ann", cwd=tmp_path
    ) as ann:
        ann.play_out()
        text = ann.close(0)
    [record] = stored(tmp_path)
    assert (record["game"], len(record["names"]), record["names"][0]) == (game, players, "ann")
    assert (record["reason"], record["rated"], record["move_ms"]) == ("finished", False, None)
    assert "--against random" in text.splitlines()[0] and "--against shark" in text.splitlines()[0]
    assert re.search(rf"Scores: .*\byou {record['scores'][0]}\b", text)
    assert "The deal matched its commitment." in text and f"fishpond replay {record['match'][:8]}\n" in text
    assert ("Your hand:" in text) != (game == "jambo") and "\x1b" not in text


def test_another_match_and_its_replay(tmp_path):
    with Pipe("play", "--db", "my games.db", cwd=tmp_path) as ann:
        for answer in ("yes", "no"):
            ann.expect("Your turn")
            ann.type("resign")
            replay = ann.expect(r"memory wins by forfeit[\s\S]*?fishpond replay (\w+) --db 'my games.db'\n")[
                1
            ]
            ann.type("perhaps")
            ann.expect("Type yes for another")
            ann.type(answer)
        ann.ends(0)
    assert len(stored(tmp_path, "--db", "my games.db")) == 2
    assert "resigned" in fishpond("replay", replay, "--db", "my games.db", cwd=tmp_path).stdout


def test_a_script_plays_the_same_however_it_was_saved(tmp_path):
    def play(data):
        command = [*FISHPOND, "play", "--seed", "1", "--game", "go-fish-suits"]
        done = subprocess.run(command, input=data, capture_output=True, cwd=tmp_path, check=True)
        return [line for line in done.stdout.decode().splitlines() if not line.startswith((">", "To see it"))]

    script = "help\nrules\nhint\n" + "".join(f"{rank}♥\n" for rank in "a23456789tjqk") + "history\nlook"
    clean = play(script.encode())
    assert sum(line.startswith("You ask memory for the") for line in clean) >= 4
    assert "Go Fish by suit" in clean and clean[-1] == "You left the match."
    assert play(script.upper().replace("\n", "\r\n").encode("utf-8-sig")) == clean
    assert play(script.replace("\n", "\r").encode("utf-16")) == clean


@pytest.mark.parametrize(("login", "name"), [("shark", "player"), ("Zoë Q", "Zoe-Q"), ("ann", "ann")])
def test_any_login_name_will_do(tmp_path, login, name):
    if login == "ann":
        fishpond("names", "issue", "ann", cwd=tmp_path)
    with Pipe("play", cwd=tmp_path, LOGNAME=login, LC_ALL="C") as player:
        assert player.close(0).isascii()
    [record] = stored(tmp_path)
    assert record["names"] == [name, "memory"] and record["forfeits"][0]["why"] == "resign"


def test_a_bot_that_crashes_forfeits_and_starts_again(tmp_path):
    (tmp_path / "mine.py").write_text("def choose(turn):\n    return 1 / 0\n")
    with Pipe("play", "--against", tmp_path / "mine.py", "--seed", 1, cwd=tmp_path) as ann:
        ann.play_out()
        assert "ZeroDivisionError" in ann.text and "You win by forfeit." in ann.text
        (tmp_path / "mine.py").write_text("def choose(turn):\n    return turn.legal[0]\n")
        ann.type("yes")
        ann.play_out()
        ann.close(0)
    first, second = stored(tmp_path)
    assert second["reason"] == "finished" and first["versions"][1] != second["versions"][1]
    until(lambda: not running(tmp_path))


@pytest.mark.parametrize(
    ("command", "source", "report"),
    [
        (FISHPOND, "import nothing_of_the_kind", "ModuleNotFoundError"),
        (IMPATIENT, "import time; time.sleep(600)", "mine never connected"),
    ],
)
def test_a_bot_that_never_arrives(tmp_path, command, source, report):
    (tmp_path / "mine.py").write_text(source)
    with Pipe("play", "--against", tmp_path / "mine.py", cwd=tmp_path, command=command) as ann:
        assert report in ann.ends(2)
    until(lambda: not running(tmp_path))


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("--host 127.0.0.1:0 --seed 1", "would know every hand"),
        ("--server 127.0.0.1:1 --seed 1", "--seed does not go with --server"),
        ("--server 127.0.0.1:1 --against ./mine.py", "run fishpond bot"),
        ("--table t", "--table needs --server"),
        ("--players 2 --against random --against shark", "need 3 seats"),
        ("--name Memory", "belongs to a house bot"),
        ("--against sharc", "shark"),
    ],
)
def test_mistaken_options(tmp_path, args, cause):
    assert cause in fishpond("play", *args.split(), status=2, cwd=tmp_path, input="").stderr
    assert not list(tmp_path.iterdir())


def test_an_opponent_with_no_flag_is_shown_where_it_goes():
    assert "goes after an --against" in fishpond("play", "shark", status=2).stderr
