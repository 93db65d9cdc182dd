"""Who is here and what is being played. Plain synchronous code: it is handed the time, and fills outboxes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import inf
from typing import TYPE_CHECKING, Protocol

from fishpond_protocol.deck import Deal, fresh_deal
from fishpond_protocol.errors import PeerError
from fishpond_protocol.record import Record, ended_text

from .absent import Absent
from .gallery import Gallery
from .limits import Limits
from .match import Match
from .recorder import Recorder
from .session import Session
from .table import Table, Tables

if TYPE_CHECKING:
    from .clerk import Clerk


@dataclass(frozen=True)
class Settings:
    #: What `queue` and `join` get when they don't say. A `move_ms` of 0 is no clock.
    game: str = "go-fish"
    players: int = 2
    move_ms: int = 5000
    #: Admit only the holders of passes.
    private: bool = False
    limits: Limits = field(default_factory=Limits)
    #: Where the decks of tables and of the open queue come from, given the game and the player count.
    deal: Callable[[str, int], Deal] = lambda game, players: fresh_deal(players)


class Matchmaker(Protocol):
    """Decides which rated matches are played. It is called in the network's loop, so it must be quick."""

    def ladder_for(self, session: Session, game: str, players: int) -> tuple[str, int]:
        """The game and player count to tell a session that asks to queue for these."""

    def update(self, session: Session) -> None:
        """The `room` of a session that has queued may have changed: it queued, left, or ended a match."""

    def deal(self, lobby: Lobby, now: float) -> float:
        """Call `lobby.start_match` while `lobby.can_deal` and there are sessions with `room`.

        Called after any `update`, after `lobby.stir()`, and at the time that it returns (or `math.inf`).
        """

    def finished(self, match: Match, record: Record, now: float) -> None:
        """A match that it started is stored, and `end` has gone out. `update` follows for each seat."""


