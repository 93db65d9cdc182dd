"""A worker: it claims a store's checks and batches, has them run, and stores what comes of them."""

import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from random import SystemRandom
from typing import NamedTuple, TypeVar

import trio

from fishpond_bots.kit.games import game_named, load_source
from fishpond_protocol.errors import BadRules

from ...ratings import BATCH, catch_up
from ...runner import Display, News, Packed, Pool, Rules, open_pool, play_once
from ...sandbox import require_sandbox
from ...store import CLAIM_SECONDS, Season, Store, StoreError, Task, Upload, open_store
from ...system.child import Died
from ...system.errors import HostError
from ...system.logs import log_to_stderr, warnings_to
from ...system.signals import until_signal
from ..config import LadderConfig
from .batches import Check, check_upload, finished_of, job_for, packed
from .final import advance, call_for_final
from .hosted import HostedPlay

T = TypeVar("T")

# Seconds between looks for work, and between tries of a store that fails.
_IDLE = 0.5
_RETRY = 2.0

log = logging.getLogger("fishpond")


class WorkerOptions(NamedTuple):
    db: str
    check: Check
    cluster: str | None = None
    #: Tasks at once. By default, as many as there is room for.
    jobs: int | None = None


class Worker:
    def __init__(
        self, options: WorkerOptions, store: Store, claims: Store, pool: Pool, only: str | None
    ) -> None:
        """`claims` is a second connection, so that no long job holds up the renewal of a claim."""
        self._options = options
        self._store, self._claims = store, claims
        self._turns = {store: trio.CapacityLimiter(1), claims: trio.CapacityLimiter(1)}
        self._pool = pool
        self._only = only
        self._confinement = LadderConfig(db=options.db, sandbox=True).confinement
        self._dice = SystemRandom()
        self._hosted: dict[str, HostedPlay] = defaultdict(partial(HostedPlay, store, self._dice))
        self._running = 0
        self._has_room = trio.Event()
        self._trouble = ""
        # The seasons whose game was not at hand.
        self._lacking: set[str] = set()

    async def run(self) -> None:
        """Until it is cancelled. Then it gives its tasks back."""
        async with trio.open_nursery() as nursery:
            while True:
                has_room = self._running < (self._options.jobs or self._pool.room)
                if has_room and (task := await self.ask(self._next_task)):
                    self._running += 1
                    nursery.start_soon(self._do, task)
                else:
                    with trio.move_on_after(_IDLE):
                        await self._has_room.wait()
                    self._has_room = trio.Event()

    async def ask(self, job: Callable[[Store], T], store: Store | None = None) -> T:
        """Do it in a thread, again and again for as long as the store fails."""
        store = store or self._store
        while True:
            try:
                result = await trio.to_thread.run_sync(job, store, limiter=self._turns[store])
            except StoreError as error:
                if str(error) != self._trouble:
                    log.error("the worker waits for the store: %s", error)
                self._trouble = str(error)
                await trio.sleep(_RETRY)
            else:
                self._trouble = ""
                return result

    def _next_task(self, store: Store) -> Task | None:
        """A first rating comes before all else, and the rest of hosted play after."""
        seasons = [each for each in store.seasons() if self._only in (None, each.name)]
        seasons = [season for season in seasons if self._has_game(store, season)]
        self._dice.shuffle(seasons)
        for season in seasons:
            advance(store, season, self._dice)
        hosting = [season for season in seasons if not season.final]
        for season in hosting:
            if task := self._hosted[season.name].first_batch(season):
                return store.add_claimed_task(task)
        if seasons and (task := store.claim_task([season.name for season in seasons])):
            return task
        for season in hosting:
            if task := self._hosted[season.name].next_batch(season):
                return store.add_claimed_task(task)
        return None

    def _has_game(self, store: Store, season: Season) -> bool:
        try:
            load_source(store.game(season.game).source)
        except BadRules as error:
            if season.name not in self._lacking and season.state != "over":
                log.error("%s is left to other workers: %s", season.name, error)
            self._lacking.add(season.name)
            return False
        return True

    async def _do(self, task: Task) -> None:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._keep_claim, task, nursery.cancel_scope)
                await self._attempt(task)
                nursery.cancel_scope.cancel()
        except* trio.Cancelled:
            # The worker is stopping, which is no death. If this fails, the claim runs out by itself.
            with trio.move_on_after(_RETRY) as last_write:
                last_write.shield = True
                await self.ask(lambda store: store.give_back_task(task), self._claims)
            raise
        finally:
            self._running -= 1
            self._has_room.set()
        await self.ask(lambda store: catch_up(store, len(task.matches) + BATCH))

    async def _keep_claim(self, task: Task, attempt: trio.CancelScope) -> None:
        while True:
            await trio.sleep(CLAIM_SECONDS / 5)
            if not await self.ask(lambda store: store.renew_claim(task), self._claims):
                attempt.cancel()

    async def _attempt(self, task: Task) -> None:
        what = f"{task.season}: a {'check' if task.kind == 'check' else 'batch'}"
        try:
            await (self._check(task) if task.kind == "check" else self._play(task))
        except HostError as error:
            log.warning("%s will be tried again: %s", what, error)
            await self.ask(partial(Store.give_back_task, task=task, host_fault=str(error)))
            # Hosted play is planned anew, so it has no task to wait.
            await trio.sleep(_RETRY * 2 * (task.kind == "hosted"))
        except Died as error:
            log.warning("%s will be tried again: %s", what, error)
            await self.ask(lambda store: store.give_back_task(task, died=True))

    async def _check(self, task: Task) -> None:
        season, uploads = await self.ask(partial(_subjects, task))
        version, report = None, "The organiser has banned or removed its name."
        if upload := uploads.get(task.bots[0]):
            bot = packed(
                upload, self._confinement._replace(memory_mb=season.memory_mb), "", season.unpacked_mb
            )
            call = partial(
                check_upload, bot, game_named(season.game).source, season.move_ms, self._options.check
            )
            version, report = await self._pool.run(call, [bot.digest], self._fetch)
            log.info(
                "%s: an upload of %s is %s", season.name, bot.name, "accepted" if version else "rejected"
            )
        await self.ask(lambda store: store.finish_check(task, version, report))

    async def _play(self, task: Task) -> None:
        season, uploads = await self.ask(partial(_subjects, task))
        bots, job = job_for(task, season, uploads, self._confinement._replace(memory_mb=season.memory_mb))
        news, game = News(), game_named(season.game).source
        rules = Rules(game, season.players, season.move_ms, anonymous=True, strangers=True)
        if job.fixtures:
            digests = [bot.digest for bot in bots if isinstance(bot, Packed)]
            news = await self._pool.run(partial(play_once, rules, bots, job), digests, self._fetch)
        finished = finished_of(task, season, uploads, job, news)
        await self.ask(lambda store: store.finish_batch(task, finished))
        if any(record.crash is not None for record in news.records):
            log.error("%s: %s", season.name, "\n".join(news.said))
        for name, reason in news.benched.items():
            log.warning("%s: %s failed in a batch: %s", season.name, name, reason.splitlines()[0])

    async def _fetch(self, digest: str) -> bytes:
        return await self.ask(lambda store: store.upload_data(digest))


