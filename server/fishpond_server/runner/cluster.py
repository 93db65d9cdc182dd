"""Making calls on a Dask cluster, which does all the scheduling. Its workers need no shared disk."""

import logging
import re
import secrets
import warnings
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from functools import partial
from math import inf
from typing import Any, Self, TypeVar

import trio
from distributed import Client, KilledWorker, get_worker

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from ..system.child import Call, Died, call_in_child
from ..system.errors import HostError
from ..system.files import write_whole
from .remote import Fetch, file_of

T = TypeVar("T")

# All in seconds.
_CONNECT, _FETCH = 10, 60
_COUNT_EVERY = 5.0
# A worker that has failed is passed over for this long.
_AVOIDED = 300.0
# The cluster keeps a file this long after its last use.
_FILE_KEPT = 600.0
_POLL = 0.05
_BESIDES = "The scheduler and every worker need this version of fishpond."


class ClusterPool:
    """Dask's client runs on asyncio, so its blocking form is used, from threads."""

    def __init__(self, address: str) -> None:
        # A client that fails on its address takes 20 s to close, and then prints a traceback.
        if not re.fullmatch(r"((tcp|tls|ucx|wss?)://)?([\w.-]+|\[[\w:.%]+\]):\d{1,5}", address, re.A):
            raise UserError(
                f"{quote(address, 100)} is not a scheduler's address, such as tcp://10.0.0.1:8786."
            )
        self._address = address
        self._client: Any = None
        self._lock = trio.Lock()
        # When and why connecting last failed.
        self._unreached: tuple[float, str] | None = None
        self._threads: dict[str, int] = {}
        # By worker: when it last failed. By digest: the task that holds a file, and when it was last used.
        self._failed: dict[str, float] = {}
        self._files: dict[str, tuple[Any, float]] = {}

    @property
    def room(self) -> int:
        """Some more than it can run, so that no worker waits, and a cluster that grows on demand does."""
        return sum(self._threads.values()) * 5 // 4 + 1

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Self]:
        warnings.filterwarnings("ignore", "Sending large graph")
        # What goes wrong is raised too, and told in one line.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        await self._count_threads()
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._keep_counting)
                yield self
                nursery.cancel_scope.cancel()
        finally:
            with trio.CancelScope(shield=True), suppress(Exception):
                await trio.to_thread.run_sync(partial(self._client.close, timeout=_CONNECT))

    async def run(self, call: Call[T], digests: Iterable[str], fetch: Fetch) -> T:
        client = await self._connect()
        files = {digest: await self._file(client, digest, fetch) for digest in digests}
        since = trio.current_time() - _AVOIDED
        sound = [worker for worker in self._threads if self._failed.get(worker, -inf) < since]
        # With no restriction, Dask would send the call back to the worker that has its files.
        where = {"workers": sound, "allow_other_workers": True} if 0 < len(sound) < len(self._threads) else {}
        # Calls with equal keys run once. As a partial, the call is not searched for keys.
        task, key = partial(_call_on_worker, call), f"batch-{secrets.token_hex(8)}"
        future = await self._ask(partial(client.submit, task, files, key=key, **where))
        try:
            while not future.done() and client.status == "running":
                await trio.sleep(_POLL)
            wait = _FETCH if future.done() else 0
            answer: tuple[str, T | UserError] = await self._ask(partial(future.result, wait))
        finally:
            future.release()
        worker, result = answer
        if isinstance(result, HostError):
            self._failed[worker] = trio.current_time()
            raise HostError(f"on the cluster's worker {worker}: {result}")
        if isinstance(result, UserError):
            raise result
        return result

    async def _file(self, client: Any, digest: str, fetch: Fetch) -> Any:
        """As a task's result, which Dask makes again if the workers that held it die."""
        async with self._lock:
            if digest in self._files and not self._files[digest][0].cancelled():
                future = self._files[digest][0]
            else:
                held = partial(bytes, await fetch(digest))
                future = await self._ask(partial(client.submit, held, key=f"file-{secrets.token_hex(8)}"))
            self._files[digest] = future, trio.current_time()
            return future

    async def _connect(self) -> Any:
        asked_at = trio.current_time()
        async with self._lock:
            if self._unreached and self._unreached[0] > asked_at:
                # All who waited for one try share its answer.
                raise HostError(self._unreached[1])
            if not self._client or self._client.status != "running":
                if self._client:
                    with suppress(HostError):
                        await self._ask(partial(self._client.close, timeout=1))
                self._files = {}
                connect = partial(Client, self._address, timeout=_CONNECT, set_as_default=False)
                try:
                    self._client = await self._ask(connect)
                except HostError as error:
                    self._unreached = trio.current_time(), str(error)
                    raise
            return self._client

    async def _count_threads(self) -> None:
        self._threads = await self._ask((await self._connect()).nthreads)

    async def _keep_counting(self) -> None:
        while True:
            await trio.sleep(_COUNT_EVERY)
            with suppress(HostError):
                await self._count_threads()
            since = trio.current_time() - _FILE_KEPT
            self._files = {digest: kept for digest, kept in self._files.items() if kept[1] > since}

    async def _ask(self, question: Callable[[], Any]) -> Any:
        try:
            return await trio.to_thread.run_sync(question, abandon_on_cancel=True)
        except KilledWorker:
            raise Died("the cluster's workers kept dying while they had it") from None
        except (Exception, CancelledError) as error:
            cause = plain(str(error).partition("\n")[0] or type(error).__name__).rstrip(".")
            hint = "" if isinstance(error, OSError | ValueError | CancelledError) else f" {_BESIDES}"
            raise HostError(f"can't use the cluster at {quote(self._address, 100)}: {cause}.{hint}") from None


def _call_on_worker(call: Call[T], files: dict[str, bytes]) -> tuple[str, T | UserError]:
    address = get_worker().address
    try:
        for digest, data in files.items():
            if not file_of(digest).exists():
                write_whole(file_of(digest), data)
        return address, trio.run(call_in_child, call)
    except OSError as error:
        return address, HostError(f"can't keep a bot's file: {error.strerror}.")
    except UserError as error:
        return address, error
