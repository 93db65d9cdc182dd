"""Luck and reviews, through the commands and a real server."""

import csv
import json
import time

import pytest

from fishpond_protocol.wording import LUCK_EXPLAINED
from tests.rig.client import Client
from tests.rig.command import fishpond, serve
from tests.rig.pages import fill, get, web
from tests.rig.processes import until
from tests.rig.records import played

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def row_of(name, *command):
    [ladder] = json.loads(fishpond(*command, "--json").stdout)["ladders"]
    return next(row for row in ladder["leaderboard"] if row["name"] == name)


def test_a_ladder_ends_with_its_luck_out_and_raw_gives_the_results_as_played(tmp_path):
    run = ("ladder", "--no-house", "--bot", "shark", "--bot", "memory", "--matches", 100, "--seed", 1)
    ours, raw = row_of("shark", *run), row_of("shark", "standings", "--raw")
    assert ours == row_of("shark", "standings") == row_of("shark", "standings", "--last-run")
    assert raw == row_of("shark", "standings", "--last-run", "--raw") and raw["luck"] == 0 != ours["luck"]
    assert ours["high"] - ours["low"] < (raw["high"] - raw["low"]) / 2
    assert all(ours[key] == raw[key] for key in ("matches", "wins", "shared_wins", "win_rate"))
    assert LUCK_EXPLAINED in " ".join(fishpond("standings").stdout.split())
    assert "luck" not in fishpond("standings", "--raw").stdout.lower()
    table = {row["name"]: row for row in csv.DictReader(fishpond("standings", "--csv").stdout.splitlines())}
    assert float(table["shark"]["luck"]) == ours["luck"] == -float(table["memory"]["luck"])
    with web(tmp_path) as site:
        for path in ("/", "/bots/shark"):
            assert "Luck is how many wins" in get(site, path).text


def test_a_server_works_out_the_luck_of_older_matches_by_itself(tmp_path):
    fill(tmp_path, [played(number) for number in range(40)])
    raw = row_of("ann", "standings")
    with serve(tmp_path, "--no-house") as server, Client(server.port, "asker") as client:

        def adjusted():
            # Asking much faster than this would meet the limit on messages.
            time.sleep(0.2)
            client.send("standings")
            row = next(row for row in client.expect("ladder")["rows"] if row["name"] == "ann")
            return abs(row["high"] - raw["high"]) > 1 and row

        told = until(adjusted)
    ours = row_of("ann", "standings")
    assert (told["luck"], told["rating"]) == pytest.approx((ours["luck"], ours["rating"]), abs=0.6)


def test_a_duel_needs_fewer_matches_than_a_raw_one():
    ours, raw = (
        json.loads(fishpond("duel", "shark", "memory", "--seed", 1, "--json", *flags).stdout)
        for flags in ([], ["--raw"])
    )
    assert ours["verdict"] == raw["verdict"] == "better" and ours["matches"] < raw["matches"]


def test_a_review_has_each_seats_luck_and_every_move(tmp_path):
    record = played(5)
    fill(tmp_path, [record])
    review = json.loads(fishpond("review", record.match[:6], "--json").stdout)
    assert review["luck"][0] == -review["luck"][1] != 0
    assert [tuple(each["move"]) for each in review["moves"]] == list(record.moves)
    assert all(
        each["loss"] >= 0 and (each["best"] != each["move"] or not each["loss"]) for each in review["moves"]
    )
    one = json.loads(fishpond("review", record.match, "--seat", "BOB", "--json").stdout)
    assert one["moves"] == [each for each in review["moves"] if each["seat"] == 1]
    worst = max(review["moves"], key=lambda each: each["loss"])
    assert f"The costliest: move {worst['turn'] + 1} " in fishpond("review", record.match).stdout


def test_a_bots_costliest_moves_come_from_all_its_matches(tmp_path):
    records = [played(number, ("ann", "bob")[:: (-1) ** number]) for number in range(3)]
    fill(tmp_path, records)
    every = [
        each["loss"]
        for record in records
        for each in json.loads(fishpond("review", record.match, "--seat", "ann", "--json").stdout)["moves"]
    ]
    found = json.loads(fishpond("review", "--name", "ann", "--limit", 5, "--json").stdout)
    assert [each["loss"] for each in found["moves"]] == sorted(every, reverse=True)[:5]
    assert found["loss_per_move"] == pytest.approx(sum(every) / len(every), abs=1e-4)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("", "give a MATCH"),
        ("--name anne", "Did you mean"),
        ("--name ann --game jambo", "no match of that kind"),
        ("MATCH --seat 2", "The seats are 0 (ann), 1 (bob)"),
        ("MATCH --limit 3", "for use with --name"),
    ],
)
def test_a_wrong_review_is_told_why(tmp_path, words, said):
    fill(tmp_path, [record := played(1)])
    assert said in fishpond("review", *words.replace("MATCH", record.match).split(), status=2).stderr
