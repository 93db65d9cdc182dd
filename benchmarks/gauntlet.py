"""What a gauntlet's shared decks do to the 95% intervals, which take matches to be independent.

    python benchmarks/gauntlet.py [--gauntlets 400] [--pool 600] [--decks 200]

Eight entrants play a pool of decks against `memory` and `greedy`, and the pool's own ratings are the truth.
Each gauntlet draws its decks from the pool with replacement: the same for all, or apart for each entrant.
"""

import argparse
import sys
from pathlib import Path

from fishpond_bots import play_match
from fishpond_bots.arrays import np
from fishpond_bots.go_fish.luck.estimate import luck_of
from fishpond_server.contests.schedule import against
from fishpond_server.ratings.fit import Z95

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.ladders import all_errors, rate
from tests.rig.styles import FIELD as ENTRANTS

OPPONENTS = ("memory", "greedy")


def play_pool(game, players, decks):
    """The bots, places and luck, each by entrant, deck and seat. Opponents are numbered last."""
    opponents = OPPONENTS * -(-(players - 1) // len(OPPONENTS))
    bots = [*ENTRANTS, *opponents]
    tables = [
        [
            [len(ENTRANTS) + bot - 1 if bot else entrant for bot in lineup]
            for lineup in against(len(opponents), players, decks)
        ]
        for entrant in range(len(ENTRANTS))
    ]
    ends = [
        [play_match([bots[bot] for bot in table], game, deck) for deck, table in enumerate(theirs)]
        for theirs in tables
    ]
    places = [[end.places() for end in theirs] for theirs in ends]
    return np.array(tables), np.array(places), np.array([luck_of(theirs).above for theirs in ends])


def errors_in_gaps(tables, results, decks, gauntlets, shared):
    """By gauntlet and by two bots: how far their gap is from the truth, in its own standard errors."""
    entrants, pool, players = tables.shape
    bots, dice = tables.max() + 1, np.random.default_rng(0)
    truth = rate(bots, *map(np.concatenate, (tables, *results)), prior=0).ratings
    # As in a real gauntlet, every lineup comes equally often.
    cycle = (bots - entrants) * players
    found = []
    for _ in range(gauntlets):
        rounds = dice.integers(pool // cycle, size=(1 if shared else entrants, decks))
        chosen = np.arange(entrants)[:, None], rounds * cycle + np.arange(decks) % cycle
        fitted = rate(bots, *(np.concatenate(each[chosen]) for each in (tables, *results)))
        off = fitted.ratings - truth
        found.append((off[:, None] - off) / (all_errors(fitted)[1] + np.eye(bots)))
    return np.array(found)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--gauntlets", type=int, default=400, help="for each figure")
    parser.add_argument("--pool", type=int, default=600, help="decks played for each game and table size")
    parser.add_argument("--decks", type=int, default=200, help="in a gauntlet")
    args = parser.parse_args()
    print("Per cent of intervals that hold the true gap (and its real scatter over the one shown)")
    kinds = ("two entrants", "entrant, opponent", "two opponents")
    print(f"{'':22}{'decks':>12}" + "".join(f"{kind:>20}" for kind in kinds))
    for game, players in (("go-fish", 2), ("go-fish", 4), ("go-fish-pairs", 2), ("jambo", 2), ("jambo", 4)):
        tables, places, luck = play_pool(game, players, args.pool)
        one, other = np.triu_indices(tables.max() + 1, 1)
        opponents = (one >= len(ENTRANTS)).astype(int) + (other >= len(ENTRANTS))
        for label, shared, results in (
            ("apart", False, [places, luck]),
            ("shared", True, [places, luck]),
            ("shared, raw", True, [places]),
        ):
            errors = errors_in_gaps(tables, results, args.decks, args.gauntlets, shared)[:, one, other]
            cells = (errors[:, opponents == count] for count in range(len(kinds)))
            text = "".join(
                f"{f'{100 * np.mean(np.abs(cell) <= Z95):.1f} ({np.sqrt(np.mean(cell**2)):.2f})':>20}"
                for cell in cells
            )
            print(f"{game:14}{players:8}{label:>12}{text}", flush=True)


if __name__ == "__main__":
    main()
