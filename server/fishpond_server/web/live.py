"""What the pages know of the server that they are part of. Use it on the Trio loop only."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from fishpond_protocol.record import Record
from fishpond_protocol.view import SPECTATOR, scene_for

from ..match import Match
from ..server import Server

_LISTED = 8


class Running(NamedTuple):
    match: str
    game: str
    names: Sequence[str]
    scores: Sequence[int]
    turn: int
    table: str | None


class Now(NamedTuple):
    # The longest running, which are the likeliest to last until someone has clicked.
    running: list[Running]
    total: int
    # What to give `--server`.
    address: str


class Live:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._lobby = server.lobby
        # So that a link we gave out still works between the last move and the store's commit.
        self._shown: WeakValueDictionary[str, Match] = WeakValueDictionary()

    @property
    def busy(self) -> bool:
        return bool(self._lobby.running or len(self._lobby.recorder))

    def now(self, host: str) -> Now:
        listed = []
        for match in islice(self._lobby.running.values(), _LISTED):
            self._shown[match.id] = match
            game, scores = match.position.game.name, match.position.scores
            listed.append(Running(match.id, game, match.names, scores, match.turn, match.table_name))
        address = f"{'tls://' if self.server.public.tls else ''}{host}:{self.server.port}"
        return Now(listed, len(self._lobby.running), address)

    def find(self, wanted: str) -> Match | None:
        """A running match, or one that is over and may not be stored yet."""
        if match := self._lobby.running.get(wanted):
            self._shown[wanted] = match
        return match or self._shown.get(wanted)


def so_far(match: Match) -> Record:
    """A copy for another thread to replay. It has the deck, so it is never shown."""
    return match.record("")._replace(salt="", seeds=(), reason="")


def as_json(match: Match) -> dict[str, Any]:
    scene = scene_for(match.position, SPECTATOR, match.id)
    del scene["type"]
    about = {"game": match.position.game.name, "move_ms": match.move_ms, "table": match.table_name}
    return {"match": match.id, "running": True, "names": match.names, **about, **scene}
