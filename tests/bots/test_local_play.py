import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pytest

import fishpond_bots
from fishpond_bots import Sampler, Tracker, play_match, play_out
from fishpond_bots.go_fish.house import house_bot, random
from fishpond_protocol import CARDS, IllegalMove, Position
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import events_for
from tests.rig.turns import turns

STRATEGY = Path(__file__).parents[2] / "docs" / "strategy.md"


def test_the_seed_decides_the_match():
    first, again, other = (play_match(["shark", "memory", "random"], "jambo", seed) for seed in (1, 1, 2))
    assert first.reason == "finished"
    assert first.events == again.events
    assert first.deck != other.deck


def test_the_short_cut_for_random_plays_as_the_house_bot_does():
    assert play_match(["random"] * 2, seed=3).moves == play_match([random.choose] * 2, seed=3).moves


@pytest.mark.parametrize("game", ["go-fish", "jambo"])
def test_a_bot_is_told_its_own_view_and_the_result(game):
    results = []

    class Learner:
        def choose(self, turn):
            assert (turn.hands[turn.seat] is None) == (game == "jambo")
            assert (turn.hands[0] is None) == (game != "jambo")
            return turn.legal[0]

        def end(self, result):
            results.append(result)

    end = play_match(["greedy", Learner], game)
    [result] = results
    assert (result.seat, result.scores, result.history) == (1, end.scores, events_for(end, 1))


def test_a_copy_is_played_out_by_bots_that_know_its_history():
    position = Position("go-fish", 2, CARDS[::2] + CARDS[1::2])
    for _ in range(6):
        position.play(position.legal()[-1])
    histories = []

    def late(turn):
        histories.append(turn.events.copy())
        return turn.legal[0]

    end = play_out(position.copy(), late)
    assert (end.reason, position.reason, len(position.moves)) == ("finished", None, 6)
    assert histories[0] == events_for(position, position.seat)
    games = [play_out(position.copy(), seed=seed).moves for seed in (1, 1, 2)]
    assert games[0] == games[1] != games[2]


def test_the_bot_of_a_seat_that_forfeited_is_not_asked():
    position = Position("go-fish", 3, CARDS)
    position.forfeit(0, "resign")
    assert play_out(position, [lambda turn: 1 / 0, "memory", "memory"]).places()[0] == 3


class Picky:
    def __init__(self, index, results=None):
        self.index, self.results = index, results

    def choose(self, turn):
        return turn.legal[self.index]

    def end(self, result):
        if self.results is not None:
            self.results.append(self)


def test_a_partial_of_a_class_is_made_anew_for_each_match():
    made = []
    moves = play_match([lambda turn: turn.legal[-1]] * 2).moves
    assert play_match([partial(Picky, -1, results=made)] * 2).moves == moves
    assert len(set(made)) == 2
    assert play_match([partial(Picky.choose, Picky(-1)), Picky(-1)]).moves == moves
    assert play_out(Position("go-fish", 2, play_match(["random"] * 2).deck), Picky(-1)).moves == moves


def test_numpy_values_do_what_plain_ones_do():
    def with_numpy(turn):
        target, what = turn.legal[0]
        return np.int64(target), np.str_(what)

    plain = play_match(["shark", lambda turn: turn.legal[0]], seed=2)
    numpy = play_match(iter(["shark", with_numpy]), seed=np.int64(2))
    assert repr(numpy.events) == repr(plain.events)
    start = Position("go-fish", 2, plain.deck)
    assert play_out(start.copy(), seed=np.int8(100)).moves == play_out(start, seed=100).moves


@pytest.mark.parametrize("dice", [np.random.default_rng, np.random.RandomState])
def test_a_sampler_takes_numpy_dice(dice):
    *_, (_, turn) = turns("go-fish-suits", 3, 0, longest=40)
    sampler, one = Sampler(turn), dice(1)
    decks = [sampler.sample(each).deck for each in (one, dice(1), one)]
    assert decks[0] == decks[1] != decks[2]


