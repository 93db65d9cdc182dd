import copy
import pickle
from functools import partial

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from pettingzoo.test import api_test, render_test, seed_test

from fishpond_bots import play_match
from fishpond_bots.env import env, evaluate, gym_env, move_for, observe, vector_env
from fishpond_bots.go_fish.env import series
from fishpond_bots.go_fish.house.memory import Memory
from fishpond_protocol import CARDS
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.variants import GAMES
from tests.rig.turns import TABLES


def finish(seat, seed=None, **options):
    """Play a match with the first legal action. Returns the last step, and every observation."""
    observation, info = seat.reset(seed=seed, options=options)
    seen, over = [], False
    while not over:
        assert observation in seat.observation_space
        assert seat.action_masks().tolist() == info["action_mask"].tolist()
        seen.append(observation.tolist())
        observation, reward, over, truncated, info = seat.step(info["action_mask"].argmax())
        assert not truncated and (over or (reward == 0 and list(info) == ["action_mask"]))
    return reward, info, seen


def first_action(turn):
    return move_for(turn, observe(turn)[1].argmax())


# PettingZoo exempts its own card games by name from these warnings, which are about having a mask.
@pytest.mark.filterwarnings(
    "error",
    "ignore:Action mask numpy array is all zeros",
    "ignore:Observation space for each agent probably",
    "ignore:Observation is not a NumPy array",
)
@pytest.mark.parametrize(("game", "players"), TABLES)
def test_the_libraries_own_checks(game, players):
    api_test(env(game, players), num_cycles=100)
    seed_test(partial(env, game, players), num_cycles=5)
    check_env(gym_env(game, "memory", players=players))


def test_rendering(capsys):
    render_test(partial(env, "jambo", 3))
    seat = gym_env("go-fish", "memory", render_mode="ansi")
    seat.reset(seed=0, options={"deck": CARDS[::2] + CARDS[1::2]})
    assert seat.render().startswith(
        "You are dealt 7 cards: AC 2C 3C 4C 5C 6C 7C.\nmemory is dealt 7 cards.\n"
    )
    seat.step(0)
    assert seat.render().splitlines() == [
        "You ask memory for aces and get AH.",
        "  you: 0 points; AC AH 2C 3C 4C 5C 6C 7C",
        "  memory: 0 points; 6 cards",
        "  pond: 38 cards",
    ]
    capsys.readouterr()
    finish(gym_env("jambo", "greedy", render_mode="human"), 0)
    assert capsys.readouterr().out.endswith(" points.\n")


@pytest.mark.parametrize("game", GAMES)
def test_a_policy_plays_the_same_match_in_the_environment_and_as_a_bot(game):
    seen = []

    def bot(turn):
        seen.append(observe(turn)[0].tolist())
        return first_action(turn)

    seat = gym_env(game, ["memory", "greedy"])
    reward, info, observations = finish(seat, seed=4)
    end = play_match(["greedy", bot, "memory"], game, seed=4)
    assert (seat.position.moves, observations) == (end.moves, seen)
    assert (info["score"], info["place"], info["illegal"]) == (end.scores[1], end.places()[1], False)
    assert reward == sum(np.sign(end.scores[1] - score) for score in end.scores) / 2


def test_the_learner_is_rewarded_whoever_moves_last():
    seat, endings = gym_env("go-fish-pairs", "random"), set()
    for seed in range(40):
        reward, info, _ = finish(seat, seed)
        scores, mine = seat.position.scores, seed % 2
        assert reward == np.sign(scores[mine] - scores[1 - mine]) and not info["action_mask"].any()
        endings.add((seat.position.moves[-1][0] == mine, reward))
    assert endings >= {(by_opponent, reward) for by_opponent in (True, False) for reward in (1, -1)}


def test_opponents_are_made_anew_and_told_the_end():
    ended = []

    class Learner(Memory):
        def end(self, result):
            ended.append((self, result.seat))

    seat = gym_env("go-fish", partial(Learner))
    finish(seat, 0), finish(seat)
    assert [its_seat for _, its_seat in ended] == [1, 0] and ended[0][0] is not ended[1][0]


