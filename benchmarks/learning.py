"""Whether MaskablePPO learns faster with the luck taken out of its reward: python benchmarks/learning.py

It needs sb3-contrib, and trains the model of examples/ppo. Each run is judged at
intervals by its share of a win against its opponent, with the luck taken out, on decks that it never saw.
"""

import argparse
import time
from itertools import product
from pathlib import Path
from runpy import run_path

import numpy as np
from sb3_contrib import MaskablePPO

from fishpond_bots.env import vector_env

EXAMPLE = Path(__file__).parents[1] / "examples/ppo/train.py"
BATCH = 200


def share(model: MaskablePPO, against: str, matches: int) -> float:
    """Each environment counts for as many matches, so that short ones are not favoured."""
    tables = vector_env("go-fish", against, BATCH, adjusted=True)
    observations, infos = tables.reset(seed=10**9)
    played, total = np.zeros(BATCH), 0.0
    while (counted := played < matches // BATCH).any():
        actions, _ = model.predict(observations, action_masks=infos["action_mask"], deterministic=True)
        observations, rewards, ended, _, infos = tables.step(actions)
        played, total = played + ended * counted, total + rewards[counted].sum()
    return (1 + total / played.sum()) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="random")
    parser.add_argument("--rewards", nargs="+", choices=("raw", "adjusted"), default=["raw", "adjusted"])
    parser.add_argument("--lambdas", nargs="+", type=float, default=[1, 0.8], help="for gae_lambda")
    parser.add_argument("--seeds", nargs="+", type=int, default=[100, 200, 300])
    parser.add_argument("--steps", type=int, default=49_152, help="between two judgements")
    parser.add_argument("--judgements", type=int, default=2)
    parser.add_argument("--matches", type=int, default=1000, help="for each judgement")
    args = parser.parse_args()
    new_model = run_path(str(EXAMPLE))["new_model"]
    for seed, reward, gae_lambda in product(args.seeds, args.rewards, args.lambdas):
        model = new_model(args.against, seed, reward == "adjusted", gae_lambda)
        spent, found = 0.0, []
        for _ in range(args.judgements):
            started = time.process_time()
            model.learn(args.steps, reset_num_timesteps=False)
            spent += time.process_time() - started
            found.append(f"{share(model, args.against, args.matches):.1%} after {spent:.0f} s")
        print(f"seed {seed}, {reward:8} lambda {gae_lambda:<4}", *found, sep="   ", flush=True)


if __name__ == "__main__":
    main()
