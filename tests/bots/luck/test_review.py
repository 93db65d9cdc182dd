from random import Random
from statistics import fmean

import pytest

from fishpond_bots import play_match
from fishpond_bots.go_fish.luck.estimate import luck_of
from fishpond_bots.go_fish.luck.review import choices_of, course_of
from fishpond_protocol import IllegalMove, Position
from fishpond_protocol.games.go_fish.replay import messages_for, replay
from fishpond_protocol.games.go_fish.variants import GAMES
from tests.rig.mixed_records import aborted
from tests.rig.records import played, record_of


def look_alike(record, seat, moves, dice):
    """The record's first moves on another deck, which sends the seat the same turns but differs in play."""

    def start_on(deck, moves=moves):
        position = Position(record.game, len(record.names), deck)
        for move in record.moves[:moves]:
            position.play(move)
        return record_of(position, seeds=record.seeds, reason="aborted"), position

    def turns(start):
        return [each for each in messages_for(start, seat) if each["type"] == "turn"]

    (original, after), (_, before) = start_on(record.deck), start_on(record.deck, moves - 1)
    while True:
        deck = list(record.deck)
        used, unused = dice.randrange(52 - before.pond), dice.randrange(52 - after.pond, 52)
        deck[used], deck[unused] = deck[unused], deck[used]
        try:
            other, _ = start_on(tuple(deck))
        except IllegalMove:
            continue
        if deck[used][0] != deck[unused][0] and turns(other) == turns(original):
            return other


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("players", [2, 4])
def test_a_move_is_judged_by_what_its_seat_knew(game, players):
    record, dice = played(3, "abcd"[:players], game), Random(0)
    whole = choices_of(record, 1)
    others = [look_alike(record, 1, whole[2].turn + 1, dice) for _ in range(4)]
    for other in others:
        for theirs, ours in zip(choices_of(other, 1), whole[:3], strict=True):
            assert theirs[:4] == ours[:4] and theirs[4:] == pytest.approx(ours[4:], abs=1e-6)
    assert len({course_of(each).shares[whole[2].turn, 1] for each in (record, *others)}) > 1


@pytest.mark.parametrize(
    "record",
    [
        played(1),
        played(2, "abc", "jambo", (1, "timeout", 6)),
        played(3, forfeit=(0, "resign", 0)),
        aborted(4),
    ],
)
def test_the_course_has_a_row_for_each_move_and_adds_up_to_the_matchs_luck(record):
    course = course_of(record)
    assert len(course.shares) == len(course.luck) == len(record.moves) + 1
    assert course.luck.sum(axis=0) == pytest.approx(luck_of([replay(record)]).shares[0], abs=1e-4)
    assert course.shares.mean(axis=1) == pytest.approx(0.5, abs=1e-5)


def test_the_referees_moves_for_a_seat_that_left_are_not_judged():
    record = played(2, "abc", forfeit=(1, "timeout", 6))
    assert all(choice.turn < 6 for choice in choices_of(record, 1))
    assert choices_of(record, 0)[-1].turn > 6


@pytest.mark.parametrize("game", ["go-fish", "go-fish-suits"])
def test_the_house_bots_lose_more_the_weaker_they_are(game):
    losses = []
    for bot in ("shark", "memory", "random"):
        records = [record_of(play_match([bot, "memory"], game, seed)) for seed in range(12)]
        losses.append(fmean(choice.loss for record in records for choice in choices_of(record, 0)))
    assert losses == sorted(losses)
