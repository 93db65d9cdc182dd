"""The names of house rules, their corners, and the words that tell them."""

from itertools import product
from random import Random

import pytest

from fishpond_bots import play_match
from fishpond_protocol import CARDS, Position
from fishpond_protocol.errors import BadRules
from fishpond_protocol.game.referee import Referee
from fishpond_protocol.games.built_in import is_built_in
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.rules_text import rules_of
from fishpond_protocol.games.go_fish.ruleset import go_fish
from fishpond_protocol.games.go_fish.variants import GAMES, SWITCHES, read_game
from tests.rig.reference import Reference


@pytest.mark.parametrize(
    "typed, name",
    [
        ("Go-Fish:LUCKY=no, hand=5", "go-fish:hand=5,lucky=no"),
        ("go-fish:ranks=13,again=yes,", "go-fish"),
        ("go-fish:hand=7", "go-fish:hand=7"),
        ("jambo:hand=7,again=no", "jambo"),
        ("jambo:next=target,again=yes", "jambo:again=yes,next=target"),
    ],
)
def test_one_set_of_rules_has_one_name_and_one_series_of_decks(typed, name):
    assert read_game(typed).name == name and is_built_in(name) and is_built_in(typed) == (typed == name)
    assert seeded_deal(1, typed, 2, 0) == seeded_deal(1, name, 2, 0)


@pytest.mark.parametrize(
    "typed, cause",
    [
        ("gofish:hand=5", "no game is called 'gofish'.* Did you mean"),
        ("go-fish:luck=no", "no switch 'luck'.*lucky"),
        ("go-fish:lucky", "`lucky` takes yes or no, not ''"),
        ("go-fish:ranks=2", "`ranks` takes 3 to 13, not '2'"),
        ("go-fish:hand=4,hand=5", "`hand` is given twice"),
        ("go-fish-pairs:give=one", "no switch `give`, because a hit is always one card"),
        ("jambo:lucky=yes", "no switch `lucky`"),
        ("go-fish:ranks=3", "7 cards each to 2 players from a deck of 12. Deal fewer, as with hand=6"),
        ("go-fish:" + "," * 300, "no game is called"),
    ],
)
def test_rules_that_make_no_sense_are_refused_with_the_reason(typed, cause):
    with pytest.raises(BadRules, match=cause):
        read_game(typed)


def test_a_match_needs_its_own_deck_and_room_for_the_deal():
    with pytest.raises(ValueError, match="each of the 24 cards once"):
        Position("go-fish:ranks=6", 2, CARDS)
    with pytest.raises(ValueError, match="5 cards each to 5 players from a deck of 24"):
        Position("go-fish:ranks=6", 5, CARDS[:24])


def any_rules(dice):
    base = dice.choice(list(GAMES))
    ranks, players = dice.randint(3, 9), dice.randint(2, 6)
    switches = {key: dice.choice(list(SWITCHES[key].values)) for key in GAMES[base].usual}
    switches |= {"ranks": ranks, "hand": dice.randint(1, 4 * ranks // players)}
    return f"{base}:" + ",".join(f"{key}={value}" for key, value in switches.items()), players


def test_under_any_rules_the_house_bots_finish_and_the_engine_agrees_with_the_reference():
    dice, moves = Random(0), []
    for seed in range(200):
        game, players = any_rules(dice)
        end = play_match(dice.choices(["random", "greedy", "memory", "shark"], k=players), game, seed)
        reference = Reference(game, players, end.deck)
        for move in end.moves:
            reference.play(move)
        assert (end.events, end.reason, end.scores) == (reference.events, reference.reason, reference.scores)
        moves.append(len(end.moves))
    assert 0 in moves, "no deal finished a match by itself"


def test_start_has_rules_only_where_they_are_not_the_games_own():
    def start(game):
        deal = seeded_deal(0, game, 4, 0)
        return Referee(go_fish(game), "m", Position(game, 4, deal.deck), deal, "abcd").start(0)

    assert "rules" not in start("go-fish")
    assert start("go-fish:give=one")["rules"] == {
        "game": "go-fish",
        "hand": 5,
        "ranks": 13,
        "again": True,
        "lucky": True,
        "give": "one",
        "refill": "full",
        "end": "sets",
        "next": "left",
    }
    assert start("jambo:ranks=8")["rules"] == {
        "game": "jambo",
        "hand": 7,
        "ranks": 8,
        "again": False,
        "lucky": False,
        "give": None,
        "refill": None,
        "end": "sets",
        "next": "left",
    }


def test_every_switch_shows_in_the_rules_that_a_player_reads():
    for base, (key, switch) in product(GAMES, SWITCHES.items()):
        if key in GAMES[base].usual:
            games = [read_game(f"{base}:{key}={value}") for value in list(switch.values)[-8:]]
            assert len({rules_of(game) for game in games}) == len(games), (base, key)


@pytest.mark.parametrize("game", ["go-fish-suits:again=no", "go-fish:again=no,give=one"])
def test_house_bots_do_not_pass_one_card_to_and_fro_while_there_is_more_to_play_for(game):
    for seed in range(5):
        end = play_match(["shark", "memory"], game, seed)
        assert sum(end.scores) >= 10 and len(end.moves) < 500
