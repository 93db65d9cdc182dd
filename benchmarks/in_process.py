"""Decisions a second with no server, and what shark's moves cost: python benchmarks/in_process.py

Times are CPU time, on one core. A match's deal is counted among the cost of its decisions.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

from fishpond_bots import Move, Turn, play_match
from fishpond_bots.go_fish.house.shark.bot import Shark
from fishpond_protocol.games.go_fish.variants import GAMES


def kit_bot(turn: Turn) -> Move:
    return turn.random.choice(turn.legal)


def cost(step: Callable[[int], int], seconds: float) -> float:
    """Microseconds for each thing that `step` counts, as it is given the seeds 0, 1, 2..."""
    done = seed = 0
    started = time.process_time()
    while (spent := time.process_time() - started) < seconds:
        done += sum(step(seed + offset) for offset in range(10))
        seed += 10
    return 1e6 * spent / done


def shark_cost(game: str, players: int, seconds: float) -> float:
    """Microseconds in `choose`, for one shark among `memory` bots."""
    spent = moves = seed = 0

    class Timed(Shark):
        def choose(self, turn: Turn) -> Move:
            nonlocal spent, moves
            started = time.process_time_ns()
            move = super().choose(turn)
            spent, moves = spent + time.process_time_ns() - started, moves + 1
            return move

    while spent < seconds * 1e9:
        play_match([Timed if seat == seed % players else "memory" for seat in range(players)], game, seed)
        seed += 1
    return spent / moves / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="for each figure")
    seconds = parser.parse_args().seconds

    def match(bot: object, game: str, seed: int) -> int:
        return len(play_match([bot, bot], game, seed).moves)

    print("Two seats: microseconds a decision (decisions a second)")
    for game in GAMES:
        for label, step in {
            "play_match, a kit bot that picks at random": partial(match, kit_bot, game),
            "play_match, memory": partial(match, "memory", game),
        }.items():
            each = cost(step, seconds)
            print(f"  {game:14} {label:43} {each:5.1f} ({1e6 / each:,.0f})")
    print("shark: microseconds a move at 2 to 6 seats")
    for game in GAMES:
        print(f"  {game:14}", *(f"{shark_cost(game, players, seconds):5.0f}" for players in range(2, 7)))


if __name__ == "__main__":
    main()
