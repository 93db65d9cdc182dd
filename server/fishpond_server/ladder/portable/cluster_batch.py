"""What a ladder or a duel takes for a Batch under `--cluster`. It plays its fixtures as portable batches."""

from collections import deque
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, closing
from functools import partial
from hashlib import sha256
from itertools import islice

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Record

from ...launch import HostError, Program
from ...launch.output import Log
from ...launch.supervisor import log_path
from ...store import Store
from ..batch import Batch, Display, Say, open_batch
from ..config import LadderConfig
from ..entrant import Entrant
from ..matchmaker import Fixture
from ..results import Benched
from .child import Died
from .grouping import MOST_BOTS, in_batches
from .packing import pack_program
from .plan import PackedBot, Plan, PlannedMatch, Played
from .playing import play_plan
from .runners import Runner, open_runner

# Fixtures are cut into batches this many at a time. A batch has between these numbers of them.
_WINDOW = 50_000
_MATCHES = (50, 1000)
_TRIES = 6
_TICK = 0.05


class ClusterBatch:
    """It has the methods of Batch. A bot's processes last for one portable batch."""

    def __init__(
        self, runner: Runner, store: Store | None, game: str, players: int, config: LadderConfig, say: Say
    ) -> None:
        self.on_tick: Callable[[], None] = lambda: None
        self.entrants: list[Entrant] = []
        self._runner = runner
        self._store = store
        self._config = config
        self._say = say
        self._plan = Plan(
            game, players, config.move_ms, (), (), config.confinement, config.anonymous, config.start_seconds
        )
        self._packed: dict[Program, PackedBot] = {}
        self._files: dict[str, bytes] = {}
        self._started: set[Program] = set()
        self._running = 0
        self._writing = trio.CapacityLimiter(1)

    @property
    def active(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if not entrant.fault]

    @property
    def benched(self) -> list[Benched]:
        by_name = {bot.name: bot for bot in self.entrants if bot.fault}
        return [Benched(name, bot.program.version, bot.fault or "") for name, bot in by_name.items()]

    @property
    def starting(self) -> list[str]:
        return [entrant.name for entrant in self.active if entrant.program not in self._started]

    def enter(self, programs: Sequence[Program]) -> list[Entrant]:
        entrants = [Entrant(program, self._config.move_ms) for program in programs]
        self.entrants += entrants
        for entrant in entrants:
            try:
                if entrant.program not in self._packed:
                    self._packed[entrant.program] = self._pack(entrant.program)
            except UserError as error:
                self._bench(entrant, f"it can't be sent to the cluster: {error}")
        return entrants

    async def wait_for_bots(self, among: Collection[Entrant] = ()) -> None:
        """Each is started once, so that a broken one is benched before the schedule is made."""
        new = [bot for bot in among or self.entrants if not bot.fault and bot.program not in self._started]
        size = min(MOST_BOTS, len(new) // self._runner.room + 1)
        async with trio.open_nursery() as nursery:
            for start in range(0, len(new), size):
                nursery.start_soon(self._run, new[start : start + size], ())
            while nursery.child_tasks:
                await self._tick()
        self._started.update(bot.program for bot in new)

    async def play(
        self,
        fixtures: Iterable[Fixture],
        on_result: Callable[[Fixture, Record], None],
        among: Collection[Entrant] = (),
    ) -> None:
        bots = [bot for bot in among or self.entrants if not bot.fault]
        upcoming, unplayed = self._batches(iter(fixtures)), deque[Sequence[Fixture]]()

        async def play_one(some: Sequence[Fixture]) -> None:
            try:
                records = await self._run(list(dict.fromkeys(b for each in some for b in each.seats)), some)
            finally:
                self._running -= 1
            if left := [fixture for fixture in some if fixture.number not in records]:
                # Slow bots: what is left is cut into batches of the size that they got through.
                size = len(records) or len(left)
                unplayed.extend(left[start : start + size] for start in range(0, len(left), size))
            for fixture in some:
                if fixture.number in records:
                    on_result(fixture, records[fixture.number])

        async with trio.open_nursery() as nursery:
            while not any(bot.fault for bot in bots):
                if self._running >= self._runner.room:
                    await self._tick()
                elif some := unplayed.popleft() if unplayed else next(upcoming, None):
                    self._running += 1
                    nursery.start_soon(play_one, some)
                elif nursery.child_tasks:
                    await self._tick()
                else:
                    break

    async def dismiss(self, entrants: Collection[Entrant]) -> None:
        self.entrants = [entrant for entrant in self.entrants if entrant.fault or entrant not in entrants]

    def show_starting(self, display: Display) -> None:
        bots = len(self.active)
        display.show("Waiting for the cluster to start the bots", bots - len(self.starting), bots)

    def _pack(self, program: Program) -> PackedBot:
        if program.house:
            return PackedBot(program.name, program.version, house=program.run[0], env=program.env)
        data = pack_program(program)
        self._files[digest := sha256(data).hexdigest()] = data
        return PackedBot(program.name, program.version, digest, "bot.zip", env=program.env)

    def _batches(self, fixtures: Iterator[Fixture]) -> Iterator[list[Fixture]]:
        # Few bots fit in any batch. Their first batches are short, so that a duel can end early.
        size = 2 * self._runner.room * _MATCHES[0] if len(self.active) <= MOST_BOTS else _WINDOW
        while window := list(islice(fixtures, size)):
            size = min(2 * size, _WINDOW)
            most = min(max(len(window) // (2 * self._runner.room), _MATCHES[0]), _MATCHES[1])
            for positions in in_batches([fixture.seats for fixture in window], most):
                yield [window[position] for position in positions]

    async def _run(self, bots: Sequence[Entrant], fixtures: Sequence[Fixture]) -> dict[int, Record]:
        matches = [PlannedMatch(n, list(map(bots.index, seats)), deal) for n, seats, deal in fixtures]
        plan = self._plan._replace(bots=[self._packed[bot.program] for bot in bots], matches=matches)
        played = await self._play_plan(plan)
        if self._store and played.records:
            records = list(played.records.values())
            await trio.to_thread.run_sync(self._store.add, records, limiter=self._writing)
        for bot in bots:
            with closing(Log(log_path(self._config.logs, bot.name))) as log:
                if bot.name in played.logs:
                    log.write(played.logs[bot.name])
            if bot.name in played.benched:
                self._bench(bot, played.benched[bot.name])
        return dict(played.records)

    async def _play_plan(self, plan: Plan) -> Played:
        """A machine's failure costs no bot anything: the batch is played again."""

        async def fetch(digest: str) -> bytes:
            return self._files[digest]

        for tried in range(_TRIES):
            await trio.sleep(2**tried - 1)
            try:
                return await self._runner.run(partial(play_plan, plan), plan.bots, fetch)
            except (HostError, Died) as error:
                cause = str(error)
                self._say(f"A batch was not played: {cause.splitlines()[0]}")
        raise UserError(f"the run has stopped, because a batch failed {_TRIES} times: {cause}")

    def _bench(self, entrant: Entrant, reason: str) -> None:
        if not entrant.fault:
            entrant.bench(reason)
            self._say(f"{entrant.name} is benched: {reason.splitlines()[0]}")

    async def _tick(self) -> None:
        await trio.sleep(_TICK)
        self.on_tick()


AnyBatch = Batch | ClusterBatch


@asynccontextmanager
async def open_any_batch(
    store: Store | None, game: str, players: int, config: LadderConfig, say: Say
) -> AsyncIterator[AnyBatch]:
    """As `open_batch`, but on the cluster if `config` names one."""
    if config.cluster is None:
        async with open_batch(store, game, players, config, say) as batch:
            yield batch
    else:
        async with open_runner(config.cluster) as runner:
            yield ClusterBatch(runner, store, game, players, config, say)
