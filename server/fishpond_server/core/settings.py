"""What a server is set up with, and what it is handed of the outside world."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple, Protocol, TypeVar

from fishpond_protocol.game.deal import Deal, fresh_deal
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.wire.codecs import Message

from .games import Games
from .limits import Limits

T = TypeVar("T")
# Game, player count, lower-case name and version.
BotKey = tuple[str, int, str, str | None]
# How many rated matches each bot has open on this server.
OpenCounts = Mapping[BotKey, int]
ReadLadder = Callable[[str, int, Callable[[Message | Exception], None]], None]


@dataclass(frozen=True)
class Settings:
    #: What `queue` and `join` get when they don't say. A `move_ms` of 0 is no clock.
    game: str = "go-fish"
    players: int = 2
    move_ms: int = 5000
    #: Admit only the bots that have a launch token.
    private: bool = False
    limits: Limits = field(default_factory=Limits)
    #: Where the decks of tables and of the open queue come from, given the game and the player count.
    deal: Callable[[Ruleset[Any], int], Deal] = fresh_deal
    #: No message names another bot. The store and the server's own program still have the real names.
    anonymous: bool = False
    #: The matchmaker deals a deck more than once, so what one match shows would give another away.
    shared_decks: bool = False
    #: The notes are a class's, and so for their author and the organiser alone.
    private_notes: bool = False

    def __post_init__(self) -> None:
        # On an open server, the answer to `hello` tells which names are taken.
        if self.isolated and not self.private:
            raise ValueError("only a private server can be anonymous or share decks")

    @property
    def isolated(self) -> bool:
        """Whether a bot may learn only of itself and its own matches."""
        return self.anonymous or self.shared_decks


class Store(Protocol):
    def add(
        self, records: Sequence[Record], made: Sequence[Sequence[int]], still_open: OpenCounts
    ) -> int: ...

    def check(self) -> None: ...

    def admit(self, name: str, token: str | None, may_claim: bool) -> str: ...

    def revocations(self, after: int) -> list[tuple[int, str, str]]: ...


class StoreJobs(Protocol):
    def submit(self, job: Callable[[Store], T], then: Callable[[T | Exception], None]) -> None:
        """Run jobs in order, and later give `then` the result or what was raised."""


class Environment(NamedTuple):
    #: Seconds, for clocks and limits.
    clock: Callable[[], float]
    #: The date and time, as a record's `ended`.
    timestamp: Callable[[], str]
    #: So many random bytes in hex, for ids and secrets.
    random_hex: Callable[[int], str]
    #: For the moves of seats that have forfeited.
    dice: Random
    games: Games
    #: With None nothing is kept, and only launch tokens are admitted.
    store: StoreJobs | None = None
    #: Given a game, a player count and a function, it later gives that function the `ladder` message.
    read_ladder: ReadLadder | None = None
    #: The names that are kept for the house, each with the bot that plays under it.
    house: Mapping[str, str] = {}
