"""The PettingZoo environment."""

from operator import index
from random import getrandbits
from typing import Any

from gymnasium.spaces import Box, Dict, Space
from pettingzoo import AECEnv

from fishpond_protocol.games.go_fish.rules import Position

from ...arrays import np
from .encoding import as_mask
from .episode import Episode, rewards_of
from .series import Options, Series
from .spaces import METADATA, action_space, checked_mode, no_match, observation_space


class TableEnv(AECEnv[str, dict[str, Any], Any]):
    """Agent `player_N` has seat N. All stay until the match is over, when their only rewards come."""

    def __init__(self, game: str, players: int, adjusted: bool, render_mode: str | None) -> None:
        self._series, self._adjusted = Series(game, players), adjusted
        self._episode: Episode | None = None
        encoding = self._series.encoding
        self.metadata = METADATA | {"name": encoding.name, "is_parallelizable": False}
        self.render_mode = checked_mode(render_mode)
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces = {agent: action_space(encoding) for agent in self._seats}
        self.observation_spaces = {
            agent: Dict(
                observation=observation_space(encoding),
                action_mask=Box(0, 1, (len(encoding.action_names),), np.int8),
            )
            for agent in self._seats
        }

    def observation_space(self, agent: str) -> Space[dict[str, Any]]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    @property
    def position(self) -> Position:
        """The match, hidden cards and all."""
        return self._started().position

    def reset(self, seed: int | None = None, options: Options = None) -> None:
        if seed is not None or self._series.seed is None:
            self._series.restart(getrandbits(63) if seed is None else index(seed))
        agents = self.agents = self.possible_agents.copy()
        self._episode = self._series.among_learners(agents, options)
        self.rewards, self._cumulative_rewards = dict.fromkeys(agents, 0.0), dict.fromkeys(agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(agents, False), dict.fromkeys(agents, False)
        self.infos = {agent: {} for agent in agents}
        self._select(self._episode)

    def observe(self, agent: str) -> dict[str, Any]:
        episode, seat = self._episode or self._started(), self._seats[agent]
        return {
            "observation": episode.encoding.observation(episode.facts(seat)),
            "action_mask": as_mask(episode.allowed(seat)),
        }

    def step(self, action: Any) -> None:
        episode = self._episode
        if episode is None or not self.agents:
            raise no_match()
        if episode.mover is None:
            self._was_dead_step(action)
        else:
            episode.act(action)
            self._select(episode)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        """As PettingZoo's own, for less."""
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def render(self) -> str | None:
        return self._started().render(self.render_mode, None)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo asks for this beside `render`."""

    def _select(self, episode: Episode) -> None:
        if episode.mover is None:
            rewards = rewards_of([episode.position], self._adjusted)[0].tolist()
            self.rewards = dict(zip(self.agents, rewards, strict=True))
            self._accumulate_rewards()
            self.terminations = dict.fromkeys(self.agents, True)
            self.infos = {agent: episode.outcome(seat) for agent, seat in self._seats.items()}
        self.agent_selection = self.possible_agents[episode.mover or 0]
        if self.render_mode == "human":
            self.render()

    def _started(self) -> Episode:
        if self._episode is None:
            raise no_match()
        return self._episode
