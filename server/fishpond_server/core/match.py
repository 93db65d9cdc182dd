"""One match on a server: the referee, with sessions in the seats, a clock, and spectators."""

import logging
from collections.abc import Callable, Sequence
from math import inf
from random import Random

from fishpond_protocol.errors import IllegalMove, PeerError
from fishpond_protocol.game.record import Move, Record
from fishpond_protocol.game.referee import Referee
from fishpond_protocol.game.replay import steps
from fishpond_protocol.game.ruleset import SPECTATOR
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wording import quote

from .notes import MatchNotes
from .session import Session

STRIKES = 3

log = logging.getLogger("fishpond")


class Match:
    """A bug in the rules or the views aborts this match, and goes no further."""

    def __init__(
        self,
        referee: Referee,
        sessions: Sequence[Session],
        dice: Random,
        asked: list["Match"],
        on_over: Callable[["Match"], None],
    ) -> None:
        """It adds itself to `asked` with each turn, for its clock to be started once that is written."""
        self.referee = referee
        self.id = referee.match
        self.position = referee.position
        self.sessions = tuple(sessions)
        self.move_s = referee.move_ms / 1000 if referee.move_ms else inf
        #: The session that has been sent a `turn`, the number in that, and since when.
        self.mover: Session | None = None
        self.turn = self._moves_asked_after = 0
        self.asked_at = inf
        #: Its place among the turns that were written at that moment.
        self.asked_order = 0
        self.started_at = 0.0
        #: Once a move has come with a note or its usage.
        self.notes: MatchNotes | None = None
        #: Whether a bot in it depends on a service.
        self.remote = False
        for seat, session in enumerate(sessions):
            if (token := session.identity.launch_token) and token.remote:
                self.remote, referee.clocks[seat] = True, None if token.unclocked else referee.move_ms
        #: The bots as the store knows them, if the match is rated.
        self.rated_bots = [
            (referee.game.name, len(sessions), session.identity.key, session.identity.version)
            for session in (sessions if referee.table is None and not self.remote else ())
        ]
        #: By seat, the moves that it chose itself, and the seconds for which its turns were open.
        self.made = [0] * len(sessions)
        self.waited = [0.0] * len(sessions)
        self._choose = dice.choice
        self._asked = asked
        self._on_over = on_over
        # Whether anyone hears of events between their turns.
        self._followed = any(session.live for session in sessions)
        # By seat: seconds taken, illegal moves, and how many results its session had been sent at the start.
        self._think = [0.0] * len(sessions)
        self._strikes = [0] * len(sessions)
        self._results_before = [session.resume_log.sent for session in sessions]
        # Each with the number of events that it has been sent.
        self._spectators: dict[Session, int] = {}
        # For each seat that has had its one pause: since when, or None once that is over.
        self._paused: dict[int, float | None] = {}

    def begin(self, now: float) -> None:
        self.started_at = now
        try:
            for seat, session in enumerate(self.sessions):
                session.send(self.referee.start(seat))
            self._ask_next()
        except Exception:
            self._abort_after_bug()

    def move(self, session: Session, move: Move, now: float) -> None:
        """Make the move of `mover`."""
        position, pace, asked_at = self.position, session.pace, self.asked_at
        seat = position.seat
        try:
            try:
                position.play(move)
            except IllegalMove as refusal:
                self._strike(session, move, refusal, now)
                return
            if now > asked_at:
                self.waited[seat] += now - asked_at
                # A bot with many turns open is charged for each stretch of time once.
                if now > pace.moved_at:
                    self._think[seat] += now - (asked_at if asked_at > pace.moved_at else pace.moved_at)
            pace.moved_at = now
            self.made[seat] += 1
            self._ask_next()
        except Exception:
            self._abort_after_bug()

    def forfeit(self, session: Session, why: str) -> bool:
        """False if the seat can't forfeit: it is out, has done so already, or the match is over."""
        try:
            if not self.position.forfeit(self.sessions.index(session), why):
                return False
            log.info("%s forfeits match %s: %s", session.identity.name, self.id, why)
            if session is self.mover or self.position.reason:
                self._close_turn()
            elif self._followed:
                self._send_news()
        except Exception:
            self._abort_after_bug()
        return True

    def time_out(self, now: float) -> None:
        """Forfeit the mover, if its clock has run out."""
        mover, seat = self.mover, self.position.seat
        is_due = self.referee.clocks[seat] and self.asked_at + self.move_s <= now
        if mover is not None and is_due and self._paused.get(seat) is None:
            self.waited[seat] += self.move_s
            mover.pace.time_out(self.asked_at, now)
            self.forfeit(mover, "timeout" if mover.peer else "disconnect")

    def turn_order(self) -> tuple[float, int]:
        """Sorts matches by when their open turn was sent."""
        return self.asked_at, self.asked_order

    def pause(self, session: Session, now: float) -> None:
        """Stop a seat's clock, unless it has been stopped before."""
        self._paused.setdefault(self.sessions.index(session), now)

    def unpause(self, session: Session, now: float | None) -> None:
        """With a time, the clock goes on from where it stopped. With None, it counts as never stopped."""
        seat = self.sessions.index(session)
        since, self._paused[seat] = self._paused.get(seat), None
        if since is not None and now is not None and session is self.mover and self.asked_at < now:
            self.asked_at += now - max(since, self.asked_at)

    def replace(self, old: Session, new: Session, now: float) -> None:
        """Give a seat to a new process of its bot. The whole history is in the next message after `start`."""
        seat = self.sessions.index(old)
        self.sessions = (*self.sessions[:seat], new, *self.sessions[seat + 1 :])
        self.mover = new if self.mover is old else self.mover
        self._results_before[seat] = 0
        self.resend(new, now, with_events=new.live)

    def abort(self) -> None:
        if not self.position.reason:
            self.position.reason = "aborted"
            self._close_turn()

    def resend(self, session: Session, now: float, with_events: bool = True) -> None:
        """For a resumed session: `start`, and the whole history."""
        seat = self.sessions.index(session)
        self._followed = self._followed or session.live
        session.send(self.referee.start(seat))
        if session is self.mover:
            session.send(self._with_time_left(self.referee.turn(), now))
        elif with_events and not self.position.reason and (news := self.referee.news(seat)):
            session.send(news)

    def add_spectator(self, spectator: Session) -> None:
        self._spectators[spectator] = 0
        self._followed = True
        spectator.send(self.referee.watching())
        if not self.position.reason:
            self._send_spectators_news()

    def remove_spectator(self, spectator: Session) -> None:
        self._spectators.pop(spectator, None)

    def record(self, ended: str) -> Record:
        versions = [session.identity.version for session in self.sessions]
        return self.referee.record(ended, versions, [round(seconds * 1000, 3) for seconds in self._think])

    def send_ends(self) -> None:
        """Tell everyone the result, now that it is stored."""
        for spectator, told in self._spectators.items():
            self._send_end(spectator, SPECTATOR, told)
        self._spectators.clear()
        for seat, session in enumerate(self.sessions):
            self._send_end(session, seat, None)

    def results_read(self, seat: int) -> int:
        """A seat that has moved has read the `start`, and so every result that was sent before it."""
        return self._results_before[seat] if self.made[seat] else 0

    def _send_end(self, session: Session, viewer: int | None, told: int | None) -> None:
        try:
            end = self.referee.end(viewer, told)
        except Exception:
            log.exception("ending match %s without its last events, because of a bug in the server", self.id)
            end = self.referee.end(viewer, len(self.position.events))
        session.send(end)

    def _close_turn(self) -> None:
        """Go on without the move that was asked for, which may be on its way."""
        if self.mover is not None:
            self.mover.late_moves_allowed += 1
        self._ask_next()

    def _ask_next(self) -> None:
        position = self.position
        self.asked_at = inf
        # After nearly every move there is nothing to advance, and the call is worth saving.
        if (position.forfeits or position.reason) and self.referee.advance(self._choose) is None:
            self.mover = None
            self._on_over(self)
            return
        self.mover = mover = self.sessions[position.seat]
        turn, self._moves_asked_after = self.referee.turn(), len(position.moves)
        self.turn = turn["turn"]
        self.asked_order = len(self._asked)
        self._asked.append(self)
        mover.send(turn)
        if self._followed:
            self._send_news()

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
            session.send(self._with_time_left(self.referee.turn_again(), now))
        else:
            self.forfeit(session, "illegal")

    def _with_time_left(self, turn: Message, now: float) -> Message:
        spent_ms = int(max(0.0, now - self.asked_at) * 1000)
        return turn | {"time_ms": turn["time_ms"] and max(0, turn["time_ms"] - spent_ms)}

    def _send_news(self) -> None:
        for seat, session in enumerate(self.sessions):
            if session.live and (news := self.referee.news(seat)):
                session.send(news)
        self._send_spectators_news()

    def _send_spectators_news(self) -> None:
        events = len(self.position.events)
        scenes = {}
        for spectator, told in self._spectators.items():
            if self.position.has_news(SPECTATOR, told):
                if told not in scenes:
                    scenes[told] = self.referee.scene(SPECTATOR, told)
                spectator.send(scenes[told])
                self._spectators[spectator] = events

    def _abort_after_bug(self) -> None:
        """Abort at the last turn that was asked for, so that the stored match still replays."""
        log.exception("aborting match %s because of a bug in the server", self.id)
        broken, game, made = self.position, self.referee.game, self._moves_asked_after
        position = self.referee.position = game.open(broken.players, broken.deck)
        forfeits = tuple(forfeit for forfeit in broken.forfeits if forfeit["turn"] < made)
        try:
            sound = self.record("")._replace(moves=tuple(broken.moves[:made]), forfeits=forfeits)
            *_, position = steps(game, sound)
        except Exception:
            log.error("match %s is stored without its moves: they don't replay", self.id)
        position.reason = "aborted"
        self.position = self.referee.position = position
        self._ask_next()
