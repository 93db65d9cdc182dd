"""Under each switch alone: how `shark` does against `memory`, and how much of the scatter is luck.

usage: python benchmarks/house_rules.py [MATCHES] [PLAYERS] [a part of the names of the rules to try]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from fishpond_bots import play_match
from fishpond_bots.arrays import np
from fishpond_bots.go_fish.env.episode import shares_of
from fishpond_protocol.games.go_fish.variants import GAMES, SWITCHES

NUMBERS = {"hand": ["3", "10"], "ranks": ["7"]}


def single_switches():
    for game in GAMES.values():
        for key, usual in game.usual.items():
            for value in NUMBERS.get(key, SWITCHES[key].values):
                if value != usual:
                    yield f"{game.name}:{key}={value}"


def row(matches, players, game):
    ends, sharks = [], []
    for seed in range(matches):
        sharks.append([(seat + seed) % 2 == 0 for seat in range(players)])
        ends.append(play_match(["shark" if each else "memory" for each in sharks[-1]], game, seed))
    raw, adjusted = (shares_of(ends, flag).mean(axis=1, where=np.array(sharks)) for flag in (False, True))
    best = min(raw, adjusted, key=np.var)
    stalled = sum(end.reason == "stalled" for end in ends) / matches
    share = f"{best.mean():6.1%} ± {1.96 * best.std() / matches**0.5:4.1%}"
    return f"{game:<28}{share}{adjusted.var() / raw.var():10.2f}{stalled:9.0%}"


def main(matches="1000", players="2", *parts):
    games = [game for game in single_switches() if not parts or any(part in game for part in parts)]
    print(f"{'':28}{'shark':>13}{'variance':>10}{'stalled':>9}")
    with ProcessPoolExecutor() as pool:
        for line in pool.map(partial(row, int(matches), int(players)), games):
            print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
