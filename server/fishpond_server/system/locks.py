"""A lock on a folder, which the system releases when its holder dies."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

if sys.platform == "win32":
    import msvcrt
    import tempfile
    from hashlib import sha256

    def _open(folder: str) -> int:
        # Windows locks only files. This one is kept elsewhere, so that the folder gains nothing.
        key = sha256(os.fsencode(os.path.normcase(os.path.realpath(folder, strict=True)))).hexdigest()[:24]
        return os.open(os.path.join(tempfile.gettempdir(), f"fishpond-{key}.lock"), os.O_RDWR | os.O_CREAT)

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    _HELD = PermissionError
else:
    import fcntl

    def _open(folder: str) -> int:
        return os.open(folder, os.O_RDONLY)

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    _HELD = BlockingIOError


class FolderLock:
    """Two of these for one folder exclude each other, also within a process."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        """Raises OSError."""
        self._descriptor = _open(os.fspath(folder))
        self._held = False

    def try_acquire(self) -> bool:
        """False while another has it. Some network disks have no locks, and there it is always True."""
        try:
            # Windows refuses a lock even to its holder.
            if not self._held:
                _lock(self._descriptor)
            self._held = True
        except OSError as error:
            self._held = not isinstance(error, _HELD)
        return self._held

    def close(self) -> None:
        os.close(self._descriptor)


@asynccontextmanager
async def folder_lock(folder: Path) -> AsyncIterator[None]:
    """Wait for it. Raises OSError."""
    # Commands that only read a store never load Trio.
    import trio

    with closing(FolderLock(folder)) as lock:
        while not lock.try_acquire():
            await trio.sleep(0.05)
        yield
