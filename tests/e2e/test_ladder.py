import csv
import json
import signal
import sqlite3
import subprocess
from collections import Counter

import pytest
import trio

from fishpond_bots.kit.house import HOUSE_VERSIONS
from fishpond_protocol.errors import UserError
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_server import server
from fishpond_server.contests.config import LadderConfig
from fishpond_server.contests.ladder import run_ladder
from fishpond_server.contests.plan import Plan
from fishpond_server.process.output import LOG_BYTES
from fishpond_server.runner import arena
from fishpond_server.store import Store, StoreError
from tests.rig import faulty_bots
from tests.rig.command import FISHPOND, fishpond, need
from tests.rig.faulty_bots import LITTER, raw_bot
from tests.rig.postgres import PASSWORD, postgres, postgres_url  # noqa: F401
from tests.rig.processes import running, until

QUICK = ("--no-house", "--bot", "random", "--bot", "greedy", "--bot", "memory")
DICE = "def choose(turn):\n    return turn.random.choice(turn.legal)\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def enter(folder, **bots):
    folder.mkdir(exist_ok=True)
    for name, source in bots.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def own(folder):
    """Its files as the user's own bots."""
    return [f"--bot={path}" for path in sorted(folder.iterdir())]


def ladder(*args, **options):
    """The rows of the first ladder and the reasons of the benched, by name, and what went to stderr."""
    done = fishpond("ladder", *args, "--json", **options)
    report = json.loads(done.stdout)
    rows = {row["name"]: row for each in report["ladders"][:1] for row in each["standings"] if row["latest"]}
    return rows, {entry["name"]: entry["reason"] for entry in report["benched"]}, done.stderr


def export(db="fishpond.db"):
    return [json.loads(line) for line in fishpond("export", "--db", db).stdout.splitlines()]


def test_bad_bots_are_explained_and_good_ones_ranked(tmp_path):
    bots = enter(
        tmp_path / "bots",
        crashing=faulty_bots.CRASHING,
        silent=faulty_bots.SILENT,
        illegal=faulty_bots.ILLEGAL,
        late=faulty_bots.SLOW_STARTING,
        noisy=faulty_bots.NOISY,
    )
    args = (*own(bots), *QUICK, "--game", "jambo", "--matches", 400, "--move-ms", 1000, "--seed", 1)
    rows, benched, _ = ladder(*args)
    assert set(benched) == {"crashing", "silent", "illegal"}
    assert "status 1" in benched["crashing"] and "ZeroDivisionError: the pond is dry" in benched["crashing"]
    assert "never moves" in benched["silent"] and benched["silent"].endswith("thinking")
    assert "illegal moves" in benched["illegal"]
    good = [name for name in rows if name not in benched]
    assert good[0] == "memory" and len(good) == 5 and not any(rows[name]["forfeits"] for name in good)
    assert rows["memory"]["low"] > rows["random"]["high"] > rows["crashing"]["rating"]
    assert len(export()) == 400
    assert 0 < (tmp_path / "fishpond-logs/noisy.log").stat().st_size <= LOG_BYTES
    assert running(tmp_path) == []


def test_six_players_get_copies_of_the_house_and_equal_seats():
    rows, benched, _ = ladder("--players", 6, "--matches", 12, "--game", "go-fish-pairs")
    assert len(rows) == 6 and set(HOUSE_VERSIONS) < set(rows) and not benched
    seats = Counter(seated for match in export() for seated in enumerate(match["names"]))
    assert len(seats) == 36 and set(seats.values()) == {2}


