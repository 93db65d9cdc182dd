"""What a player's page asks of the pages."""

import json
from random import Random

import pytest

from fishpond_bots.go_fish.house.shark.bot import advise
from fishpond_bots.kit.turn import Seat
from fishpond_protocol.games.go_fish.replay import messages_for
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_server.pages.viewer_data import stored_data
from fishpond_server.web.play_requests import advice, qr_code, story
from tests.rig.records import played


def as_json(value):
    return json.loads(json.dumps(value))


def requests_of(record, seat):
    start, *messages = as_json(list(messages_for(record, seat)))
    events = []
    for message in messages:
        events = [*events, *message["events"]]
        end = message if message["type"] == "end" else None
        yield {"start": start, "events": events, "seat": seat, "end": end, "legal": message.get("legal")}


@pytest.mark.parametrize("game", GAMES)
def test_a_players_story_is_the_replays_and_its_hints_are_sharks(game):
    record = played(2, ("ann", "bob", "cy"), game, forfeit=(2, "resign", 9))
    *turns, last = requests_of(record, 1)
    assert as_json(story(last)["views"]) == {"1": as_json(stored_data(record)["views"]["1"])}
    start, *messages, _ = messages_for(record, 1)
    shark = Seat(lambda turn: advise(turn)[0], start)
    for request, message in zip(turns[:5], messages, strict=False):
        assert advice(request)["move"] == shark.choose(message)


@pytest.mark.parametrize(
    "change",
    [
        {"start": {"game": "jambo", "seat": 0, "names": ["ann", "<b>"]}},
        {"start": {"game": "jambo", "seat": 0, "names": ["ann"] * 7}},
        {"events": []},
        {"events": [{"type": "deal", "seat": 0, "count": 10**9, "cards": None}]},
        {"events": [{"type": "deal", "seat": 0, "count": 52, "cards": None}] * 2},
        {"events": [{"type": "draw", "seat": -1, "card": None, "lucky": False}]},
        {"events": [{"type": "set", "seat": 0, "source": 0, "cards": ["<b>"]}]},
        {"seat": True},
    ],
)
def test_what_no_server_sends_is_refused(change):
    with pytest.raises(ValueError):
        story(next(requests_of(played(1), 0)) | change)


@pytest.mark.parametrize("game", GAMES)
def test_a_hint_for_a_history_that_no_match_has_ends(game):
    dice, request = Random(1), list(requests_of(played(3, tuple("abcd"), game), 0))[3]
    answered = 0
    for _ in range(40):
        events = list(request["events"])
        events[dice.randrange(4, len(events))] = dice.choice(events)
        try:
            answered += list(advice(request | {"events": events})["move"]) in request["legal"]
        except Exception:
            continue
    assert answered


def test_a_qr_code_is_an_image_of_a_short_link():
    assert qr_code({"link": "http://192.0.2.7:8080/play?table=é"})["image"].startswith("data:image/svg+xml")
    with pytest.raises(ValueError):
        qr_code({"link": "x" * 2000})
