"""One match of an environment: its actions, its rewards and its text."""

import logging
from collections.abc import Container, Sequence
from functools import cache
from typing import Any, SupportsIndex, TypeVar

from fishpond_protocol.errors import IllegalMove
from fishpond_protocol.game.record import share_of
from fishpond_protocol.game.telling import describe_result, seat_names
from fishpond_protocol.games.go_fish.narration import cards_text, narrate_position
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.wording import counted

from ...arrays import Floats, np
from ...kit.turn import Bot
from ..local_play import LocalMatch
from ..luck.estimate import luck_of
from .observers import Observer

Share = TypeVar("Share", float, Floats)


class Episode(Observer):
    """`mover` is the learner's seat that is to move, or None once the match is over."""

    __slots__ = ("mover", "_match", "_first_step")

    def __init__(
        self, position: Position, bots: Sequence[Bot | str], seeds: Sequence[int], learners: Container[int]
    ) -> None:
        super().__init__(position)
        self._match = LocalMatch(position, bots, seeds, learners)
        self._first_step = 0
        self.mover = self._match.play_on()

    def act(self, action: SupportsIndex) -> None:
        """Move for `mover`, and then let the bots move. An illegal action forfeits the match."""
        seat, position = self.mover, self.position
        assert seat is not None
        move = self.encoding.move(seat, action)
        self._first_step = len(position.moves) + 1
        try:
            position.play(move)
        except IllegalMove:
            _warn_once()
            self._match.forfeit(seat, "illegal")
        self.mover = self._match.play_on()

    def outcome(self, seat: int) -> dict[str, Any]:
        """For the last `info`."""
        position = self.position
        place, illegal = position.places()[seat], position.forfeited(seat)
        return {"score": position.scores[seat], "place": place, "illegal": illegal}

    def render(self, mode: str | None, viewer: int | None) -> str | None:
        """The moves since the last action, and the table. With no `viewer`, every hand is shown."""
        if mode is None:
            return None
        position, names = self.position, seat_names(self._match.names, viewer)
        steps = narrate_position(position, names, viewer, all_hands=viewer is None, symbols=False)
        lines = [sentence for step in steps[self._first_step :] for sentence in step.sentences]
        board = steps[-1].board
        for name, score, count, hand in zip(names, board.scores, board.counts, board.hands, strict=True):
            cards = cards_text(hand, symbols=False) if hand else counted(count, "card")
            lines.append(f"  {name}: {counted(score, 'point')}; {cards}")
        lines.append(f"  pond: {counted(board.pond, 'card')}")
        if position.reason:
            lines.append(describe_result(names, position.scores, position.places(), position.reason, viewer))
        if mode == "ansi":
            return "\n".join(lines)
        print(*lines, sep="\n")
        return None


def shares_of(positions: Sequence[Position], adjusted: bool) -> Floats:
    """By finished match and seat: the share of the other seats that it beat, less its luck if `adjusted`."""
    places = [position.places() for position in positions]
    shares = np.array([[share_of(its, seat) for seat in range(len(its))] for its in places])
    return shares - luck_of(positions).shares if adjusted else shares


def rewards_of(positions: Sequence[Position], adjusted: bool) -> Floats:
    return reward_for(shares_of(positions, adjusted))


def reward_for(share: Share) -> Share:
    """From -1 to 1, so that a table's rewards sum to 0."""
    return 2 * share - 1


@cache
def _warn_once() -> None:
    logging.getLogger("fishpond_bots.env").warning(
        "fishpond: an illegal action forfeited a match. Give the policy the action mask. This is said once."
    )
