"""The Gymnasium vector environment. It gives what a SyncVectorEnv of `gym_env` does, for less."""

from collections.abc import Sequence
from operator import index
from typing import Any

from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ...arrays import Flags, Floats, Mask, Singles, np
from .encoding import as_mask
from .episode import Episode, rewards_of
from .series import Against, Options, Series, opponents_of
from .spaces import METADATA, action_space, checked_mode, no_match, observation_space


class SeatVectorEnv(VectorEnv[Singles, Any, Any]):
    """A match that has ended is dealt anew by the next step, which ignores its action."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: str,
        against: Against,
        num_envs: int,
        players: int | None,
        adjusted: bool,
        render_mode: str | None,
    ) -> None:
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}")
        self._opponents, self._adjusted = opponents_of(against, players), adjusted
        self._series = [Series(game, len(self._opponents) + 1) for _ in range(num_envs)]
        self._encoding = self._series[0].encoding
        # Each match, and the learner's seat in it.
        self._matches: list[tuple[Episode, int]] = []
        self.num_envs, self.render_mode = num_envs, checked_mode(render_mode)
        self.single_observation_space = observation_space(self._encoding)
        self.single_action_space = action_space(self._encoding)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Options = None
    ) -> tuple[Singles, dict[str, Any]]:
        """The matches get `seed`, `seed + 1` and so on, or each its own from a list."""
        if not isinstance(seed, Sequence):
            seed = [None if seed is None else seed + number for number in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise ValueError(f"there are {self.num_envs} environments, but {len(seed)} seeds")
        super().reset(seed=None if seed[0] is None else index(seed[0]))
        for series, its in zip(self._series, seed, strict=True):
            if its is not None or series.seed is None:
                series.restart(int(np.random.default_rng().integers(2**62)) if its is None else index(its))
        if options and "reset_mask" in options:
            for number in np.flatnonzero(options["reset_mask"]):
                self._started()[number] = self._series[number].against(self._opponents, options)
        else:
            self._matches = [series.against(self._opponents, options) for series in self._series]
        return self._observe()

    def step(self, actions: Any) -> tuple[Singles, Floats, Flags, Flags, dict[str, Any]]:
        matches, size = self._started(), self.num_envs
        actions = np.asarray(actions)
        if actions.shape != (size,):
            raise ValueError(f"the actions must have the shape ({size},), not {actions.shape}")
        ended = []
        for number, action in enumerate(actions.tolist()):
            episode = matches[number][0]
            if episode.position.reason:
                matches[number] = self._series[number].against(self._opponents)
            else:
                episode.act(action)
                if episode.mover is None:
                    ended.append(number)
        observations, infos = self._observe()
        rewards, terminated = np.zeros(size), np.zeros(size, bool)
        if ended:
            episodes, seats = zip(*[matches[number] for number in ended], strict=True)
            by_seat = rewards_of([episode.position for episode in episodes], self._adjusted)
            rewards[ended], terminated[ended] = by_seat[range(len(ended)), seats], True
            for number, episode, seat in zip(ended, episodes, seats, strict=True):
                self._add_info(infos, episode.outcome(seat), number)
        return observations, rewards, terminated, np.zeros(size, bool), infos

    def action_masks(self) -> Mask:
        allowed = bytearray().join([episode.allowed(seat) for episode, seat in self._started()])
        return as_mask(allowed).reshape(self.num_envs, -1)

    def render(self) -> Any:
        return tuple(episode.render(self.render_mode, seat) for episode, seat in self._started())

    def _observe(self) -> tuple[Singles, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations = self._encoding.observations([episode.facts(seat) for episode, seat in self._matches])
        return observations, {
            "action_mask": self.action_masks(),
            "_action_mask": np.ones(self.num_envs, bool),
        }

    def _started(self) -> list[tuple[Episode, int]]:
        if not self._matches:
            raise no_match()
        return self._matches
