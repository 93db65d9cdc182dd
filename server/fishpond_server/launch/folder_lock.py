"""One build or install at a time in a folder: two, from this run or another, would spoil each other."""

import fcntl
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain


@asynccontextmanager
async def folder_lock(folder: Path) -> AsyncIterator[None]:
    try:
        handle = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise UserError(f"can't read {plain(str(folder))}: {error.strerror}.") from None
    try:
        # Some network disks have no locks.
        with suppress(OSError):
            while True:
                try:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    await trio.sleep(0.1)
        yield
    finally:
        os.close(handle)
