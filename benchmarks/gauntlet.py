"""What a gauntlet's shared decks do to the 95% intervals, which take matches to be independent.

    python benchmarks/gauntlet.py [--gauntlets 400] [--pool 600] [--decks 200]

Eight entrants play a pool of decks against `memory` and `greedy`, and the pool's own ratings are the truth.
Each gauntlet draws its decks from the pool with replacement, the same for all its entrants.
"""

import argparse
import sys
from pathlib import Path

from fishpond_bots import play_match
from fishpond_bots.arrays import np
from fishpond_bots.go_fish.luck.estimate import luck_of
from fishpond_server.contests.schedule import against
from fishpond_server.ratings import shares
from fishpond_server.ratings.fit import ANCHORED, Z95

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.ladders import all_errors, as_played, rate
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


def coverage(tables, results, decks, gauntlets):
    """The shares of the entrants' intervals that hold the truth: of their ratings, gaps and shares."""
    entrants, pool, players = tables.shape
    bots, dice = tables.max() + 1, np.random.default_rng(0)
    claims = [ANCHORED * (bot >= entrants) for bot in range(bots)]
    truth = rate(bots, *map(np.concatenate, (tables, *results)), anchor=claims, prior=0).ratings
    # As in a real gauntlet, every lineup comes equally often.
    cycle, pairs = (bots - entrants) * players, np.triu_indices(entrants, 1)
    own, gaps, held, names = [], [], [], list(map(str, range(entrants)))
    true_shares = sorted(shares(as_played(bots, *map(np.concatenate, (tables, *results))), names, 0))
    for _ in range(gauntlets):
        chosen = dice.integers(pool // cycle, size=decks) * cycle + np.arange(decks) % cycle
        drawn = [np.concatenate(each[:, chosen]) for each in (tables, *results)]
        fitted, found = rate(bots, *drawn, anchor=claims), sorted(shares(as_played(bots, *drawn), names, 0))
        held += [its.low <= true.share <= its.high for its, true in zip(found, true_shares, strict=True)]
        off, (errors, gap_errors) = fitted.ratings - truth, all_errors(fitted)
        own.append((np.abs(off) <= Z95 * errors)[:entrants])
        gaps.append((np.abs(off[:, None] - off) <= Z95 * gap_errors)[pairs])
    return np.mean(own), np.mean(gaps), np.mean(held)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--gauntlets", type=int, default=400, help="for each figure")
    parser.add_argument("--pool", type=int, default=600, help="decks played for each game and table size")
    parser.add_argument("--decks", type=int, default=200, help="in a gauntlet")
    args = parser.parse_args()
    print("Per cent of the entrants' intervals that hold the truth: ratings / differences / shares")
    for game, players in (("go-fish", 2), ("go-fish", 4), ("go-fish-pairs", 2), ("jambo", 2), ("jambo", 4)):
        tables, places, luck = play_pool(game, players, args.pool)
        for label, results in (("less luck", [places, luck]), ("raw", [places])):
            held = coverage(tables, results, args.decks, args.gauntlets)
            print(
                f"{game:14}{players:3}{label:>10}",
                " /".join(f"{100 * each:5.1f}" for each in held),
                flush=True,
            )


if __name__ == "__main__":
    main()
