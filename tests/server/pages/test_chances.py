"""The chart's figures, and that a seat's own tell nothing that the seat did not know."""

import json
import re

import pytest

from fishpond_bots.go_fish.luck.review import course_of
from fishpond_protocol.games.go_fish.replay import replay, steps
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import events_for
from fishpond_server.pages.chances import review_data
from fishpond_server.pages.match_page import page_for_file, stored_page
from tests.rig.mixed_records import aborted
from tests.rig.records import played


def reviews_in(page):
    return json.loads(re.search(r'<script id="reviews"[^>]*>(.*?)</script>', page)[1])


@pytest.mark.parametrize("game", GAMES)
def test_a_seats_review_is_the_same_whatever_it_had_not_seen_and_whatever_came_later(game):
    whole = played(1, ("ann", "bob", "cy"), game)
    record = whole._replace(moves=whole.moves[:9], reason="aborted")

    def finished(deck):
        *_, position = steps(record._replace(deck=deck))
        return record._replace(deck=deck, scores=position.scores, places=position.places())

    own, seen, compared = (
        review_data(finished(record.deck), 1),
        events_for(replay(finished(record.deck)), 1),
        0,
    )
    points = own["lines"][0]["points"]
    assert points and review_data(whole, 1)["lines"][0]["points"][: len(points)] == points
    for dealt in range(21):
        deck = list(record.deck)
        deck[dealt], deck[-1] = deck[-1], deck[dealt]
        try:
            other = finished(tuple(deck))
        except ValueError:
            continue
        if events_for(replay(other), 1) == seen:
            compared += review_data(other, None) != review_data(finished(record.deck), None)
            assert json.dumps(review_data(other, 1)) == json.dumps(own)
    assert compared


def test_a_file_for_one_seat_holds_its_review_alone_and_a_served_page_holds_none():
    record = played(6)
    assert reviews_in(stored_page(record)) == {}
    assert list(reviews_in(page_for_file(record))) == ["all", "0", "1"]
    page = page_for_file(record, 1)
    assert reviews_in(page) == {"1": json.loads(json.dumps(review_data(record, 1)))}
    own = reviews_in(page)["1"]
    assert {(mark["seat"], mark["kind"]) for mark in own["marks"]} == {(1, "costly")}
    assert [line["seat"] for line in own["lines"]] == [1] and not re.search(r"ucky (draw|deal) for", page)


def test_with_all_hands_the_lines_end_at_the_result_and_the_marks_are_the_large_swings():
    record = played(6)
    review, luck = review_data(record, None), course_of(record).luck
    assert [line["points"][-1] for line in review["lines"]] == [
        (len(record.moves), 100 * (place == 1)) for place in record.places
    ]
    marks = [mark for mark in review["marks"] if mark["kind"] != "costly"]
    assert [mark["move"] for mark in marks] == [
        move for move, row in enumerate(luck) if abs(row).max() >= 0.05
    ]
    assert marks and all(
        (luck[mark["move"], mark["seat"]] > 0) == (mark["kind"] == "lucky") for mark in marks
    )


@pytest.mark.parametrize(
    "record",
    [
        aborted(3),
        played(2, forfeit=(0, "timeout", 0)),
        played(2)._replace(moves=(), scores=(0, 0), places=(1, 1), reason="aborted"),
    ],
)
def test_a_match_that_was_cut_short_has_a_page(record):
    assert len(reviews_in(page_for_file(record))["all"]["lines"]) == len(record.names)
