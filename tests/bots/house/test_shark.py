import ast
import ctypes
import re
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import pytest

import fishpond_bots
import fishpond_protocol
from fishpond_bots import play_match
from fishpond_bots.go_fish.house import random, shark
from fishpond_bots.go_fish.house.memory import Memory
from fishpond_bots.go_fish.house.shark.bot import Shark, advise
from fishpond_bots.go_fish.house.shark.features import ASK_SIZES, TABLE_SIZES, describe
from fishpond_bots.go_fish.house.shark.net import LANES, NET_BYTES, NETS, WEIGHTS, Net, net_for, weights_for
from fishpond_bots.go_fish.house.shark.notes import INDEX, STRAY, Notes
from fishpond_bots.go_fish.house.shark.odds import Odds
from fishpond_protocol.games.go_fish.variants import GAMES
from tests.rig.command import need
from tests.rig.turns import NAMES, TABLES, turn_after, turns
from train_shark import DRAWING_NET, MEMORY, Player, Trainer

HOUSE_RULES = [
    *("go-fish:give=one", "go-fish:again=no,give=one,lucky=no", "go-fish:hand=17,refill=one"),
    *(
        "go-fish-pairs:hand=12,ranks=9",
        "go-fish-suits:lucky=no,next=target,ranks=7",
        "jambo:hand=2,again=yes",
    ),
]


@pytest.fixture(scope="module")
def trainer_of():
    need("cc")
    return cache(lambda game: Trainer(game, ("-O1", "-ffp-contract=off")))


def noted_turns(game, players, seed, **more):
    kept = {}
    for position, turn in turns(game, players, seed, **more):
        notes = kept.setdefault(turn.seat, Notes(turn))
        notes.update(turn)
        yield position, turn, notes


def chances(net, notes, turn):
    """Of each group of asks being made, by its first."""
    groups, odds = net.weigh(describe(notes, turn, turn.legal))
    return {moves[0]: each / sum(odds) for moves, each in zip(groups, odds, strict=True)}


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
    strays = Counter()
    for seed in range(5):
        *_, (_, _, notes) = noted_turns(game, 3, seed, bots=[Shark, Memory, random.choose])
        strays.update({seat: notes.habits[seat][STRAY] for seat in (1, 2)})
    assert strays[1] == 0 < strays[2]


@pytest.mark.parametrize("game", [*GAMES, *HOUSE_RULES])
@pytest.mark.parametrize("players", [2, 3])
def test_what_it_takes_as_sure_is_so_and_every_feature_has_a_row(game, players):
    for seed in range(4):
        for position, turn, notes in noted_turns(game, players, seed, longest=150):
            for seat, shown in enumerate(notes.shown):
                held = Counter(INDEX[card[0]] for card in position.hand(seat))
                assert Counter(shown) <= held and notes.spare(seat) == (held - Counter(shown)).total()
            asks = Odds(notes, turn).asks(turn.legal)
            for target, what in turn.legal:
                hand = position.hand(turn.seat if notes.jambo else target)
                if any(card.startswith(what) for card in hand):
                    assert asks[target][INDEX[what[0]]][0] > 0
            for table, its in describe(notes, turn, turn.legal):
                for _, features in its:
                    pairs = zip(table + features, TABLE_SIZES + ASK_SIZES, strict=True)
                    assert all(0 <= value < size for value, size in pairs)


@pytest.mark.parametrize(("game", "crowded"), NETS)
def test_the_packed_net_computes_what_a_plain_one_does_with_room_to_spare(game, crowded):
    net, sizes = net_for(game, crowded), TABLE_SIZES + ASK_SIZES
    weights = np.frombuffer(weights_for(game, crowded), np.uint8).reshape(-1, LANES).astype(int) - 128
    for _, turn, notes in noted_turns(game, 5 if crowded else 2, 0, longest=150):
        choices = describe(notes, turn, turn.legal)
        rows = np.cumsum([0, *sizes[:-1]]) + [table + its for table, asks in choices for _, its in asks]
        halves = weights[rows].sum(axis=1).clip(min=0).reshape(len(rows), 2, -1).sum(axis=2)
        assert 128 * np.log(net.weigh(choices)[1]) == pytest.approx(halves @ [1, -1], abs=1e-6)
        assert halves.max() < 0xFFFF / 2


def test_the_file_of_weights_fits_the_features():
    assert Path(WEIGHTS).stat().st_size == len(NETS) * NET_BYTES


def test_it_draws_its_asks_by_their_chances_and_advises_the_likeliest():
    for _, turn, notes in noted_turns("go-fish", 2, 0, bots=[Shark, Shark]):
        odds = chances(net_for("go-fish", False), notes, turn)
        if turn.number > 10 and 0.5 < max(odds.values()) < 0.8:
            break
    else:
        pytest.fail("it was sure of every move")
    bot = Shark()
    asks = Counter(bot.choose(turn) for _ in range(1000))
    assert {ask: asks[ask] / 1000 for ask in odds} == pytest.approx(odds, abs=0.06)
    assert advise(turn)[0] == max(odds, key=odds.get)


def test_the_suit_that_it_asks_for_tells_nothing_of_the_others():
    turn, bot = turn_after("go-fish-suits", ["8C 2C 3C 4C 5C 6C 7C", "8D 8H 8S TC JC QC KC"], []), Shark()
    assert {bot.choose(turn)[1][1] for _ in range(50)} == set("DHS")


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_the_trainer_gives_each_ask_the_chance_that_shark_does(trainer_of, game, players):
    # With random weights, every feature counts.
    net = Net(weights := bytes(Random(0).choices(range(116, 141), k=NET_BYTES)))
    for seed in range(3):
        for position, turn, notes in noted_turns(game, players, seed, longest=150):
            ours = {(to, INDEX[what[0]]): each for (to, what), each in chances(net, notes, turn).items()}
            deck = bytes(map(INDEX.get, position.deck))
            moves = bytes(n for target, what in position.moves for n in (target, INDEX[what]))
            out = (ctypes.c_float * 3 * 65)()
            count = trainer_of(game).library.odds_after(players, deck, moves, turn.number, weights, out)
            assert {(to, rank): each for to, rank, each in out[:count]} == pytest.approx(ours, abs=1e-4)


def test_training_is_decided_by_its_seed(trainer_of):
    first, other, again = (trainer_of("jambo").league(True, 100, seed) for seed in (1, 2, 1))
    assert first == again != other


@pytest.mark.slow
def test_a_best_response_learns_to_beat_memory_but_not_as_shark_does(trainer_of):
    trainer, memory = trainer_of("go-fish"), Player(MEMORY)
    players = [trainer.best_response(memory, matches, 1) for matches in (0, 5000)]
    players.append(Player(DRAWING_NET, weights_for("go-fish", False)))
    before, after, shipped = (trainer.trial(player, memory, 5000, 5) for player in players)
    assert before < 0.5 < after < shipped
