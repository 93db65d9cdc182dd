import io
import os
import subprocess

import numpy as np
import pandas as pd
import pytest

from fishpond_bots.env import move_for, observe
from fishpond_bots.kit.turn import Seat
from fishpond_clients.cli import main
from fishpond_clients.commands import decisions
from fishpond_protocol.games.go_fish.replay import messages_for
from fishpond_server.store import open_store
from tests.rig.command import FISHPOND
from tests.rig.records import played

THREE = ("ann", "bob", "cy")
RECORDS = [
    played(0, versions=("1", None)),
    played(1, ("bob", "Ann"), versions=(None, '=2,"b" #')),
    played(2, ("bob", "cy"), forfeit=(0, "timeout", 9)),
    played(3, ("ann", "ann"), versions=("1", "1"), rated=False),
    played(4, moves=(), scores=(0, 0), places=(1, 1), reason="aborted", rated=False),
    played(5, THREE, "go-fish-suits", forfeit=(1, "resign", 12)),
    played(6, THREE, "jambo"),
]


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(decisions, "_PAGE", 2)
    with open_store("fishpond.db", create=True) as store:
        store.add(RECORDS)

    def run(*args, status=0):
        assert main(["decisions", *args]) == status
        return capsys.readouterr()[bool(status)]

    return run


def frame_of(text):
    return pd.read_csv(io.StringIO(text), dtype={"what": str})


@pytest.mark.parametrize("record", RECORDS[2:3] + RECORDS[5:], ids=lambda record: record.game)
def test_a_row_is_what_the_bot_was_sent_and_did(run, record):
    players = len(record.names)
    frame = frame_of(run("--game", record.game, "--players", str(players))).query("match == @record.match")
    rows, sent = frame.set_index("turn"), []
    observations, masks = rows.filter(like="obs_"), rows.filter(like="legal_")

    def check(turn):
        if turn.number < next((each["turn"] for each in record.forfeits if each["seat"] == turn.seat), 9999):
            row, (observation, mask) = rows.loc[turn.number], observe(turn)
            assert observations.loc[turn.number].tolist() == observation.tolist()
            assert masks.loc[turn.number].tolist() == mask.tolist()
            assert move_for(turn, row.action) == (row.target, row.what) == record.moves[turn.number]
            assert (row.seat, row["name"]) == (turn.seat, record.names[turn.seat])
            assert (row.score, row.place) == (record.scores[turn.seat], record.places[turn.seat])
            assert row.reward == sum(np.sign(place - row.place) for place in record.places) / (players - 1)
            sent.append(turn.number)

    for seat in range(players):
        start, *messages, _ = messages_for(record, seat)
        list(map(Seat(check, start).choose, messages))
    assert sorted(sent) == frame.turn.tolist() and len(sent) >= 9


def test_filters(run):
    def seats(*args):
        frame, numbers = frame_of(run(*args)), {record.match: n for n, record in enumerate(RECORDS)}
        return sorted(set(zip(frame.match.map(numbers), frame.seat, strict=True)))

    assert seats() == [(number, seat) for number in range(4) for seat in range(2)]
    assert seats("--name", "ANN") == [(0, 0), (1, 1), (3, 0), (3, 1)]
    assert seats("--name", "ann", "--version", "1") == [(0, 0), (3, 0), (3, 1)]
    assert seats("--name", "bob", "--matches", "2") == [(1, 0), (2, 0)]


def test_numpy_reads_it_and_a_version_stays_text(run):
    text = run("--name", "ann")
    frame = frame_of(text)
    assert set(frame.version) == {"1", '\'=2,"b" #'}
    options = {"delimiter": ",", "skiprows": 1, "quotechar": '"', "comments": None}
    numbers = np.loadtxt(io.StringIO(text), usecols=range(11, 11 + 148), **options)
    assert numbers.tolist() == frame.filter(like="obs_").to_numpy().tolist()
    text = run("--name", "bob")
    named = np.genfromtxt(io.StringIO(text), delimiter=",", names=True)
    for column in ("action", "reward", "obs_pond", "legal_1_K"):
        assert named[column].tolist() == frame_of(text)[column].tolist()


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("--name bbo", "Did you mean 'bob'"),
        ("--name ann --version 3", "has no version '3'"),
        ("--version 1", "for use with --name"),
        ("--game jambo", "no finished jambo match with 2 players. See --game and --players."),
    ],
)
def test_mistakes_are_named(run, args, words):
    assert words in run(*args.split(), status=2)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_is_reported(run):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*FISHPOND, "decisions"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "fishpond: the CSV is not whole: No space left on device.\n")
