"""How rated matches come about: a matchmaker is told who has room, and starts matches among them."""

from collections.abc import Sequence
from math import inf
from typing import Any, Protocol

from fishpond_protocol.game.deal import Deal
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.ruleset import Ruleset

from .queue_entry import QueueEntry
from .settings import Settings


class MatchStarter(Protocol):
    """The lobby, as a matchmaker sees it."""

    settings: Settings

    @property
    def can_start(self) -> bool: ...

    @property
    def has_house(self) -> bool: ...

    def delays(self, entry: QueueEntry) -> tuple[float, float]:
        """In its open matches: the age of a turn that it has not answered, and its seconds for a move."""

    def start_rated(
        self, game: Ruleset[Any], seats: Sequence[QueueEntry], deal: Deal, match_id: str = ""
    ) -> str:
        """Start a match with the server's clock, and return its id, which is random if none is given."""

    def house_bot(self, name: str) -> QueueEntry | None:
        """None if it is not connected. If the server has house bots, this starts it."""


class Matchmaker:
    """Decides which rated matches are played. This one plays none. It runs in the loop, so must be quick."""

    def update(self, entry: QueueEntry) -> None:
        """Its `room` may have changed: it queued, left, or ended a match."""

    def start_matches(self, lobby: MatchStarter, now: float) -> float:
        """Called after any `update`, and at the time that it returns."""
        return inf

    def finished(self, record: Record, made: Sequence[int], seconds: float) -> None:
        """A match that it started is stored and told. `made` is each seat's own moves. `update` follows."""