@pytest.mark.slow
def test_a_seed_repeats_a_run_and_a_second_run_goes_on_with_most_for_the_new_version(tmp_path):
    bot = enter(tmp_path, mine=DICE) / "mine.py"
    args = (*QUICK, "--bot", bot, "--matches", 120, "--seed", 5)
    first, _, _ = ladder(*args)
    ladder(*args, "--db", "again.db")
    runs = [
        sorted((m["deck"], m["names"], m["moves"]) for m in export(db)) for db in ("fishpond.db", "again.db")
    ]
    assert runs[0] == runs[1] and {row["matches"] for row in first.values()} == {60}

    bot.write_text(DICE + "# Edited.\n")
    second, _, _ = ladder(*args)
    assert second["mine"]["version"] != first["mine"]["version"] and second["mine"]["matches"] > 100
    decks = sorted(tuple(match["deck"]) for match in export())
    assert decks == sorted(seeded_deal(5, "go-fish", 2, index).deck for index in range(240))
    assert fishpond("standings").stdout.count("(old)") == 1


def test_a_class_with_a_file_accounts_for_every_entrant(tmp_path):
    need("bwrap")
    league = tmp_path / "the league"
    league.mkdir()
    entries = enter(league / "Zoë's class", ann=DICE, bob=raw_bot(), cy=DICE, broken="def choose(:\n")
    for name, text in {"unbuilt": 'build = "false"\nrun = "./bot"', "typo": 'rnu = "x"'}.items():
        (entries / name).mkdir()
        (entries / name / "bot.toml").write_text(text)
    (entries / "dee.zip").write_text("")
    (entries / "eli.py.txt").write_text(DICE)
    (entries / "cy.py").rename(entries / "李雷.py")
    (entries / "README.md").write_text("Not an entrant.")
    text = 'bots_folder = "Zoë\'s class"\r\nhouse = false\r\ngames = ["jambo", "go-fish"]\r\nmatches = 9\r\n'
    (league / "class.toml").write_bytes(f'{text}db = "class.db"'.encode("utf-8-sig"))
    done = fishpond("ladder", league / "class.toml", "--matches-each", 6, "--game", "jambo", "--csv")
    rows = {row["name"]: row for row in csv.DictReader(done.stdout.splitlines())}
    assert {name: row["matches"] for name, row in rows.items() if row["rank"]} == dict.fromkeys(
        ("ann", "bob", "eli.py", "LiLei"), "6"
    )
    assert "李雷.py plays as LiLei." in done.stderr and done.stderr.count(" plays as ") == 1
    reasons = {"broken": "SyntaxError", "unbuilt": "build", "typo": "Did you mean 'run'", "dee": "damaged"}
    assert len(rows) == 8 and all(word in rows[name]["benched"] for name, word in reasons.items())
    tables = Counter(tuple(match["names"]) for match in export(league / "class.db"))
    assert len(tables) == 12 and set(tables.values()) == {1}


def test_a_file_plays_each_game_at_each_size(tmp_path):
    text = 'bots = ["random", "random", "x=random"]\nhouse = false\ngames = ["jambo", "go-fish"]\n'
    (tmp_path / "all.toml").write_text(text + "players = [2, 3]\nmatches = 3\nmove_ms = 0")
    report = json.loads(fishpond("ladder", "all.toml", "--json").stdout)
    played = [(each["game"], each["players"], each["matches"]) for each in report["ladders"]]
    assert played == [("jambo", 2, 3), ("jambo", 3, 3), ("go-fish", 2, 3), ("go-fish", 3, 3)]
    assert [row["name"] for row in report["ladders"][0]["standings"]].count("random-2") == 1


@pytest.mark.slow
def test_a_slow_bot_gets_copies_and_the_same_pairings_whatever_its_queue_says(tmp_path):
    bots = enter(
        tmp_path / "bots",
        slow=raw_bot("print('copy')", "time.sleep(0.002)", 'send(type="queue", concurrency=50)'),
        fussy=raw_bot(queue='send(type="queue", game="go-fish", players=5, matches=2)'),
    )
    args = (*own(bots), "--no-house", "--bot", "random", "--game", "jambo", "--matches", 60, "--jobs", 2)
    rows, benched, _ = ladder(*args)
    assert not benched and not any(row["forfeits"] for row in rows.values())
    assert set(Counter(tuple(match["names"]) for match in export()).values()) == {10}
    assert (tmp_path / "fishpond-logs/slow.log").read_text() == "copy\n" * 2


