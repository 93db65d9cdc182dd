"""What may be shown of a server to anyone: counts, and matches as a spectator sees them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fishpond_protocol.game.ruleset import SPECTATOR
from fishpond_protocol.wire.codecs import Message

from .lobby import Lobby
from .match import Match


class RunningMatch(NamedTuple):
    match: str
    game: str
    names: Sequence[str]
    scores: Sequence[int]
    turn: int
    table: str | None
    #: The seat to move, and by seat the moves that each has chosen and their seconds. They may be secret.
    seat: int
    made: Sequence[int]
    waited: Sequence[float]

    @property
    def open_turn(self) -> tuple[str, int]:
        """It differs after each move that is chosen."""
        return self.match, sum(self.made) * len(self.made) + self.seat


class Status(NamedTuple):
    connections: int
    sessions: int
    running: int
    unstored: int
    #: Why the store can't be written, while that lasts.
    store_trouble: str | None
    #: Totals since the start: moves, matches by reason, forfeits by cause, and what bots have used.
    moves: int
    endings: Mapping[str, int]
    forfeits: Mapping[str, int]
    usage: Mapping[str, int]


def status_of(lobby: Lobby, connections: int) -> Status:
    return Status(
        connections,
        len(lobby.sessions.by_secret),
        len(lobby.matches.running),
        len(lobby.matches.unstored),
        lobby.recorder.trouble,
        lobby.moves,
        dict(lobby.endings),
        dict(lobby.forfeits),
        dict(lobby.matches.allowance.usage),
    )


def summary_of(match: Match) -> RunningMatch:
    referee, position = match.referee, match.position
    turn = referee.game.public_turn(position)
    about = match.id, referee.game.name, referee.names, position.scores, turn, referee.table
    return RunningMatch(*about, position.seat, tuple(match.made), tuple(match.waited))


def spectator_view(match: Match) -> Message:
    """An `events` message with the whole history, and what else a page shows of the match."""
    referee = match.referee
    return referee.scene(SPECTATOR) | {
        "game": referee.game.name,
        **({"rules_text": referee.game.rules} if referee.game.source.digest else {}),
        "names": referee.names,
        "versions": [session.identity.version for session in match.sessions],
        "move_ms": referee.move_ms,
        "table": referee.table,
        "over": bool(match.position.reason),
    }
