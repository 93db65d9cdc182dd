"""What holds in every match."""

import contextlib
import random
from collections import Counter
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishpond_protocol import CARDS, RANKS, IllegalMove, Position
from fishpond_protocol.game.deal import commitment, fresh_deal
from fishpond_protocol.game.ruleset import SPECTATOR
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.replay import messages_for, replay
from fishpond_protocol.games.go_fish.ruleset import go_fish
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import events_for, turn_for
from tests.rig.records import end_for, played, scene_for
from tests.rig.reference import Reference
from tests.rig.turns import HOUSE_TABLES, TABLES

EVERY_TABLE = pytest.mark.parametrize(("game", "players"), TABLES + HOUSE_TABLES)


@EVERY_TABLE
def test_the_engine_agrees_with_the_reference_conserves_the_cards_and_ends(game, players):
    for number in range(12):
        dice, deck = random.Random(number), seeded_deal(1, game, players, number).deck
        position, reference = Position(game, players, deck), Reference(game, players, deck)
        while not position.reason:
            legal = position.legal()
            assert legal and (position.seat, legal) == (reference.seat, reference.legal())
            laid = [card for event in position.events if event["type"] == "set" for card in event["cards"]]
            held = [card for seat in range(players) for card in position.hand(seat)]
            assert sorted([*laid, *held, *deck[len(deck) - position.pond :]]) == sorted(deck)
            # One match in six is played stubbornly, which is how matches stall.
            move = dice.choice(legal) if number % 6 else legal[0]
            position.play(move)
            reference.play(move)
        assert position.events == reference.events
        assert (position.reason, position.scores) == (reference.reason, reference.scores)


@given(st.sampled_from(list(GAMES)), st.integers(2, 6), st.permutations(CARDS), st.integers(0, 80))
def test_play_takes_exactly_the_legal_moves(game, players, deck, moves):
    position, dice = Position(game, players, deck), random.Random(moves)
    while len(position.moves) < moves and not position.reason:
        position.play(dice.choice(position.legal()))
    taken = []
    for move in [(target, what) for target in range(-1, 7) for what in (*RANKS, *CARDS)]:
        with contextlib.suppress(IllegalMove):
            position.copy().play(move)
            taken.append(move)
    assert tuple(taken) == position.legal()


def seen_by(viewer, position):
    turn = turn_for(position, "m") if viewer == position.seat and not position.reason else None
    return scene_for(position, viewer, "m"), turn


def may_know(viewer, position):
    """The cards that the rules show a viewer, worked out from the open history and not from any view."""
    known = set()
    for event in position.events:
        own, jambo = event["seat"] == viewer, position.game.base == "jambo"
        if (
            event["type"] in ("ask", "set")
            or event.get("lucky")
            or (viewer is not SPECTATOR and own != jambo)
        ):
            known.update(event.get("cards") or [event.get("card")])
    return known


def outcomes(position):
    """What everyone at a real table learns: who did what, and how many cards moved."""
    return [(e["type"], e["seat"], len(e.get("cards", ())), e.get("lucky")) for e in position.events]


@EVERY_TABLE
def test_no_view_depends_on_a_card_that_the_viewer_may_not_know(game, players):
    compared = 0
    for number in range(150):
        dice, deck = random.Random(number), list(seeded_deal(2, game, players, number).deck)
        position = Position(game, players, deck)
        for _ in range(dice.randrange(25)):
            position.reason or position.play(dice.choice(position.legal()))
        viewer = dice.choice([position.seat, dice.randrange(players), SPECTATOR])
        known = may_know(viewer, position)
        unknown = [index for index, card in enumerate(deck) if card not in known]
        if len(unknown) < 2:
            continue
        one, other = dice.sample(unknown, 2)
        deck[one], deck[other] = deck[other], deck[one]
        twin = Position(game, players, deck)
        with contextlib.suppress(IllegalMove):
            for move in position.moves:
                twin.play(move)
            if outcomes(twin) == outcomes(position) and may_know(viewer, twin) == known:
                assert seen_by(viewer, twin) == seen_by(viewer, position)
                compared += 1
    assert compared > 15


@EVERY_TABLE
def test_a_view_shows_exactly_the_cards_that_the_viewer_may_know(game, players):
    position = Position(game, players, seeded_deal(3, game, players, 0).deck)
    dice = random.Random(0)
    for _ in range(30):
        for viewer in (SPECTATOR, *range(players)):
            scene = scene_for(position, viewer, "m")
            shown = {card for event in scene["events"] for card in event.get("cards") or [event.get("card")]}
            shown |= {card for hand in scene["hands"] for card in hand or ()}
            assert shown - {None} == may_know(viewer, position) - {None}
        position.reason or position.play(dice.choice(position.legal()))


def test_there_is_no_end_while_a_match_runs():
    with pytest.raises(ValueError, match="still running"):
        end_for(Position("jambo", 2, CARDS), 0, "m", "salt")


@pytest.mark.parametrize("forfeit", [None, (0, "timeout", 0), (2, "resign", 9)])
def test_a_record_replays_and_tells_each_seat_its_history_once(forfeit):
    record = played(5, ("a", "b", "c"), "jambo", forfeit)
    for seat in range(3):
        events = [event for message in messages_for(record, seat) for event in message.get("events", ())]
        assert events == events_for(replay(record), seat)


@pytest.mark.parametrize(
    "change",
    [
        {"scores": (13, 13)},
        {"places": (1, 1)},
        {"reason": "stalled"},
        {"moves": ((0, "A"),)},
        {"forfeits": ({"seat": 5, "why": "timeout", "turn": 3},)},
    ],
)
def test_a_doctored_record_does_not_replay(change):
    with pytest.raises(ValueError):
        replay(played(1, **change))


def test_the_commitment_is_as_specified():
    deck, salt, seeds, _ = fresh_deal(go_fish("go-fish"), 3)
    assert commitment(deck, salt) == sha256((salt + ":" + "".join(deck)).encode("ascii")).hexdigest()
    assert len(bytes.fromhex(salt)) >= 16 and len(seeds) == 3 and all(0 <= seed < 2**31 for seed in seeds)


def test_fresh_deals_ignore_pythons_generator():
    deals = []
    for _ in range(2):
        random.seed(0)
        deals.append(fresh_deal(go_fish("go-fish"), 2))
    assert deals[0].deck != deals[1].deck and deals[0].salt != deals[1].salt


def test_seeded_deals_never_change_and_are_uniform():
    assert " ".join(seeded_deal(0, "go-fish", 2, 0).deck[:6]) == "9H 7C 9S JS 2D KC"
    counts = Counter(pair for n in range(2600) for pair in enumerate(seeded_deal(7, "jambo", 2, n).deck))
    chi_squared = sum((count - 50) ** 2 / 50 for count in counts.values())
    assert len(counts) == 52 * 52 and 2400 < chi_squared < 2900
