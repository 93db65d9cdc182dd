"""Spectators. Each watches one match at a time, or waits for the next match of a name."""

from .match import Match
from .session import Session


class Spectators:
    def __init__(self) -> None:
        self._watching: dict[Session, Match | str] = {}
        self._awaiting: dict[str, dict[Session, None]] = {}

    def watch(self, spectator: Session, match: Match) -> None:
        self.unwatch(spectator)
        self._watching[spectator] = match
        match.add_spectator(spectator)

    def await_match_of(self, spectator: Session, name: str) -> None:
        self.unwatch(spectator)
        self._watching[spectator] = name
        self._awaiting.setdefault(name, {})[spectator] = None

    def unwatch(self, spectator: Session) -> None:
        watched = self._watching.pop(spectator, None)
        if isinstance(watched, Match):
            watched.remove_spectator(spectator)
        elif watched is not None:
            del self._awaiting[watched][spectator]
            if not self._awaiting[watched]:
                del self._awaiting[watched]

    def started(self, match: Match) -> None:
        if self._awaiting:
            for player in match.sessions:
                for spectator in list(self._awaiting.get(player.identity.key, ())):
                    if spectator not in match.sessions:
                        self.watch(spectator, match)
