"""All of a server's matches, from their start until their `end` goes out, and their clocks."""

import logging
from collections.abc import Sequence
from itertools import islice, takewhile
from math import inf
from typing import Any

from fishpond_protocol.errors import PeerError
from fishpond_protocol.game.deal import Deal
from fishpond_protocol.game.referee import Referee
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.wire.codecs import Message

from .match import Match
from .notes import MatchNotes, NoteAllowance
from .one_turn import OneTurn
from .recorder import Recorder
from .session import Session
from .settings import BotKey, Environment, OpenCounts, Settings
from .spectators import Spectators

# A match that a bot is slow in is soon among its oldest, so only so many are looked at.
_OLDEST = 4

log = logging.getLogger("fishpond")


class Matches:
    def __init__(self, settings: Settings, environment: Environment, recorder: Recorder) -> None:
        #: By id: those that are being played, and those that are over and wait for the store.
        self.running: dict[str, Match] = {}
        self.unstored: dict[str, Match] = {}
        self.spectators = Spectators()
        #: Start no more.
        self.closing = False
        #: Those with a new turn in an outbox. Whoever writes the outboxes calls `start_clocks`.
        self.asked: list[Match] = []
        #: When `overdue` next has something to find.
        self.overdue_at = inf
        self._most = settings.limits.matches
        self.allowance = NoteAllowance(settings.limits)
        self._anonymous, self._private_notes = settings.anonymous, settings.private_notes
        self._environment = environment
        self._recorder = recorder
        self._crashed_at: set[str] = set()
        self._open: dict[BotKey, int] = {}
        self._by_session: dict[Session, dict[str, Match]] = {}

    def of(self, session: Session) -> dict[str, Match]:
        """By id, oldest first."""
        return self._by_session.get(session, {})

    @property
    def can_start(self) -> bool:
        return not (self.closing or self._recorder.trouble) and len(self.running) < self._most

    def start(
        self,
        game: Ruleset[Any],
        sessions: Sequence[Session],
        deal: Deal,
        move_ms: int,
        table: str | None = None,
        match_id: str = "",
    ) -> Match:
        """Seat `sessions` in this order. With no table it is rated. A `move_ms` of 0 is no clock."""
        environment, names = self._environment, [session.identity.name for session in sessions]
        position, now = game.open(len(sessions), deal.deck), environment.clock()
        match_id = match_id or environment.random_hex(10)
        referee = Referee(game, match_id, position, deal, names, move_ms or None, table, self._anonymous)
        # In a game that has chance of its own, an opening may not replay.
        for move in takewhile(position.allows, deal.opening or ()):
            position.play(move)
        kind = Match if deal.opening is None else OneTurn
        match = kind(referee, sessions, environment.dice, self.asked, self._over)
        self.running[match.id] = match
        for session in sessions:
            self._by_session.setdefault(session, {})[match.id] = match
        for bot in match.rated_bots:
            self._open[bot] = self._open.get(bot, 0) + 1
        self.overdue_at = min(self.overdue_at, now + match.move_s)
        match.begin(now)
        self.spectators.started(match)
        return match

    def move_with_note(self, match: Match, session: Session, message: Message, now: float) -> None:
        """The move of the match's `mover` is made, whatever becomes of its note."""
        notes = match.notes = match.notes or MatchNotes(len(match.sessions))
        seat, turn = match.position.seat, len(match.position.moves)
        self.allowance.count(notes, seat, message["usage"] or {})
        text, limit = self.allowance.admit(notes, seat, session, message["note"] or "", now)
        if text and match.position.allows(message["move"]):
            notes.by_turn[turn] = text, round(1000 * max(0.0, now - match.asked_at))
        if limit and seat not in notes.cut:
            notes.cut.add(seat)
            said = f"The move counts, but not all of its note is kept: {limit}."
            session.send(PeerError("over_limit", said, match=match.id).message())
        match.move(session, message["move"], now)

    def finish(self, match: Match) -> None:
        """It is stored."""
        match.send_ends()
        del self.unstored[match.id]
        for session in match.sessions:
            self._unseat(match, session)

    def replace(self, match: Match, old: Session, new: Session, now: float) -> None:
        self._unseat(match, old)
        self._by_session.setdefault(new, {})[match.id] = match
        match.replace(old, new, now)

    def count_open(self, ended: Sequence[Match]) -> OpenCounts:
        """For each rated bot of these matches, its rated matches that are running on that ladder."""
        return {bot: self._open.get(bot, 0) for match in ended for bot in match.rated_bots}

    def abort_all(self) -> None:
        for match in list(self.running.values()):
            match.abort()

    def start_clocks(self, now: float) -> None:
        for match in self.asked:
            if match.mover is not None:
                match.asked_at = now
        self.asked.clear()

    def overdue(self, now: float) -> list[Match]:
        """Those whose clock has run out. Read what their movers have sent, and then time each out."""
        late, soonest = [], inf
        for match in self.running.values():
            deadline = min(match.asked_at, now) + match.move_s
            if deadline <= now:
                late.append(match)
                deadline = now + match.move_s
            soonest = min(soonest, deadline)
        # Spaced so that looking at every match takes a small share of the time, however many there are.
        self.overdue_at = max(soonest, now + 0.001 + len(self.running) * 5e-6)
        return late

    def check_clocks(self) -> None:
        """Have `overdue` look again at once."""
        self.overdue_at = -inf

    def delays(self, session: Session, now: float) -> tuple[float, float]:
        """In its oldest matches: the age of a turn that it has not answered, and its seconds for a move."""
        overdue = lately = 0.0
        for match in islice(self.of(session).values(), _OLDEST):
            seat = match.sessions.index(session)
            if match.mover is session and now - match.asked_at > overdue:
                overdue = now - match.asked_at
            if match.waited[seat] > lately * match.made[seat]:
                lately = match.waited[seat] / (match.made[seat] or 1)
        return overdue, lately

    def _unseat(self, match: Match, session: Session) -> None:
        del self._by_session[session][match.id]
        if not self._by_session[session]:
            del self._by_session[session]

    def _over(self, match: Match) -> None:
        record = match.record(self._environment.timestamp())
        if match.notes:
            record = match.notes.add_to(record, self._private_notes)
        if crash := match.position.crash:
            log.info("match %s is aborted: its game failed at %s", match.id, crash.where)
            if crash.where not in self._crashed_at:
                self._crashed_at.add(crash.where)
                log.error("A match is aborted, because %s raised %s", record.game, crash.text)
        for bot in match.rated_bots:
            self._open[bot] -= 1
            if not self._open[bot]:
                del self._open[bot]
        self._recorder.add(match, record, kept=record.was_played or not match.remote)
        self.unstored[match.id] = self.running.pop(match.id)
