"""Putting a file at a store's path, whole or not at all."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ..system.files import flush
from ..system.locks import FolderLock

_FOLDER_LOCK_SECONDS = 3


def remove_log(path: str) -> None:
    for suffix in ("-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)


@contextmanager
def locked_folder(folder: str) -> Iterator[None]:
    """Whoever puts a file at a store's path holds this, and only for a moment."""
    give_up = time.monotonic() + _FOLDER_LOCK_SECONDS
    with closing(FolderLock(folder)) as lock:
        # A folder that another program keeps locked is no reason to do nothing.
        while not lock.try_acquire() and time.monotonic() < give_up:
            time.sleep(0.01)
        yield


@contextmanager
def whole_file(path: str) -> Iterator[str]:
    """An empty draft, readable by its owner alone, that becomes `path` if the block succeeds."""
    folder, name = os.path.split(os.path.abspath(path))
    descriptor, draft = tempfile.mkstemp(prefix=f".{name[:64]}.", suffix=".part", dir=folder)
    os.close(descriptor)
    try:
        yield draft
        flush(draft)
        os.replace(draft, path)
        flush(folder)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        remove_log(draft)