@pytest.mark.slow
def test_a_bot_that_crashes_hangs_or_hangs_up_once_is_restarted(tmp_path):
    once = "if turns == 30 and not os.path.exists(__file__ + '.done'): open(__file__ + '.done', 'w'); "
    bots = enter(
        tmp_path / "bots",
        crash=raw_bot(turn=once + "os.abort()"),
        hang=raw_bot(turn=once + "time.sleep(100)"),
        leave=raw_bot(turn=once + "sock.shutdown(2); time.sleep(100)"),
    )
    args = (*own(bots), "--no-house", "--game", "jambo", "--matches", 45, "--move-ms", 1000, "--jobs", 1)
    rows, benched, said = ladder(*args)
    assert not benched and rows["crash"]["forfeits"] == rows["leave"]["forfeits"] == 1
    assert rows["hang"]["forfeits"] in (1, 2)
    for line in ("crash was killed by SIGABRT", "hang stopped moving", "leave closed its connection"):
        assert line in said


@pytest.mark.parametrize("fault", ["raise ZeroDivisionError", "sys.exit(3)", "os.kill(os.getpid(), 9)"])
@pytest.mark.slow
def test_one_fault_of_a_kit_bot_with_many_matches_open_costs_one_match(tmp_path, fault):
    source = f"""
import os, sys
playing = set()
class Bot:
    def choose(self, turn):
        playing.add(turn.match)
        if len(playing) >= 8 and not os.path.exists("failed"):
            open("failed", "w").write(turn.match)
            {fault}
        assert [event["type"] for event in turn.history[:2]] == ["deal", "deal"]
        return turn.random.choice(turn.legal)
    def end(self, result):
        playing.discard(result.match)
"""
    bot = enter(tmp_path, mine=source) / "mine.py"
    _, benched, said = ladder(
        "--no-house", "--bot", "random", "--bot", bot, "--matches", 200, "--seed", 3, "--jobs", 1
    )
    matches = export()
    (lost,) = [match for match in matches if match["forfeits"]]
    assert [(lost["names"][each["seat"]], each["why"]) for each in lost["forfeits"]] == [
        ("mine", "disconnect")
    ]
    assert "kill" in fault or lost["match"] == (tmp_path / "failed").read_text()
    assert not benched and said.count("is being restarted") == 1
    # No match was dealt again.
    decks = sorted(seeded_deal(3, "go-fish", 2, index).deck for index in range(200))
    assert sorted(tuple(match["deck"]) for match in matches) == decks


@pytest.mark.slow
def test_variables_reach_the_bot_and_its_build_and_give_it_a_row_each(tmp_path):
    (
        enter(tmp_path / "pike", bot="import os\nprint(os.environ['W'], open('built').read())\n" + DICE)
        / "bot.toml"
    ).write_text('run = "bot.py"\nbuild = ["sh", "-c", "echo $W > built"]\n[env]\nW = 1')
    for bot, said in (("pike", "1 1"), ("env W=2 pike", "2 2")):
        fishpond("ladder", "--no-house", "--bot", "random", "--bot", bot, "--matches", 2)
        assert (tmp_path / "fishpond-logs/pike.log").read_text().strip() == said
    assert len({match["versions"][match["names"].index("pike")] for match in export()}) == 2


