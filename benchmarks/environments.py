"""What a step of each environment costs, beside a bare playout: python benchmarks/environments.py

Times are CPU time on one core, deals included. The actions are random legal ones that were chosen
beforehand, so that only the environment is timed. The kinds take turns, and each keeps its best round.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
from gymnasium.vector import SyncVectorEnv

from fishpond_bots import play_match, play_out
from fishpond_bots.env import env, gym_env, vector_env
from fishpond_protocol import Position
from fishpond_protocol.games.go_fish.variants import GAMES

STEPS, BATCH = 1280, 32
# Plays some steps, and returns how many.
Run = Callable[[], int]


def pick(masks: np.ndarray, dice: np.random.Generator) -> np.ndarray:
    return (masks * (1 + dice.random(masks.shape))).argmax(axis=-1)


def replayed(play: Callable[[Callable], int]) -> Run:
    """`play` is given a function from masks to actions. Its first run records them for the others."""
    dice, actions = np.random.default_rng(0), []
    play(lambda masks: actions.append(pick(masks, dice)) or actions[-1])

    def run() -> int:
        following = iter(actions).__next__
        return play(lambda _: following())

    return run


def bare(game: str, players: int) -> Run:
    starts = [Position(game, players, play_match(["random"] * players, game, n).deck) for n in range(25)]
    return lambda: sum(len(play_out(start.copy(), seed=n).moves) for n, start in enumerate(starts))


def by_agents(table) -> Run:
    def play(choose) -> int:
        steps = 0
        table.reset(seed=0)
        while steps < STEPS:
            for _ in table.agent_iter():
                seen, _, over, _, _ = table.last()
                table.step(None if over else choose(seen["action_mask"]))
            steps += len(table.position.moves)
            table.reset()
        return steps

    return replayed(play)


def by_seat(seat) -> Run:
    def play(choose) -> int:
        _, info = seat.reset(seed=0)
        for _ in range(STEPS):
            _, _, over, _, info = seat.step(choose(info["action_mask"]))
            if over:
                _, info = seat.reset()
        return STEPS

    return replayed(play)


def by_batch(seats) -> Run:
    def play(choose) -> int:
        _, infos = seats.reset(seed=0)
        steps, over = 0, np.zeros(BATCH)
        for _ in range(2 * STEPS // BATCH):
            # A step that only deals anew is not counted.
            steps += BATCH - np.count_nonzero(over)
            _, _, over, _, infos = seats.step(choose(infos["action_mask"]))
        return steps

    return replayed(play)


def costs(game: str, players: int, rounds: int) -> dict[str, float]:
    def seat(against: str = "random", **options):
        return gym_env(game, against, players=players, **options)

    runs = {
        "bare playout, a move": bare(game, players),
        "env, a move": by_agents(env(game, players)),
        "gym_env against random": by_seat(seat()),
        "vector_env against random": by_batch(vector_env(game, "random", BATCH, players=players)),
        "SyncVectorEnv of gym_env": by_batch(SyncVectorEnv([seat] * BATCH)),
        "gym_env against memory": by_seat(seat("memory")),
        "gym_env against random, adjusted": by_seat(seat(adjusted=True)),
    }
    best = dict.fromkeys(runs, float("inf"))
    for label, run in list(runs.items()) * rounds:
        started = time.process_time()
        steps = run()
        best[label] = min(best[label], 1e6 * (time.process_time() - started) / steps)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", default=list(GAMES))
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=10)
    args = parser.parse_args()
    columns = [costs(game, args.players, args.rounds) for game in args.games]
    print(f"{'microseconds a step':34}", *(f"{game:>14}" for game in args.games))
    for label in columns[0]:
        print(f"{label:34}", *(f"{column[label]:14.1f}" for column in columns))
    ratios = [column["env, a move"] / column["bare playout, a move"] for column in columns]
    print(f"{'env over the bare playout':34}", *(f"{ratio:14.1f}" for ratio in ratios))


if __name__ == "__main__":
    main()