def a_turn():
    return next(turns("go-fish", 2, 0))[1]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: play_match(["shrak", "memory"]), ValueError, "Did you mean 'shark'"),
        (lambda: play_match("shark"), TypeError, "a bot for each seat"),
        (lambda: play_match(["shark"]), ValueError, "2 to 6 players"),
        (lambda: play_match(["shark"] * 2, "poker"), ValueError, "no game is called 'poker'"),
        (lambda: play_out(Position("jambo", 3, CARDS), ["shark"] * 2), ValueError, "3 seats"),
        (lambda: play_match([lambda turn: (turn.seat, "A")] * 2), IllegalMove, "your own"),
        (lambda: play_match([lambda turn: None] * 2), IllegalMove, "seat 0 returned None"),
        (lambda: play_match([lambda turn: ("A", 1)] * 2), IllegalMove, r"such as .1, 'Q'., not .'A', 1."),
        (lambda: Position("jambo", 2, CARDS).play(7), IllegalMove, "a move is a seat and an ask"),
        (lambda: play_match([None, "memory"]), TypeError, "None is not a bot"),
        (lambda: play_match([dict, "memory"]), TypeError, "the class dict is not a bot: it has no `choose"),
        (lambda: play_match([lambda: Picky(0), "memory"]), TypeError, "takes no turn.*functools.partial"),
        (lambda: play_out(a_turn()), TypeError, r"not a Turn. Sampler\(turn\).sample"),
        (lambda: play_out(Position("jambo", 2, CARDS), seed=None), TypeError, "a seed is a whole number"),
        (lambda: Tracker(Position("jambo", 2, CARDS)), TypeError, "`choose` is given, not a Position"),
        (lambda: Tracker().update(None), TypeError, "`choose` is given, not None"),
        (lambda: Sampler({"type": "turn"}), TypeError, "Sampler needs the turn"),
        (lambda: Sampler(a_turn()).sample(100), TypeError, "draws one position.*not an int"),
        (lambda: Tracker(a_turn()).chance(2, "A"), ValueError, "2 is not a seat: this table's are 0 to 1"),
        (lambda: Tracker(a_turn()).known("bob"), ValueError, "'bob' is not a seat"),
        (lambda: Tracker(a_turn()).possible(2), ValueError, "2 is not a seat"),
        (lambda: Tracker(a_turn()).bounds(2, "A"), ValueError, "2 is not a seat"),
        (lambda: Tracker(a_turn()).shown(2, "A"), ValueError, "2 is not a seat"),
        (lambda: Tracker(a_turn()).room(None, "A"), ValueError, "is not a seat"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_the_parts_are_loaded_only_when_used():
    code = "import sys, fishpond_bots; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {name for name in loaded.split() if "fishpond_bots." in name} == {
        "fishpond_bots.kit",
        "fishpond_bots.kit.turn",
    }
    assert all(getattr(fishpond_bots, name) and name in dir(fishpond_bots) for name in fishpond_bots.__all__)
    assert not hasattr(fishpond_bots, "nothing")


def test_the_examples_in_the_strategy_page_run(capsys):
    blocks = re.findall(r"```python\n(.*?)```", STRATEGY.read_text(encoding="utf-8"), re.DOTALL)
    tracking, search = {}, {}
    for block, names in zip(blocks, (tracking, tracking, search), strict=True):
        exec(block, names)
    assert re.fullmatch(r"won \d+ of 100\n", capsys.readouterr().out)
    # On these decks `random` in its seat scores less.
    decks = range(4)
    searched = [play_match([search["choose"], "random"], "jambo", seed).scores[0] for seed in decks]
    assert sum(searched) > sum(play_match(["random"] * 2, "jambo", seed).scores[0] for seed in decks)

    def score(bot):
        return sum(play_match([bot, "memory"], "go-fish-suits", seed).scores[0] for seed in range(3))

    assert score(search["choose"]) > score("memory")


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize(
    "game", [*GAMES, "go-fish:give=one", "go-fish:again=no,give=one", "go-fish-pairs:refill=none,end=hand"]
)
@pytest.mark.parametrize("name", ["random", "memory"])
def test_a_house_bot_by_name_plays_out_as_it_does_when_sent_each_turn(name, game, players):
    for seed in range(6):
        start = Position(game, players, Random(seed).sample(CARDS, 52))
        while len(start.moves) < seed and not start.reason:
            start.play(start.legal()[-1])
        quick, usual = (play_out(start.copy(), bot, seed) for bot in (name, house_bot(name)))
        assert (quick.moves, quick.scores, quick.reason) == (usual.moves, usual.scores, usual.reason)
        assert quick.copy().events == quick.events == usual.events == play_out(quick, name).events
