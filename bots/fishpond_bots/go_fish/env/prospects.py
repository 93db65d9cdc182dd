"""What a position is worth to each seat, for a search that stops before the end."""

from collections.abc import Iterable

from fishpond_protocol.games.go_fish.rules import Position

from ...arrays import Floats, np
from ...kit.turn import kind_of
from ..luck.estimate import estimates
from ..luck.states import History, states_of
from .episode import shares_of


def prospects(positions: Iterable[Position]) -> Floats:
    """By position and seat, the share of a win to expect: an estimate, or the result once there is one.

    The positions are of one game and table size. Many in one call cost far less than a call for each.
    """
    if isinstance(positions, Position):
        raise TypeError("prospects needs a list of positions, as in prospects([position])")
    positions = list(positions)
    for odd in (each for each in positions if not isinstance(each, Position)):
        raise TypeError(f"prospects needs Go Fish positions, such as a Sampler makes, not {kind_of(odd)}")
    if len(kinds := {(each.game.base, each.players) for each in positions}) != 1:
        raise ValueError("prospects needs one position or more, all of one game and table size")
    [(game, players)] = kinds
    histories = [History(position, asks=True) for position in positions]
    lasts = np.cumsum([len(history.turns) for history in histories]) - 1
    shares = estimates(game, states_of(histories, players)[lasts]).shares
    if over := [at for at, position in enumerate(positions) if position.reason not in (None, "aborted")]:
        shares[over] = shares_of([positions[at] for at in over], adjusted=False)
    return shares
