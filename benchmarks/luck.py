"""How much of the variance is left when the luck is taken out, and whether luck has a mean of zero.

    python benchmarks/luck.py [--matches 2000] [--games ...]

The two bots of a row fill alternate seats, and play each deck once from each side. A result is the share of
the other bot's seats that a seat finished above. Variances are over that of raw results on separate decks,
which is also the ratio for the gap in rating. "Paired" adds up the two matches of a deck, as a duel does.
"""

import argparse
import sys
from pathlib import Path

from fishpond_bots import play_match
from fishpond_bots.arrays import np
from fishpond_bots.go_fish.house.memory import Memory
from fishpond_bots.go_fish.luck.estimate import luck_of
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_server.ratings.sequential import luck_counted

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.styles import careless, resigned

BOTS = {"careless": careless(Memory, 0.5), "resigning": "memory"}
WEAKER = [("memory", "random"), ("random", "greedy"), ("careless", "memory"), ("resigning", "memory")]
ROWS = [(2, "shark", "memory"), *((2, *pair) for pair in WEAKER)]
ROWS += [(players, "shark", "memory") for players in (3, 4, 5, 6)] + [(4, "random", "greedy")]


def play(game, players, a, b, decks):
    """The results and the luck of `a`, each by side and deck."""
    results, lucks = [], []
    for side in (0, 1):
        ours = np.arange(players) % 2 == side
        table = [BOTS.get(name, name) for name in np.where(ours, a, b).tolist()]
        ends = [play_match(table, game, 10**6 + deck) for deck in range(decks)]
        if a == "resigning":
            ends = [resigned(end, side) for end in ends]
        places = np.array([end.places() for end in ends])
        above = 0.5 + np.sign(places[:, None] - places[:, :, None]) / 2
        for found, figures in ((results, above), (lucks, luck_of(ends).above)):
            found.append(figures[:, ours][:, :, ~ours].mean(axis=(1, 2)))
    return np.array(results), np.array(lucks)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--matches", type=int, default=2000, help="for a row at two seats; a quarter at more")
    parser.add_argument("--games", nargs="+", default=list(GAMES))
    args = parser.parse_args()
    print("game           seats  bots                 share  variance  paired  both    mean luck  in errors")
    for game in args.games:
        for players, a, b in ROWS:
            raw, luck = play(game, players, a, b, args.matches // (2 if players == 2 else 8))
            adjusted = raw - luck_counted(raw.mean()) * luck
            left, paired, both = (
                variance / raw.var(axis=1).sum()
                for variance in (
                    adjusted.var(axis=1).sum(),
                    raw.sum(axis=0).var(),
                    adjusted.sum(axis=0).var(),
                )
            )
            error = luck.mean(axis=0).std() / luck.shape[1] ** 0.5
            print(
                f"{game:<14}{players:>6}  {f'{a}, {b}':<20}{raw.mean():>6.1%}{left:>10.3f}{paired:>8.2f}"
                f"{both:>7.3f}{luck.mean():>+12.4f}{luck.mean() / error:>+11.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
