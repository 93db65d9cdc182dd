"""The matchmaker of an open server: mixed opponents, balanced seats, and house bots to fill the table."""

from collections.abc import Sequence
from itertools import islice
from math import inf
from random import Random

from fishpond_bots.house import HOUSE_VERSIONS, copy_name
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.variants import MAX_PLAYERS

from .matchmaking import Matchmaker, MatchStarter
from .queue_entry import QueueEntry

# Bots that end a match together would be paired again for ever. So a bot waits for others to come free,
# for as long as its last match took, and at most this many seconds.
_LONGEST_WAIT = 1.0
# A house bot takes this many rated matches at once, whatever it asked for: most wait on their other seats.
_HOUSE_ROOM = 2048
# The most matches that a ladder starts before the sockets are served again.
_BURST = 32
_HOUSE = [copy_name(bot, copy) for copy in range(1, MAX_PLAYERS) for bot in HOUSE_VERSIONS]


class _Entrant:
    """A name on one ladder, however many copies of it there are."""

    def __init__(self, players: int) -> None:
        self.entries: set[QueueEntry] = set()
        self.free: dict[QueueEntry, None] = {}
        self.seats = [0] * players
        self.free_since: float | None = None
        self.started_at = -inf
        self.wait = 0.05


class _Ladder:
    def __init__(self, game: str, players: int) -> None:
        self.game = game
        self.players = players
        self.entrants: dict[str, _Entrant] = {}
        #: The entrants with room, longest waiting first.
        self.free: dict[_Entrant, None] = {}
        self.house = {name: _Entrant(players) for name in _HOUSE[: max(len(HOUSE_VERSIONS), players - 1)]}


class OpenQueue(Matchmaker):
    def __init__(self, dice: Random) -> None:
        """The dice are for pairings alone, never for decks."""
        self._ladders: dict[tuple[str, int], _Ladder] = {}
        self._places: dict[QueueEntry, _Ladder] = {}
        self._dice = dice

    def update(self, entry: QueueEntry) -> None:
        if entry.identity.house or entry.request is None:
            return
        key = entry.request.game, entry.request.players
        ladder = self._places.get(entry)
        if ladder and not (entry.remaining and key == (ladder.game, ladder.players)):
            del self._places[entry]
            self._place(ladder, entry, stays=False)
        if entry.remaining:
            if key not in self._ladders:
                self._ladders[key] = _Ladder(*key)
            self._places[entry] = self._ladders[key]
            self._place(self._ladders[key], entry, stays=True)

    def finished(self, record: Record, made: Sequence[int], seconds: float) -> None:
        ladder = self._ladders[record.game, len(record.names)]
        for name in record.names:
            if entrant := ladder.entrants.get(name.lower()):
                entrant.wait = min(_LONGEST_WAIT, seconds)

    def start_matches(self, lobby: MatchStarter, now: float) -> float:
        wake = inf
        for ladder in self._ladders.values():
            if not ladder.free:
                continue
            due = self._wait_until(ladder, now)
            if due > now:
                wake = min(wake, due)
                continue
            for _ in range(_BURST):
                if not (ladder.free and lobby.can_start and self._start_one(ladder, lobby, now)):
                    break
            else:
                wake = now
        return wake

    def _place(self, ladder: _Ladder, entry: QueueEntry, stays: bool) -> None:
        entrant = ladder.entrants.get(entry.identity.key)
        if entrant is None:
            entrant = ladder.entrants[entry.identity.key] = _Entrant(ladder.players)
        (entrant.entries.add if stays else entrant.entries.discard)(entry)
        if stays and entry.room:
            entrant.free[entry] = ladder.free[entrant] = None
            return
        entrant.free.pop(entry, None)
        if not entrant.free:
            ladder.free.pop(entrant, None)
            entrant.free_since = None
        if not entrant.entries:
            del ladder.entrants[entry.identity.key]

    def _wait_until(self, ladder: _Ladder, now: float) -> float:
        """When to stop waiting for more opponents to choose from."""
        if len(ladder.free) >= min(len(ladder.entrants), 3 * ladder.players):
            return now
        first = next(iter(ladder.free))
        if first.free_since is None:
            first.free_since = now
        # One that has been busy for much longer than this one's matches take is not about to come free.
        recently = now - 2 * first.wait
        coming = any(not other.free and other.started_at > recently for other in ladder.entrants.values())
        return first.free_since + first.wait if coming else now

    def _start_one(self, ladder: _Ladder, lobby: MatchStarter, now: float) -> bool:
        first, *others = [(next(iter(e.free)), e) for e in islice(ladder.free, 4 * ladder.players)]
        house = self._house(ladder, lobby)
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
        # Of the rotations of these seats, the one that puts most bots in the seats they have had least.
        rotations = [chosen[first_seat:] + chosen[:first_seat] for first_seat in range(ladder.players)]
        seated = min(
            rotations, key=lambda order: draw() + sum([e.seats[i] for i, (_, e) in enumerate(order)])
        )
        entries, deal = [entry for entry, _ in seated], lobby.settings.deal(ladder.game, ladder.players)
        lobby.start_rated(ladder.game, entries, deal)
        for seat, (entry, entrant) in enumerate(seated):
            entrant.seats[seat] += 1
            if not entry.identity.house:
                # To the back of the line, and among its copies too.
                entrant.started_at, entrant.free_since = now, None
                del entrant.free[entry], ladder.free[entrant]
                if entrant.free:
                    ladder.free[entrant] = None
                self.update(entry)
        return True

    def _needed(self, ladder: _Ladder) -> list[_Entrant]:
        """Where all want a set number of matches: those who would end up alone if they missed the next."""
        if len(ladder.entrants) > 4 * ladder.players:
            return []
        wanted = {e: sum([entry.remaining for entry in e.entries]) for e in ladder.entrants.values()}
        total = sum(wanted.values())
        if total == inf or total % ladder.players:
            return []
        return [entrant for entrant, matches in wanted.items() if matches * ladder.players == total]

    def _house(self, ladder: _Ladder, lobby: MatchStarter) -> list[tuple[QueueEntry, _Entrant]]:
        bots = [(lobby.house_bot(name), entrant) for name, entrant in ladder.house.items()]
        return [(entry, entrant) for entry, entrant in bots if entry and entry.playing < _HOUSE_ROOM]
