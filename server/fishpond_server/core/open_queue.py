"""The matchmaker of an open server: mixed opponents, balanced seats, and house bots to fill the table."""

from collections.abc import Mapping, Sequence
from itertools import islice
from math import inf
from random import Random
from typing import Any

from fishpond_protocol.game.record import Record
from fishpond_protocol.game.ruleset import Ruleset

from .fair_share import Entrant, FairShare
from .matchmaking import Matchmaker, MatchStarter
from .queue_entry import QueueEntry

# Bots that end a match together would be paired again for ever. So a bot waits for others to come free,
# for as long as its last match took, and at most this many seconds.
_LONGEST_WAIT = 1.0
# A house bot takes this many rated matches at once, whatever it asked for: most wait on their other seats.
_HOUSE_ROOM = 2048
# The most tables that a ladder tries to fill before the sockets are served again.
_BURST = 32
# Seconds before another try for those who could not be seated, since time alone can change that.
_RETRY = 0.25


class _Queued(Entrant):
    def __init__(self, players: int, house: bool = False) -> None:
        super().__init__(house)
        #: Its copies that have room, longest waiting first.
        self.free: dict[QueueEntry, None] = {}
        #: How often it has had each seat.
        self.seats = [0] * players
        self.free_since: float | None = None
        self.started_at = -inf
        self.wait = 0.05
        #: It has room, but no table could be found for it at the last try.
        self.blocked = False


_Seat = tuple[QueueEntry, _Queued]


class _Ladder:
    def __init__(self, game: Ruleset[Any], players: int, house: Mapping[str, str]) -> None:
        self.game = game
        self.players = players
        self.entrants: dict[str, _Queued] = {}
        #: The entrants with room, longest waiting first.
        self.free: dict[_Queued, None] = {}
        #: Those taken out of that line for a moment, so that they don't keep others waiting, and until when.
        self.set_aside: list[_Queued] = []
        self.set_aside_until = inf
        able = [name for name, bot in house.items() if bot in game.house_bots]
        self.house = {name: _Queued(players, True) for name in able[: max(len(game.house_bots), players - 1)]}
        self.share = FairShare(players, self.entrants.values())


