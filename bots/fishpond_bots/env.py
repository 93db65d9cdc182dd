"""Training a bot: environments, and the way from a trained policy to a ladder. See docs/training.md.

Only the names in `__all__` are public. The environments need the extra `rl`; the rest needs only numpy.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fishpond_protocol.games.go_fish.variants import DEFAULT_GAME

from .go_fish.env.observers import move_for, observe
from .go_fish.env.prospects import prospects
from .go_fish.env.series import Against, evaluate

if TYPE_CHECKING:
    from .go_fish.env.aec import TableEnv
    from .go_fish.env.single import SeatEnv
    from .go_fish.env.vector import SeatVectorEnv

__all__ = ["env", "evaluate", "gym_env", "move_for", "observe", "prospects", "vector_env"]


def env(
    game: str = DEFAULT_GAME, players: int = 2, *, adjusted: bool = False, render_mode: str | None = None
) -> "TableEnv":
    """A PettingZoo AEC environment, with an agent for each seat. `adjusted` takes the luck out of rewards."""
    with _extra():
        from .go_fish.env.aec import TableEnv
    return TableEnv(game, players, adjusted, render_mode)


def gym_env(
    game: str = DEFAULT_GAME,
    against: Against = "memory",
    *,
    players: int | None = None,
    adjusted: bool = False,
    render_mode: str | None = None,
) -> "SeatEnv":
    """A Gymnasium environment for one seat. `against` is one bot for all other seats, or one for each."""
    with _extra():
        from .go_fish.env.single import SeatEnv
    return SeatEnv(game, against, players, adjusted, render_mode)


def vector_env(
    game: str = DEFAULT_GAME,
    against: Against = "memory",
    num_envs: int = 64,
    *,
    players: int | None = None,
    adjusted: bool = False,
    render_mode: str | None = None,
) -> "SeatVectorEnv":
    """Many of `gym_env` as one Gymnasium vector environment, in this process."""
    with _extra():
        from .go_fish.env.vector import SeatVectorEnv
    return SeatVectorEnv(game, against, num_envs, players, adjusted, render_mode)


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"the environments need {error.name}. In fishpond's folder, run: pip install '.[rl]'",
            name=error.name,
        ) from None
