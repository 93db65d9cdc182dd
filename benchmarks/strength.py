"""How the house bots fare against each other, as a table in Markdown: python benchmarks/strength.py

A figure is the first bot's per cent of points, a shared win being a half, with its 95% interval. At larger
tables half the seats are the first bot's, and points are counted between each pair of opponents.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations
from math import ceil, sqrt
from statistics import fmean, stdev

from fishpond_bots import Move, Turn, play_match
from fishpond_bots.house import greedy
from fishpond_bots.house.shark.hunches import KNOWN, Hunches

TABLES = ["go-fish:2", "go-fish-pairs:2", "go-fish-suits:2", "jambo:2", "go-fish:4"]
PAIRINGS = [
    *("shark:memory", "shark:hoarder", "shark:greedy", "shark:random"),
    *("memory:greedy", "memory:random", "greedy:random"),
]


class Hoarder:
    """Takes a known hit, or else asks as `greedy` does, for the rank it holds most of."""

    guesses: Hunches | None = None

    def choose(self, turn: Turn) -> Move:
        guesses = self.guesses = self.guesses or Hunches(turn)
        guesses.update(turn)
        jambo = turn.game == "jambo"
        hits = [ask for ask in turn.legal if guesses.promise(turn.seat if jambo else ask[0], ask[1]) == KNOWN]
        return turn.random.choice(hits) if hits else greedy.choose(turn)


def deck_points(pairing: str, game: str, players: int, seed: int) -> tuple[float, int]:
    """The first bot's share of points over every seating of one deck, and how many of the matches stalled."""
    first, second = (Hoarder if name == "hoarder" else name for name in pairing.split(":"))
    points, stalled = [], 0
    for ours in combinations(range(players), players // 2):
        end = play_match([first if seat in ours else second for seat in range(players)], game, seed)
        theirs = [score for seat, score in enumerate(end.scores) if seat not in ours]
        points += [(end.scores[s] > score) + (end.scores[s] == score) / 2 for s in ours for score in theirs]
        stalled += end.reason == "stalled"
    return fmean(points), stalled


def cell(pool: ProcessPoolExecutor, pairing: str, table: str, matches: int, seed: int) -> str:
    game, players = table.split(":")[0], int(table.split(":")[1])
    seatings = len(list(combinations(range(players), players // 2)))
    decks, started = max(2, ceil(matches / seatings)), time.monotonic()
    results = list(
        pool.map(partial(deck_points, pairing, game, players), range(seed, seed + decks), chunksize=50)
    )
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
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    print("| |", " | ".join(options.tables), "|\n" + "| --- " * (len(options.tables) + 1) + "|", flush=True)
    with ProcessPoolExecutor(options.jobs) as pool:
        for pairing in options.pairings:
            cells = [cell(pool, pairing, table, options.matches, options.seed) for table in options.tables]
            print("| `{}` against `{}` |".format(*pairing.split(":")), " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
