"""A core for one batch or one build alone, among all the workers of a machine."""

import os
import random
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing

import trio

from ...launch import HostError
from ...launch.build_cache import cache_folder
from ...system.locks import FolderLock
from ..config import cores


@asynccontextmanager
async def own_core() -> AsyncIterator[None]:
    """Wait for one, and keep this process and its children to it for good. Raises HostError.

    So a build that starts a thread for every core can't make another batch's bot run out of time.
    """
    allowed: list[int] = []
    if sys.platform == "linux":
        allowed = sorted(os.sched_getaffinity(0))
    # A container with a quota may use every core for a part of the time, and none is its own.
    pinned = len(allowed) == cores()
    with ExitStack() as stack:
        locks = {}
        try:
            for core in allowed if pinned else range(cores()):
                folder = cache_folder() / "cores" / socket.gethostname() / str(core)
                folder.mkdir(parents=True, exist_ok=True)
                locks[core] = stack.enter_context(closing(FolderLock(folder)))
        except OSError as error:
            raise HostError(f"can't write to {cache_folder()}: {error.strerror}.") from None
        order = random.sample(list(locks), len(locks))
        while (free := next((core for core in order if locks[core].try_acquire()), None)) is None:
            await trio.sleep(0.05)
        if sys.platform == "linux" and pinned:
            os.sched_setaffinity(0, {free})
        yield
