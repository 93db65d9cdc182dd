"""A game of one's own, and OpenSpiel's, through every command."""

import json
import os
import re
import shutil
from importlib.util import find_spec

import pytest

from tests.rig.client import Client
from tests.rig.command import fishpond, lacking, serve
from tests.rig.folders import CHOOSE, write
from tests.rig.games import PLAYS, crashing, line_of, tricks, written
from tests.rig.pages import get
from tests.rig.sandbox import bubblewrap  # noqa: F401
from tests.rig.seasons import eventually, own_uploads, upload

# It plays its highest trump, or else its highest card.
STRONG = """
def choose(turn):
    trumps = turn.view["trumps"]
    return max(turn.legal, key=lambda move: (move[1][1] == trumps, "23456789TJQKA".index(move[1][0])))
"""
PATIENT = ("--move-ms", 60_000)


@pytest.fixture(autouse=True)
def in_a_folder_with_the_starter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path)
    write(tmp_path, {"strong.py": STRONG, "any.py": CHOOSE})


def ladder(*args, game="game.py", **options):
    return fishpond("ladder", "--game", game, *PATIENT, "--json", *args, **options)


def rows_of(done):
    return {row["name"]: row for row in json.loads(done.stdout)["ladders"][0]["standings"]}


def exported(*args):
    return [json.loads(line) for line in fishpond("export", *args).stdout.splitlines()]


def test_from_new_to_a_ladder_a_replay_and_an_import(tmp_path):
    fishpond("new", "game", "mine")
    shown = fishpond("games", "mine").stdout
    assert "as seat 1 sees it" in shown and shown.endswith("tricks is sound.\n")
    assert "conforms" in fishpond("check", "strong.py", "--game", "mine", "--wait", 60, *PATIENT).stdout
    rows = rows_of(ladder("--bot", "strong.py", "--players", 4, "--matches", 60, game="mine/game.py"))
    assert rows.keys() == {"strong", "random", "random-2", "random-3"} and not rows["strong"]["forfeits"]
    record = exported()[0]
    shutil.rmtree("mine")
    seat = record["names"].index("strong")
    everything, own = (fishpond("replay", record["match"], *more).stdout for more in ([], ["--seat", seat]))
    assert (everything.count("You are dealt"), own.count("You are dealt")) == (4, 1)
    assert "the same at all 5" in fishpond("replay", record["match"], "--bot", "strong.py").stdout
    assert "only Go Fish" in fishpond("review", record["match"], status=2).stderr
    fishpond("import", "--db", "copy.db", input=fishpond("export").stdout)
    assert exported("--db", "copy.db") == exported()
    forged = json.dumps(record | {"match": "forged", "scores": [5, 5, 5, 5]})
    assert "its moves lead to" in fishpond("import", input=forged, status=2).stderr


def test_a_store_whose_game_is_not_at_hand_still_gives_standings_and_exports(tmp_path, monkeypatch):
    before = rows_of(ladder("--bot", "any.py", "--matches", 30))
    monkeypatch.setenv("FISHPOND_HOME", str(tmp_path / "another machine"))
    assert rows_of(fishpond("standings", "--game", "tricks", "--json")) == before
    lines = fishpond("export").stdout
    match = json.loads(lines.splitlines()[0])["match"]
    assert "not at hand" in fishpond("replay", match, status=2).stderr
    assert "not at hand" in fishpond("import", "--db", "copy.db", input=lines, status=2).stderr
    with serve(tmp_path, "--http", 0, "--no-house", "--no-worker") as server:
        assert b"tricks" in get(server.web, "/standings?game=tricks").data
        assert [get(server.web, f"{api}/matches/{match}").status for api in ("", "/api")] == [404, 200]
    written(tmp_path, tricks("HAND = 5", "HAND = 6"), "other.py")
    assert "has changed" in fishpond("replay", match, "--game", "other.py", status=2).stderr
    assert "Added 30" in fishpond("import", "--db", "copy.db", "--game", "game.py", input=lines).stdout


