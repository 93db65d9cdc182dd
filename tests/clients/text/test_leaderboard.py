"""The leaderboard in `play` and `watch`."""

import re

import pytest

from fishpond_clients.text.leaderboard import Leaderboard
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.mixed_records import results
from tests.rig.pages import fill
from tests.rig.terminal import Pipe, Terminal

RECORDS = [
    *results("ann", "random", 20, 0, 20, versions=("v1", "1")),
    *results("ann", "random", 150, 0, 50, 1000, versions=("v2", "1")),
    *results("lucky", "random", 5, 0, 0, versions=(None, "1")),
]
TABLE = r"1 +ann +v2 +190 +\d+ to \d+ +200\s+2 +random .*\s+3 +lucky .* 5 +provisional"


def test_a_piped_script_waits_for_the_standings(tmp_path):
    fill(tmp_path, RECORDS)
    with Pipe("play", cwd=tmp_path) as player:
        player.type("standings\nrules")
        text = player.close(0)
    assert re.search(rf"245 rated matches[\s\S]*{TABLE}[\s\S]*Collect books", text) and "v1" not in text


def test_a_spectator_sees_it_in_the_list_and_while_watching(tmp_path):
    fill(tmp_path, RECORDS)
    with serve(tmp_path, "--no-house") as server, Client(server.port, "hal"):
        assert re.search(TABLE, fishpond("watch", "--server", server.address).stdout)
        with Client(server.port, "bo") as bo:
            bo.send("join", table="t")
            bo.until("table")
            with Terminal("watch", "bo", "--server", server.address, cwd=tmp_path) as screen:
                screen.expect("Waiting for the next match")
                screen.type("standings")
                screen.expect(TABLE)


@pytest.mark.parametrize(("rows", "names"), [([("a\x1b[2J", True), ("b", False)], ["a?[2J"]), ([], [])])
def test_names_stay_text_and_a_ladder_may_be_empty(rows, names):
    figures = {"version": None, "matches": 9, "rating": 1, "low": 0, "high": 2}
    rows = [{"name": name, "latest": latest} | figures for name, latest in rows]
    ladder = {"type": "ladder", "game": "jambo", "players": 3, "matches": 9, "leaderboard": rows[:1]}
    title, *lines = Leaderboard(None).answer_in(ladder)
    assert (title, [line.split()[1] for line in lines[2:]]) == ("jambo, 3 players: 9 rated matches", names)
