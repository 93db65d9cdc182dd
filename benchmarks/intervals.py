"""How often the 95% intervals of the ratings, and of their differences, hold the truth.

    python benchmarks/intervals.py [--ladders 400] [--pool 1500]

Synthetic ladders draw places from known strengths. For real ones, eight bots play a pool of matches; the
pool's own ratings are the truth, and each ladder is drawn from it with replacement. Each pool is rated as
played, and with the luck taken out.
"""

import argparse
import sys
from pathlib import Path

from fishpond_protocol.games.go_fish.variants import GAMES

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.ladders import coverage, drawn_from, play_pool, synthetic

LENGTHS = (80, 200, 2000)


def worlds(source, players, pool):
    if source == "synthetic":
        return {"raw": synthetic([0, -60, 40, 40, 100, 160, 250, 400], players)}
    tables, places, luck = play_pool(source, players, pool)
    return {"raw": drawn_from(tables, places), "less luck": drawn_from(tables, places, luck)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--ladders", type=int, default=400, help="for each figure")
    parser.add_argument("--pool", type=int, default=1500, help="matches played for each game and table size")
    args = parser.parse_args()
    print("Per cent of intervals that hold the truth: ratings / differences")
    print(f"{'':14}{'players':>8}{'':10}" + "".join(f"{f'{matches:,} matches':>16}" for matches in LENGTHS))
    for source in ("synthetic", *GAMES):
        for players in (2, 4, 6):
            for kind, world in worlds(source, players, args.pool).items():
                shares = [coverage(*world, matches, args.ladders) for matches in LENGTHS]
                cells = "".join(f"{f'{100 * own:.1f} / {100 * gaps:.1f}':>16}" for own, gaps in shares)
                print(f"{source:14}{players:8}{kind:>10}{cells}", flush=True)


if __name__ == "__main__":
    main()