def test_a_changed_game_never_shares_a_ladder_and_old_matches_keep_their_rules(tmp_path):
    ladder("--bot", "any.py", "--matches", 10)
    written(tmp_path, tricks("Take the most", "Win the most"))
    assert rows_of(ladder("--bot", "any.py", "--matches", 10))["any"]["matches"] == 20
    written(tmp_path, tricks("HAND = 5", "HAND = 6"))
    for command in (("ladder", "--bot", "any.py"), ("serve", "--port", 0), ("season", "new", "spring")):
        assert "tricks has changed" in fishpond(*command, "--game", "game.py", status=2).stderr
    assert "tricks has changed" in fishpond("ladder", "--resume", status=2).stderr
    assert "chooses [" in fishpond("replay", exported()[0]["match"]).stdout
    ladder("--bot", "any.py", "--matches", 4, "--db", "new.db")
    merged = fishpond("import", input=fishpond("export", "--db", "new.db").stdout, status=2)
    assert "tricks has changed" in merged.stderr and len(exported()) == 20


def test_a_crash_aborts_its_match_alone_and_counts_against_the_seat_that_moved(tmp_path):
    source = crashing("card[0] == 'A' and len(self.hands[self.seat]) == 4")
    written(tmp_path, source)
    write(tmp_path, {"ace.py": "def choose(turn):\n    return max(turn.legal, key=lambda m: m[1][0] == 'A')"})
    done = ladder("--bot", "ace.py", "--matches", 200, "--seed", 1)
    records, rows = exported(), rows_of(done)
    crashed = [record["names"][record["crash"]] for record in records if record["reason"] == "aborted"]
    assert len(records) == 200 and rows["ace"]["matches"] == 200 - len(crashed)
    assert [rows[name]["unfinished"] for name in rows] == [crashed.count(name) for name in rows]
    assert crashed.count("ace") > 2 * crashed.count("random") > 0
    assert done.stderr.count(f"game.py, line {line_of(source, 'raise KeyError')})") == 1
    assert f"ace in {crashed.count('ace')}" in done.stderr
    fishpond("import", "--db", "copy.db", input=fishpond("export").stdout)
    duel = fishpond("duel", "ace.py", "random", "--game", "game.py", "--matches", 100, "--json", *PATIENT)
    assert 0 < json.loads(duel.stdout)["matches"] < 100 and "aborted" in duel.stderr


def test_a_game_that_always_crashes_stops_the_run(tmp_path):
    written(tmp_path, crashing("True"))
    assert "failed in every match" in ladder("--bot", "any.py", "--matches", 20, status=2).stderr
    assert "failed in every pair" in fishpond("duel", "any.py", "random", "--game=game.py", status=2).stderr


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (tricks("chance.shuffle(list(DECK))", "__import__('random').sample(DECK, 52)"), "went another way"),
        (tricks("chance.shuffle(list(DECK))", "chance.shuffle(list(set(DECK)))"), "went another way"),
        (tricks("chance.shuffle(list(DECK))", "chance.shuffle(DECK)[:]"), "went another way"),
        (tricks(PLAYS, "        return\n"), "never ends"),
        (tricks("or list(hand)", ""), "no legal move"),
        (tricks('"trumps": self.trumps', '"odds": 0.5'), "the wire can't carry"),
    ],
    ids=["own chance", "order of a set", "shared deck", "endless", "no move", "float"],
)
def test_games_finds_the_usual_mistakes(tmp_path, monkeypatch, source, said):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    written(tmp_path, source.replace("range(2, 7)", "2"))
    assert said in " ".join(fishpond("games", "game.py", status=1).stdout.split())


@pytest.mark.slow
def test_games_names_the_line_of_a_loop_that_never_ends(tmp_path):
    written(tmp_path, source := tricks(PLAYS, "        while True: pass\n"))
    assert f"line {line_of(source, 'while True')}" in fishpond("games", "game.py", status=1).stdout