def test_a_seed_decides_every_later_match_and_no_seed_decides_none():
    def decks(table, seed):
        return [(table.reset(seed=each), table.position.deck)[1] for each in (seed, None, None)]

    first = decks(env(), 5)
    assert first == decks(env(), np.int64(5)) == decks(gym_env(), np.int64(5))
    others = [decks(make(), seed) for make, seed in [(env, 6), *[(env, None), (gym_env, None)] * 2]]
    assert len({deck for each in (first, *others) for deck in each}) == 18


@pytest.mark.parametrize("players", [2, 4])
def test_an_illegal_action_forfeits(players):
    seat = gym_env(players=players)
    _, info = seat.reset(seed=1)
    _, reward, over, _, info = seat.step(info["action_mask"].argmin())
    assert (reward, over, info["illegal"], info["place"]) == (-1, True, True, players)

    table, rewards = env(players=players), {}
    table.reset(seed=1)
    table.step(table.last()[0]["action_mask"].argmin())
    for agent in table.agent_iter():
        seen, rewards[agent], over, _, _ = table.last()
        assert over or agent != "player_0"
        table.step(None if over else seen["action_mask"].argmax())
    assert rewards["player_0"] == -1 and sum(rewards.values()) == pytest.approx(0)


def test_a_match_that_ends_before_the_learners_move_is_dealt_again(monkeypatch):
    # In pairs, seat 0 takes all of seat 1's cards, and is then dealt the rest of the pond and never misses.
    ranks = [CARDS[start : start + 4] for start in range(0, 52, 4)]
    theirs, mine = ([cards[suit] for cards in ranks[:7]] for suit in (0, 1))
    deck = [card for pair in zip(mine, theirs, strict=True) for card in pair]
    deck += [card for card in CARDS if card not in deck]
    seat = gym_env("go-fish-pairs", lambda turn: turn.legal[0])
    with pytest.raises(ValueError, match="over before seat 1 has a move"):
        seat.reset(options={"deck": deck, "seat": 1})
    deals = iter(
        [seeded_deal(0, "go-fish", 2, 0)._replace(deck=deck), second := seeded_deal(0, "go-fish", 2, 1)]
    )
    monkeypatch.setattr(series, "seeded_deal", lambda *_: next(deals))
    _, info = seat.reset(seed=1)
    assert seat.position.deck == second.deck and info["action_mask"].any()


def test_taking_the_luck_out_keeps_the_mean_and_lessens_the_scatter():
    raw, adjusted = (
        np.array([finish(seat, seed)[0] for seed in range(100)])
        for seat in (gym_env("go-fish-pairs", adjusted=each) for each in (False, True))
    )
    assert adjusted.var() < raw.var() / 2
    assert abs((raw - adjusted).mean()) < 3 * (raw - adjusted).std() / 10
    table = env("jambo", 5, adjusted=True)
    table.reset(seed=0)
    while not table.position.reason:
        assert not any(table.rewards.values())
        table.step(table.last()[0]["action_mask"].argmax())
    assert sum(table.rewards.values()) == pytest.approx(0, abs=1e-5)
    assert any(reward * 4 % 1 for reward in table.rewards.values())


@pytest.mark.parametrize(("game", "players", "adjusted"), [("go-fish", 2, True), ("go-fish-suits", 3, False)])
def test_the_vector_environment_gives_what_gymnasiums_own_does(game, players, adjusted):
    options = {"players": players, "adjusted": adjusted}
    ours = vector_env(game, "memory", 4, **options)
    theirs = SyncVectorEnv([partial(gym_env, game, "memory", **options)] * 4)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert data_equivalence(ours.reset(seed=3), theirs.reset(seed=3), exact=True)
    dice, ended = np.random.default_rng(0), 0
    for _ in range(150):
        # Now and then, an action is illegal.
        actions = (ours.action_masks() + 1.1 * dice.random(ours.action_masks().shape)).argmax(axis=1)
        step = ours.step(actions)
        assert data_equivalence(step, theirs.step(actions))
        ended += step[2].sum()
    assert ended > 4
    assert data_equivalence(ours.reset(), theirs.reset())
    assert data_equivalence(ours.reset(seed=[9, 1, 1, 4]), theirs.reset(seed=[9, 1, 1, 4]))
    some = {"reset_mask": np.array([False, True, False, True])}
    assert data_equivalence(ours.reset(options=some)[0], theirs.reset(options=some)[0])
    counted = RecordEpisodeStatistics(ours)
    counted.reset()
    assert counted.step(ours.action_masks().argmin(axis=1))[4]["episode"]["l"].tolist() == [1] * 4


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda seat: pickle.loads(pickle.dumps(seat))])
def test_a_copy_plays_on_alike(clone):
    seat = gym_env("jambo", "memory")
    seat.reset(seed=1)
    twin, action = clone(seat), seat.action_masks().argmax()
    assert data_equivalence(seat.step(action), twin.step(action))