@pytest.mark.slow
def test_with_no_clock_nothing_hangs_the_run(tmp_path):
    bots = enter(
        tmp_path / "bots",
        absent=raw_bot("print('loading', file=sys.stderr); time.sleep(100)"),
        shy=raw_bot(queue=""),
        silent=faulty_bots.SILENT,
        crashing=faulty_bots.CRASHING,
    )
    (tmp_path / "quick.toml").write_text("start_seconds = 3\nmove_ms = 0\nmatches_each = 20")
    rows, benched, _ = ladder("quick.toml", *own(bots), *QUICK)
    assert "never connected" in benched["absent"] and "still loading when it was stopped" in benched["absent"]
    assert "no `queue`" in benched["shy"] and "never moves" in benched["silent"]
    assert all(rows[name]["matches"] in (20, 21) for name in ("random", "greedy", "memory"))
    assert running(tmp_path) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda s: s.name)
def test_a_signal_keeps_what_was_finished_and_leaves_nothing(tmp_path, number):
    bot = enter(tmp_path, mine=raw_bot(LITTER, "if turns == 300: open('playing', 'w')")) / "mine.py"
    command = [
        *FISHPOND,
        "ladder",
        "--no-house",
        "--bot=random",
        f"--bot={bot}",
        "--matches=9999999",
        "--json",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        try:
            until((tmp_path / "playing").exists)
        finally:
            process.send_signal(number)
        [report] = json.loads(process.communicate()[0])["ladders"]
    assert process.returncode == 128 + number and running(tmp_path) == []
    assert report["matches"] > 0 and not any(row["forfeits"] for row in report["standings"])


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("--no-house", "--bot", "memory"), "too few bots: a table of 2 needs 2, and 1 can play"),
        (("--bot", "memroy"), "Did you mean 'memory'"),
        (("mybot.py",), "write --bot before it"),
        ((".",), "for a folder of bots, --bots"),
        (("league.toml", "--bot", "node", "bot.js"), "goes in quotes"),
        (("--bots", "nowhere"), "can't read the folder of bots nowhere"),
    ],
)
def test_a_mistake_is_told_before_anything_is_made(tmp_path, args, message):
    assert message in fishpond("ladder", *args, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_no_bot_is_given_the_seed_or_the_stores_password(tmp_path, postgres_url, monkeypatch):  # noqa: F811
    monkeypatch.setenv("SEED", "8675309")
    monkeypatch.setenv("SECRET", PASSWORD)
    bot = enter(tmp_path, nosy=raw_bot("print(dict(os.environ), sys.argv)")) / "nosy.py"
    args = ("--no-house", "--bot", "random", "--bot", bot, "--matches", 4, "--seed", 8675309)
    rows, _, _ = ladder(*args, "--db", postgres_url)
    seen = (tmp_path / "fishpond-logs/nosy.log").read_text()
    assert rows["nosy"]["matches"] == 4 and "FISHPOND_TOKEN" in seen
    assert "8675309" not in seen and PASSWORD not in seen


def test_a_foreign_store_is_refused():
    sqlite3.connect("other.db").execute("CREATE TABLE recipes (name)").connection.close()
    assert "other.db" in fishpond("ladder", "--db", "other.db", status=2).stderr


def test_a_run_that_loses_its_last_opponent_says_so(tmp_path):
    bot = enter(tmp_path, bad=faulty_bots.ILLEGAL) / "bad.py"
    rows, benched, said = ladder("--no-house", "--bot", "random", "--bot", bot, status=2)
    assert list(rows) == ["random", "bad"] and list(benched) == ["bad"] and "too few bots" in said


def test_a_failing_store_is_reported_and_ends_the_run(monkeypatch):
    def full(*_):
        raise StoreError("the disk is full.")

    class Display(list):
        say = list.append

        def show(self, *progress):
            pass

    monkeypatch.setattr(Store, "add", full)
    monkeypatch.setattr(arena, "STORE_SECONDS", 0.2)
    monkeypatch.setattr(server, "_LAST_WRITE", 0.1)
    said = Display()
    with pytest.RaisesGroup(pytest.RaisesExc(UserError, match="disk is full"), flatten_subgroups=True):
        trio.run(run_ladder, Plan("ladder", LadderConfig(bots=("random", "greedy"), house=False)), said)
    assert "the disk is full" in said[0]
