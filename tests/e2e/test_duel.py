import json
import re
import subprocess
from collections import defaultdict

import pytest

from fishpond_protocol.game.record import share_beaten
from fishpond_protocol.games.go_fish.ruleset import go_fish
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_server.ratings.sequential import margin_of
from tests.rig import faulty_bots
from tests.rig.command import fishpond, need
from tests.rig.records import played

WITNESS = """
class Bot:
    def choose(self, turn):
        self.names = turn.names
        return turn.random.choice(turn.legal)
    def end(self, result):
        print("".join(result.deck), result.seat, *self.names)
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def duel(*args):
    return json.loads(fishpond("duel", *args, "--game", "jambo", "--seed", 1, "--json").stdout)


def test_a_clear_gap_is_found_early_the_same_way_twice_and_no_ladder_changes(tmp_path):
    found = duel("memory", "random")
    assert found["verdict"] == "better" and found["matches"] < 400 and 0 < found["low"] < found["elo"]
    mirrored = duel("random", "memory", "--jobs", 1)
    assert (mirrored["verdict"], mirrored["matches"]) == ("worse", found["matches"])
    assert (mirrored["elo"], mirrored["high"]) == (-found["elo"], -found["low"])
    assert json.loads(fishpond("standings", "--json").stdout) == {"ladders": []}


def test_a_bot_equals_itself_also_under_one_name():
    said = fishpond("duel", "me=greedy", "me=greedy", "--game", "jambo").stdout
    assert re.fullmatch(r"me and me-2 are equal within 20 Elo: .* after \d+ matches\.\n", said)


def test_too_few_matches_are_undecided_with_a_forecast():
    said = fishpond("duel", "greedy", "random", "--matches", 11, "--by", "margin").stdout
    assert re.fullmatch(
        r"It is undecided after 10 matches: .*normalised Elo.* about [\d,]+ more .*\.\n", said
    )
    nothing = duel("greedy", "random", "--matches", 0)
    assert (nothing["verdict"], nothing["matches"], nothing["elo"]) == ("undecided", 0, 0)


@pytest.mark.parametrize("players", [2, 4])
def test_both_bots_get_each_deck_in_the_same_seat_among_the_same_others(tmp_path, players):
    (tmp_path / "witness.py").write_text(WITNESS)
    duel("a=witness.py", "b=witness.py", "--players", players, "--matches", 16, "--jobs", 1)
    seen = {}
    for name, rival in ("ab", "ba"):
        seen[name] = defaultdict(set)
        for line in (tmp_path / f"fishpond-logs/{name}.log").read_text().splitlines():
            deck, seat, *names = line.split()
            seen[name][deck].add((int(seat), *({name: "me", rival: "rival"}.get(n, n) for n in names)))
    assert seen["a"] == seen["b"] and len(seen["a"]) == 8
    assert {seat for tables in seen["a"].values() for seat, *_ in tables} == set(range(players))


def test_a_bot_against_its_last_commit(tmp_path):
    need("git")
    bot = tmp_path / "mine.py"
    bot.write_text("from fishpond_bots.go_fish.house.random import choose")
    for words in (["init"], ["add", "."], ["commit", "-m", "First"]):
        subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words], check=True)
    assert "versions are the same" in fishpond("duel", "mine.py", "mine.py@HEAD", "--matches", 0).stderr
    bot.write_text("from fishpond_bots.go_fish.house.memory import *")
    done = fishpond("duel", "mine.py", "mine.py@HEAD", "--by", "margin", "--game", "jambo", "--seed", 1)
    assert done.stdout.startswith("mine is better than mine-HEAD: +") and "the same" not in done.stderr


def test_a_broken_bot_gets_its_reason_and_no_verdict(tmp_path):
    (tmp_path / "bad.py").write_text(faulty_bots.CRASHING)
    done = fishpond("duel", "memory", "bad.py", status=None)
    assert done.returncode == 2
    assert not done.stdout and "bad was benched" in done.stderr and "the pond is dry" in done.stderr


def test_a_forfeit_is_never_a_better_margin_than_playing_on():
    for game in GAMES:
        most = go_fish(game).score_range[1]
        forfeited = margin_of(played(1, game=game, forfeit=(0, "resign", 3)), 0, most)
        assert forfeited == {"go-fish-pairs": -26, "jambo": -52}.get(game, -13)
        assert all(margin_of(played(number, game=game), 0, most) >= forfeited for number in range(20))


def test_how_a_match_is_scored():
    record = played(1, ("a", "b", "c"), scores=(5, 5, 3), places=(1, 1, 3))
    assert [share_beaten(record, seat) for seat in range(3)] == [0.75, 0.75, 0]
    assert [margin_of(record, seat, 13) for seat in range(3)] == [1, 1, -2]
    ahead_but_forfeited = played(1, forfeit=(0, "timeout", 9), scores=(2, 0))
    assert [margin_of(ahead_but_forfeited, seat, 13) for seat in range(2)] == [-13, 13]
