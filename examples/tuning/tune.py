"""Tune the constants of bot.py with Optuna, and save the best in weights.json."""

import argparse
import json
from functools import partial

import optuna
from bot import WEIGHTS, Careful

from fishpond_bots.env import evaluate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=40)
parser.add_argument("--decks", type=int, default=200, help="for each trial")
args = parser.parse_args()


def objective(trial):
    weights = {name: trial.suggest_float(name, -0.4, 0.4) for name in ("held", "secret", "in_pond")}
    # Every trial has the same seed, and so the same decks.
    return evaluate(partial(Careful, **weights), "go-fish", "memory", decks=args.decks, seed=1).mean()


study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=1))
study.optimize(objective, n_trials=args.trials)
WEIGHTS.write_text(json.dumps(study.best_params))
print(f"The best took {study.best_value:.1%} on these decks, with {study.best_params}")
