"""A batch of matches: supervised bots on a private server, playing one game at one table size."""

from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Protocol

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Record

from ..launch import Program
from ..launch.supervisor import Supervision, log_path
from ..logs import warnings_to
from ..server import Limits, Server, Settings, open_server
from ..store import Store
from ..system.signals import stop_or_hang_up
from .config import LadderConfig, cores
from .copies import EXIT_WAIT, Copies
from .entrant import Entrant
from .matchmaker import Fixture, FixtureMatchmaker
from .results import Benched

#: How long a store may refuse to take matches before the run gives up.
STORE_SECONDS = 20.0
_TICK = 0.05
# A copy that stays without a connection is restarted well within this, and keeps its matches.
_LIMITS = Limits(resume_s=5)

Say = Callable[[str], None]


class Display(Protocol):
    def say(self, text: str) -> None: ...

    def show(self, text: str, done: int, total: int) -> None: ...


class Batch:
    def __init__(
        self,
        server: Server,
        matchmaker: FixtureMatchmaker,
        nursery: trio.Nursery,
        config: LadderConfig,
        say: Say,
    ) -> None:
        #: Called many times a second, to show progress.
        self.on_tick: Callable[[], None] = lambda: None
        self._matchmaker = matchmaker
        self._server = server
        self._nursery = nursery
        self._config = config
        self._say = say
        self._bots: list[Copies] = []
        # With no clock: since when each match has been waiting for which move.
        self._open_turns: dict[tuple[str, int], float] = {}
        self._store_worked_at = self._ticked_at = trio.current_time()

    @property
    def entrants(self) -> list[Entrant]:
        return [each.entrant for each in self._bots]

    @property
    def active(self) -> list[Entrant]:
        return [each.entrant for each in self._bots if each.reason is None]

    @property
    def benched(self) -> list[Benched]:
        """One for each name."""
        return list(
            {
                each.entrant.name: Benched(each.entrant.name, each.entrant.program.version, each.reason)
                for each in self._bots
                if each.reason
            }.values()
        )

    @property
    def starting(self) -> list[str]:
        return [entrant.name for entrant in self.active if not entrant.entries]

    def enter(self, programs: Sequence[Program]) -> list[Entrant]:
        config = self._config
        grace = (len(self._bots) + len(programs)) / cores() / 2
        supervision = Supervision(
            config.start_seconds, grace, logs=config.logs, secrets=config.secrets, keeps_matches=True
        )
        # House bots are confined too, and nothing gets past by having been left out earlier.
        programs = [
            p if p.confinement.sandbox else replace(p, confinement=config.confinement) for p in programs
        ]
        entrants = [Entrant(program, config.move_ms) for program in programs]
        for entrant in entrants:
            self._matchmaker.entrants.append(entrant)
            self._bots.append(Copies(entrant, self._server, self._nursery, supervision, self._say))
        return entrants

    async def wait_for_bots(self, among: Collection[Entrant] = ()) -> None:
        """Wait until every bot, or each of these, has queued or been benched."""
        arrived: set[Entrant] = set()
        while True:
            awaited = self._active_among(among)
            arrived.update(entrant for entrant in awaited if entrant.entries)
            if arrived.issuperset(awaited):
                return
            await self._tick()

    async def play(
        self,
        fixtures: Iterable[Fixture],
        on_result: Callable[[Fixture, Record], None],
        among: Collection[Entrant] = (),
        until: float = inf,
    ) -> None:
        """Until all are played and stored. If a bot is benched, those that have not started are dropped.

        So they are at the time `until`. Several calls may run at once, if each says which bots it is `among`.
        """
        active = len(self._active_among(among))
        schedule = self._matchmaker.load(fixtures, on_result)
        self._server.wake()
        while not schedule.finished:
            await self._tick()
            if len(self._active_among(among)) < active or trio.current_time() > until:
                schedule.halt()

    async def dismiss(self, entrants: Collection[Entrant]) -> None:
        """End bots that have no more to play, and forget those that were not benched."""
        leaving = [each for each in self._bots if each.entrant in entrants]
        async with trio.open_nursery() as nursery:
            for copies in leaving:
                nursery.start_soon(copies.dismiss)
        for copies in leaving:
            self._matchmaker.entrants.remove(copies.entrant)
            copies.check()
            if copies.reason is None:
                self._bots.remove(copies)

    def open_turns(self) -> dict[tuple[str, int], list[Entrant]]:
        """By match and turn: the bots at that table, starting with the one that is to move."""
        tables = ((match, self._matchmaker.seats_of(match.match)) for match in self._server.running())
        return {(m.match, m.turn): [*seats[m.seat :], *seats[: m.seat]] for m, seats in tables if seats}

    def show_starting(self, display: Display) -> None:
        late, bots = self.starting, len(self.active)
        display.show(f"Waiting for {', '.join(late[:3])}{', ...' * (len(late) > 3)}", bots - len(late), bots)

    def _active_among(self, among: Collection[Entrant]) -> list[Entrant]:
        return [entrant for entrant in self.active if not among or entrant in among]

    async def _tick(self) -> None:
        await trio.sleep(_TICK)
        now = trio.current_time()
        if now < self._ticked_at + _TICK / 2:
            # Another task has just done the rest.
            return
        self._ticked_at = now
        self._watch_store(now)
        if not self._config.move_ms:
            self._watch_open_turns(now)
        for copies in self._bots:
            copies.check()
        self.on_tick()

    def _watch_store(self, now: float) -> None:
        trouble = self._server.status().store_trouble
        if not trouble:
            self._store_worked_at = now
        elif now > self._store_worked_at + STORE_SECONDS:
            raise UserError(f"the run has stopped, because matches can't be stored: {trouble}")

    def _watch_open_turns(self, now: float) -> None:
        """With no clock a bot may think for ever, once it has shown that it can move at all."""
        patience = self._config.start_seconds
        running = self._server.running()
        self._open_turns = {(m.match, m.turn): self._open_turns.get((m.match, m.turn), now) for m in running}
        seats = {match.match: self._matchmaker.seats_of(match.match) for match in running}
        for match in running:
            if seats[match.match] and now > self._open_turns[match.match, match.turn] + patience:
                entrant = seats[match.match][match.seat]
                theirs = (m for m in running if entrant in seats[m.match])
                if entrant.has_moved or any(m.made[seats[m.match].index(entrant)] for m in theirs):
                    self._say(f"Still waiting for {entrant.name} to move. There is no clock.")
                    self._open_turns[match.match, match.turn] = now + 10 * patience
                else:
                    entrant.bench(f"it never moves: its first turn had no answer in {patience:g} seconds.")

    async def _wait_for_exits(self) -> None:
        with trio.move_on_after(EXIT_WAIT):
            await self._server.wait_until(lambda: not any(each.running for each in self._bots))


