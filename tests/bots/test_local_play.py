import re
import subprocess
import sys
from pathlib import Path

import pytest

import fishpond_bots
from fishpond_bots import play_match, play_out
from fishpond_bots.house import random
from fishpond_protocol import CARDS, IllegalMove, Position
from fishpond_protocol.game.view import events_for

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
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_the_parts_are_loaded_only_when_used():
    code = "import sys, fishpond_bots; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {name for name in loaded.split() if "fishpond_bots." in name} == {"fishpond_bots.turn"}
    assert all(getattr(fishpond_bots, name) and name in dir(fishpond_bots) for name in fishpond_bots.__all__)
    assert not hasattr(fishpond_bots, "nothing")


def test_the_examples_in_the_strategy_page_run(capsys):
    blocks = re.findall(r"```python\n(.*?)```", STRATEGY.read_text(encoding="utf-8"), re.DOTALL)
    tracking, search = {}, {}
    for block, names in zip(blocks, (tracking, tracking, search), strict=True):
        exec(block, names)
    assert re.fullmatch(r"won \d+ of 100\n", capsys.readouterr().out)
    # The search must be worth its cost: on these decks `random` in its seat scores less.
    decks = range(4)
    searched = [play_match([search["choose"], "random"], "jambo", seed).scores[0] for seed in decks]
    assert sum(searched) > sum(play_match(["random"] * 2, "jambo", seed).scores[0] for seed in decks)
