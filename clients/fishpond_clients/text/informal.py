"""What a server that lasts one evening does without: lasting names, and rated matches."""

from collections.abc import Iterable
from math import inf
from secrets import compare_digest, token_bytes

from fishpond_protocol.record import Record
from fishpond_server.lobby import Lobby
from fishpond_server.match import Match
from fishpond_server.session import Session
from fishpond_server.store import Store


class OneEvening:
    """A store whose names last only as long as the table: no friend needs a token from another evening."""

    def __init__(self, store: Store, taken: Iterable[str]) -> None:
        """The names in `taken` come in by their passes, and no friend can have them."""
        self._store = store
        self._tokens = {name.lower(): token_bytes() for name in taken}

    def __getattr__(self, name: str) -> object:
        return getattr(self._store, name)

    def admit(self, name: str, token: str | None, may_claim: bool) -> str:
        if known := self._tokens.get(name.lower()):
            return "known" if compare_digest(known, (token or "").encode()) else "wrong_token"
        if token and may_claim:
            self._tokens[name.lower()] = token.encode()
            return "claimed"
        return "may_not_claim" if token else "unclaimed"


class NoLadder:
    """A matchmaker that deals nothing, so that nobody can add rated matches to the host's store."""

    def ladder_for(self, session: Session, game: str, players: int) -> tuple[str, int]:
        return game, players

    def update(self, session: Session) -> None:
        pass

    def deal(self, lobby: Lobby, now: float) -> float:
        return inf

    def finished(self, match: Match, record: Record, now: float) -> None:
        pass
