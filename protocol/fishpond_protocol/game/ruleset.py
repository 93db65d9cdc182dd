"""All that the referee, the server and the contests know of a game."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from ..errors import BadRules
from ..wording import listed
from .position import BasePosition
from .record import Record

P = TypeVar("P", bound=BasePosition)

# A viewer is a seat, or SPECTATOR.
SPECTATOR = None


class Source(NamedTuple):
    """What loads a game again, in another process or on another machine."""

    #: What was given to `--game`, with a file's whole path.
    spec: str
    #: It differs whenever the rules may. A game that is built in has none, since its name says all.
    digest: str = ""
    #: The text of a game's file.
    code: str = ""


class Ruleset(ABC, Generic[P]):
    """One game, under one set of rules."""

    name: str
    title: str
    source: Source
    #: In words: paragraphs with blank lines between, in which a line that starts with "- " is of a list.
    rules: str
    #: The numbers of players that it seats, the usual one first.
    table_sizes: Sequence[int]
    #: The least and the most that a seat can score, if the game says.
    score_range: tuple[int, int] | None = None
    #: Whether the size of a win counts, and not only the places.
    rated_by_scores = False
    #: The house bots that can play it, and the one that fills an empty seat.
    house_bots: Sequence[str] = ("random",)
    stand_in = "random"

    def require_seats(self, players: int) -> None:
        """Raises BadRules unless so many can play."""
        if players not in self.table_sizes:
            sizes = listed([str(size) for size in self.table_sizes], "or")
            raise BadRules(f"{self.name} is for {sizes} players, not {players}.")

    @abstractmethod
    def deck_from(self, entropy: bytes) -> tuple[str, ...]:
        """All that chance will decide about a match."""

    @abstractmethod
    def open(self, players: int, deck: Sequence[str]) -> P:
        """The position before the first move. Raises ValueError for a count or deck that can't be played."""

    @abstractmethod
    def introduction(self, players: int) -> dict[str, Any]:
        """What `start` and `watching` say of the rules."""

    @abstractmethod
    def shown(
        self, viewer: int | None, position: P, match: str, told: int, legal: object, time_ms: object
    ) -> dict[str, Any]:
        """A `turn` with only what the viewer may see, and with the events from number `told` on."""

    @abstractmethod
    def shown_at_end(self, viewer: int | None, position: P, told: int) -> dict[str, Any]:
        """The same for an `end`: its `events`, and any keys of the game's own."""

    def public_turn(self, position: P) -> int:
        """The `turn` of a spectator's message."""
        return 0

    def movers(self, record: Record) -> Sequence[int]:
        """The seat that made each move of a match. Raises ValueError if it does not replay."""
        position, seats = self.open(len(record.names), record.deck), []
        for move in record.moves:
            seats.append(position.seat)
            position.play(move)
        return seats


def paragraphs(rules: str) -> list[tuple[str, list[str]]]:
    """Of a game's rules: each text, and the list that follows it."""
    parts = (f"\n{paragraph}".split("\n- ") for paragraph in rules.split("\n\n") if paragraph.strip())
    return [(" ".join(text.split()), [" ".join(case.split()) for case in cases]) for text, *cases in parts]
