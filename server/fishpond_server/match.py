"""The referee of one match: whose turn it is, their clock, and what each seat has been told."""

from __future__ import annotations

import logging
import os
import random
from collections.abc import Callable, Sequence
from math import inf
from typing import TYPE_CHECKING

from fishpond_protocol.deck import Deal, commitment
from fishpond_protocol.errors import IllegalMove, PeerError, quote
from fishpond_protocol.events import Move
from fishpond_protocol.record import Record, steps
from fishpond_protocol.rules import Position
from fishpond_protocol.view import SPECTATOR, end_for, scene_for, start_message, turn_for

from .session import Session

if TYPE_CHECKING:
    from .table import Table

STRIKES = 3

log = logging.getLogger("fishpond")
_dice = random.SystemRandom()


class Match:
    """A bug in the rules or the views aborts this match, and goes no further."""

    def __init__(
        self,
        game: str,
        sessions: Sequence[Session],
        deal: Deal,
        move_ms: int | None,
        table: Table | None,
        asked: list[Match],
        on_over: Callable[[Match], None],
    ) -> None:
        """It adds itself to `asked` with each turn, for its clock to be started once that is written."""
        self.id = os.urandom(10).hex()
        self.position = Position(game, len(sessions), deal.deck)
        self.sessions = tuple(sessions)
        self.names = tuple([session.name for session in sessions])
        self.move_ms = move_ms or None
        self.move_s = move_ms / 1000 if move_ms else inf
        self.table = table
        self.table_name = table.name if table else None
        #: The session that has been asked for move number `turn`, and since when.
        self.mover: Session | None = None
        self.turn = 0
        self.asked_at = inf
        self.started_at = 0.0
        #: Whether anyone hears of events between their turns.
        self.followed = any(session.live for session in sessions)
        #: By seat, the moves that it chose itself.
        self.made = [0] * len(sessions)
        self._deal = deal
        self._commitment = commitment(deal.deck, deal.salt)
        self._asked = asked
        self._on_over = on_over
        # By seat: events sent, seconds taken, illegal moves, and the session's count of news at the start.
        self._told = [0] * len(sessions)
        self._think = [0.0] * len(sessions)
        self._strikes = [0] * len(sessions)
        self._news = [session.news for session in sessions]
        self._spectators: dict[Session, int] = {}

    def begin(self, now: float) -> None:
        self.started_at = now
        for session in self.sessions:
            session.sit(self)
        try:
            for seat in range(len(self.sessions)):
                self._send_start(seat)
            self._go_on()
        except Exception:
            self._fail()

    def move(self, session: Session, move: Move, now: float) -> None:
        """Make the move of `mover`."""
        position = self.position
        seat = position.seat
        # A bot with many turns open is charged for each stretch of time once.
        since = self.asked_at if self.asked_at > session.moved_at else session.moved_at
        try:
            try:
                position.play(move)
            except IllegalMove as refusal:
                self._strike(session, move, refusal, now)
                return
            if now > since:
                self._think[seat] += now - since
            session.moved_at = now
            self.made[seat] += 1
            self._go_on()
        except Exception:
            self._fail()

    def forfeit(self, session: Session, why: str) -> bool:
        """False if the seat can't forfeit: it is out, has done so already, or the match is over."""
        try:
            if not self.position.forfeit(self.sessions.index(session), why):
                return False
            log.info("%s forfeits match %s: %s", session.name, self.id, why)
            if session is self.mover or self.position.reason:
                self._cut_short()
            elif self.followed:
                self._tell_followers()
        except Exception:
            self._fail()
        return True

    def abort(self) -> None:
        if not self.position.reason:
            self.position.reason = "aborted"
            self._cut_short()

    def retell(self, session: Session, now: float) -> None:
        """For a resumed session: `start`, and the whole history."""
        seat = self.sessions.index(session)
        self.followed = self.followed or session.live
        self._told[seat] = 0
        self._send_start(seat)
        if session is self.mover:
            self._repeat_turn(session, now)
        elif not self.position.reason:
            self._send_events(seat)

    def show(self, spectator: Session) -> None:
        self._spectators[spectator] = 0
        self.followed = True
        game = self.position.game.name
        about = {"game": game, "names": self.names, "commitment": self._commitment, "move_ms": self.move_ms}
        spectator.send({"type": "watching", "match": self.id, **about})
        if not self.position.reason:
            self._tell_spectators()

    def stop_showing(self, spectator: Session) -> None:
        self._spectators.pop(spectator, None)

    def record(self, ended: str) -> Record:
        position = self.position
        reason = position.reason or "aborted"
        return Record(
            self.id,
            position.game.name,
            ended,
            self.move_ms,
            self.names,
            tuple([session.version for session in self.sessions]),
            self._deal.seeds,
            position.deck,
            self._deal.salt,
            tuple(position.moves),
            tuple([round(seconds * 1000, 3) for seconds in self._think]),
            position.scores,
            position.places(),
            reason,
            position.forfeits,
            self.table is None and reason != "aborted",
        )

    def end(self, record: Record) -> None:
        """Tell everyone the result, now that it is stored."""
        for spectator, told in self._spectators.items():
            self._send_end(spectator, SPECTATOR, told)
        self._spectators.clear()
        for seat, session in enumerate(self.sessions):
            self._send_end(session, seat, self._told[seat])
            # A seat that has moved has read the `start`, and so all that was sent before it.
            session.rise(self, record, seat, self._news[seat] if self.made[seat] else 0)

    def _send_end(self, session: Session, viewer: int | None, told: int) -> None:
        try:
            end = end_for(self.position, viewer, self.id, self._deal.salt, told)
        except Exception:
            log.exception("ending match %s without its last events, because of a bug in the server", self.id)
            end = end_for(self.position, viewer, self.id, self._deal.salt, len(self.position.events))
        session.send(end)

    def _cut_short(self) -> None:
        """Go on without the move that was asked for, which may be on its way."""
        if self.mover is not None:
            self.mover.excused += 1
        self._go_on()

    def _go_on(self) -> None:
        position = self.position
        while position.forfeits and not position.reason and position.forfeited(position.seat):
            position.play(_dice.choice(position.legal()))
        if position.reason:
            self.mover = None
            self.asked_at = inf
            self._on_over(self)
            return
        seat = position.seat
        self.mover = mover = self.sessions[seat]
        self.turn = len(position.moves)
        self.asked_at = inf
        self._asked.append(self)
        mover.send(turn_for(position, self.id, self._told[seat], self.move_ms))
        self._told[seat] = len(position.events)
        if self.followed:
            self._tell_followers()

    def _strike(self, session: Session, move: Move, refusal: IllegalMove, now: float) -> None:
        seat = self.position.seat
        self._strikes[seat] += 1
        text = (
            f"The move {quote(move)} is illegal: {refusal}. Send an entry of `legal`, such as "
            f"{quote(self.position.legal()[0])}. That is illegal move {self._strikes[seat]} in this match; "
            f"{STRIKES} forfeit it."
        )
        session.send(PeerError("illegal_move", text, match=self.id).message())
        if self._strikes[seat] < STRIKES:
            self._repeat_turn(session, now)
        else:
            self.forfeit(session, "illegal")

    def _repeat_turn(self, session: Session, now: float) -> None:
        position = self.position
        spent_ms = int(max(0.0, now - self.asked_at) * 1000)
        time_ms = self.move_ms and max(0, self.move_ms - spent_ms)
        told = self._told[position.seat]
        # A repeat after an illegal move has no events: any forfeit since then waits for the next message.
        session.send(turn_for(position, self.id, len(position.events) if told else 0, time_ms))
        self._told[position.seat] = told or len(position.events)

    def _send_start(self, seat: int) -> None:
        game, seed = self.position.game.name, self._deal.seeds[seat]
        self.sessions[seat].send(
            start_message(
                self.id, game, seat, self.names, self._commitment, self.move_ms, seed, self.table_name
            )
        )

    def _send_events(self, seat: int) -> None:
        self.sessions[seat].send(scene_for(self.position, seat, self.id, self._told[seat]))
        self._told[seat] = len(self.position.events)

    def _tell_followers(self) -> None:
        for seat, session in enumerate(self.sessions):
            if session.live and self._told[seat] < len(self.position.events):
                self._send_events(seat)
        self._tell_spectators()

    def _tell_spectators(self) -> None:
        events = len(self.position.events)
        scenes = {}
        for spectator, told in self._spectators.items():
            if told < events:
                if told not in scenes:
                    scenes[told] = scene_for(self.position, SPECTATOR, self.id, told)
                spectator.send(scenes[told])
                self._spectators[spectator] = events

    def _fail(self) -> None:
        """Abort at the last turn that was asked for, so that the stored match still replays."""
        log.exception("aborting match %s because of a bug in the server", self.id)
        position = self.position
        self.position = Position(position.game.name, position.players, position.deck)
        forfeits = tuple(forfeit for forfeit in position.forfeits if forfeit["turn"] < self.turn)
        try:
            sound = self.record("")._replace(moves=tuple(position.moves[: self.turn]), forfeits=forfeits)
            *_, self.position = steps(sound)
        except Exception:
            log.error("match %s is stored without its moves: they don't replay", self.id)
        self.position.reason = "aborted"
        self._go_on()
