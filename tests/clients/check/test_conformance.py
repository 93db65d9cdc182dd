"""Each fault that `fishpond check` knows, shown by a bot that has just that flaw."""

import json
import re
from functools import partial

import pytest
import trio

from fishpond_clients.check.conformance import HANDSHAKE, check
from fishpond_clients.check.dialogue import Dialogue
from fishpond_clients.check.match_runner import TrialMatch
from fishpond_clients.check.trace import line_for
from fishpond_protocol.games.go_fish.ruleset import go_fish
from fishpond_server.projects import build, resolve
from tests.rig.command import ROOT, fishpond
from tests.rig.raw_bots import LEAST, flawed
from tests.rig.simulation import Simulation

FIRST = "go-fish, 2 players"
PATIENT = ("--wait", 60, "--move-ms", 60000)


async def faults_of(flaw, games=("go-fish",), wait=60, move_ms=60000):
    found = {}
    report = await check(
        await build(resolve(flawed(flaw))),
        list(map(go_fish, games)),
        wait=wait,
        move_ms=move_ms,
        trace=None,
        tell=found.__setitem__,
    )
    faults = {title: fault for title, fault in found.items() if fault}
    assert report.failed == len(faults)
    return faults


async def expect(flaw, trial, cause, section=None, **limits):
    faults = await faults_of(flaw, **limits)
    assert list(faults) == [trial], flaw
    assert cause in faults[trial].cause, flaw
    assert section in (None, faults[trial].section), flaw


@pytest.mark.parametrize(
    ("flaw", "trial", "cause", "section"),
    [
        ("fails-at-once", HANDSHAKE, "failed as it started", "A whole bot"),
        ("no-length", HANDSHAKE, "length prefix is missing", "Frames"),
        ("little-endian", HANDSHAKE, "little-endian", "Frames"),
        ("short-length", HANDSHAKE, "has two bytes", "Frames"),
        ("text-length", HANDSHAKE, "written as text", "Frames"),
        ("counts-itself", HANDSHAKE, "counts its own four bytes", "Frames"),
        ("json", HANDSHAKE, "looks like JSON", "Frames"),
        ("bare-json", HANDSHAKE, "looks like JSON", "Frames"),
        ("array", HANDSHAKE, "to_vec_named", "Frames"),
        ("whole-buffer", HANDSHAKE, "whole buffer", "Frames"),
        ("bin-keys", HANDSHAKE, "bin, but it must be str", "Values"),
        ("bin-values", HANDSHAKE, "bin, but it must be str", "Values"),
        ("capital-keys", HANDSHAKE, "lower case", "Messages"),
        ("queues-first", HANDSHAKE, "first message must be `hello`", "Messages"),
        ("crashes", FIRST, "crashed", "A whole bot"),
        ("plays-once", FIRST, "stopped too soon", "A whole bot"),
        ("illegal", FIRST, "seat 1 is your own", "The games"),
        ("wrong-turn", FIRST, "No such turn is open", "Messages"),
        ("moves-twice", FIRST, "gets just one", "Messages"),
        ("omits-zero", FIRST, "omitempty", "Messages"),
        ("resigns", FIRST, "gives every match up", "A whole bot"),
    ],
)
async def test_a_basic_flaw_is_named_and_ends_the_test(flaw, trial, cause, section):
    await expect(flaw, trial, cause, section)


async def test_a_subtle_flaw_fails_its_own_trial_and_no_other():
    # Side by side, since each spends most of its time in pauses.
    async with trio.open_nursery() as nursery:
        for case in [
            ("two-seats", "go-fish, 6 players", "there is no seat -4", "The games"),
            ("needs-a-turn", "matches that end early", "even before a `turn`", "Clocks and forfeits"),
            ("needs-clock", "a match with no clock", "both are nil", "Clocks and forfeits"),
            ("whole-reads", "frames split into single bytes", "Read again", "Frames"),
            ("knows-all-messages", "unknown messages", "type of message", "Messages"),
            ("knows-all-events", "unknown events", "type of event", "Events"),
            ("knows-all-keys", "unknown keys", "a key that it doesn't know", "Values"),
            ("small-buffer", "a frame over 64 KiB", "16 MiB", "Frames"),
            ("one-match", "as many matches at once as it asked for", "mixes up its matches", "Messages"),
        ]:
            nursery.start_soon(expect, *case)


@pytest.mark.slow
async def test_the_flaws_that_only_waiting_can_show():
    async with trio.open_nursery() as nursery:
        for case, limits in [
            (("never-connects", HANDSHAKE, "never connects"), {"wait": 0.5}),
            (("waits-for-welcome", HANDSHAKE, "speaks first"), {"wait": 5}),
            (("long-length", HANDSHAKE, "more than the bytes that follow"), {"wait": 5}),
            (("never-queues", HANDSHAKE, "sends `queue`"), {"wait": 5}),
            (("never-moves", FIRST, "never moves"), {"move_ms": 200}),
            (("drops-frames", "many frames in one read", "Keep the rest"), {"move_ms": 4000}),
        ]:
            nursery.start_soon(partial(expect, *case, **limits))


