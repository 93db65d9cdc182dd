import ast
import ctypes
import json
import re
import runpy
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import pytest

import fishpond_bots
import fishpond_protocol
from fishpond_bots import play_match
from fishpond_bots.go_fish.house import random, shark
from fishpond_bots.go_fish.house.memory import Memory
from fishpond_bots.go_fish.house.shark.bot import Shark, SharkVersion1, advise
from fishpond_bots.go_fish.house.shark.features import ASK_SIZES, TURN_SIZES, Observer
from fishpond_bots.go_fish.house.shark.habits import ALL_ASK_SIZES, ALL_TURN_SIZES, HabitObserver
from fishpond_bots.go_fish.house.shark.hunches import Hunches
from fishpond_bots.go_fish.house.shark.net import (
    LEAGUE_BYTES,
    LEAGUE_WEIGHTS,
    NET_BYTES,
    NETS,
    WEIGHTS,
    Net,
    odds_of,
)
from fishpond_protocol import CARDS, RANKS
from fishpond_protocol.games.go_fish.variants import GAMES
from tests.rig.command import fishpond, need
from tests.rig.turns import NAMES, STYLES, TABLES, turn_after, turns

ROOT = Path(__file__).parents[3]
TRAINING = runpy.run_path(str(ROOT / "bots" / "training" / "train_shark.py"))
LEAGUE = runpy.run_path(str(ROOT / "bots" / "training" / "train_league.py"))
FLAGS = ("-O1", "-ffp-contract=off", "-Wno-psabi")


@pytest.fixture(scope="module")
def trainer_of(tmp_path_factory):
    need("cc")
    folder = tmp_path_factory.mktemp("trainers")
    return cache(lambda game: TRAINING["build"](game, folder, FLAGS))


