"""What the viewer is given, against what the wire gave each seat."""

import json
from types import SimpleNamespace

import pytest

from fishpond_protocol.game.referee import Referee
from fishpond_protocol.games.go_fish.replay import messages_for, replay, steps
from fishpond_protocol.games.go_fish.ruleset import go_fish
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_server.core.status import spectator_view
from fishpond_server.pages.viewer_data import running_data, stored_data
from tests.rig.mixed_records import NAMES, aborted
from tests.rig.records import played


@pytest.mark.parametrize("players", [2, 3, 6])
@pytest.mark.parametrize("game", GAMES)
def test_a_seats_view_is_what_its_turns_showed(game, players):
    record = played(players, NAMES[:players], game, forfeit=(1, "timeout", 9))
    story = stored_data(record)
    assert len(story["steps"]) == len(record.moves) + 1
    for seat in range(players):
        turns = [message for message in messages_for(record, seat) if message["type"] == "turn"]
        assert turns
        for turn in turns:
            hands = story["views"][str(seat)][turn["turn"]]["hands"]
            assert [hand if hand is None else tuple(hand.split()) for hand in hands] == list(turn["hands"])
            step = story["steps"][turn["turn"]]
            assert (step["scores"], step["pond"]) == (turn["scores"], turn["pond"])
    assert sum(len(frame["words"]) for frame in story["views"]["all"]) == len(replay(record).events)
    assert story["views"]["all"][9]["words"][-1] == "ann forfeits: out of time."
    assert all(hand is None for frame in story["views"]["spectator"] for hand in frame["hands"])


@pytest.mark.parametrize("game", GAMES)
def test_a_running_story_is_the_same_whatever_the_hidden_cards_are(game):
    record = played(1, game=game)
    record = record._replace(moves=record.moves[:6], reason="")

    def running(deck):
        *_, position = steps(record._replace(deck=deck))
        referee = Referee.of_record(go_fish(record.game), record, position)
        match = SimpleNamespace(id=record.match, position=position, referee=referee, sessions=[])
        return running_data(spectator_view(match))

    def public(deck):
        return [step["events"] for step in running(deck)["steps"]]

    story, harmless = json.dumps(running(record.deck)), 0
    events = public(record.deck)
    # Each card that was dealt or drawn changes places with each of the last few in the pond.
    for mine in range(20):
        for other in range(48, 52):
            deck = list(record.deck)
            deck[mine], deck[other] = deck[other], deck[mine]
            try:
                if public(deck) != events:
                    continue
            except ValueError:
                continue
            harmless += 1
            assert json.dumps(running(deck)) == story
    assert harmless > 10


def test_an_aborted_match_has_no_winner():
    story = stored_data(aborted(3))
    assert story["winners"] == []
    assert "does not count" in story["result"]


def test_one_name_in_two_seats_is_told_apart():
    story = stored_data(played(1, ("ann", "ann", "bob"), rated=False))
    assert story["names"] == ["ann (seat 0)", "ann (seat 1)", "bob"]
