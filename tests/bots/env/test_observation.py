"""What an observation holds, and what it must not."""

import hashlib
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest

from fishpond_bots import Sampler, Tracker
from fishpond_bots.env import env, move_for, observe
from fishpond_bots.go_fish.env.encoding import encoding_for
from fishpond_bots.go_fish.env.observers import Observer
from fishpond_protocol import CARDS, RANKS, IllegalMove, Position
from fishpond_protocol.games.go_fish.variants import GAMES
from tests.rig.turns import STYLES, TABLES, turn_after, turns


def quick_turns(game, players, seed=0):
    return turns(game, players, seed, bots=[STYLES[0]] * players, longest=120)


def named(turn):
    """The numbers that are not 0."""
    names = encoding_for(turn.game, turn.players).number_names
    return {name: number for name, number in zip(names, observe(turn)[0].tolist(), strict=True) if number}


def test_an_observation_number_by_number():
    hands = ["AC AD 2C 3C 4C 5C 6C", "AH 7C 7D 7H 8C 9C TC"]
    # Seat 0 wins an ace and misses the 2s. Seat 1 misses the 8s, and draws its book.
    turn = turn_after("go-fish", hands, [(1, "A"), (1, "2"), (0, "8")], pond="KD 7S")
    found = named(turn)

    def row(name):
        return {rank: found.pop(f"{name}_{rank}") for rank in RANKS if f"{name}_{rank}" in found}

    assert row("hand_0") == {"A": 0.75} | dict.fromkeys("23456K", 0.25)
    assert (row("shown_0"), row("owed_0"), row("owed_1")) == ({"A": 0.25}, {"A": 1, "2": 1}, {"8": 1})
    assert row("won_1") == {"7": 1}
    assert row("unseen") == {"A": 0.25} | dict.fromkeys("23456K", 0.75) | dict.fromkeys("89TJQ", 1)
    assert row("limit_1") == dict.fromkeys("345689TJQK", 2 / 8)
    assert row("limit_0") == dict.fromkeys("A2345679TJQK", 6 / 8)
    assert found == {"count_0": 9 / 16, "count_1": 3 / 16, "score_1": 1 / 16, "pond": 36 / 32}


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_a_turn_gives_what_a_position_does_and_agrees_with_the_tracker(game, players):
    observer, units = None, CARDS if game == "go-fish-suits" else RANKS
    for position, turn in quick_turns(game, players):
        observer, seat = observer or Observer(position), turn.seat
        observation, mask = observe(turn)
        assert observation.tolist() == observer.encoding.observation(observer.facts(seat)).tolist()
        assert mask.tobytes() == observer.allowed(seat)
        moves = {action: move_for(turn, action) for action in np.flatnonzero(mask)}
        assert sorted(moves.values()) == sorted(turn.legal)
        for action, (target, what) in moves.items():
            assert action == ((target - seat) % players - 1) * len(units) + units.index(what)
        if turn.number % 20 == 9:
            tracker = Tracker(turn)
            piles = observation[: 4 * players * len(units)].reshape(players, 4, 13, -1).mean(axis=3) * 4
            for step, (hand, shown, owed, _) in enumerate(piles):
                other = (seat + step) % players
                assert (shown + (owed > 0)).tolist() == [tracker.shown(other, rank) for rank in RANKS]
                assert hand.sum() == len(turn.hands[other] or ())


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_deals_that_look_the_same_to_a_seat_give_it_the_same_observations(game, players):
    *_, (real, turn) = turns(game, players, 1, bots=[STYLES[0]] * players, longest=3 * players + 6)
    moves, agent = real.moves[: turn.number], f"player_{turn.seat}"
    other = Sampler(turn).sample(random.Random(0))
    assert other.deck != real.deck

    def watch(deck):
        table = env(game, players)
        table.reset(options={"deck": deck})
        for move in moves:
            yield {
                name: pickle.dumps((table.observe(name), table.infos, table.rewards)) for name in table.agents
            }
            table.step(encoding_for(game, players).action(table.position.seat, move))

    pairs = list(zip(watch(real.deck), watch(other.deck), strict=True))
    assert all(one[agent] == two[agent] for one, two in pairs)
    # The other seats can tell the deals apart, so the test could have failed.
    assert any(one != two for one, two in pairs)


def test_version_1_never_changes():
    """If this fails, trained bots are broken. A better observation is a new version, beside this one."""
    digest = hashlib.sha256()
    for game in GAMES:
        for players in (2, 5):
            digest.update(" ".join(encoding_for(game, players).number_names).encode())
            for _, turn in turns(game, players, 0, bots=[middle] * players, longest=120):
                observation, mask = observe(turn)
                digest.update(observation.astype("<f4").tobytes() + mask.tobytes())
    assert digest.hexdigest()[:16] == "69ade1f0a097676d"


def middle(turn):
    return turn.legal[turn.number * 7 % len(turn.legal)]


def test_mistakes_are_named():
    turn = turn_after("go-fish", ["AC AD 2C 3C 4C 5C 6C", "AH 7C 7D 7H 8C 9C TC"])
    assert move_for(turn, np.array(1)) == (1, "2")
    with pytest.raises(IllegalMove, match=r"action 12 is the move \(1, 'K'\).*given the mask"):
        move_for(turn, 12)
    for action in (13, -1, 1.0, (1, "2"), np.array([1, 2]), None):
        with pytest.raises(ValueError, match="one whole number from 0 to 12"):
            move_for(turn, action)
    with pytest.raises(TypeError, match="observe needs the turn"):
        observe(Position("go-fish", 2, CARDS))


def test_a_trained_bot_needs_no_extra_and_an_environment_says_how_to_get_it():
    code = """
import sys
sys.modules["gymnasium"] = sys.modules["pettingzoo"] = None
from fishpond_bots.env import *
evaluate(lambda turn: move_for(turn, observe(turn)[1].argmax()), decks=1)
gym_env()
"""
    errors = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert errors.endswith("need gymnasium. In fishpond's folder, run: pip install '.[rl]'\n")
