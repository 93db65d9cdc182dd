"""House rules wherever a game is named."""

import json

import pytest

from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.pages import get
from tests.rig.terminal import Pipe

SHORT = "go-fish:hand=4,ranks=6,lucky=no"
TYPED = "Go-Fish:lucky=no,RANKS=6,hand=4"


def test_a_ladder_of_its_own_is_stored_replayed_reviewed_and_exported(tmp_path):
    for game in TYPED, "go-fish":
        fishpond("ladder", "--game", game, "--matches", 40, cwd=tmp_path)
    ladders = json.loads(fishpond("standings", "--json", cwd=tmp_path).stdout)["ladders"]
    assert [(each["game"], each["matches"], each["adjusted"]) for each in ladders] == [
        ("go-fish", 40, True),
        (SHORT, 40, True),
    ]
    export = fishpond("export", cwd=tmp_path).stdout
    record = next(each for each in map(json.loads, export.splitlines()) if each["game"] == SHORT)
    assert (len(record["deck"]), sum(record["scores"])) == (24, 6)
    assert "dealt 4 cards" in fishpond("replay", record["match"], cwd=tmp_path).stdout
    assert SHORT in fishpond("review", record["match"], cwd=tmp_path).stdout
    fishpond("import", "--db", "other.db", input=export, cwd=tmp_path)
    assert fishpond("export", "--db", "other.db", cwd=tmp_path).stdout == export

    other = json.dumps(record | {"game": "go-fish:hand=5,ranks=6,lucky=no"})
    refused = fishpond("import", "--db", "third.db", input=other, cwd=tmp_path, status=None)
    assert refused.returncode and "illegal" in refused.stderr + refused.stdout


def test_a_new_bot_passes_its_check_and_duels(tmp_path):
    fishpond("new", "python", "mine", cwd=tmp_path)
    for game in "jambo:hand=5,ranks=4", "go-fish-pairs:hand=6,ranks=3":
        assert "mine conforms" in fishpond("check", "mine", "--game", game, cwd=tmp_path).stdout
    said = fishpond("duel", "shark", "greedy", "--game", SHORT, "--json", "--seed", 1, cwd=tmp_path)
    assert json.loads(said.stdout)["verdict"] == "better"


@pytest.mark.parametrize("command", ["ladder", "serve", "play"])
def test_a_deal_that_the_deck_cannot_hold_is_refused(command, tmp_path):
    said = fishpond(command, "--game", "go-fish:ranks=6", "--players", 5, cwd=tmp_path, status=2).stderr
    assert "5 cards each to 5 players from a deck of 24" in said


def test_a_ladder_file_is_held_to_the_same(tmp_path):
    (tmp_path / "a.toml").write_text('games = ["go-fish", "go-fish:ranks=6"]\nplayers = [2, 6]')
    assert "to 6 players from a deck of 24" in fishpond("ladder", "a.toml", cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "fishpond-logs").exists()


def test_games_lists_the_switches_and_tells_the_rules():
    assert "target  to the player asked" in fishpond("games").stdout
    said = fishpond("games", TYPED).stdout
    assert "aces to the 6s" in said and "show it" not in said and f"It is called {SHORT}" in said


def test_a_short_game_against_an_easy_bot(tmp_path):
    with Pipe("play", "--game", TYPED, "--against", "random", "--seed", 3, cwd=tmp_path) as player:
        player.expect("Everyone is dealt 4 cards")
        player.type("rules")
        player.expect("aces to the 6s")
        player.type("hint")
        player.expect("Hint: ask random for")
        player.type("aces")
        player.play_out()
    assert "the deck is not" not in player.text and "did not come from" not in player.text


def test_a_server_rates_only_its_own_rules_and_invites_only_bots_that_know_them(tmp_path):
    other = "jambo:again=yes"
    with (
        serve(tmp_path, "--game", TYPED) as served,
        Client(served.port, "ann") as ann,
        Client(served.port, "bot") as bot,
    ):
        for fields, cause in [
            ({"game": other}, "does not rate jambo:again=yes"),
            ({"game": "go-fish:luck=no"}, "no switch 'luck'"),
            ({"players": 6, "game": "go-fish:ranks=6", "table": "t"}, "from a deck of 24"),
        ]:
            ann.send("join" if "table" in fields else "queue", **fields)
            assert cause in ann.expect("error", code="bad_message")["message"]
        ann.send("queue", matches=1)
        ann.expect("queued", game=SHORT)
        assert ann.expect("start", game=SHORT)["rules"]["hand"] == 4
        assert len(ann.until("end", play=True)["deck"]) == 24
        ann.expect("done")

        bot.send("queue", matches=0, invitable=True)
        bot.until("done")
        ann.send("join", table="t", game=other, invite=["bot"])
        assert "these very rules" in ann.expect("error", code="not_found")["message"]
        bot.send("queue", matches=0, invitable=True, game=other.upper())
        bot.until("done")
        ann.send("join", table="t", game=other, invite=["bot"])
        assert bot.expect("start", game=other)["rules"]["again"] is True


def test_a_match_that_the_deal_finishes_is_stored_and_shown(tmp_path):
    game = "go-fish-pairs:hand=6,ranks=3"
    with serve(tmp_path, "--game", game, "--http", 0) as served, Client(served.port, "ann") as ann:
        ann.send("queue", matches=60)
        ann.until("done", play=True)
        unplayed = [
            end
            for end in ann.all("end")
            if "ask" not in str([each for each in ann.seen if each.get("match") == end["match"]])
        ]
        assert len(ann.all("end")) == 60 and unplayed
        match = unplayed[0]["match"]
        for path in f"/matches/{match}", f"/standings?game={game}":
            assert "aces to the 3s" in get(served.web, path).text
    assert "win" in fishpond("replay", match, cwd=tmp_path).stdout.replace("share first", "win")
    assert game in fishpond("review", match, cwd=tmp_path).stdout
