from sb3_contrib import MaskablePPO

from fishpond_bots.env import move_for, observe

model = MaskablePPO.load("model.zip", device="cpu")


def choose(turn):
    observation, mask = observe(turn)
    action, _ = model.predict(observation, action_masks=mask, deterministic=True)
    return move_for(turn, action)
