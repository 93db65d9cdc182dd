"""The runner, through which every ladder, gauntlet and duel plays.

It decides where each fixture is played, and by which process of each bot. `end` shows the deck, so no
process is dealt one that it has met, unless it is a house bot's, which keeps nothing between matches.
"""

import random
from collections import Counter, defaultdict
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Iterable,
    Mapping,
    Sequence,
)
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from math import inf
from pathlib import Path
from typing import NamedTuple, Protocol

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Record
from fishpond_protocol.wording import counted

from ..process import Log, cores
from ..projects import Program
from ..store import Store, StoreError
from ..system.child import GRACE, Died, OnDemand
from ..system.errors import HostError
from . import arena
from .arena import Arena, Job, Setup, Tell
from .entrant import FORGIVEN, STRIKES
from .fixtures import Fixture, Instance, News, Rules, in_blocks
from .remote import BOTS_AT_ONCE, SECONDS_AT_ONCE, LocalPool, Packed, Pool, play_jobs, play_once

#: How many bots run at once on this machine, however many have entered. A core has at least the second.
MOST_BOTS, _FEWEST_BOTS = 64, 12
# So many fixtures are put in order at a time.
_WINDOW = 50_000
_TRIES = 6
_TICK = 0.05

_Blocks = Callable[[int], tuple[Collection[Instance], list[Fixture]]]
Play = Callable[[Mapping[str, Program], Job, Tell], Awaitable[None]]


class Display(Protocol):
    def say(self, text: str) -> None: ...

    def show(self, text: str, done: int, total: int) -> None: ...


class Machines(NamedTuple):
    """Where a runner plays."""

    jobs: int
    logs: Path
    #: The address of the Dask scheduler that plays the matches, if this machine does not.
    cluster: str | None = None


@dataclass(eq=False)
class _Lane:
    """One arena, and the fixtures that are set aside for it."""

    play: Play
    #: The fewest and the most fixtures in a job, and the seconds after which a job starts no more.
    sizes: tuple[int, int]
    seconds: float = inf
    #: How many fixtures its last job got through.
    played: int = 0
    fixtures: list[Fixture] = field(default_factory=list)
    staying: Collection[Instance] = ()
    busy: bool = False

    @property
    def size(self) -> int:
        return min(max(2 * self.played, self.sizes[0]), self.sizes[1])


