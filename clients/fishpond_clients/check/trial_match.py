"""A match for testing a bot: the other seats move at random. The same number gives the same match."""

from hashlib import sha256
from random import Random

from fishpond_protocol.game.record import Move
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.referee import Referee
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.wire.codecs import Message

_RIVALS = ("perch", "pike", "carp", "tench", "roach", "bream", "dace")


class TrialMatch:
    def __init__(
        self, number: int, game: str, players: int, seat: int, name: str, move_ms: int | None
    ) -> None:
        self.id = sha256(b"%d" % number).hexdigest()[:20]
        self.seat = seat
        names = [rival for rival in _RIVALS if rival != name.lower()][: players - 1]
        names.insert(seat, name)
        deal = seeded_deal(0, game, players, number)
        self.position = Position(game, players, deal.deck)
        self._referee = Referee(self.id, self.position, deal, names, move_ms)
        self._dice = Random(number)

    def start(self) -> Message:
        return self._referee.start(self.seat)

    def advance(self, live: bool = False) -> list[Message]:
        """Move for the others. Returns what a server would send, up to the next `turn` or the `end`."""
        referee, messages = self._referee, []
        while (seat := referee.advance(lambda legal: self.any_move())) not in (None, self.seat):
            if live and (news := referee.news(self.seat)):
                messages.append(news)
            self.position.play(self.any_move())
        return [*messages, referee.end(self.seat) if seat is None else referee.turn()]

    def any_move(self) -> Move:
        legal = self.position.legal()
        # Only `random` gives the same numbers in every version of Python.
        return legal[int(self._dice.random() * len(legal))]

    def cut_short(self, abort: bool = False) -> None:
        """The others resign. With `abort`, or if that does not end the match, the server stops it."""
        position = self.position
        for seat in range(position.players):
            if seat != self.seat and not abort:
                position.forfeit(seat, "resign")
        position.reason = position.reason or "aborted"
