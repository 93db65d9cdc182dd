"""How the house bots fare against each other, as a table in Markdown: python benchmarks/strength.py

A figure is the first bot's per cent of points, a shared win being a half, with its 95% interval. At larger
tables half the seats are the first bot's, and points are counted between each pair of opponents.
Beside the house bots there are three that no training has met: likeliest, patient and careless. With
--against, `before` is the shark of that checkout.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from itertools import combinations
from math import ceil, sqrt
from pathlib import Path
from statistics import fmean, stdev
from types import ModuleType

from fishpond_bots import Move, Tracker, Turn, play_match
from fishpond_bots.go_fish.house.memory import Memory
from fishpond_bots.go_fish.luck.estimate import luck_of

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.styles import careless

TABLES = ["go-fish:2", "go-fish-pairs:2", "go-fish-suits:2", "jambo:2", "go-fish:4"]
PAIRINGS = [
    *("shark:memory", "shark:greedy", "shark:random"),
    *("memory:greedy", "memory:random", "greedy:random"),
]


class Likeliest:
    """Makes the ask that the tracker thinks likeliest to hit."""

    def __init__(self) -> None:
        self.tracker = Tracker()

    def choose(self, turn: Turn) -> Move:
        self.tracker.update(turn)
        return max(turn.legal, key=lambda ask: self.worth(turn, ask))

    def worth(self, turn: Turn, ask: Move) -> float:
        return self.tracker.chance(turn.seat if turn.game == "jambo" else ask[0], ask[1])


class Patient(Likeliest):
    """Until the pond is nearly empty, it prefers the ranks that it has shown, even to a sure hit."""

    def worth(self, turn: Turn, ask: Move) -> float:
        return super().worth(turn, ask) + (turn.pond > 6 and self.tracker.shown(turn.seat, ask[1][0]) > 0)


BOTS = {"likeliest": Likeliest, "patient": Patient, "careless": careless(Memory, 0.3)}


def add_earlier_shark(checkout: Path | None) -> None:
    """A shark imports only the public kit, so another version's can play in this process."""
    if checkout:
        sys.modules["earlier"] = package = ModuleType("earlier")
        package.__path__ = [str(next(checkout.glob("bots/**/house/shark/bot.py")).parents[1])]
        BOTS["before"] = import_module("earlier.shark.bot").Shark


def deck_points(pairing: str, game: str, players: int, adjusted: bool, seed: int) -> tuple[float, int]:
    """The first bot's share of points over every seating of one deck, and how many of the matches stalled."""
    first, second = (BOTS.get(name, name) for name in pairing.split(":"))
    points, lucks, stalled = [], [], 0
    for ours in combinations(range(players), players // 2):
        end = play_match([first if seat in ours else second for seat in range(players)], game, seed)
        theirs, scores = [seat for seat in range(players) if seat not in ours], end.scores
        points += [(scores[a] > scores[b]) + (scores[a] == scores[b]) / 2 for a in ours for b in theirs]
        if adjusted:
            lucks.append(luck_of([end]).above[0, ours][:, theirs].mean())
        stalled += end.reason == "stalled"
    return fmean(points) - fmean(lucks or [0]), stalled


def cell(pool: ProcessPoolExecutor, pairing: str, table: str, options: argparse.Namespace) -> str:
    game, _, seats = table.rpartition(":")
    players = int(seats)
    seatings = len(list(combinations(range(players), players // 2)))
    decks, started = max(2, ceil(options.matches / seatings)), time.monotonic()
    play = partial(deck_points, pairing, game, players, options.adjusted)
    results = list(pool.map(play, range(options.seed, options.seed + decks), chunksize=50))
    # The seatings of one deck share its luck, so the interval counts decks and not matches.
    points = [100 * share for share, _ in results]
    text = f"{fmean(points):.1f} ± {1.96 * stdev(points) / sqrt(decks):.1f}"
    stalled, seconds = sum(stalled for _, stalled in results), time.monotonic() - started
    print(
        f"{pairing} {table}: {text}, {decks * seatings} matches, {stalled} stalled, {seconds:.0f} s",
        file=sys.stderr,
    )
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=1000, help="for each figure")
    parser.add_argument("--tables", nargs="+", default=TABLES, metavar="GAME:PLAYERS")
    parser.add_argument("--pairings", nargs="+", default=PAIRINGS, metavar="BOT:BOT")
    parser.add_argument("--seed", type=int, default=1_000_000, help="of the first deck")
    parser.add_argument("--adjusted", action="store_true", help="take the luck of the cards out")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    print("| |", " | ".join(options.tables), "|\n" + "| --- " * (len(options.tables) + 1) + "|", flush=True)
    with ProcessPoolExecutor(options.jobs, initializer=add_earlier_shark, initargs=[options.against]) as pool:
        for pairing in options.pairings:
            cells = [cell(pool, pairing, table, options) for table in options.tables]
            print("| `{}` against `{}` |".format(*pairing.split(":")), " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
