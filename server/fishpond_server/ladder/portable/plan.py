"""What a portable batch is given, and what it gives back. Both are plain data."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fishpond_protocol.game.deck import Deal
from fishpond_protocol.game.record import Record

from ...launch import Confinement


class PackedBot(NamedTuple):
    name: str
    version: str | None
    #: The SHA-256 of its file or archive, which travels apart, and that file's name. Empty for a house bot.
    digest: str = ""
    file_name: str = ""
    #: Which house bot it is, if it is one.
    house: str = ""
    #: In place of the variables that its files give it.
    env: tuple[str, ...] | None = None


class PlannedMatch(NamedTuple):
    number: int
    #: Positions in the plan's `bots`.
    seats: Sequence[int]
    #: With None it is dealt as it is played, and so afresh if the batch is run again.
    deal: Deal | None = None


class Plan(NamedTuple):
    game: str
    players: int
    move_ms: int
    bots: Sequence[PackedBot]
    #: With none, the bots are only built and started.
    matches: Sequence[PlannedMatch]
    confinement: Confinement
    anonymous: bool = True
    start_seconds: int = 35
    #: No match is started after this long, so that slow bots hold no core, and no result, for long.
    seconds: float = 20


class Played(NamedTuple):
    #: By the match's number. Those that are missing were not played.
    records: Mapping[int, Record]
    #: By name: why a bot was benched, and the end of what it printed.
    benched: Mapping[str, str]
    logs: Mapping[str, bytes]
