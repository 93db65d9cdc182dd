"""The luck of each card: the estimate of the result after it, less the mean over the cards of the pond.

Every card of the pond was as likely to come, so luck has a mean of zero, however the seats play and however
poor the estimate is. A better estimate only takes more of the scatter out of a result.
"""

from collections.abc import Sequence
from typing import NamedTuple

from fishpond_protocol.games.go_fish.rules import Position

from ...arrays import Flags, Floats, Ints, np
from .features import Features
from .net import net_for, squashed
from .states import History, States, states_of

# Seats whose matches are taken together: enough to spread numpy's overhead, and few enough for the cache.
_SEATS_AT_ONCE = 32


class Figures(NamedTuple):
    """Estimates of a result, or luck, which is a change in them. Each goes first by match or by state."""

    #: By two seats: that the first finishes above the second, a tie counting half.
    above: Floats
    #: By seat: its points over the mean of the others'.
    margin: Floats

    @property
    def shares(self) -> Floats:
        """By seat: the share of the other seats that it finishes above."""
        total = self.above.sum(axis=2) - self.above.diagonal(axis1=1, axis2=2)
        shares: Floats = total / (self.above.shape[1] - 1)
        return shares


def luck_of(positions: Sequence[Position]) -> Figures:
    """The luck of some matches, from the deal to where each is now. They are of one game and table size."""
    game, players = positions[0].game.base, positions[0].players
    if positions[0].game.can_repeat:
        # Where cards go to and fro the estimate is so poor that it would add scatter, so there is no luck.
        return Figures(np.zeros((len(positions), players, players)), np.zeros((len(positions), players)))
    parts = []
    for start in range(0, len(positions), size := _SEATS_AT_ONCE // players):
        histories = list(map(History, positions[start : start + size]))
        firsts = np.cumsum([0, *(len(history.turns) for history in histories[:-1])])
        parts.append(
            [np.add.reduceat(each, firsts) for each in card_luck(game, states_of(histories, players))]
        )
    return Figures(*map(np.concatenate, zip(*parts, strict=True)))


def card_luck(game: str, states: States) -> Figures:
    """Of the card that came in each state."""
    cards = np.column_stack([states["pond"], states["lucky"]])
    cards[np.arange(len(states)), states["asked"]] -= states["lucky"]
    state, option = np.nonzero(cards)
    features, net = Features(states), net_for("values", game, states["size"].shape[1])
    sums = net.sum(features.common_rows())[state] + net.sum(features.card_rows(state, option))
    after = _figures(game, states["score"][state], sums)
    came = np.flatnonzero(option == states["came"][state])
    chances = cards[state, option] / states["pond"].sum(axis=1)[state]
    firsts = np.searchsorted(state, np.arange(len(states)))
    above, margin = (each[came] - np.add.reduceat((each.T * chances).T, firsts) for each in after)
    # A seat that has forfeited is last whatever comes.
    playing = ~_gone(states)
    return Figures(above * (playing[:, :, None] & playing[:, None]), margin * playing)


def estimates(game: str, states: States) -> Figures:
    """In states that come before an ask."""
    net = net_for("values", game, states["size"].shape[1])
    above, margin = _figures(game, states["score"], net.sum(Features(states).common_rows()))
    gone = _gone(states)
    settled = 0.5 + 0.5 * gone[:, None] - 0.5 * gone[:, :, None]
    return Figures(np.where(gone[:, :, None] | gone[:, None], settled, above), margin)


def _figures(game: str, scores: Ints, sums: Ints) -> Figures:
    """The net gives each seat's points still to come, and the log of how much a lead counts for."""
    players = scores.shape[1]
    to_come, sureness = net_for("values", game, players).outputs(sums)
    points, weight = scores.astype(np.float32) + to_come, 0.6 * np.exp(sureness)
    leads = (points[:, :, None] - points[:, None]) * (weight[:, :, None] * weight[:, None])
    above = squashed(leads.astype(np.float32, copy=False))
    margin = (players * points - points.sum(axis=1, keepdims=True)) / (players - 1)
    return Figures(above.astype(np.float64), margin.astype(np.float64))


def _gone(states: States) -> Flags:
    """By state and seat."""
    gone: Flags = states["gone"][:, None] >> np.arange(states["size"].shape[1]) & 1 == 1
    return gone