@pytest.fixture(scope="module")
def league():
    need("cc")
    return LEAGUE["Trainer"](FLAGS)


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_it_finishes_every_game_even_against_itself(game, players):
    for seed in range(3):
        assert play_match([Shark] * players, game, seed).reason == "finished"
    assert play_match([Shark] * players, game, 0).moves == play_match([Shark] * players, game, 0).moves


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.slow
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
    folder = Path(shark.__file__).parent
    for path in [*folder.glob("*.py"), folder.with_name("repetition.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                assert node.level == 1 or node.module == "repetition"
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("fishpond"):
                assert {name.name for name in node.names} <= set(public[node.module])
            elif isinstance(node, ast.Attribute) and node.attr.startswith("_"):
                assert ast.unparse(node.value) in ("self", "super()")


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


@pytest.mark.parametrize(
    ("turn_sizes", "ask_sizes", "lanes"), [(TURN_SIZES, ASK_SIZES, 32), (ALL_TURN_SIZES, ALL_ASK_SIZES, 64)]
)
def test_the_packed_net_computes_what_a_plain_one_does(turn_sizes, ask_sizes, lanes):
    dice, sizes, half = Random(0), turn_sizes + ask_sizes, lanes // 2
    for weights in (
        dice.randbytes(lanes * sum(sizes)),
        b"\xff" * lanes * sum(sizes),
        bytes([255] * half + [0] * half) * sum(sizes),
    ):
        net = Net(weights, turn_sizes, ask_sizes)
        for _ in range(20):
            values = [dice.randrange(size) for size in sizes]
            rows = [sum(sizes[:feature]) + value for feature, value in enumerate(values)]
            units = [max(0, sum(weights[row * lanes + lane] - 128 for row in rows)) for lane in range(lanes)]
            worths = net.worths(values[: len(turn_sizes)], [values[len(turn_sizes) :]])
            assert worths == [sum(units[:half]) - sum(units[half:])]


def test_the_files_of_weights_fit_the_features():
    assert Path(WEIGHTS).stat().st_size == len(NETS) * NET_BYTES
    assert Path(LEAGUE_WEIGHTS).stat().st_size == LEAGUE_BYTES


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


@pytest.mark.slow
def test_training_is_decided_by_its_seed(trainer_of):
    first, other, again = (TRAINING["learn"](trainer_of("jambo"), False, 200, seed) for seed in (1, 2, 1))
    assert first == again != other


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_version_2_plays_as_version_1_except_at_two_seat_go_fish(game, players):
    first, second = (play_match([bot] + ["memory"] * (players - 1), game) for bot in (SharkVersion1, Shark))
    assert (first.moves == second.moves) == ((game, players) != ("go-fish", 2))


def test_the_two_versions_are_rated_apart(tmp_path):
    bots = ("--bot", "shark", "--bot", ROOT / "benchmarks" / "shark_v1.py")
    done = fishpond("ladder", "--no-house", *bots, "--matches", 4, "--json", cwd=tmp_path)
    [ladder] = json.loads(done.stdout)["ladders"]
    rows = {row["name"]: row for row in ladder["standings"]}
    assert (rows["shark"]["version"], rows["shark"]["matches"], rows["shark_v1"]["matches"]) == ("2", 4, 4)


def league_odds(net, observer, turn):
    of_turn, asks = observer.describe(turn)
    odds = odds_of(net.worths(of_turn, list(asks.values())))
    return {ask: each / sum(odds) for ask, each in zip(asks, odds, strict=True)}


def test_version_2_draws_its_asks_by_their_chances_and_advises_the_likeliest():
    net = Net(Path(LEAGUE_WEIGHTS).read_bytes(), ALL_TURN_SIZES, ALL_ASK_SIZES)
    for _, turn in turns("go-fish", 2, 0, bots=[Shark, Shark]):
        odds = league_odds(net, HabitObserver(turn), turn)
        if turn.number > 10 and 0.5 < max(odds.values()) < 0.8:
            break
    else:
        pytest.fail("it was sure of every move")
    bot = Shark()
    asks = Counter(bot.choose(turn) for _ in range(1000))
    assert {ask: asks[ask] / 1000 for ask in odds} == pytest.approx(odds, abs=0.06)
    assert advise(turn)[0] == max(odds, key=odds.get)


def test_the_league_gives_each_ask_the_chance_that_shark_does(league):
    # With random weights, every feature counts.
    weights = bytes(Random(0).choices(range(116, 141), k=LEAGUE_BYTES))
    net = Net(weights, ALL_TURN_SIZES, ALL_ASK_SIZES)
    for seed in range(len(STYLES) ** 2):
        observers = {}
        for position, turn in turns("go-fish", 2, seed, bots=[STYLES[n] for n in divmod(seed, len(STYLES))]):
            ours = league_odds(net, observers.setdefault(turn.seat, HabitObserver(turn)), turn)
            deck = bytes(map(CARDS.index, position.deck))
            moves = bytes(RANKS.index(rank) for _, rank in position.moves)
            ranks, odds = (ctypes.c_uint8 * 13)(), (ctypes.c_float * 13)()
            count = league.library.odds_after(deck, moves, turn.number, weights, ranks, odds)
            theirs = {(1 - turn.seat, RANKS[ranks[i]]): odds[i] for i in range(count)}
            assert theirs == pytest.approx(ours, abs=1e-4)


def test_the_league_is_decided_by_its_seed(league):
    first, other, again = (league.league(300, seed) for seed in (1, 2, 1))
    assert first == again != other


@pytest.mark.slow
def test_version_2_beats_version_1_and_a_best_response_learns(league):
    player = LEAGUE["Player"]
    second = player(LEAGUE["DRAWING_NET"], Path(LEAGUE_WEIGHTS).read_bytes())
    assert league.trial(second, LEAGUE["FIRST"], 20_000, 5) > 0.51
    memory = player(LEAGUE["MEMORY"])
    before, after = (league.trial(league.best_response(memory, n, 1), memory, 5000, 5) for n in (0, 10_000))
    assert before < 0.5 < after
