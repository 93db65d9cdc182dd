"""Wherever a connection is lost, the user of a client session gets just what it would have got."""

import pytest

from fishpond_protocol.games.go_fish.replay import messages_for
from fishpond_protocol.wire.open_matches import OpenMatches
from tests.rig.records import played

MESSAGES = list(messages_for(played(3, ("ann", "bob", "cy")), 1))
START = MESSAGES[0]


def whole(index):
    """Message `index` as it comes after resuming: with all the history so far."""
    return {**MESSAGES[index], "events": [event for m in MESSAGES[1 : index + 1] for event in m["events"]]}


def as_events(message):
    return {"type": "events", "match": START["match"], "events": message["events"]}


def passed(matches, messages):
    """`start` comes again only on a new connection."""
    found = []
    for message in messages:
        if message["type"] == "start":
            matches.after_reconnecting()
        found.append(matches.receive(message)[0])
    return list(filter(None, found))


@pytest.mark.parametrize("lost", ["the next message", "nothing", "the move"])
def test_a_cut_at_every_point(lost):
    for cut in range(1, len(MESSAGES) - 1):
        again = {
            "the next message": [START, whole(cut + 1), *MESSAGES[cut + 2 :]],
            "nothing": [START, as_events(whole(cut)), *MESSAGES[cut + 1 :]],
            "the move": [START, whole(cut), START, whole(cut), *MESSAGES[cut + 1 :]],
        }[lost]
        matches = OpenMatches(live=False)
        assert passed(matches, MESSAGES[: cut + 1] + again) == MESSAGES
        assert matches.ids == []


def test_a_lost_move_is_sent_again_without_asking_the_bot():
    matches = OpenMatches(live=False)
    passed(matches, [*MESSAGES[:3], START])
    move = {"type": "move", "match": START["match"], "turn": MESSAGES[2]["turn"], "move": (0, "A")}
    matches.sending(move)
    assert matches.receive(whole(2)) == (None, move)
    assert passed(matches, [{"type": "error", "code": "stale_move", "match": START["match"]}]) == []


def test_events_missed_meanwhile_reach_a_live_bot_at_once_and_another_with_its_turn():
    stream = [*MESSAGES[:2], START, as_events(whole(2)), {**MESSAGES[2], "events": []}]
    assert passed(OpenMatches(live=False), stream) == MESSAGES[:3]
    assert passed(OpenMatches(live=True), stream) == [*MESSAGES[:2], as_events(MESSAGES[2]), stream[-1]]


def test_the_turn_that_follows_an_illegal_move_is_passed_on():
    stream = [*MESSAGES[:2], {**MESSAGES[1], "events": []}]
    assert passed(OpenMatches(live=False), stream) == stream


def test_a_lost_resignation_is_sent_again_on_turn_or_not():
    resign = {"type": "resign", "match": START["match"]}
    for again in (whole(2), as_events(whole(2))):
        matches = OpenMatches(live=False)
        passed(matches, MESSAGES[:3])
        matches.sending(resign)
        passed(matches, [START])
        assert matches.receive(again) == (None, resign)


def test_a_forfeit_missed_while_thinking_reaches_a_live_client_without_the_turn():
    forfeit = {"type": "forfeit", "seat": 2, "why": "resign"}
    stream = [*MESSAGES[:2], START, {**whole(1), "events": [*whole(1)["events"], forfeit]}]
    *_, last = passed(OpenMatches(live=True), stream)
    assert (last["type"], last["events"], "legal" in last) == ("events", [forfeit], False)


def test_a_match_first_heard_of_on_resuming_brings_no_events_to_a_bot_that_is_not_live():
    stream = [START, as_events(MESSAGES[1]), {**MESSAGES[1], "events": []}]
    assert passed(OpenMatches(live=False), stream) == MESSAGES[:2]