async def test_a_game_that_fails_does_not_hide_the_others():
    faults = await faults_of("ranks-only", games=("go-fish", "go-fish-suits", "jambo"))
    assert list(faults) == ["go-fish-suits, 2 players"]


@pytest.mark.parametrize("habit", ["live", "tries-the-port"])
@pytest.mark.slow
async def test_what_is_allowed_passes(habit):
    assert await faults_of(habit) == {}


async def test_a_bot_is_sent_no_kind_of_value_that_the_spec_rules_out(monkeypatch):
    def leaves(value):
        if isinstance(value, dict):
            value = [*value, *value.values()]
        return (
            [leaf for part in value for leaf in leaves(part)] if isinstance(value, list | tuple) else [value]
        )

    sent = []
    monkeypatch.setattr(Dialogue, "_note", lambda self, messages: sent.extend(leaves(messages)))
    assert await faults_of("none") == {}
    assert {type(value) for value in sent} == {type(None), bool, int, str}
    assert all(abs(value) < 2**31 for value in sent if type(value) is int)


def test_the_least_of_bots_conforms_and_is_warned_of_the_token():
    said = fishpond("check", LEAST, *PATIENT).stdout
    for game in ("go-fish", "go-fish-pairs", "go-fish-suits", "jambo"):
        assert f"ok    {game}, 2 players\nok    {game}, 6 players\n" in said
    assert re.search(r"Time per move: median [\d.]+ ms, slowest [\d.,]+ ms", said)
    assert "FISHPOND_TOKEN" in said
    assert said.endswith("least conforms.\n")


def test_a_report_has_all_five_parts_and_the_trace_hides_secrets():
    done = fishpond("check", flawed("crashes"), "--game", "jambo", "--trace", *PATIENT, status=1)
    for part in (
        "FAIL  jambo, 2 players\n",
        r"<- turn \{match: .*legal: \[\[0, ",
        "came back: +nothing; the bot exited with status 1",
        "likely cause: +It crashed",
        'see: +SPEC.md, "A whole bot"',
        "its stderr: +Traceback(?s:.*)RuntimeError: a hook in the gills",
    ):
        assert re.search(part, done.stdout), part
    assert '-> hello {protocol: 1, name: "flawed", token: (hidden), live: false}' in done.stderr
    assert "session: (hidden)" in done.stderr


@pytest.mark.slow
def test_a_bot_that_loops_is_told_when_and_where(tmp_path):
    (tmp_path / "pike.py").write_text(
        "moves = iter(range(1, 99))\ndef think():\n    while True: __import__('time').sleep(1)\n"
        "def choose(turn):\n    if next(moves) > 15:\n        think()\n    return turn.legal[0]\n"
    )
    said = fishpond("check", "pike.py", "--wait", 60, cwd=tmp_path, status=1).stdout
    assert re.search(r"no move in 5000 ms at turn \d+, after 15 moves", said) and "never moves" not in said
    assert re.search(r'pike.py", line 6, in choose\n.*\n.*pike.py", line 3, in think', said)


def test_a_traced_line_is_safe_to_print():
    line = line_for({"type": "x\x1b[2J", "a\n": ["\x07", b"\x1b", None, "y" * 999], b"token": "secret"})
    assert line == f'x?[2J {{a?: ["?", bin "?", nil, "{"y" * 40}"... (999 characters)], bin token: (hidden)}}'


def test_the_sections_that_faults_name_are_in_the_spec():
    spec = (ROOT / "SPEC.md").read_text()
    sections = {"A whole bot", "Frames", "Values", "Messages", "Events", "Clocks and forfeits", "The games"}
    assert {*sections, "Names and tokens"} <= set(re.findall(r"(?m)^#+ (.*)$", spec))


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(("game", "players"), [("go-fish", 2), ("jambo", 4)])
def test_a_trial_match_sends_just_what_a_server_does(game, players, live):
    trial = TrialMatch(0, go_fish(game), players, 1, "p1", 5000)
    sent = [trial.start(), *trial.advance(live)]
    while sent[-1]["type"] == "turn":
        trial.position.play(trial.any_move())
        sent += trial.advance(live)

    sim = Simulation()
    peers = [sim.connect(name, live=live) for name in sent[0]["names"]]
    for peer in peers:
        peer.send("join", table="t", game=game, players=players)
    for move in trial.position.moves:
        next(peer for peer in peers if peer.turns).move(move)
    served = [message | {"match": trial.id} for message in peers[1].seen if "match" in message]
    assert [served[0] | {"table": None}, *served[1:]] == json.loads(json.dumps(sent))
