"""Telling what became of a file, and making one that is there whole or not at all."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def identity(file: str | int) -> tuple[int, int] | None:
    """What stays the same when a file is renamed, and differs when it is replaced. None if it is missing."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def is_deleted(held: object) -> bool:
    """Whether the file of this identity, which the process has open, is left with no name."""
    for descriptor in map(int, os.listdir("/dev/fd")):
        if identity(descriptor) == held:
            return os.fstat(descriptor).st_nlink == 0
    return False


@contextmanager
def locked_folder(folder: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def whole_file(path: str) -> Iterator[str]:
    """An empty draft, readable by its owner alone, that becomes `path` if the block succeeds."""
    folder, name = os.path.split(os.path.abspath(path))
    descriptor, draft = tempfile.mkstemp(prefix=f".{name[:64]}.", suffix=".part", dir=folder)
    os.close(descriptor)
    try:
        yield draft
        _flush(draft)
        os.replace(draft, path)
        _flush(folder)
    finally:
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                os.unlink(draft + suffix)


def _flush(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