def _subjects(task: Task, store: Store) -> tuple[Season, dict[str, Upload]]:
    return store.season(task.season), {each.id: each for each in store.uploads(task.season)}


@asynccontextmanager
async def _open_worker(options: WorkerOptions, only: str | None = None) -> AsyncIterator[Worker]:
    """Raises UserError, as it does if it would run entries here and the sandbox does not work."""
    with open_store(options.db, write=True) as store, open_store(options.db, write=True) as claims:
        if options.cluster is None:
            try:
                await require_sandbox()
            except HostError as error:
                raise HostError(f"a season's entries run only in the sandbox. But {error}") from None
        async with open_pool(options.cluster) as pool:
            yield Worker(options, store, claims, pool, only)


async def work(options: WorkerOptions) -> None:
    """`fishpond worker`, until a signal stops it."""
    with log_to_stderr():
        async with until_signal(), _open_worker(options) as worker:
            log.info("the worker is ready for seasons' uploads and matches")
            await worker.run()


async def play_final(
    options: WorkerOptions, name: str, matches_each: int | None, knockout: int | None, display: Display
) -> int | None:
    """`fishpond season final`, as one more worker. Returns the signal that cut it short, if one did."""
    with open_store(options.db) as store:
        season = store.season(name)
        store.game(season.game)
    if season.final and season.final.over and not (matches_each or knockout):
        return None
    name = season.name
    with warnings_to(display.say):
        async with until_signal() as interruption, _open_worker(options, name) as worker:
            await worker.ask(lambda store: call_for_final(store, store.season(name), matches_each, knockout))
            async with trio.open_nursery() as nursery:
                nursery.start_soon(worker.run)
                while (season := await worker.ask(lambda store: store.season(name))).state != "over":
                    display.show(*await worker.ask(partial(Store.final_progress, season=season)))
                    await trio.sleep(_IDLE)
                nursery.cancel_scope.cancel()
    return interruption.signal
