"""What a runner is given and what it gives back, and an order of play that needs few bots at a time."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

from fishpond_protocol.game.deal import Deal, fresh_deal, resalted, seeded_deal
from fishpond_protocol.game.record import Move, Record
from fishpond_protocol.game.ruleset import Ruleset, Source

from ..projects import START_SECONDS

Bot = TypeVar("Bot", bound=Hashable)
#: A bot's name, and how often it has been dealt the deck before. Each has processes of its own.
Instance = tuple[str, int]


class Rules(NamedTuple):
    """What all the matches of a runner have in common."""

    game: Source
    players: int
    move_ms: int
    anonymous: bool = False
    #: With None, each match is dealt afresh.
    seed: int | None = None
    #: Whether a deck is dealt more than once, which takes a seed.
    shared_decks: bool = False
    start_seconds: int = START_SECONDS
    #: Whether the clock is for the bots that wait on a service too, and whether strangers' bots play.
    clock_for_all: bool = False
    strangers: bool = False

    def deal(self, game: Ruleset[Any], deck: int) -> Deal:
        if self.seed is None:
            return fresh_deal(game, self.players)
        deal = seeded_deal(self.seed, game, self.players, deck)
        return resalted(deal) if self.shared_decks else deal


class Fixture(NamedTuple):
    """A match that is to be played: its id, the bots' names by seat, and the number of its deck."""

    match: str
    seats: Sequence[str]
    deck: int = 0
    #: By seat, as in Instance. The runner fills it in.
    met: Sequence[int] = ()
    #: With these moves made, the match has one turn.
    opening: Sequence[Move] | None = None

    @property
    def instances(self) -> list[Instance]:
        return list(zip(self.seats, self.met or [0] * len(self.seats), strict=True))


@dataclass
class News:
    """What has happened since it was last told. The keys are the bots' names."""

    records: list[Record] = field(default_factory=list)
    benched: dict[str, str] = field(default_factory=dict)
    strikes: list[tuple[str, str]] = field(default_factory=list)
    #: Those that have been tried and have queued, with what the kit left out of each.
    started: dict[str, list[str]] = field(default_factory=dict)
    said: list[str] = field(default_factory=list)
    #: What the bots say that they have used.
    usage: Counter[str] = field(default_factory=Counter)
    #: From another machine, the end of what each has printed.
    logs: Mapping[str, bytes] = field(default_factory=dict)


def match_id(key: str, number: int) -> str:
    """The same each time, so that a store tells which of a plan's matches are played. No bot gets `key`."""
    return sha256(f"{key}/{number}".encode()).hexdigest()[:20]


def in_blocks(tables: Sequence[Sequence[Bot]], most_bots: int) -> Iterator[tuple[set[Bot], list[int]]]:
    """Blocks of positions in `tables`, each with the bots that stay running throughout it.

    Starting a bot costs many matches' time. So the others come one after another, and each plays all that it
    can with those that stay.
    """
    left = list(range(len(tables)))
    while left:
        staying: set[Bot] = set()
        for position in left:
            if staying and len(staying.union(tables[position])) > most_bots - max(1, most_bots // 8):
                break
            staying.update(tables[position])
        by_visitor: dict[frozenset[Bot], list[int]] = defaultdict(list)
        later: list[int] = []
        for position in left:
            visitors = frozenset(tables[position]) - staying
            (by_visitor[visitors] if len(visitors) <= 1 else later).append(position)
        yield staying, [position for positions in by_visitor.values() for position in positions]
        left = later
