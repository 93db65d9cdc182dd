import ctypes
from functools import cache

import pytest

import train_luck
from fishpond_bots import Tracker
from fishpond_bots.arrays import np
from fishpond_bots.go_fish.luck.estimate import luck_of
from fishpond_bots.go_fish.luck.net import WEIGHTS, key_of
from fishpond_bots.go_fish.luck.review import Options, worths_of
from fishpond_bots.go_fish.luck.states import History, as_mover_sees, states_of
from fishpond_protocol import CARDS, RANKS
from fishpond_protocol.games.go_fish.variants import GAMES
from tests.rig.command import need
from tests.rig.turns import STYLES, turns

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trainer_of():
    need("cc")
    return cache(lambda game: train_luck.build(game, ("-O1",)))


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("players", [2, 3, 6])
def test_the_trainer_and_the_estimate_agree(trainer_of, game, players):
    with np.load(WEIGHTS) as weights:
        nets = [weights[key_of(job, game, players)] for job in ("values", "judge")]
    unit = (CARDS if GAMES[game].by_card else RANKS).index
    trackers = [Tracker() for _ in range(players)]
    for position, turn in turns(game, players, 0, bots=[*STYLES[2:], *STYLES[:3]], longest=90):
        options = Options.of(turn, trackers[turn.seat])
        deck = bytes(map(CARDS.index, position.deck))
        moves = bytes(n for target, what in position.moves for n in (target, unit(what)))
        worths = (ctypes.c_float * 300)()
        luck = trainer_of(game).figures_after(
            players, deck, moves, turn.number, *(net.ctypes for net in nets), worths
        )
        assert luck == pytest.approx(luck_of([position]).above[0, 0, 1], abs=1e-3)
        seen = as_mover_sees(states_of([History(position, asks=True)], players)[-1:], position.game.blind)
        assert worths[: len(turn.legal)] == pytest.approx(worths_of(game, seen, [options])[0], abs=0.005)


def test_training_is_decided_by_its_seed(trainer_of):
    first, other, again = (
        [
            net.tobytes()
            for net in train_luck.learn(trainer_of("jambo"), "jambo", False, 0.0002, seed).values()
        ]
        for seed in (1, 2, 1)
    )
    assert first == again and first[0] != other[0] and first[1] != other[1]
