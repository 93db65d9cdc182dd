"""A private server with supervised bots on it, playing one game at one table size."""

import logging
import signal
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Protocol

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.record import Record

from .. import lobby
from ..launch import Program
from ..match import Match
from ..server import Server, open_server
from ..session import Session
from ..store import Store
from .dealer import Dealer, Fixture
from .entrant import Entrant
from .entries import Benched
from .settings import Settings, cores
from .supervisor import LOST_SECONDS, Supervisor, Terms

#: How long a store may refuse to take matches before the run gives up.
STORE_SECONDS = 20.0
_TICK = 0.05
# Seconds for bots to read their last `end` and exit by themselves.
_FAREWELL = 0.5


class Display(Protocol):
    def say(self, text: str) -> None: ...

    def show(self, text: str, done: int, total: int) -> None: ...


class Arena:
    def __init__(
        self, server: Server, dealer: Dealer, nursery: trio.Nursery, move_ms: int, terms: Terms
    ) -> None:
        #: Called many times a second, to show progress.
        self.on_tick: Callable[[], None] = lambda: None
        self.dealer = dealer
        self._server = server
        self._nursery = nursery
        self._move_ms = move_ms
        self._terms = terms
        self._cores = cores()
        self._supervisors: list[Supervisor] = []
        self._lost: dict[Session, float] = {}
        # With no clock: since when each match has been waiting for which move.
        self._open_turns: dict[tuple[Match, int], float] = {}
        self._store_worked_at = trio.current_time()

    @property
    def active(self) -> list[Entrant]:
        return [each.entrant for each in self._supervisors if each.reason is None]

    @property
    def benched(self) -> list[Benched]:
        return [
            Benched(each.entrant.name, each.entrant.program.version, each.reason)
            for each in self._supervisors
            if each.reason
        ]

    @property
    def starting(self) -> list[str]:
        return [entrant.name for entrant in self.active if not entrant.sessions]

    def enter(self, program: Program) -> Entrant:
        entrant = self.dealer.entrants[program.name.lower()] = Entrant(program, self._move_ms)
        self._supervisors.append(Supervisor(entrant, self._server, self._nursery, self._terms))
        return entrant

    async def assemble(self) -> None:
        """Wait until every bot has queued or been benched."""
        arrived: set[str] = set()
        while True:
            arrived.update(entrant.name for entrant in self.active if entrant.sessions)
            if arrived.issuperset(self.starting):
                return
            await self._tick()

    async def play(self, fixtures: Iterable[Fixture], on_result: Callable[[Fixture, Record], None]) -> None:
        """Until all are played and stored. If a bot is benched, those that have not started are dropped."""
        active = len(self.active)
        self.dealer.load(fixtures, on_result)
        self._server.settle()
        while not self.dealer.idle:
            await self._tick()
            if len(self.active) < active:
                self.dealer.halt()

    async def _tick(self) -> None:
        await trio.sleep(_TICK)
        now = trio.current_time()
        self._watch_store(now)
        self._drop_lost(now)
        if not self._move_ms:
            self._watch_open_turns(now)
        for supervisor in self._supervisors:
            supervisor.check(now, len(self._supervisors) / self._cores / 2)
        self.on_tick()

    def _watch_store(self, now: float) -> None:
        trouble = self._server.lobby.recorder.trouble
        if not trouble:
            self._store_worked_at = now
        elif now > self._store_worked_at + STORE_SECONDS:
            raise UserError(f"the run has stopped, because matches can't be stored: {trouble}")

    def _drop_lost(self, now: float) -> None:
        """A bot that connects afresh has left its old seats for good."""
        while self.dealer.lost:
            self._lost.setdefault(self.dealer.lost.pop(), now)
        for session, since in list(self._lost.items()):
            if session.connection is not None:
                del self._lost[session]
            elif now > since + 2 * LOST_SECONDS:
                del self._lost[session]
                self._server.lobby.expel(session)
                self._server.settle()

    def _watch_open_turns(self, now: float) -> None:
        """With no clock a bot may think for ever, once it has shown that it can move at all."""
        patience = self._terms.start_seconds
        turns = [(match, match.turn) for match in self._server.lobby.running.values()]
        self._open_turns = {turn: self._open_turns.get(turn, now) for turn in turns}
        for turn, since in self._open_turns.items():
            mover = turn[0].mover
            if mover and now > since + patience:
                entrant = self.dealer.entrants[mover.key]
                if entrant.has_moved or mover.moved_at:
                    self._terms.say(f"Still waiting for {mover.name} to move. There is no clock.")
                    self._open_turns[turn] = now + 10 * patience
                else:
                    entrant.bench(f"it never moves: its first turn had no answer in {patience:g} seconds.")

    async def _see_off(self) -> None:
        with trio.move_on_after(_FAREWELL):
            await self._server.wait_until(lambda: not any(each.running for each in self._supervisors))


@asynccontextmanager
async def open_arena(
    store: Store | None, game: str, players: int, settings: Settings, terms: Terms
) -> AsyncIterator[Arena]:
    """However the block is left, running matches are aborted, at no cost to any bot, and all bots end."""
    dealer = Dealer(game, players, settings.move_ms, settings.jobs, cores())
    rules = lobby.Settings(game, players, settings.move_ms, private=True)
    with _warnings_to(terms.say):
        async with trio.open_nursery() as nursery:
            async with open_server(store, rules, dealer) as server:
                arena = Arena(server, dealer, nursery, settings.move_ms, terms)
                yield arena
            await arena._see_off()
            nursery.cancel_scope.cancel()


class Interruption:
    """The signal that cut a block short, if one did."""

    signal: int | None = None


@asynccontextmanager
async def until_signal() -> AsyncIterator[Interruption]:
    """Ctrl-C, SIGTERM or SIGHUP leaves the block as if it had ended."""
    interruption = Interruption()
    # Under nohup the run is meant to outlast its terminal.
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, *hang_up) as signals:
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


@contextmanager
def _warnings_to(say: Callable[[str], None]) -> Iterator[None]:
    class Sayer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            for line in self.format(record).splitlines():
                say(line)

    log, handler = logging.getLogger("fishpond"), Sayer(logging.WARNING)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