def test_a_duel_deals_each_deck_from_both_sides():
    done = fishpond("duel", "strong.py", "any.py", "--game", "game.py", "--matches", 20, "--json", *PATIENT)
    by_deck = {}
    for record in exported():
        by_deck.setdefault(record["deck"][0], []).append(record["names"])
    assert json.loads(done.stdout)["matches"] == 20
    assert all(sorted(pair) == [["any", "strong"], ["strong", "any"]] for pair in by_deck.values())


def test_what_a_game_does_not_have_is_refused(tmp_path):
    written(tmp_path, tricks("range(2, 7)", "[3, 4]", "score_range = (0, HAND)", ""))
    for command, said in (
        ("ladder --players 2", "is for 3 or 4 players, not 2"),
        ("ladder --bot shark", "shark can't play tricks"),
        ("ladder --against memory", "memory can't play tricks"),
        ("play --against memory", "memory can't play tricks"),
        ("duel any.py random --by margin", "`score_range`"),
    ):
        assert said in fishpond(*command.split(), "--game", "game.py", status=2).stderr
    assert "no game is called 'trix'" in fishpond("ladder", "--game", "trix", status=2).stderr
    assert json.loads(ladder("--matches", 3).stdout)["ladders"][0]["players"] == 3
    assert "Did you mean 'tricks'" in fishpond("standings", "--game", "trix", status=2).stderr


def test_a_person_plays_it_in_the_terminal():
    said = fishpond("play", "--game", "game.py", input="nonsense\nrules\nhint\n" + "0\n" * 5 + "no\n").stdout
    assert "is not a legal move" in said and "Take the most tricks" in said and "no use for hint" in said
    assert said.count("Your move: ") == 5 and "matched its commitment" in said


@pytest.mark.slow
def test_on_a_server_a_name_only_selects_and_nobody_is_dealt_a_game_unasked(tmp_path):
    written(tmp_path, tricks('"tricks"', '"other"'), "other.py")
    fishpond("games", "other.py")
    with (
        serve(tmp_path, "--game", "game.py", "--move-ms", 0, "--no-worker") as server,
        Client(server.port, "ann", live=True) as ann,
        Client(server.port, "old") as old,
        Client(server.port, "spy") as spy,
    ):
        assert ann.welcome["games"][4:] == ["tricks"]
        for name in ("other", "other.py", str(tmp_path / "other.py"), "openspiel:kuhn_poker"):
            ann.send("join", table="t", game=name)
            ann.expect("error", code="bad_message")
        old.send("queue", game="jambo", matches=0, invitable=True)
        old.expect("queued")
        for guest in ("old", "memory"):
            ann.send("join", table="t", invite=[guest])
            ann.expect("error", code="not_found")
        ann.send("join", table="t", invite=["random"])
        turn = ann.until("turn")
        spy.send("watch", match=turn["match"])
        assert "Take the most" in spy.expect("watching")["text"]
        assert [event["data"].keys() for event in spy.expect("events")["events"]] == [{"turned"}]
        ann.send("move", match=turn["match"], turn=0, move=[99, turn["legal"][0][1]])
        ann.expect("error", code="illegal_move")
        assert ann.until("end", play=True)["reason"] == spy.until("end")["reason"] == "finished"
        assert not any("Your hand" in json.dumps(message) for message in spy.seen)
        with Client(server.port, "ann", resume=ann.welcome["session"], open=[turn["match"]]) as back:
            assert back.until("end")["scores"] == ann.all("end")[0]["scores"]
        done = fishpond("bot", "strong.py", "--server", server.address, "--game", "tricks", "--matches", 3)
        assert "played 3" in done.stdout
        remote = fishpond("play", "--server", server.address, input="0\n" * 5 + "no\n").stdout
        assert "You play tricks against random" in remote and "Scores: " in remote


