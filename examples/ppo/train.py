"""Train a policy for two-seat go-fish with MaskablePPO, and save it beside this file."""

import argparse
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from fishpond_bots.env import gym_env

# At two seats, an observation starts with 11 rows that have one number for each rank.
ROWS, RANKS = 11, 13


class ByRank(BaseFeaturesExtractor):
    """Scores every rank with the same small net, so that what is learned of one holds for all."""

    def __init__(self, space):
        super().__init__(space, features_dim=RANKS)
        self.net = nn.Sequential(nn.Linear(ROWS, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, observations):
        return self.net(observations[:, : ROWS * RANKS].reshape(-1, ROWS, RANKS).mT).squeeze(-1)


def new_model(against, seed=0, adjusted=True, gae_lambda=0.8):
    torch.set_num_threads(1)
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(lambda: gym_env("go-fish", against, adjusted=adjusted), n_envs=32),
        policy_kwargs={"features_extractor_class": ByRank, "share_features_extractor": False, "net_arch": []},
        n_steps=128,
        batch_size=512,
        n_epochs=4,
        learning_rate=0.003,
        gamma=1.0,
        gae_lambda=gae_lambda,
        seed=seed,
    )
    # Action N asks for rank N, so it starts from that rank's score.
    nn.init.eye_(model.policy.action_net.weight)
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="random", help="a house bot")
    parser.add_argument("--steps", type=int, default=300_000)
    args = parser.parse_args()
    model = new_model(args.against)
    while model.num_timesteps < args.steps:
        model.learn(min(40_000, args.steps - model.num_timesteps), reset_num_timesteps=False)
        rewards = [match["r"] for match in model.ep_info_buffer]
        print(
            f"{model.num_timesteps:,} steps: a mean reward of {sum(rewards) / len(rewards):+.2f}", flush=True
        )
    model.save(Path(__file__).with_name("model.zip"))