@asynccontextmanager
async def open_batch(
    store: Store | None, game: str, players: int, config: LadderConfig, say: Say
) -> AsyncIterator[Batch]:
    """However the block is left, running matches are aborted, at no cost to any bot, and all bots end."""
    matchmaker = FixtureMatchmaker(game, players, config.jobs, cores())
    settings = Settings(
        game,
        players,
        config.move_ms,
        private=True,
        limits=_LIMITS,
        anonymous=config.anonymous,
        shared_decks=bool(config.against),
    )
    with warnings_to(say):
        async with trio.open_nursery() as nursery:
            async with open_server(store, settings, matchmaker) as server:
                batch = Batch(server, matchmaker, nursery, config, say)
                yield batch
            await batch._wait_for_exits()
            nursery.cancel_scope.cancel()


class Interruption:
    """The signal that cut a block short, if one did."""

    signal: int | None = None


@asynccontextmanager
async def until_signal() -> AsyncIterator[Interruption]:
    """Ctrl-C, SIGTERM or SIGHUP leaves the block as if it had ended."""
    interruption = Interruption()
    with trio.open_signal_receiver(*stop_or_hang_up()) as signals:
        async with trio.open_nursery() as nursery:

            async def listen() -> None:
                # Later signals are taken too, so that none cuts the clean-up short.
                async for number in signals:
                    interruption.signal = interruption.signal or number
                    block.cancel()

            with trio.CancelScope() as block:
                nursery.start_soon(listen)
                yield interruption
            nursery.cancel_scope.cancel()


def show_matches(display: Display, game: str, players: int, played: int, total: int) -> None:
    display.show(f"{game} for {players}: {played:,} of {total:,} matches", played, total)


def clear_logs(folder: Path, programs: Iterable[Program]) -> None:
    """A log tells of the latest run alone."""
    for program in programs:
        with suppress(OSError):
            log_path(folder, program.name).unlink()