class Lobby:
    def __init__(self, settings: Settings, matchmaker: Matchmaker, clerk: Clerk | None) -> None:
        self.settings = settings
        self.limits = settings.limits
        self.matchmaker = matchmaker
        self.recorder = Recorder(clerk, self.stir, self._store_failed)
        self.tables = Tables(self)
        self.gallery = Gallery()
        #: Sessions by their secret, and by lower-case name.
        self.sessions: dict[str, Session] = {}
        self.by_name: dict[str, dict[Session, None]] = {}
        #: Matches that are being played, by id.
        self.running: dict[str, Match] = {}
        #: Matches with a new turn in an outbox. Whoever writes the outboxes calls `start_clocks`.
        self.asked: list[Match] = []
        #: Starts the house bot of a name, if it is not running. None where there are no house bots.
        self.summon: Callable[[str], None] | None = None
        self.closing = False
        #: Totals since the start: moves, matches by reason, and forfeits by cause.
        self.moves = 0
        self.endings: Counter[str] = Counter()
        self.forfeits: Counter[str] = Counter()
        #: The times at which `step` and `overdue` next have something to do.
        self.step_at = inf
        self.flag_at = inf
        self._now = 0.0
        self._absent = Absent(self.limits)

    def stir(self) -> None:
        """Have `step` run soon: something may have changed what can be dealt."""
        self.step_at = -inf

    def changed(self, session: Session) -> None:
        if session.wish is not None:
            self.matchmaker.update(session)
        self.step_at = -inf

    def arrive(self, session: Session) -> None:
        """A session has a connection, for the first time or again."""
        self.sessions[session.secret] = session
        self.by_name.setdefault(session.key, {})[session] = None
        self._absent.discard(session)
        self.tables.arrived(session)
        self.changed(session)

    def lose(self, session: Session, now: float) -> None:
        """A session's connection is gone. It keeps its seats for a while, in case it resumes."""
        session.detach()
        self.gallery.unwatch(session)
        self.changed(session)
        if crowded_out := self._absent.add(session, now):
            self.expel(crowded_out)

    def expel(self, session: Session, why: str = "disconnect", error: PeerError | None = None) -> None:
        """End a session for good: it forfeits its seats and leaves its tables."""
        if self.sessions.pop(session.secret, None) is None:
            return
        if session.connection is not None:
            session.connection.dismiss(error)
        session.detach()
        self._absent.discard(session)
        del self.by_name[session.key][session]
        if not self.by_name[session.key]:
            del self.by_name[session.key]
        self.gallery.unwatch(session)
        for match in list(session.matches.values()):
            match.forfeit(session, why)
        for table in list(session.tables.values()):
            self.tables.leave(session, table)
        self.changed(session)

    @property
    def can_deal(self) -> bool:
        return not (self.closing or self.recorder.trouble) and len(self.running) < self.limits.matches

    def start_match(
        self, game: str, sessions: Sequence[Session], deal: Deal, move_ms: int, table: Table | None = None
    ) -> Match:
        """Seat `sessions` in this order. With no table it is rated. A `move_ms` of 0 is no clock."""
        if table is None and len({session.key for session in sessions}) < len(sessions):
            raise ValueError("a rated match never seats a name twice")
        match = Match(game, sessions, deal, move_ms, table, self.asked, self._over)
        self.running[match.id] = match
        self.flag_at = min(self.flag_at, self._now + match.move_s)
        match.begin(self._now)
        self.gallery.started(match)
        return match

    def step(self, now: float) -> None:
        """Store what has finished, announce what is stored, and deal what can be dealt."""
        self._now, self.step_at = now, inf
        stored, write_at = self.recorder.step(now, len(self.running))
        for match, record in stored:
            self._announce(match, record, now)
        self.step_at = inf
        deal_at = inf
        if self.can_deal:
            self.tables.deal()
            deal_at = self.matchmaker.deal(self, now)
        self.step_at = min(self.step_at, write_at, deal_at)

    def start_clocks(self, now: float) -> None:
        for match in self.asked:
            if match.mover is not None:
                match.asked_at = now
        self.asked.clear()

    def overdue(self, now: float) -> list[Match]:
        """The matches whose clock has run out. Read what their movers have sent, and then `flag` each."""
        late, soonest = [], inf
        for match in self.running.values():
            deadline = min(match.asked_at, now) + match.move_s
            if deadline <= now:
                late.append(match)
                deadline = now + match.move_s
            soonest = min(soonest, deadline)
        # Spaced so that looking at every match takes a small share of the time, however many there are.
        self.flag_at = max(soonest, now + 0.001 + len(self.running) * 5e-6)
        return late

    def flag(self, match: Match, now: float) -> None:
        if match.mover is not None and match.asked_at + match.move_s <= now:
            match.forfeit(match.mover, "timeout" if match.mover.connection else "disconnect")

    def sweep(self, now: float) -> None:
        """Give up on sessions that have been gone too long."""
        for session in self._absent.unseated(now):
            for match in list(session.matches.values()):
                if match.move_ms:
                    match.forfeit(session, "disconnect")
        for session in self._absent.expired(now):
            self.expel(session)

    def close(self) -> None:
        """Deal no more."""
        self.closing = True
        self.stir()

    def abort_all(self) -> None:
        for match in list(self.running.values()):
            match.abort()

    def tell_pause(self, session: Session) -> None:
        """If no match can be dealt, say why."""
        if self.can_deal or session.house:
            return
        if self.closing:
            why = "the server is shutting down"
        elif self.recorder.trouble:
            # The store's own words may name its files, so they stay in the log.
            why = "the server can't write to its store"
        else:
            why = f"the server is at its limit of {self.limits.matches} matches at once"
        text = f"No match is being dealt just now: {why}. There is no need to ask again."
        session.send(PeerError("paused", text).message())

    def _store_failed(self) -> None:
        for session in self.sessions.values():
            if session.to_come or session.tables or session.matches:
                self.tell_pause(session)

    def _over(self, match: Match) -> None:
        self.recorder.add(match, match.record(ended_text(datetime.now(UTC))))
        del self.running[match.id]
        self.step_at = -inf

    def _announce(self, match: Match, record: Record, now: float) -> None:
        self.moves += len(record.moves)
        self.endings[record.reason] += 1
        for forfeit in record.forfeits:
            self.forfeits[forfeit["why"]] += 1
        match.end(record)
        if match.table is None:
            self.matchmaker.finished(match, record, now)
        else:
            self.tables.finished(match.table, record)
        for session in match.sessions:
            self.changed(session)
