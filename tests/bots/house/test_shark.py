import ast
import ctypes
import re
import runpy
from functools import cache
from pathlib import Path
from random import Random

import pytest

import fishpond_bots
import fishpond_protocol
from fishpond_bots import play_match
from fishpond_bots.house import random, shark
from fishpond_bots.house.memory import Memory
from fishpond_bots.house.shark.bot import Shark, advise
from fishpond_bots.house.shark.features import ASK_SIZES, TURN_SIZES, Observer
from fishpond_bots.house.shark.hunches import Hunches
from fishpond_bots.house.shark.net import LANES, NET_BYTES, NETS, WEIGHTS, Net
from fishpond_protocol import CARDS, RANKS
from fishpond_protocol.game.variants import GAMES
from tests.rig.command import need
from tests.rig.turns import NAMES, TABLES, turn_after, turns

TRAINING = runpy.run_path(str(Path(__file__).parents[3] / "bots" / "training" / "train_shark.py"))


@pytest.fixture(scope="module")
def trainer_of(tmp_path_factory):
    need("cc")
    folder = tmp_path_factory.mktemp("trainers")
    return cache(lambda game: TRAINING["build"](game, folder, ("-O1", "-ffp-contract=off")))


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_it_finishes_every_game_even_against_itself(game, players):
    for seed in range(3):
        assert play_match([Shark] * players, game, seed).reason == "finished"
    assert play_match([Shark] * players, game, 0).moves == play_match([Shark] * players, game, 0).moves


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("game", GAMES)
def test_it_outscores_memory(game, players):
    # Pairs at two seats is nearly all luck. benchmarks/strength.py has the real figures.
    decks = 300 if (game, players) == ("go-fish-pairs", 2) else 80 // players
    lead = 0
    for seed in range(decks):
        for first in (0, 1):
            scores = play_match((["shark", "memory"] * 3)[first : first + players], game, seed).scores
            lead += sum(scores[first::2]) - sum(scores[1 - first :: 2])
    assert lead > 0


def test_it_imports_only_the_public_kit():
    public = {"fishpond_bots": fishpond_bots.__all__, "fishpond_protocol": fishpond_protocol.__all__}
    for path in Path(shark.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                assert node.level == 1
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("fishpond"):
                assert {name.name for name in node.names} <= set(public[node.module])
            elif isinstance(node, ast.Attribute) and node.attr.startswith("_"):
                assert node.value.id == "self"


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_advice_is_legal_and_what_it_calls_sure_is_so(game, players):
    for position, turn in turns(game, players, 0, longest=100):
        dice = turn.random.getstate()
        (target, what), reason = advise(turn)
        assert (target, what) in turn.legal
        assert turn.random.getstate() == dice
        hit = any(card.startswith(what) for card in position.hand(turn.seat if game == "jambo" else target))
        assert re.match(r"A sure (hit|miss)|The chance .* is about [1-9]\d?%\.", reason)
        assert not reason.startswith("A sure miss" if hit else "A sure hit")
        assert ("you" if game == "jambo" else NAMES[target]) in reason


def test_advice_gives_its_reason_in_words():
    hands = ["8C 2C 3C 4C 5C 6C 7C", "8D 8H 8S TC JC QC KC"]
    turn = turn_after("go-fish-suits", hands, [(1, "2D")], pond="9D")
    turn._now["legal"] = ((0, "8C"),)
    assert re.fullmatch(
        r"The chance that ann holds the 8 of clubs is about 1\d%\. "
        r"You hold three 8s, so a hit makes the book\.",
        advise(turn)[1],
    )


@pytest.mark.parametrize("game", GAMES)
def test_memory_is_taken_to_be_careful_and_random_is_found_out(game):
    caught = [False] * 3
    for seed in range(5):
        guesses = None
        for _, turn in turns(game, 3, seed, bots=[Shark, Memory, random.choose]):
            if turn.seat == 0:
                guesses = guesses or Hunches(turn)
                guesses.update(turn)
        caught = [before or now for before, now in zip(caught, guesses.strays, strict=True)]
    assert caught[1:] == [False, True]


def test_the_packed_net_computes_what_a_plain_one_does():
    dice, sizes = Random(0), TURN_SIZES + ASK_SIZES
    for weights in (
        dice.randbytes(NET_BYTES),
        b"\xff" * NET_BYTES,
        bytes([255] * 16 + [0] * 16) * sum(sizes),
    ):
        for _ in range(20):
            values = [dice.randrange(size) for size in sizes]
            rows = [sum(sizes[:feature]) + value for feature, value in enumerate(values)]
            units = [max(0, sum(weights[row * LANES + lane] - 128 for row in rows)) for lane in range(LANES)]
            worths = Net(weights).worths(values[: len(TURN_SIZES)], [values[len(TURN_SIZES) :]])
            assert worths == [sum(units[: LANES // 2]) - sum(units[LANES // 2 :])]
    assert Path(WEIGHTS).stat().st_size == len(NETS) * NET_BYTES


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_the_trainer_sees_what_shark_sees(trainer_of, game, players):
    features_after = trainer_of(game).features_after
    unit = (CARDS if GAMES[game].by_card else RANKS).index
    for seed in range(2):
        observers = [Observer() for _ in range(players)]
        for position, turn in turns(game, players, seed):
            of_turn, asks = observers[turn.seat].describe(turn)
            ours = bytes(n for (to, what), its in asks.items() for n in (to, unit(what), *of_turn, *its))
            deck = bytes(map(CARDS.index, position.deck))
            moves = bytes(n for target, what in position.moves for n in (target, unit(what)))
            theirs = ctypes.create_string_buffer(2000)
            count = features_after(players, deck, moves, turn.number, theirs)
            assert (count, theirs.raw[: len(ours)]) == (len(asks), ours)


def test_training_is_decided_by_its_seed(trainer_of):
    first, other, again = (TRAINING["learn"](trainer_of("jambo"), False, 200, seed) for seed in (1, 2, 1))
    assert first == again != other