class OpenQueue(Matchmaker):
    def __init__(self, dice: Random, house: Mapping[str, str]) -> None:
        """The dice are for pairings alone, never for decks."""
        self._house_names = house
        self._ladders: dict[tuple[str, int], _Ladder] = {}
        self._places: dict[QueueEntry, _Ladder] = {}
        self._running: dict[str, list[_Queued]] = {}
        self._dice = dice

    def update(self, entry: QueueEntry) -> None:
        if entry.identity.house or entry.request is None:
            return
        key, remaining = (entry.request.game.name, entry.request.players), entry.remaining
        ladder = self._places.get(entry)
        if ladder and not (remaining and key == (ladder.game.name, ladder.players)):
            del self._places[entry]
            self._place(ladder, entry, stays=False)
        if remaining:
            if key not in self._ladders:
                self._ladders[key] = _Ladder(entry.request.game, key[1], self._house_names)
            self._places[entry] = self._ladders[key]
            self._place(self._ladders[key], entry, stays=True)

    def finished(self, record: Record, made: Sequence[int], seconds: float) -> None:
        ladder, table = self._ladders[record.game, len(record.names)], self._running.pop(record.match)
        ladder.share.finish(record.match, table, seconds)
        for name, entrant in zip(record.names, table, strict=True):
            entrant.wait, entrant.blocked = min(_LONGEST_WAIT, seconds), False
            if not (entrant.entries or entrant.opponents or entrant.house):
                del ladder.entrants[name.lower()]

    def start_matches(self, lobby: MatchStarter, now: float) -> float:
        wake = inf
        for ladder in self._ladders.values():
            if now >= ladder.set_aside_until:
                ladder.free.update({entrant: None for entrant in ladder.set_aside if entrant.free})
                ladder.set_aside, ladder.set_aside_until = [], inf
            if ladder.free:
                due = self._wait_until(ladder, now)
                wake = min(wake, due if due > now else self._fill_tables(ladder, lobby, now))
            wake = min(wake, ladder.set_aside_until)
        return wake

    def _place(self, ladder: _Ladder, entry: QueueEntry, stays: bool) -> None:
        entrant = ladder.entrants.get(entry.identity.key)
        if entrant is None:
            entrant = ladder.entrants[entry.identity.key] = _Queued(ladder.players)
        (entrant.entries.add if stays else entrant.entries.discard)(entry)
        if stays and entry.room:
            entrant.free[entry] = ladder.free[entrant] = None
            return
        entrant.free.pop(entry, None)
        if not entrant.free:
            ladder.free.pop(entrant, None)
            entrant.free_since = None
        # A name with open matches is kept, so that a new session does not clear its limits.
        if not (entrant.entries or entrant.opponents):
            del ladder.entrants[entry.identity.key]

    def _wait_until(self, ladder: _Ladder, now: float) -> float:
        """When to stop waiting for more opponents to choose from."""
        if len(ladder.free) >= min(len(ladder.entrants), 3 * ladder.players):
            return now
        first = next((entrant for entrant in ladder.free if not entrant.blocked), None)
        if first is None:
            return now
        if first.free_since is None:
            first.free_since = now
        # One that has been busy for much longer than this one's matches take is not about to come free.
        recently = now - 2 * first.wait
        coming = any(
            other.entries and not other.free and other.started_at > recently
            for other in ladder.entrants.values()
        )
        return first.free_since + first.wait if coming else now

    def _fill_tables(self, ladder: _Ladder, lobby: MatchStarter, now: float) -> float:
        """Returns when to try again."""
        house = self._house(ladder, lobby) if lobby.has_house else []
        # Each entrant's copy that may play, if it has one.
        ready: dict[_Queued, QueueEntry | None] = {}
        failures = 0
        for _ in range(_BURST):
            if not lobby.can_start or not ladder.free or len(ladder.free) + len(house) < ladder.players:
                return inf
            if failures >= min(len(ladder.free), _BURST // 2):
                return now + _RETRY
            first = next(iter(ladder.free))
            table = self._table_for(ladder, house, ready, lobby, now)
            if table is None:
                first.blocked = True
                del ladder.free[first]
                if ready[first] is None or (
                    len(ladder.free) >= 2 * ladder.players and first in ladder.share.slow
                ):
                    ladder.set_aside.append(first)
                    ladder.set_aside_until = min(ladder.set_aside_until, now + _RETRY)
                else:
                    failures += 1
                    ladder.free[first] = None
            else:
                self._start(ladder, table, lobby, now)
                for entry, entrant in table:
                    if not entrant.house and (
                        ready[entrant] not in entrant.free or entry.pace.silent or len(entrant.free) > 1
                    ):
                        del ready[entrant]
        return now

    def _table_for(
        self,
        ladder: _Ladder,
        house: list[_Seat],
        ready: dict[_Queued, QueueEntry | None],
        lobby: MatchStarter,
        now: float,
    ) -> list[_Seat] | None:
        """A table for the one who has waited longest, from among those next in line and the house."""
        line: list[_Seat] = []
        for entrant in islice(ladder.free, 4 * ladder.players):
            if entrant not in ready:
                ready[entrant] = _ready_copy(entrant, lobby, now)
            if entry := ready[entrant]:
                line.append((entry, entrant))
            elif not line:
                return None
        if not house and (needed := self._needed(ladder)):
            required = [seat for seat in line if seat[1] in needed]
            rest = [seat for seat in line if seat[1] not in needed]
            return (
                self._complete(ladder, required, rest, [], lobby, now)
                if len(required) == len(needed)
                else None
            )
        first, *others = line
        table = self._complete(ladder, [first], others.copy(), house.copy(), lobby, now)
        if table is None and ladder.players > 2:
            # A slow bot may have been let in at a table that could not then be filled.
            others = [seat for seat in others if not seat[1].holds_up(first[1])]
            table = self._complete(ladder, [first], others, house.copy(), lobby, now)
        return table

    def _complete(
        self,
        ladder: _Ladder,
        required: list[_Seat],
        others: list[_Seat],
        house: list[_Seat],
        lobby: MatchStarter,
        now: float,
    ) -> list[_Seat] | None:
        table, entrants, draw = required[:1], [required[0][1]], self._dice.random
        while len(table) < ladder.players:
            if len(table) < len(required):
                seat = required[len(table)]
            elif pool := others if others and (not house or draw() < 0.5) else house:
                seat = pool.pop(int(draw() * len(pool)))
            else:
                return None
            if ladder.share.allows([*entrants, seat[1]], lobby, now):
                table.append(seat)
                entrants.append(seat[1])
            elif len(table) < len(required):
                return None
        return table

    def _start(self, ladder: _Ladder, table: list[_Seat], lobby: MatchStarter, now: float) -> None:
        # Of the rotations of these seats, the one that puts most bots in the seats they have had least.
        rotations, draw = (
            [table[first:] + table[:first] for first in range(ladder.players)],
            self._dice.random,
        )
        seated = min(
            rotations, key=lambda order: draw() + sum([e.seats[i] for i, (_, e) in enumerate(order)])
        )
        deal = lobby.settings.deal(ladder.game, ladder.players)
        match = lobby.start_rated(ladder.game, [entry for entry, _ in seated], deal)
        self._running[match] = entrants = [entrant for _, entrant in seated]
        ladder.share.start(match, entrants, now)
        for seat, (entry, entrant) in enumerate(seated):
            entrant.seats[seat] += 1
            if not entrant.house:
                entry.pace.trial_at = inf
                # To the back of the line, and among its copies too.
                entrant.started_at, entrant.free_since, entrant.blocked = now, None, False
                del entrant.free[entry], ladder.free[entrant]
                if entrant.free:
                    ladder.free[entrant] = None
                self.update(entry)

    def _needed(self, ladder: _Ladder) -> list[_Queued]:
        """Where all want a set number of matches: those who would end up alone if they missed the next."""
        if len(ladder.entrants) > 4 * ladder.players:
            return []
        wanted = {e: sum([entry.remaining for entry in e.entries]) for e in ladder.entrants.values()}
        total = sum(wanted.values())
        if total == inf or total % ladder.players:
            return []
        # Nobody is kept waiting for one that is slow or silent.
        return [
            entrant
            for entrant, matches in wanted.items()
            if matches * ladder.players == total
            and not any(entry.pace.silent for entry in entrant.entries)
            and not (entrant.known and any(other.known and entrant.holds_up(other) for other in wanted))
        ]

    def _house(self, ladder: _Ladder, lobby: MatchStarter) -> list[_Seat]:
        bots = [(lobby.house_bot(name), entrant) for name, entrant in ladder.house.items()]
        return [(entry, entrant) for entry, entrant in bots if entry and entry.playing < _HOUSE_ROOM]


def _ready_copy(entrant: _Queued, lobby: MatchStarter, now: float) -> QueueEntry | None:
    for entry in islice(entrant.free, 8):
        on_trial = entry.pace.trial_at <= now and not entry.playing
        if (on_trial or not entry.pace.silent) and entrant.measure(entry, lobby):
            return entry
    # Let the copies behind these have their chance.
    for entry in list(islice(entrant.free, 8)):
        entrant.free[entry] = entrant.free.pop(entry)
    return None
