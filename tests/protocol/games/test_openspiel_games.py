"""Every game of OpenSpiel's, through the adapter and beside OpenSpiel itself."""

from importlib.util import find_spec
from random import Random

import pytest

from fishpond_bots.kit.games import load_game
from fishpond_protocol import Chance
from fishpond_protocol.errors import BadRules
from fishpond_protocol.game.deal import seeded_deal
from fishpond_protocol.game.referee import Referee
from tests.rig.command import lacking


@pytest.fixture
def pyspiel():
    if not find_spec("pyspiel"):
        lacking("the extra `openspiel` is not installed")
    return pytest.importorskip("pyspiel")


def shown_by(spiel, state, seat):
    kind = spiel.get_type()
    has = {"observation": kind.provides_observation_string}
    has["information_state"] = kind.provides_information_state_string
    return {name: getattr(state, f"{name}_string")(seat) for name in has if has[name]}


def play_beside(spiel, game, number):
    players = game.table_sizes[0]
    deal, dice = seeded_deal(0, game, players, number), Random(number)
    referee = Referee(game, "m", position := game.open(players, deal.deck), deal, "abcdef"[:players])
    theirs, chance = spiel.new_initial_state(), Chance(deal.deck[0])
    while True:
        while theirs.is_chance_node():
            theirs.apply_action(chance.choice(*zip(*theirs.chance_outcomes(), strict=True)))
        assert not position.crash, position.crash.text
        for seat in range(players):
            scene, allowed = referee.scene(seat, len(position.events) - 1), shown_by(spiel, theirs, seat)
            assert scene.keys() == {"type", "match", "turn", "seat", "events", "text", "view"}
            assert (scene["view"], scene["events"]) == (allowed, []) and scene["text"] in allowed.values()
        if theirs.is_terminal():
            break
        turn, mover = referee.turn(), theirs.current_player()
        assert (turn["seat"], turn["events"]) == (mover, [])
        assert list(turn["legal"]) == [(a, theirs.action_to_string(mover, a)) for a in theirs.legal_actions()]
        position.play(move := dice.choice(turn["legal"]))
        theirs.apply_action(move[0])
    unit = 1000 if "thousandths" in game.rules else 1
    assert position.reason == "finished" and not position.has_news(None, 0)
    assert position.scores == pytest.approx([each * unit for each in theirs.returns()], abs=0.5 * (unit > 1))


@pytest.mark.parametrize("part", range(4))
def test_each_game_plays_as_openspiel_does_or_is_refused_with_the_reason(pyspiel, part):
    for name in sorted(pyspiel.registered_names())[part::4]:
        try:
            game = load_game(f"openspiel:{name}")
        except BadRules as refusal:
            assert "can't be played here: " in str(refusal)
            continue
        for number in range(2):
            play_beside(pyspiel.load_game(name), game, number)


def test_seventy_games_and_more_are_listed_and_load(pyspiel):
    from fishpond_protocol.games.openspiel import playable

    assert len([load_game(f"openspiel:{name}") for name in playable()]) >= 70


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("goofspiel", "move at once"),
        ("blackjack", "one player"),
        ("hanabi", "win or lose together"),
        ("kuhn_poker(players=7)", "it has 7"),
        ("leduc_poker(colour=red)", "Unknown parameter 'colour'"),
        ("efg_game(filename=x)", "from a file"),
        ("ledcu_poker", "Did you mean 'leduc_poker'"),
    ],
)
def test_a_refusal_gives_the_reason(pyspiel, name, why):
    with pytest.raises(BadRules, match=why):
        load_game(f"openspiel:{name}")


def test_parameters_are_part_of_the_name_and_fractions_are_kept(pyspiel):
    game = load_game("OpenSpiel:pig(winscore=10, players=3)")
    assert (game.name, game.table_sizes) == ("openspiel:pig(players=3,winscore=10)", (3,))
    assert game.source.digest != load_game("openspiel:pig").source.digest
    play_beside(pyspiel.load_game("pig(winscore=10,players=3)"), game, 0)
    poker, noughts = load_game("openspiel:leduc_poker"), load_game("openspiel:tic_tac_toe")
    assert (poker.rated_by_scores, poker.score_range, noughts.rated_by_scores) == (True, (-13, 13), False)