def test_evaluating_is_on_common_decks_from_every_seat():
    assert evaluate("memory", "jambo", "memory", players=3, decks=3) == pytest.approx([0.5] * 3)
    raw = evaluate("memory", "jambo", "random", decks=30, adjusted=False)
    assert set(raw * 4) <= set(range(5)) and raw.mean() > 0.65
    adjusted = evaluate("memory", "jambo", "random", decks=30)
    assert adjusted.mean() > 0.65 and not set(adjusted) & set(raw)
    assert evaluate("memory", "jambo", "random", decks=3).tolist() == adjusted[:3].tolist()
    assert evaluate("memory", "jambo", "random", decks=3, seed=1).tolist() != adjusted[:3].tolist()


def started(table):
    table.reset(seed=0)
    return table


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: env("poker"), ValueError, "no game is called 'poker'"),
        (lambda: env("jambo", 7), ValueError, "2 to 6 players"),
        (lambda: gym_env("jambo", players=9), ValueError, "2 to 6 players, not 9"),
        (lambda: gym_env("jambo", "shrak"), ValueError, "Did you mean 'shark'"),
        (lambda: gym_env("jambo", 4), TypeError, "give players=4"),
        (lambda: gym_env("jambo", ["shark"] * 2, players=2), ValueError, "players=2 does not fit"),
        (lambda: gym_env(render_mode="rgb_array"), ValueError, "'ansi' for a string"),
        (lambda: gym_env().step(0), ResetNeeded, "call reset"),
        (lambda: env().step(0), ResetNeeded, "call reset"),
        (lambda: vector_env().step([0]), ResetNeeded, "call reset"),
        (lambda: (finish(seat := gym_env()), seat.step(0)), ResetNeeded, "call reset"),
        (lambda: gym_env().reset(options={"seat": 2}), ValueError, "2 is not a seat"),
        (lambda: env().reset(options={"deck": CARDS[1:]}), ValueError, "each of the 52 cards once"),
        (lambda: started(gym_env()).step(13), ValueError, "from 0 to 12, not 13"),
        (lambda: started(env()).step(None), ValueError, "from 0 to 12, not None"),
        (lambda: started(vector_env(num_envs=2)).step([0]), ValueError, r"the shape \(2,\)"),
        (lambda: vector_env(num_envs=0), ValueError, "at least 1"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_a_vector_takes_none_among_its_seeds():
    games = vector_env(num_envs=2)
    first, again = (games.reset(seed=[1, None])[0] for _ in range(2))
    assert (first[0] == again[0]).all() and (first[1] != again[1]).any()


@pytest.mark.parametrize(
    "game", ["go-fish-pairs:hand=6,ranks=3", "Go-Fish:ranks=6,hand=3,give=one,refill=none"]
)
def test_a_table_plays_out_under_house_rules(game):
    table = env(game, adjusted=True)
    for seed in range(30):
        table.reset(seed)
        rewards = []
        for agent in table.agent_iter():
            seen, reward, over, _, _ = table.last()
            assert table.observation_space(agent).contains(seen)
            rewards += [reward] * over
            table.step(None if over else int(seen["action_mask"].argmax()))
        assert table.position.moves and sum(rewards) == pytest.approx(0, abs=1e-4) and len(rewards) == 2


def test_a_learner_plays_under_house_rules():
    game = "jambo:hand=3,ranks=6,again=yes"
    assert -1 <= finish(gym_env(game), 0)[0] <= 1
    many = vector_env(game, num_envs=3, adjusted=True)
    _, info = many.reset(seed=0)
    ended = 0
    for _ in range(40):
        _, _, over, _, info = many.step(info["action_mask"].argmax(axis=1))
        ended += over.sum()
    assert ended >= 3


def test_a_seat_that_never_moves_is_refused():
    # With no pond, seat 0 hits every time.
    with pytest.raises(ValueError, match="seat 1 had no move"):
        gym_env("go-fish-pairs:hand=6,ranks=3", "random").reset(options={"seat": 1})
