"""Who is here and what is being played: sessions come and go, matches are started, and results are told."""

from collections import Counter
from collections.abc import Sequence
from math import inf
from typing import Any

from fishpond_protocol.errors import PeerError
from fishpond_protocol.game.deal import Deal
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.ruleset import Ruleset

from .match import Match
from .matches import Matches
from .matchmaking import Matchmaker
from .queue_entry import QueueEntry, QueueRequest
from .recorder import Recorder
from .restarts import Restarts
from .resume import LostSessions
from .session import Session, Sessions
from .settings import Environment, Settings
from .tables import Tables


class Lobby:
    def __init__(self, settings: Settings, environment: Environment, matchmaker: Matchmaker) -> None:
        self.settings = settings
        self.limits = settings.limits
        self.games = environment.games
        self.matchmaker = matchmaker
        self.sessions = Sessions(environment.house)
        self.recorder = Recorder(
            environment.store, self.wake, self._store_failed, lambda ended: self.matches.count_open(ended)
        )
        self.matches = Matches(settings, environment, self.recorder)
        self.tables = Tables(settings, self.games, self.sessions, self.matches, matchmaker, self.wake)
        #: The time of what is being handled. Whoever feeds the connections keeps it up to date.
        self.now = 0.0
        #: When `step` next has something to do.
        self.step_at = inf
        #: Totals since the start: moves, matches by reason, and forfeits by cause.
        self.moves = 0
        self.endings: Counter[str] = Counter()
        self.forfeits: Counter[str] = Counter()
        self._restarts = Restarts(self.matches)
        self._lost = LostSessions[Session](self.limits)

    def wake(self) -> None:
        """Have `step` run soon: something may have changed what can be stored or started."""
        self.step_at = -inf

    def arrive(self, session: Session) -> None:
        """A session has a connection, for the first time or again."""
        self.sessions.add(session)
        self._lost.discard(session)
        self._restarts.cancel(session)
        session.pace.offer_trial(self.now)
        self.tables.arrived(session, self.now)
        self._presence_changed(session)

    def queue(self, session: Session, request: QueueRequest, same_count: bool) -> None:
        entry = session.queue
        entry.ask(request, same_count)
        if entry.owes_done:
            session.resume_log.dones.pop(None, None)
        about = {"game": request.game.name, "players": request.players, "concurrency": request.concurrency}
        session.send({"type": "queued", **about})
        if entry.take_done():
            session.send_done(None)
        if not same_count:
            session.pace.offer_trial(self.now)
        if token := session.identity.launch_token:
            for earlier in [copy for copy in self.sessions.launched_with(token) if copy in self._restarts]:
                self._restarts.hand_over(earlier, session, self.now)
                self.expel(earlier)
        if not request.invitable:
            for table in [table for table in self.tables.of(session).values() if session in table.guests]:
                self.tables.leave(session, table)
        self._presence_changed(session)

    def lose(self, session: Session) -> None:
        """A session's connection is gone. It keeps its seats for a while, in case it resumes."""
        session.detach()
        self.matches.spectators.unwatch(session)
        self.tables.lost(session, self.now)
        if session.identity.launch_token and session.identity.launch_token.restarts:
            self._restarts.suspend(session, self.now)
        self._presence_changed(session)
        if oldest := self._lost.add(session, session.address, bool(self.matches.of(session)), self.now):
            self.expel(oldest)

    def await_restart(self, session: Session) -> None:
        """Its process has exited. It loses one match, and the others wait for the next process."""
        if session.peer is not None:
            session.peer.dismiss(None)
            self.lose(session)
        self._lost.discard(session)
        self._restarts.charge(session)

    def expel(self, session: Session, why: str = "disconnect", error: PeerError | None = None) -> None:
        """End a session for good: it forfeits its seats and leaves its tables."""
        if session.secret not in self.sessions.by_secret:
            return
        self.sessions.remove(session)
        if session.peer is not None:
            session.peer.dismiss(error)
        session.detach()
        self._lost.discard(session)
        self._restarts.cancel(session)
        self.matches.spectators.unwatch(session)
        for match in list(self.matches.of(session).values()):
            match.forfeit(session, why)
        for table in list(self.tables.of(session).values()):
            self.tables.leave(session, table)
        self._presence_changed(session)

    @property
    def can_start(self) -> bool:
        return self.matches.can_start

    @property
    def has_house(self) -> bool:
        return self.sessions.start_house_bot is not None

    def delays(self, entry: QueueEntry) -> tuple[float, float]:
        return self.matches.delays(self.sessions.by_secret[entry.session], self.now)

    def start_rated(
        self, game: Ruleset[Any], seats: Sequence[QueueEntry], deal: Deal, match_id: str = ""
    ) -> str:
        if len({entry.identity.key for entry in seats}) < len(seats):
            raise ValueError("a rated match never seats a name twice")
        sessions = [self.sessions.by_secret[entry.session] for entry in seats]
        match = self.matches.start(game, sessions, deal, self.settings.move_ms, match_id=match_id)
        for entry in seats:
            entry.start_match(match.id, as_guest=False)
        return match.id

    def house_bot(self, name: str) -> QueueEntry | None:
        if self.sessions.start_house_bot is None:
            return None
        if connected := self.sessions.connected(name):
            return connected[0].queue
        self.sessions.start_house_bot(name)
        return None

    def step(self, now: float) -> None:
        """Store what has finished, tell what is stored, and start what can be started."""
        stored, write_at = self.recorder.step(now, len(self.matches.running))
        for match, record in stored:
            self._finish(match, record, now)
        self.step_at = start_at = inf
        if self.can_start:
            self.tables.start_matches()
            start_at = self.matchmaker.start_matches(self, now)
        self.step_at = min(self.step_at, write_at, start_at)

    def expire_sessions(self, now: float) -> None:
        for session in self._lost.unseated(now):
            for match in list(self.matches.of(session).values()):
                if match.referee.move_ms:
                    match.forfeit(session, "disconnect")
        for session in self._lost.expired(now):
            self.expel(session)

    def explain_pause(self, session: Session) -> None:
        """If no match can be started, say why."""
        if self.can_start or session.identity.house:
            return
        if self.matches.closing:
            why = "the server is shutting down"
        elif self.recorder.trouble:
            # The store's own words may name its files, so they stay in the log.
            why = "the server can't write to its store"
        else:
            why = f"the server is at its limit of {self.limits.matches} matches at once"
        text = f"No match is being dealt just now: {why}. There is no need to ask again."
        session.send(PeerError("paused", text).message())

    def _presence_changed(self, session: Session) -> None:
        if token := session.identity.launch_token:
            copies = self.sessions.launched_with(token)
            token.on_change(any(copy.peer and copy.queue.request for copy in copies))
        self._room_changed(session)

    def _room_changed(self, session: Session) -> None:
        if session.queue.request is not None:
            self.matchmaker.update(session.queue)
        self.step_at = -inf

    def _store_failed(self) -> None:
        for session in self.sessions.by_secret.values():
            if session.queue.remaining or self.tables.of(session) or self.matches.of(session):
                self.explain_pause(session)

    def _finish(self, match: Match, record: Record, now: float) -> None:
        self.moves += len(record.moves)
        self.endings[record.reason] += 1
        for forfeit in record.forfeits:
            self.forfeits[forfeit["why"]] += 1
        self.matches.finish(match)
        table, bare = match.referee.table, record._replace(notes=None) if record.notes else record
        for seat, session in enumerate(match.sessions):
            entry = session.queue
            at_once = (entry.request.concurrency if entry.request else 0) + len(self.tables.of(session))
            session.resume_log.add_end(bare, seat, table, match.results_read(seat), at_once)
            entry.finish_match(record)
            entry.pace.finish_match(match.waited[seat], match.made[seat], now)
            if table is None and entry.take_done():
                session.send_done(None)
        if table is None:
            self.matchmaker.finished(record, match.made, now - match.started_at)
        else:
            self.tables.finished(table, record)
        for session in match.sessions:
            self._room_changed(session)
