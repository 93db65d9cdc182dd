"""standings, matches, names, export, backup and restore."""

import csv
import io
import json
import os
import subprocess
from contextlib import redirect_stdout
from types import SimpleNamespace

import pytest

from fishpond_clients.cli import main
from fishpond_clients.reports import run as run_report
from fishpond_clients.reports import standings as standings_report
from fishpond_clients.reports import standings_csv
from fishpond_server.ratings.standings import ladders
from fishpond_server.store import open_store
from tests.rig.command import FISHPOND, fishpond
from tests.rig.mixed_records import mixed_records, results
from tests.rig.records import played, standings_of


@pytest.fixture
def store(tmp_path, monkeypatch):
    """The default store, held open as a server would."""
    monkeypatch.chdir(tmp_path)
    with open_store("fishpond.db", create=True) as store:
        yield store


@pytest.fixture
def run(capsys):
    def run(*args, status=0):
        assert main(list(args)) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_the_table_says_what_is_sure_and_what_is_not(store, run):
    store.add(results("ann", "random", 300, 0, 100, versions=("v1", "1")))
    store.add(results("bob", "random", 5, 1, 4, versions=(None, "1")))
    store.add([played(1, ("ann", "bob"), forfeit=(0, "timeout", 0), versions=("[bold]v2", None))])
    lines = [" ".join(line.split()) for line in run("standings", "--versions").splitlines()]
    assert lines[0] == "go-fish, 2 players: 411 rated matches"
    assert lines[2] == "# bot version rating 95% interval matches won ms/move note forfeits"
    assert lines[3].startswith("1 ann v1 (old) 190 151 to 230 400 75.0% ")
    assert lines[5].startswith("3 random 1 0 fixed 410 25.5% ")
    assert lines[6].startswith("4 ann [bold]v2 ") and lines[6].endswith("- provisional 1 timeout")
    assert "A provisional bot has no place yet" in " ".join(lines)
    assert lines[-4:] == ["1 ann (v1) - 75 -", "2 bob - 55 100", "3 random 25 45 -", "4 ann - 0 -"]
    assert "never linked" not in " ".join(lines)
    store.add(results("bob", "random", 50, 0, 50, 100, versions=(None, "1")))
    text = " ".join(run("standings").split())
    assert "won ms/move close to 1 ann v1 (old) 190 " in text and " #3 3 random 1 0 fixed " in text
    assert "bob and random cannot yet be told apart" in text
    store.add(results("x", "y", 1, 0, 0))
    assert "never linked" in run("standings")


def test_standings_with_nothing_to_show(store, run):
    assert "fishpond ladder" in run("standings")
    assert json.loads(run("standings", "--json")) == {"ladders": []}
    store.add([played(1)])
    assert "It has go-fish for 2" in run("standings", "--game", "jambo")


def test_a_number_that_json_lacks_is_refused_and_not_written_as_null(store):
    store.add([played(1)])
    [ladder] = ladders(store)
    ladder.standings[0].rating = float("nan")
    with pytest.raises(ValueError, match="JSON compliant"):
        standings_report.print_json([ladder])


def test_json_and_csv_agree_and_account_for_the_benched(store, run):
    store.add(results("-ann", "random", 3, 0, 9, versions=('=HYPERLINK("x"),é', None)))
    [ladder] = json.loads(fishpond("standings", "--json", "--players", "2").stdout)["ladders"]
    assert {"game", "players", "matches", "standings"} <= ladder.keys()
    row = ladder["standings"][1]
    assert {"name", "version", "latest", "rating", "low", "high", "matches", "forfeits"} <= row.keys()
    cells = list(csv.DictReader(io.StringIO(run("standings", "--csv"))))[1]
    assert (cells["name"], cells["version"]) == ("'-ann", "'" + row["version"])
    assert [float(cells[key]) for key in ("rank", "rating", "low")] == [2, row["rating"], row["low"]]

    benched = [("RANDOM", None, "crashed"), ("mute", "v3", "@never\n\x1b[2Jconnected")]
    rows = csv.DictReader(io.StringIO(standings_csv.as_csv(ladders(store), benched)))
    expected = [("1", "crashed"), ("2", ""), ("", "'@never ?[2Jconnected")]
    assert [(one["rank"], one["benched"]) for one in rows] == expected
    text = run("standings", "--json")
    assert text.isascii() and json.loads(text) == {"ladders": standings_of(store)}
    [ranked], [written] = ladders(store), json.loads(text)["ladders"]
    for key in ("leaderboard", "standings"):
        assert written[key] == [row.as_json() for row in getattr(ranked, key)]
    assert written["head_to_head"] == [pair._asdict() for pair in ranked.head_to_head(ranked.standings)]
    outcome = SimpleNamespace(benched=benched, entries=[], surprises=[], roster=[])
    with redirect_stdout(io.StringIO()) as printed:
        run_report.print_json(ladders(store), outcome)
    report = json.loads(printed.getvalue())
    assert report["benched"][0] == {"name": "RANDOM", "version": None, "reason": "crashed"}
    standings_report.print_tables([], benched)
    assert "mute (v3): @never\n    ?[2Jconnected\n" in run("standings")