class Runner:
    def __init__(self, rules: Rules, display: Display, logs: Path) -> None:
        #: By name: the bots that have entered, why any is benched, and what the kit left out of each.
        self.bots: dict[str, Program] = {}
        self.benched: dict[str, str] = {}
        self.notes: dict[str, list[str]] = {}
        #: The matches that the game's own code aborted, by the bot that moved last, if any had.
        self.crashes: Counter[str] = Counter()
        #: What the bots say that they have used, and what is called whenever that has grown.
        self.usage: Counter[str] = Counter()
        self.on_usage: Callable[[], None] = lambda: None
        self._rules, self._display, self._logs = rules, display, logs
        self._lanes: Callable[[], list[_Lane]] = list
        self._most_bots = MOST_BOTS
        self._on_cluster = False
        self._dealt: dict[str, Counter[int]] = defaultdict(Counter)
        self._strikes: dict[str, float] = defaultdict(float)
        self._said: set[str] = set()
        self._on_record: Callable[[Record], None] = lambda record: None
        self._unstored: list[Record] | None = None

    @property
    def active(self) -> list[str]:
        return [name for name in self.bots if name not in self.benched]

    async def enter(self, programs: Iterable[Program]) -> None:
        """Each is started once, so that a broken one is benched before it is given a match."""
        new = {program.name: program for program in programs}
        for program in (program for program in new.values() if program.remote and self._on_cluster):
            raise UserError(f"{program.name} needs no core, and its key stays here. Leave out --cluster.")
        self.bots |= new
        lanes, names = self._lanes(), list(new)
        size = min(-(-len(names) // len(lanes)), self._most_bots) or 1
        shares = iter([names[at : at + size] for at in range(0, len(names), size)])

        async def start_shares(lane: _Lane) -> None:
            for share in shares:
                await self._attempt(lane, Job(()), share)

        async with trio.open_nursery() as nursery:
            for lane in lanes:
                nursery.start_soon(start_shares, lane)
            while nursery.child_tasks:
                late = [name for name in self.active if name not in self.notes]
                text = f"Waiting for {', '.join(late[:3])}{', ...' * (len(late) > 3)}"
                self._display.show(text, len(self.bots) - len(late), len(self.bots))
                await trio.sleep(_TICK / 5)

    async def play(self, fixtures: Iterable[Fixture], on_record: Callable[[Record], None]) -> None:
        """Those that have a benched bot are passed over. Raises UserError if a machine or the store fails."""
        self._on_record, upcoming = on_record, iter(fixtures)
        while window := list(map(self._with_instances, islice(upcoming, _WINDOW))):
            blocks = self._blocks(window)
            async with trio.open_nursery() as nursery:
                while True:
                    lanes = self._lanes()
                    for lane in lanes:
                        if not lane.busy and self._refill(lane, lanes, blocks):
                            lane.busy = True
                            nursery.start_soon(self._work, lane, blocks)
                    if not nursery.child_tasks:
                        break
                    await trio.sleep(_TICK)
        while self._unstored:
            await trio.sleep(_TICK)

    def _with_instances(self, fixture: Fixture) -> Fixture:
        if not self._rules.shared_decks:
            return fixture
        met = [self._dealt[name][fixture.deck] for name in fixture.seats]
        for name in fixture.seats:
            self._dealt[name][fixture.deck] += not self.bots[name].house
        return fixture._replace(met=met)

    def _blocks(self, window: list[Fixture]) -> _Blocks:
        """A function that gives the next block. Few bots need none, and it gives so many in their order."""
        tables, upcoming = [fixture.instances for fixture in window], iter(window)
        if len(set[Instance]().union(*tables)) <= self._most_bots:
            return lambda size: ((), list(islice(upcoming, size)))
        blocks = (
            (staying, [window[at] for at in each]) for staying, each in in_blocks(tables, self._most_bots)
        )
        return lambda size: next(blocks, ((), []))

    def _refill(self, lane: _Lane, lanes: Sequence[_Lane], blocks: _Blocks) -> bool:
        """Returns whether it has fixtures. When the blocks run out, it takes half of another lane's."""
        if not lane.fixtures:
            lane.staying, lane.fixtures = blocks(lane.size)
        other = max(lanes, key=lambda each: len(each.fixtures))
        if not lane.fixtures and len(other.fixtures) > lane.sizes[0]:
            half = len(other.fixtures) // 2
            lane.staying, lane.fixtures, other.fixtures = (
                other.staying,
                other.fixtures[half:],
                other.fixtures[:half],
            )
        return bool(lane.fixtures)

    async def _work(self, lane: _Lane, blocks: _Blocks) -> None:
        try:
            while self._refill(lane, self._lanes(), blocks):
                some, lane.fixtures = lane.fixtures[: lane.size], lane.fixtures[lane.size :]
                left = await self._attempt(lane, Job(some, lane.staying, lane.seconds))
                lane.played, lane.fixtures = len(some) - len(left), [*left, *lane.fixtures]
                await trio.lowlevel.checkpoint()
        finally:
            lane.busy = False

    async def _attempt(self, lane: _Lane, job: Job, to_start: Collection[str] = ()) -> list[Fixture]:
        """Returns what is left of the job. A machine's failure costs no bot anything: it is tried again."""
        over: set[str] = set()

        def left() -> list[Fixture]:
            return [
                f for f in job.fixtures if f.match not in over and self.benched.keys().isdisjoint(f.seats)
            ]

        async def tell(news: News) -> None:
            over.update(record.match for record in news.records)
            self._take(news)

        for tried in range(_TRIES):
            names = {*to_start, *(name for fixture in left() for name in fixture.seats)} - self.benched.keys()
            try:
                if names:
                    bots = {name: program for name, program in self.bots.items() if name in names}
                    await lane.play(bots, job._replace(fixtures=left()), tell)
                return left()
            except (HostError, Died) as error:
                self._display.say(f"Some matches will be tried again: {str(cause := error).splitlines()[0]}")
                await trio.sleep(2**tried * (tried + 1 < _TRIES))
        raise UserError(f"the run has stopped, because a machine failed {_TRIES} times: {cause}")

    def _take(self, news: News) -> None:
        for line in news.said:
            # Every arena that has a bot tells of its troubles.
            if line not in self._said:
                self._said.add(line)
                self._display.say(line)
        if news.usage:
            self.usage += news.usage
            self.on_usage()
        for name, data in news.logs.items():
            with closing(Log(self._logs, name)) as log:
                log.write(data)
        for name, notes in news.started.items():
            self.notes[name] = notes
            if notes:
                self._display.say(f"{name}: {' '.join(notes)}")
        for record in news.records:
            if record.was_played:
                if self._unstored is not None:
                    self._unstored.append(record)
                if record.crash is not None:
                    self.crashes[record.names[record.crash] if record.crash >= 0 else ""] += 1
                self._on_record(record)
                for name in self._strikes.keys() & record.names if not record.forfeits else ():
                    self._strikes[name] *= FORGIVEN
        # Each arena counts only the strikes that it has seen.
        for name, reason in news.strikes if len(self._lanes()) > 1 else ():
            self._strikes[name] += 1
            if self._strikes[name] >= STRIKES:
                news.benched.setdefault(name, reason)
        for name, reason in news.benched.items():
            if self.benched.setdefault(name, reason) is reason:
                self._display.say(f"{name} is benched: {reason.splitlines()[0]}")

    def _sum_up(self) -> None:
        if self.usage["calls"]:
            self._display.say(f"The bots used {spent(self.usage)}.")
        if self.crashes:
            movers = ", ".join(
                f"{name or 'nobody'} in {count:,}" for name, count in self.crashes.most_common(10)
            )
            aborted = counted(self.crashes.total(), "match")
            self._display.say(
                f"The game's own code aborted {aborted}, unrated. The last to move was {movers}."
            )

    async def _keep_storing(self, store: Store, rated: bool) -> None:
        """Until it is cancelled, and then once more."""
        self._unstored = unstored = list[Record]()

        async def write() -> None:
            records = [record._replace(rated=rated and record.rated) for record in unstored]
            if records:
                with trio.CancelScope(shield=True):
                    await trio.to_thread.run_sync(store.add, records)
                    del unstored[: len(records)]

        failing_since = inf
        try:
            while True:
                await trio.sleep(2 * _TICK)
                try:
                    await write()
                    failing_since = inf
                except StoreError as error:
                    if failing_since == inf:
                        self._display.say(f"Matches can't be stored just now: {error}")
                    failing_since = min(failing_since, trio.current_time())
                    if trio.current_time() > failing_since + arena.STORE_SECONDS:
                        raise UserError(
                            f"the run has stopped, because matches can't be stored: {error}"
                        ) from None
        except trio.Cancelled:
            await write()
            raise


def spent(usage: Mapping[str, float]) -> str:
    return f"{counted(round(usage['calls']), 'call')} and {counted(round(usage['tokens']), 'token')}"


class _ChildArena(OnDemand):
    """An arena in a child process. Its bots stay running from one job to the next."""

    def __init__(self, setup: Setup, core: int) -> None:
        super().__init__(play_jobs, (setup, core), GRACE)

    async def play(self, bots: Mapping[str, Program], job: Job, tell: Tell) -> None:
        async with self._in_use() as child:
            await child.send((bots, job))
            while news := await child.receive():
                await tell(news)


class _ClusterArenas:
    """A new arena for each job, on any worker."""

    def __init__(self, rules: Rules, pool: Pool) -> None:
        self._rules, self._pool = rules, pool
        self._packed: dict[str, Packed] = {}
        self._files: dict[str, bytes] = {}
        self._lanes: list[_Lane] = []

    def lanes(self) -> list[_Lane]:
        """A cluster may grow."""
        self._lanes += [
            _Lane(self._play, (50, 1000), SECONDS_AT_ONCE) for _ in range(self._pool.room - len(self._lanes))
        ]
        return self._lanes

    async def _play(self, bots: Mapping[str, Program], job: Job, tell: Tell) -> None:
        async def fetch(digest: str) -> bytes:
            return self._files[digest]

        for name, program in bots.items():
            try:
                if not (program.house or name in self._packed):
                    self._packed[name], data = Packed.of(program)
                    self._files[self._packed[name].digest] = data
            except UserError as error:
                await tell(News(benched={name: f"it can't be sent to the cluster: {error}"}))
                return await self._play({n: p for n, p in bots.items() if n != name}, job, tell)
        call = partial(play_once, self._rules, [self._packed.get(name, bots[name]) for name in bots], job)
        await tell(
            await self._pool.run(call, [self._packed[n].digest for n in bots if n in self._packed], fetch)
        )


@asynccontextmanager
async def open_pool(cluster: str | None) -> AsyncIterator[Pool]:
    """Raises UserError if the cluster can't be reached."""
    if cluster is None:
        yield LocalPool()
        return
    try:
        from .cluster import ClusterPool
    except ModuleNotFoundError:
        raise UserError("--cluster needs Dask. In fishpond's folder, run: pip install '.[cluster]'") from None
    async with ClusterPool(cluster).connected() as pool:
        yield pool


@asynccontextmanager
async def open_runner(
    rules: Rules,
    machines: Machines,
    display: Display,
    store: Store | None,
    *,
    untrusted: bool,
    rated: bool = True,
) -> AsyncIterator[Runner]:
    """It has `store` to itself. If any bot is `untrusted`, each match is played on a core of its own."""
    runner = Runner(rules, display, machines.logs)
    async with AsyncExitStack() as stack:
        here = not (machines.cluster or untrusted)
        # Where it can, the server stores a match itself, before anyone is told the result.
        if store and not (here and rated):
            nursery = await stack.enter_async_context(trio.open_nursery())
            stack.callback(nursery.cancel_scope.cancel)
            nursery.start_soon(runner._keep_storing, store, rated)
        if machines.cluster:
            pool = await stack.enter_async_context(open_pool(machines.cluster))
            runner._lanes, runner._most_bots = _ClusterArenas(rules, pool).lanes, BOTS_AT_ONCE
            runner._on_cluster = True
        elif here:
            setup = Setup(rules, machines.logs, MOST_BOTS, machines.jobs)
            opened = await stack.enter_async_context(Arena(setup).open(store if rated else None))
            lanes = [_Lane(opened.play, (_WINDOW, _WINDOW))]
            runner._lanes = lambda: lanes
        else:
            count, first = min(machines.jobs, cores()), random.randrange(cores())
            runner._most_bots = max(_FEWEST_BOTS, MOST_BOTS // count)
            children = [
                _ChildArena(Setup(rules, machines.logs, runner._most_bots), first + at) for at in range(count)
            ]
            lanes = [_Lane(child.play, (2, 500), 2) for child in children]
            runner._lanes = lambda: lanes
            for child in children:
                stack.push_async_callback(child.aclose)
        stack.callback(runner._sum_up)
        yield runner
