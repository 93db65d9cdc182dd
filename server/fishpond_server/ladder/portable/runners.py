"""Where batches and checks run: on this machine, or on a Dask cluster."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Protocol, TypeVar

import trio

from fishpond_protocol.errors import UserError

from ..config import cores
from .cache import has_file, keep_file
from .child import Call, call_in_child
from .plan import PackedBot

T = TypeVar("T")
#: Gives a packed bot's file, by its digest.
Fetch = Callable[[str], Awaitable[bytes]]


class Runner(Protocol):
    @property
    def room(self) -> int:
        """How many calls it is worth making at once."""

    async def run(self, call: Call[T], bots: Iterable[PackedBot], fetch: Fetch) -> T:
        """On a machine that has these bots' files. Raises as `call_in_child` does."""


class LocalRunner:
    @property
    def room(self) -> int:
        return cores()

    async def run(self, call: Call[T], bots: Iterable[PackedBot], fetch: Fetch) -> T:
        for bot in bots:
            if bot.digest and not has_file(bot.digest):
                await trio.to_thread.run_sync(keep_file, bot.digest, await fetch(bot.digest))
        return await call_in_child(call)


@asynccontextmanager
async def open_runner(cluster: str | None) -> AsyncIterator[Runner]:
    """Raises UserError if the cluster can't be reached."""
    if cluster is None:
        yield LocalRunner()
        return
    try:
        from .cluster import ClusterRunner
    except ModuleNotFoundError:
        raise UserError("--cluster needs Dask: pip install 'fishpond[cluster]'") from None
    async with ClusterRunner(cluster).connected() as runner:
        yield runner
