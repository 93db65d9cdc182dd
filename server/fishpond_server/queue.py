"""The matchmaker of an open server: mixed opponents, balanced seats, and house bots to fill the table."""

import random
from itertools import islice
from math import inf

from fishpond_bots.house import HOUSE_VERSIONS, copy_name
from fishpond_protocol.games import MAX_PLAYERS
from fishpond_protocol.record import Record

from .lobby import Lobby
from .match import Match
from .session import Session

# Bots that end a match together would be paired again for ever. So a bot waits for others to come free,
# for as long as its last match took, and at most this many seconds.
_PATIENCE = 1.0
# A house bot takes this many rated matches at once, whatever it asked for: most wait on their other seats.
_HOUSE_ROOM = 2048
# The most matches that a ladder deals before the network gets a turn.
_BURST = 32
_HOUSE = [copy_name(bot, copy) for copy in range(1, MAX_PLAYERS) for bot in HOUSE_VERSIONS]


class _Entrant:
    """A name on one ladder, however many copies of it there are."""

    def __init__(self, players: int) -> None:
        self.sessions: set[Session] = set()
        self.free: dict[Session, None] = {}
        self.seats = [0] * players
        self.free_since: float | None = None
        self.dealt_at = -inf
        self.patience = 0.05


class _Ladder:
    def __init__(self, game: str, players: int) -> None:
        self.game = game
        self.players = players
        self.entrants: dict[str, _Entrant] = {}
        #: The entrants with room, longest waiting first.
        self.free: dict[_Entrant, None] = {}
        self.house = {name: _Entrant(players) for name in _HOUSE[: max(len(HOUSE_VERSIONS), players - 1)]}


class Queue:
    def __init__(self, seed: int | None = None) -> None:
        """The seed is for pairings alone, never for decks."""
        self._ladders: dict[tuple[str, int], _Ladder] = {}
        self._places: dict[Session, _Ladder] = {}
        self._dice = random.Random(seed)

    def ladder_for(self, session: Session, game: str, players: int) -> tuple[str, int]:
        return game, players

    def update(self, session: Session) -> None:
        if session.house or session.wish is None:
            return
        key = session.wish.game, session.wish.players
        ladder = self._places.get(session)
        if ladder and not (session.to_come and key == (ladder.game, ladder.players)):
            del self._places[session]
            self._place(ladder, session, stays=False)
        if session.to_come:
            if key not in self._ladders:
                self._ladders[key] = _Ladder(*key)
            self._places[session] = self._ladders[key]
            self._place(self._ladders[key], session, stays=True)

    def finished(self, match: Match, record: Record, now: float) -> None:
        ladder = self._ladders[record.game, len(record.names)]
        for session in match.sessions:
            if entrant := ladder.entrants.get(session.key):
                entrant.patience = min(_PATIENCE, now - match.started_at)

    def deal(self, lobby: Lobby, now: float) -> float:
        wake = inf
        for ladder in self._ladders.values():
            if not ladder.free:
                continue
            due = self._gathered_at(ladder, now)
            if due > now:
                wake = min(wake, due)
                continue
            for _ in range(_BURST):
                if not (ladder.free and lobby.can_deal and self._deal_one(ladder, lobby, now)):
                    break
            else:
                wake = now
        return wake

    def _place(self, ladder: _Ladder, session: Session, stays: bool) -> None:
        entrant = ladder.entrants.get(session.key)
        if entrant is None:
            entrant = ladder.entrants[session.key] = _Entrant(ladder.players)
        (entrant.sessions.add if stays else entrant.sessions.discard)(session)
        if stays and session.room:
            entrant.free[session] = ladder.free[entrant] = None
            return
        entrant.free.pop(session, None)
        if not entrant.free:
            ladder.free.pop(entrant, None)
            entrant.free_since = None
        if not entrant.sessions:
            del ladder.entrants[session.key]

    def _gathered_at(self, ladder: _Ladder, now: float) -> float:
        """When to stop waiting for more opponents to choose from."""
        if len(ladder.free) >= min(len(ladder.entrants), 3 * ladder.players):
            return now
        first = next(iter(ladder.free))
        if first.free_since is None:
            first.free_since = now
        # One that has been busy for much longer than this one's matches take is not about to come free.
        recently = now - 2 * first.patience
        coming = any(not other.free and other.dealt_at > recently for other in ladder.entrants.values())
        return first.free_since + first.patience if coming else now

    def _deal_one(self, ladder: _Ladder, lobby: Lobby, now: float) -> bool:
        first, *others = [(next(iter(e.free)), e) for e in islice(ladder.free, 4 * ladder.players)]
        house = self._house(ladder, lobby) if lobby.summon else []
        if len(others) + len(house) < ladder.players - 1:
            return False
        chosen, draw = [first], self._dice.random
        if not house and (needed := self._needed(ladder)):
            everyone = [first, *others]
            chosen = [pair for pair in everyone if pair[1] in needed]
            others = [pair for pair in everyone if pair[1] not in needed]
            if len(chosen) < len(needed):
                return False
        while len(chosen) < ladder.players:
            pool = others if others and (not house or draw() < 0.5) else house
            chosen.append(pool.pop(int(draw() * len(pool))))
        # Of the turnings of this circle, the one that puts most bots in the seats they have had least.
        turnings = [chosen[turn:] + chosen[:turn] for turn in range(ladder.players)]
        seated = min(turnings, key=lambda order: draw() + sum([e.seats[i] for i, (_, e) in enumerate(order)]))
        sessions, deal = [session for session, _ in seated], lobby.settings.deal(ladder.game, ladder.players)
        lobby.start_match(ladder.game, sessions, deal, lobby.settings.move_ms)
        for seat, (session, entrant) in enumerate(seated):
            entrant.seats[seat] += 1
            if not session.house:
                # To the back of the line, and among its copies too.
                entrant.dealt_at, entrant.free_since = now, None
                del entrant.free[session], ladder.free[entrant]
                if entrant.free:
                    ladder.free[entrant] = None
                self.update(session)
        return True

    def _needed(self, ladder: _Ladder) -> list[_Entrant]:
        """Where all want a set number of matches: those who would end up alone if they missed the next."""
        if len(ladder.entrants) > 4 * ladder.players:
            return []
        wanted = {e: sum([session.to_come for session in e.sessions]) for e in ladder.entrants.values()}
        total = sum(wanted.values())
        if total == inf or total % ladder.players:
            return []
        return [entrant for entrant, matches in wanted.items() if matches * ladder.players == total]

    def _house(self, ladder: _Ladder, lobby: Lobby) -> list[tuple[Session, _Entrant]]:
        ready = []
        for name, entrant in ladder.house.items():
            session = next((session for session in lobby.by_name.get(name, ()) if session.connection), None)
            if session is None and lobby.summon:
                lobby.summon(name)
            elif session and session.playing < _HOUSE_ROOM:
                ready.append((session, entrant))
        return ready
