"""The machine's cores, and having one to oneself among all the runs and workers on it."""

import os
import random
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from functools import cache
from pathlib import Path

import trio

from ..system.errors import HostError
from ..system.files import cache_folder
from ..system.locks import FolderLock


@cache
def cores() -> int:
    """The cores that this process may keep busy, which in a container are fewer than the machine's."""
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return len(_allowed())
    return max(1, min(len(_allowed()), quota // period))


@cache
def _allowed() -> list[int]:
    """As they were before this process was held to one."""
    return sorted(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))


@asynccontextmanager
async def own_core(number: int | None = None) -> AsyncIterator[None]:
    """Wait for that core, or for any, and keep this process and its children to it. Raises HostError."""
    wanted = _allowed()[: cores()] if number is None else [_allowed()[number % cores()]]
    with ExitStack() as held:
        with ExitStack() as queueing:
            # Whoever holds a core's queue is next, so that one who has just let it go can't take it back.
            queues = {core: queueing.enter_context(_lock(f"{core}-queue")) for core in wanted}
            locks = {
                core: held.enter_context(_lock(str(core))) for core in random.sample(wanted, len(wanted))
            }

            def try_each() -> int | None:
                return next(
                    (at for at in locks if queues[at].try_acquire() and locks[at].try_acquire()), None
                )

            while (core := try_each()) is None:
                await trio.sleep(0.02)
        if sys.platform == "linux":
            os.sched_setaffinity(0, {core})
        yield


def _lock(name: str) -> closing[FolderLock]:
    folder = cache_folder() / "cores" / socket.gethostname() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return closing(FolderLock(folder))
    except OSError as error:
        raise HostError(f"can't write to {cache_folder()}: {error.strerror}.") from None