def test_an_installed_game_is_played_by_its_name(tmp_path, monkeypatch):
    write(
        tmp_path / "site",
        {
            "cardroom/__init__.py": "HAND = 3",
            "cardroom/game.py": tricks("HAND = 5", "from cardroom import HAND"),
            "cardroom-1.dist-info/METADATA": "Name: cardroom\nVersion: 1\n",
            "cardroom-1.dist-info/entry_points.txt": "[fishpond.games]\nwhist = cardroom.game:Tricks\n",
        },
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    assert "Installed games: whist" in fishpond("games").stdout
    ladder("--bot", "any.py", "--matches", 4, game="whist")
    record = exported()[0]
    assert (record["game"], len(record["moves"])) == ("whist", 6)
    (tmp_path / "site/cardroom/__init__.py").write_text("HAND = 2 + 2")
    assert "not the version" in fishpond("replay", record["match"], status=2).stderr


@pytest.mark.slow
def test_poker_is_ranked_by_chips_and_not_by_hands_won(tmp_path):
    if not find_spec("pyspiel"):
        lacking("the extra `openspiel` is not installed")
    tight = """
import re
def choose(turn):
    mine, public = (re.search(rf"{kind}: (\\d)", turn.text) for kind in ("Private", "Public"))
    rank = int(mine[1]) // 2
    paired = public and int(public[1]) // 2 == rank
    return turn.legal[-1] if paired else turn.parse("call") if rank == 2 else turn.legal[0]
"""
    write(tmp_path, {"tight.py": tight, "wild.py": "def choose(turn):\n    return turn.legal[-1]"})
    bots = ("--bot=tight.py", "--bot=wild.py", "--no-house", "--matches=3000", "--seed=1")
    rows = rows_of(ladder(*bots, game="openspiel:leduc_poker"))
    tight, wild = rows["tight"], rows["wild"]
    assert tight["win_rate"] < 0.4 and tight["mean_score"] > 0.3 and tight["low"] > wild["high"]
    share = 1 / (1 + 10 ** ((wild["rating"] - tight["rating"]) / 400))
    assert share == pytest.approx((tight["mean_score"] + 13) / 26, abs=1e-4)
    duel = fishpond("duel", "tight.py", "wild.py", "--game=openspiel:leduc_poker", "--seed=1", *PATIENT)
    assert "tight is better than wild" in duel.stdout


@pytest.mark.slow
@pytest.mark.usefixtures("bubblewrap")
def test_a_sandboxed_class_gets_its_reports(tmp_path):
    write(tmp_path / "entries", {"ann.py": STRONG, "bob.py": CHOOSE, "cy.py": "def choose(t): return t.hand"})
    done = ladder("--bots", "entries", "--matches-each", 20, "--report", "reports")
    assert {"ann", "bob", "random"} <= rows_of(done).keys()
    page = (tmp_path / "reports/students/ann.html").read_text()
    assert "Your hand" in page and not re.search(r"\bbob\b", page)
    assert "See turn.text and turn.view" in (tmp_path / "reports/students/cy.html").read_text()


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.usefixtures("bubblewrap")
def test_a_season_keeps_the_rules_that_it_began_with(tmp_path):
    written(tmp_path, crashing("card == 'AS'"))
    fishpond("season", "new", "spring", "--game", "game.py", "--players", 3, *PATIENT)
    written(tmp_path, "this is no game any more")
    with serve(tmp_path, "--http", 0, "--no-house") as server:
        for name, source in (("ann", STRONG), ("bob", CHOOSE)):
            upload(server.web, name, source)
            eventually(lambda: b'"accepted"' in own_uploads(server.web, name).data)  # noqa: B023
        assert b"Take the most tricks" in get(server.web, "/seasons/spring").data
        assert b"secret" not in own_uploads(server.web, "ann").data
    fishpond("season", "close", "spring")
    assert "first in the round robin" in fishpond("season", "final", "spring", "--matches-each", 60).stdout
    final = [record for record in exported() if record["stage"] == "final"]
    assert len(final) == 60 and {record["reason"] for record in final} == {"finished", "aborted"}
    fishpond("season", "publish", "spring", "site")
    assert all("Your hand" in page.read_text() for page in (tmp_path / "site/replays").iterdir())
