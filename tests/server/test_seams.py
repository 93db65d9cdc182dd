"""Wherever a connection is lost, the bot behind the relay is sent just what it would have been."""

import pytest

from fishpond_protocol.record import messages_for
from fishpond_server.relay.seams import Seams
from tests.rig.records import played

MESSAGES = list(messages_for(played(3, ("ann", "bob", "cy")), 1))
START = MESSAGES[0]


def whole(index):
    """Message `index` as it comes after resuming: with all the history so far."""
    return {**MESSAGES[index], "events": [event for m in MESSAGES[1 : index + 1] for event in m["events"]]}


def as_events(message):
    return {"type": "events", "match": START["match"], "events": message["events"]}


def passed(seams, messages):
    return [out for message in messages if (out := seams.from_server(message)[0])]


@pytest.mark.parametrize("lost", ["the next message", "nothing", "the move"])
def test_a_cut_at_every_point(lost):
    for cut in range(1, len(MESSAGES) - 1):
        again = {
            "the next message": [START, whole(cut + 1), *MESSAGES[cut + 2 :]],
            "nothing": [START, as_events(whole(cut)), *MESSAGES[cut + 1 :]],
            "the move": [START, whole(cut), START, whole(cut), *MESSAGES[cut + 1 :]],
        }[lost]
        seams = Seams(live=False)
        assert passed(seams, MESSAGES[: cut + 1] + again) == MESSAGES
        assert len(seams) == 0


def test_a_lost_move_is_sent_again_without_asking_the_bot():
    seams = Seams(live=False)
    passed(seams, [*MESSAGES[:3], START])
    move = {"type": "move", "match": START["match"], "turn": MESSAGES[2]["turn"], "move": (0, "A")}
    seams.from_bot(move)
    assert seams.from_server(whole(2)) == (None, move)
    assert passed(seams, [{"type": "error", "code": "stale_move", "match": START["match"]}]) == []


def test_events_missed_meanwhile_reach_a_live_bot_at_once_and_another_with_its_turn():
    stream = [*MESSAGES[:2], START, as_events(whole(2)), {**MESSAGES[2], "events": []}]
    assert passed(Seams(live=False), stream) == MESSAGES[:3]
    assert passed(Seams(live=True), stream) == [*MESSAGES[:2], as_events(MESSAGES[2]), stream[-1]]


def test_the_turn_that_follows_an_illegal_move_is_passed_on():
    stream = [*MESSAGES[:2], {**MESSAGES[1], "events": []}]
    assert passed(Seams(live=False), stream) == stream