def test_a_bots_losses_and_forfeits_are_listed(store, run):
    records = [played(n, forfeit=(0, "timeout", 2) if n == 3 else None) for n in range(12)]
    store.add(records)
    losses = [record.match for record in reversed(records) if record.places[0] > 1]
    assert [line.split()[0] for line in run("matches", "ANN", "--losses").splitlines()[1:]] == losses
    assert "ann forfeited (timeout, after move 2)" in run("matches", "--forfeits")
    assert run("matches", "bob", "--forfeits") == "No forfeits found.\n"
    listed = json.loads(run("matches", "ann", "--forfeits", "--json"))
    assert [(one["match"], one["seat"], one["outcome"]) for one in listed["matches"]] == [
        (records[3].match, 0, "timeout")
    ]
    assert json.loads(run("matches", "--limit", "2", "--json"))["more"] and not listed["more"]
    assert "Did you mean 'ann'" in run("matches", "anne", status=2)
    assert "no version '9'" in run("matches", "ann", "--version", "9", status=2)
    assert "needs a bot's name" in run("matches", "--losses", status=2)


def test_the_operator_keeps_the_names(store, run):
    assert "closed" in run("names", "close")
    tokens = dict(
        line.split() for line in run("names", "issue", "--db", "fishpond.db", "Ann", "bob").splitlines()
    )
    assert store.admit("ann", tokens["Ann"], True) == "known"
    new = json.loads(run("names", "reset", "bob", "--json"))["tokens"]["bob"]
    assert [store.admit("bob", token, True) for token in (tokens["bob"], new)] == ["wrong_token", "known"]
    run("names", "ban", "rude", "bob")
    run("names", "unban", "bob")
    run("names", "remove", "ann")
    listed = json.loads(run("names", "list", "--json"))
    assert listed["closed"]
    assert [(row["name"], row["banned"]) for row in listed["names"]] == [("bob", False), ("rude", True)]
    assert "banned" in run("names") and new not in run("names")
    run("names", "open")
    assert store.admit("ann", new, True) == "claimed"
    for args, cause in [
        (["isue", "cy"], "Did you mean 'issue'"),
        (["ban"], "needs a name"),
        (["issue", "Memory"], "house bot"),
        (["issue", "a b"], "a name is"),
        (["close", "cy"], "takes no names"),
        (["ban", "cy", "--db", "typo.db"], "does not exist"),
    ]:
        assert cause in run("names", *args, status=2)


def test_a_backup_is_restored(store, run):
    store.add(mixed_records(20))
    store.ban(["rude"])
    assert "20 matches" in run("backup", "monday.db")
    assert "--force" in run("backup", "monday.db", status=2)
    assert "not empty" in run("restore", "monday.db", status=2)
    assert "20 matches and 1 name" in run("restore", "monday.db", "--db", "new.db")
    for command in ("export", "standings"):
        assert run(command, "--db", "new.db") == run(command)
    assert "does not exist" in run("restore", "sunday.db", "--db", "newer.db", status=2)
    assert not os.path.exists("newer.db")


@pytest.mark.parametrize("command", ["standings", "export", "matches", "names", "backup copy.db"])
def test_a_missing_or_foreign_store_is_one_plain_message(tmp_path, monkeypatch, run, command):
    monkeypatch.chdir(tmp_path)
    assert "no store at fishpond.db" in run(*command.split(), status=2)
    (tmp_path / "fishpond.db").write_text("my notes")
    assert "not a fishpond store" in run(*command.split(), status=2)
    assert os.listdir() == ["fishpond.db"]


def test_an_export_has_the_fixed_keys_and_stops_quietly_when_its_reader_does(store):
    store.add(results("ann", "bob", 300, 0, 0))
    with subprocess.Popen([*FISHPOND, "export"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
        line = json.loads(export.stdout.readline())
        assert store.add([played(1)]) == 1
        export.stdout.close()
        assert export.stderr.read() == b""
    deal = "match game ended move_ms names versions seeds deck salt"
    assert " ".join(line) == f"{deal} moves think_ms scores places reason forfeits rated notes"


def test_an_export_that_cannot_be_written_says_so(store):
    store.add([played(1)])
    with open(os.devnull) as unwritable:
        done = subprocess.run([*FISHPOND, "export"], stdout=unwritable, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "fishpond: the export is not whole: Bad file descriptor.\n")
