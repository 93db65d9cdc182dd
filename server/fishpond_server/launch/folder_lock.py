"""One build or install at a time in a folder: two, from this run or another, would spoil each other."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from ..system.locks import FolderLock


@asynccontextmanager
async def folder_lock(folder: Path) -> AsyncIterator[None]:
    try:
        lock = FolderLock(folder)
    except OSError as error:
        raise UserError(f"can't read {plain(str(folder))}: {error.strerror}.") from None
    with closing(lock):
        while not lock.try_acquire():
            await trio.sleep(0.1)
        yield
