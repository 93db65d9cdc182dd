"""What an author gains on the leaderboard by trying many versions of one bot, and what an honest one pays.

    python benchmarks/rerolls.py [--authors 200]

Each author has a bot that is exactly as good as `random`, against which it plays. A gain is therefore its
rating. "Best version" is what a table of all versions would show, among those that are not provisional.
"""

import argparse
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.authors import Author


def rolls(author, versions, matches):
    """Play each version, and then the luckiest again so that it is the name's row."""
    for version in range(versions):
        author.play(version, matches)
    author.choose_best()


def screens(author, versions):
    """Look every 10 matches: drop a version that is behind, and stop one that is well ahead."""
    for version in range(versions):
        author.play(version, 10)
        while (played := author.matches(version)) < 2000:
            lead = author.lead(version)
            if lead < 0 or (played >= 100 and lead > 2 * played**0.5):
                break
            author.play(version, 10)
    author.choose_best()


def spoils(author, versions, matches):
    """As `rolls`, but resign 100 matches with every other version, so that one looks truly better."""
    rolls(author, versions, matches)
    for version in set(range(versions)) - {author.chosen}:
        author.play(version, 100, elo=-9999)


def improves(author, versions, matches, elo):
    """An honest author, whose earlier versions had 800 matches each."""
    for version in range(versions - 1):
        author.play(version, 800)
    author.play(versions - 1, matches, elo)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--authors", type=int, default=200, help="for each line")
    args = parser.parse_args()
    cases = [(rolls, 10, 100), (rolls, 100, 100), (rolls, 100, 1000), (spoils, 100, 100)]
    cases += [(screens, 1), (screens, 10), (screens, 100)]
    cases += [(improves, *case) for case in ((2, 800, 50), (10, 800, 50), (100, 800, 50), (100, 5000, 50))]
    cases += [(improves, 10, 800, 0)]
    print(f"{'Elo':28}{'best version':>14}{'leaderboard':>14}{'1 in 20 above':>15}{'shown apart':>13}")
    for strategy, *settings in cases:
        bests, rows = [], []
        for seed in range(args.authors):
            author = Author(seed)
            strategy(author, *settings)
            ladder = author.ladder()
            [row] = [row for row in ladder.leaderboard if row.name == "author"]
            placed = [each.rating for each in ladder.versions["author"] if not each.provisional]
            # A provisional row comes after `random`, and so has gained nothing.
            bests.append(max(placed, default=0))
            rows.append((0, False) if row.provisional else (row.rating, row.low > 0))
        ratings, apart = zip(*rows, strict=True)
        print(
            f"{f'{strategy.__name__} {settings}':28}{statistics.fmean(bests):14.0f}"
            f"{statistics.fmean(ratings):14.0f}{statistics.quantiles(ratings, n=20)[-1]:15.0f}"
            f"{statistics.fmean(apart):13.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
