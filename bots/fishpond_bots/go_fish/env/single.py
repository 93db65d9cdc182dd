"""The Gymnasium environment."""

from operator import index
from typing import Any, SupportsIndex

from gymnasium import Env
from gymnasium.envs.registration import EnvSpec

from fishpond_protocol.games.go_fish.rules import Position

from ...arrays import Mask, Singles
from .encoding import as_mask
from .episode import Episode, rewards_of
from .series import Against, Options, Series, opponents_of
from .spaces import METADATA, action_space, checked_mode, no_match, observation_space


class SeatEnv(Env[Singles, Any]):
    """A step is the learner's move, and then the bots' until its next turn or the end of the match."""

    metadata = METADATA

    def __init__(
        self, game: str, against: Against, players: int | None, adjusted: bool, render_mode: str | None = None
    ) -> None:
        self._opponents, self._adjusted = opponents_of(against, players), adjusted
        self._series = Series(game, len(self._opponents) + 1)
        self._episode: Episode | None = None
        self._seat, self._allowed = 0, bytearray()
        encoding = self._series.encoding
        self.render_mode = checked_mode(render_mode)
        self.observation_space, self.action_space = observation_space(encoding), action_space(encoding)
        arguments = {
            "game": game,
            "against": self._opponents,
            "adjusted": adjusted,
            "render_mode": render_mode,
        }
        self.spec = EnvSpec(encoding.name, "fishpond_bots.env:gym_env", kwargs=arguments)

    @property
    def position(self) -> Position:
        """The match, hidden cards and all."""
        return self._started().position

    def reset(self, *, seed: int | None = None, options: Options = None) -> tuple[Singles, dict[str, Any]]:
        super().reset(seed=seed if seed is None else index(seed))
        if seed is not None or self._series.seed is None:
            self._series.restart(int(self.np_random.integers(2**63) if seed is None else seed))
        self._episode, self._seat = self._series.against(self._opponents, options)
        return self._observe(self._episode)

    def step(self, action: SupportsIndex) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode is None or episode.position.reason:
            raise no_match()
        episode.act(action)
        observation, info = self._observe(episode)
        if episode.mover is not None:
            return observation, 0.0, False, False, info
        reward = float(rewards_of([episode.position], self._adjusted)[0, self._seat])
        return observation, reward, True, False, info | episode.outcome(self._seat)

    def action_masks(self) -> Mask:
        """The mask of the last `info`, under the name that sb3-contrib calls."""
        self._started()
        return as_mask(self._allowed.copy())

    def render(self) -> Any:
        return self._started().render(self.render_mode, self._seat)

    def _observe(self, episode: Episode) -> tuple[Singles, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        self._allowed = episode.allowed(self._seat)
        observation = episode.encoding.observation(episode.facts(self._seat))
        return observation, {"action_mask": as_mask(self._allowed.copy())}

    def _started(self) -> Episode:
        if self._episode is None:
            raise no_match()
        return self._episode
