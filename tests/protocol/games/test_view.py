"""Secrecy fails closed: an event is shown only as far as its type says who may see each field."""

from typing import get_args, get_type_hints

import pytest

from fishpond_protocol import Event, Position
from fishpond_protocol.game.ruleset import SPECTATOR
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.events import AUDIENCES
from fishpond_protocol.games.go_fish.replay import replay
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import events_for, turn_for
from tests.rig.records import end_for, played, scene_for


def test_every_type_of_event_says_who_may_see_each_field():
    typed = {get_args(hints["type"])[0]: set(hints) for hints in map(get_type_hints, get_args(Event))}
    assert typed == {kind: set(fields) for kind, fields in AUDIENCES.items()}


@pytest.mark.parametrize("game", GAMES)
def test_the_rules_make_no_event_that_is_not_declared(game):
    for players in range(2, 7):
        position = replay(played(players, "abcdef"[:players], game, forfeit=(1, "resign", 20)))
        assert all(event.keys() == AUDIENCES[event["type"]].keys() for event in position.events)
        assert len(events_for(position, SPECTATOR)) == len(position.events)


@pytest.mark.parametrize(
    "event",
    [
        {"type": "peek", "seat": 0, "card": "secret"},
        {"type": "out", "seat": 0, "card": "secret"},
        {"type": "forfeit", "seat": 0, "card": "secret"},
        {"type": "draw", "seat": 0, "card": "2C", "lucky": True, "next": "secret"},
    ],
    ids=["a new type", "a new field", "a renamed field", "beside a lucky card"],
)
@pytest.mark.parametrize("game", GAMES)
def test_an_undeclared_event_is_shown_to_nobody(game, event):
    position = Position(game, 2, seeded_deal(0, game, 2, 0).deck)
    position.events.append(event)
    messages = [turn_for(position, "m"), *(scene_for(position, viewer, "m") for viewer in (0, 1, SPECTATOR))]
    position.reason = "aborted"
    messages += [end_for(position, viewer, "m", "") for viewer in (0, 1, SPECTATOR)]
    for message in messages:
        assert len(message["events"]) == len(position.events) - 1 and "secret" not in str(message)
