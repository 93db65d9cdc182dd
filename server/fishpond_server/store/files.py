"""Telling what became of a file, and making one that is there whole or not at all."""

import errno
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ..system.descriptors import flush, most_descriptors, read_at
from ..system.locks import FolderLock

_MOST_DESCRIPTORS = 1 << 20
_FOLDER_LOCK_SECONDS = 3


def identity(file: str | int) -> tuple[int, int] | None:
    """What stays the same when a file is renamed, and differs when it is replaced. None if it is missing."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def descriptor_of(path: str) -> int:
    """A descriptor by which this process has that file open."""
    if wanted := identity(path):
        for descriptor in range(min(most_descriptors(), _MOST_DESCRIPTORS)):
            if identity(descriptor) == wanted:
                return descriptor
    raise OSError(errno.ESTALE, "its files were changed while it was being opened")


def copy_open_file(descriptor: int, path: str) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as copy:
        while data := read_at(descriptor, 1 << 20, copy.tell()):
            copy.write(data)


def remove_log(path: str) -> None:
    for suffix in ("-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)


def remove_database(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
    remove_log(path)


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
        move_into_place(draft, path)
    finally:
        remove_database(draft)


def move_into_place(draft: str, path: str) -> None:
    flush(draft)
    os.replace(draft, path)
    flush(os.path.dirname(os.path.abspath(path)))
