"""A private server with its bots' processes. Only the bots that are soon to play are running."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import islice
from math import inf
from pathlib import Path
from typing import NamedTuple

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.notes import MOST_NOTES

from ..process import cores
from ..projects import Program, Supervision, notes_of
from ..server import Limits, Server, Settings, open_server
from ..store import Store
from ..system.logs import warnings_to
from .copies import Copies
from .entrant import Entrant
from .fixtures import Fixture, Instance, News, Rules
from .matchmaker import FixtureMatchmaker
from .shield import pause_all, shield

#: How long a store may refuse to take matches before the run gives up.
STORE_SECONDS = 20.0
_TICK = 0.05
# The bots of this many matches are started ahead of time.
_AHEAD = 500
# A copy that stays without a connection is restarted well within this, and keeps its matches.
_LIMITS = Limits(resume_s=5, note_kib=MOST_NOTES // 2**10)
# A class could otherwise fill its organiser's disk.
_STRANGERS_LIMITS = replace(_LIMITS, note_kib=64)

Tell = Callable[[News], Awaitable[None]]


class Setup(NamedTuple):
    rules: Rules
    logs: Path
    #: How many bots may be running.
    most_bots: int
    #: Matches at once for slow bots. With 0, the arena has one core: see shield.py.
    jobs: int = 0


class Job(NamedTuple):
    #: With none, each bot is only started, to see that it can be.
    fixtures: Sequence[Fixture]
    #: Bots that later jobs will need.
    staying: Collection[Instance] = ()
    #: No match is started this long after the first.
    seconds: float = inf


class Arena:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._news = News()
        self._matchmaker = FixtureMatchmaker(
            setup.rules, setup.jobs, cores(), lambda record: self._news.records.append(record)
        )
        self._entrants: dict[Instance, Entrant] = {}
        self._benched: set[str] = set()
        self._usage = Counter[str]()
        # The longest running first.
        self._running: dict[Entrant, Copies] = {}
        # With no clock: since when each match has been waiting for which move.
        self._open_turns: dict[tuple[str, int], float] = {}
        self._store_failing_since = inf
        self._server: Server
        self._nursery: trio.Nursery

    @asynccontextmanager
    async def open(self, store: Store | None = None) -> AsyncIterator["Arena"]:
        """However the block is left, running matches are aborted, at no cost to any bot, and all bots end."""
        rules = self._setup.rules
        settings = Settings(
            self._matchmaker.game.name,
            rules.players,
            rules.move_ms,
            private=True,
            limits=_STRANGERS_LIMITS if rules.strangers else _LIMITS,
            private_notes=rules.strangers,
            anonymous=rules.anonymous,
            shared_decks=rules.shared_decks,
        )
        with warnings_to(self._say):
            async with trio.open_nursery() as self._nursery:
                async with open_server(store, settings, self._matchmaker) as self._server:
                    yield self
                for copies in self._running.values():
                    copies.leave()

    async def play(self, bots: Mapping[str, Program], job: Job, tell: Tell) -> None:
        """A benched bot's matches are passed over. Raises HostError, or UserError if the store fails."""

        def entrant(instance: Instance) -> Entrant:
            if instance not in self._entrants:
                self._entrants[instance] = Entrant(bots[instance[0]], self._setup.rules.move_ms)
            return self._entrants[instance]

        matchmaker, until = self._matchmaker, inf
        untried = [] if job.fixtures else [entrant((name, 0)) for name in bots]
        staying = {self._entrants.get(instance) for instance in job.staying}
        matchmaker.waiting.extend((each, list(map(entrant, each.instances))) for each in job.fixtures)
        self._pass_over_benched()
        self._server.wake()
        async with trio.open_nursery() as nursery:
            if not self._setup.jobs:
                nursery.start_soon(shield, self._server, matchmaker)
            while untried or matchmaker.waiting or matchmaker.running:
                ahead = islice(matchmaker.waiting, _AHEAD if self._setup.jobs else not matchmaker.running)
                self._start_bots([[each] for each in untried] or (seats for _, seats in ahead), staying)
                await trio.sleep(_TICK if self._setup.jobs or matchmaker.running else _TICK / 5)
                for each in (each for each in untried if each.entries):
                    notes = (notes_of(copy.process) for copy in each.copies if copy.process)
                    self._news.started[each.name] = next(notes, [])
                self._watch(now := trio.current_time())
                untried = [each for each in untried if not (each.entries or each.name in self._benched)]
                if matchmaker.running or self._news.records:
                    until = min(until, now + job.seconds)
                if now > until:
                    matchmaker.waiting.clear()
                await self._tell(tell)
            nursery.cancel_scope.cancel()
        if not self._setup.jobs:
            # Another arena may have the core next.
            pause_all(self._running)
        await self._tell(tell)

    async def _tell(self, tell: Tell) -> None:
        if self._news != News():
            news, self._news = self._news, News()
            await tell(news)

    def _say(self, text: str) -> None:
        self._news.said.append(text)

    def _start_bots(self, tables: Iterable[Sequence[Entrant]], staying: Collection[Entrant | None]) -> None:
        """Those of the first tables, a few at a time. Bots that are not needed make room."""
        setup, running = self._setup, self._running
        wanted = dict.fromkeys(each for seats, _ in self._matchmaker.running.values() for each in seats)
        for seats in tables:
            if wanted and len({*wanted, *seats}) > setup.most_bots:
                break
            wanted.update(dict.fromkeys(seats))
        starting = sum(copies.starting for copies in running.values())
        for entrant in (each for each in wanted if each not in running):
            if len(running) >= setup.most_bots:
                idle = (each for each in running if each not in wanted)
                if leaving := min(idle, key=staying.__contains__, default=None):
                    running[leaving].leave()
                    return
            if (starting := starting + 1) > max(8, 2 * cores()):
                return
            grace = starting / cores() / 2 * bool(setup.jobs)
            supervision = Supervision(setup.rules.start_seconds, grace, logs=setup.logs, keeps_matches=True)
            if entrant.program.remote:
                unclocked = not setup.rules.clock_for_all
                supervision = replace(supervision, keeps_matches=False, blameless=True, unclocked=unclocked)
            self._matchmaker.entrants.add(entrant)
            running[entrant] = Copies(entrant, self._server, self._nursery, supervision, self._say)

    def _watch(self, now: float) -> None:
        status = self._server.status()
        self._news.usage += (usage := Counter(status.usage)) - self._usage
        self._usage = usage
        if self._setup.jobs and self._matchmaker.observe(self._server.running):
            self._server.wake()
        trouble = status.store_trouble
        self._store_failing_since = min(self._store_failing_since, now) if trouble else inf
        if now > self._store_failing_since + STORE_SECONDS:
            raise UserError(f"the run has stopped, because matches can't be stored: {trouble}")
        if not self._setup.rules.move_ms:
            self._watch_open_turns(now)
        for entrant, copies in list(self._running.items()):
            while entrant.struck:
                self._news.strikes.append((entrant.name, copies.with_stderr(entrant.struck.pop(0))))
            if (reason := copies.check()) and entrant.name not in self._benched:
                self._benched.add(entrant.name)
                self._news.benched[entrant.name] = reason
                self._pass_over_benched()
            if not entrant.copies:
                del self._running[entrant]
                self._matchmaker.entrants.remove(entrant)

    def _pass_over_benched(self) -> None:
        waiting = self._matchmaker.waiting
        if self._benched:
            left = [each for each in waiting if self._benched.isdisjoint(each[0].seats)]
            waiting.clear()
            waiting.extend(left)
            self._server.wake()

    def _watch_open_turns(self, now: float) -> None:
        """With no clock a bot may think for ever, once it has shown that it can move at all."""
        patience, running = self._setup.rules.start_seconds, self._server.running()
        self._open_turns = {m.open_turn: self._open_turns.get(m.open_turn, now) for m in running}
        seats = {match.match: self._matchmaker.running.get(match.match, ((), ()))[0] for match in running}
        for match in running:
            if seats[match.match] and now > self._open_turns[match.open_turn] + patience:
                entrant = seats[match.match][match.seat]
                theirs = (m for m in running if entrant in seats[m.match])
                if (
                    entrant.program.remote
                    or entrant.has_moved
                    or any(m.made[seats[m.match].index(entrant)] for m in theirs)
                ):
                    self._say(f"Still waiting for {entrant.name} to move. There is no clock.")
                    self._open_turns[match.open_turn] = now + 10 * patience
                else:
                    entrant.bench(f"it never moves: its first turn had no answer in {patience:g} seconds.")
