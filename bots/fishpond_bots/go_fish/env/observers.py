"""What a seat observes, from a bot's Turn or from the referee's Position. Both give the same numbers."""

from typing import SupportsIndex

from fishpond_protocol.errors import IllegalMove
from fishpond_protocol.game.record import Move
from fishpond_protocol.game.ruleset import SPECTATOR
from fishpond_protocol.games.go_fish.cards import mask_of
from fishpond_protocol.games.go_fish.events import Event
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.view import events_for, hands_for

from ...arrays import Mask, Singles
from ...kit.turn import Turn, require_turn
from ..inference.public_knowledge import PublicKnowledge
from .encoding import as_mask, encoding_for


def observe(turn: Turn) -> tuple[Singles, Mask]:
    """The observation and the action mask that an environment gives at this turn."""
    require_turn(turn, "observe")
    encoding = encoding_for(turn.game, turn.players)
    public = turn._knowledge = turn._knowledge or PublicKnowledge(
        encoding.game, turn.players, estimates=False
    )
    public.read(turn.history)
    hands = [mask_of(hand or ()) for hand in turn.hands]
    facts = encoding.facts(turn.seat, public, hands, turn.counts, turn.scores, turn.pond)
    return encoding.observation(facts), as_mask(encoding.allowed(turn.seat, turn.legal))


def move_for(turn: Turn, action: SupportsIndex) -> Move:
    """The move that an action stands for. Raises IllegalMove if the mask rules it out."""
    require_turn(turn, "move_for")
    move = encoding_for(turn.game, turn.players).move(turn.seat, action)
    if move not in turn.legal:
        raise IllegalMove(
            f"action {action} is the move {move}, which is not legal now. Was the policy given the mask?"
        )
    return move


class Observer:
    """Follows a position as it is played. It reads the cards only through view.py."""

    __slots__ = ("position", "encoding", "_public", "_events", "_read")

    def __init__(self, position: Position) -> None:
        self.position = position
        self.encoding = encoding_for(position.game.name, position.players)
        # What the whole table knows is the same for every seat, so it is worked out once.
        self._public = PublicKnowledge(position.game, position.players, estimates=False)
        self._events: list[Event] = []
        self._read = 0

    def facts(self, seat: int) -> bytes:
        position = self.position
        self._events += events_for(position, SPECTATOR, self._read)
        self._read = len(position.events)
        self._public.read(self._events)
        hands, counts = hands_for(position, seat)
        return self.encoding.facts(seat, self._public, hands, counts, position.scores, position.pond)

    def allowed(self, seat: int) -> bytearray:
        """Nothing, for a seat that is not to move: the mover's choices would tell of its cards."""
        return self.encoding.allowed(seat, self.position.legal() if seat == self.position.seat else ())
