"""Open files: reading one at a place, flushing one to disk, and how many there may be."""

import os
import sys
from contextlib import suppress

if sys.platform == "win32":
    #: For `os.open`, which would otherwise change line ends.
    BINARY = os.O_BINARY

    def read_at(descriptor: int, size: int, offset: int, /) -> bytes:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, size)

else:
    BINARY = 0
    read_at = os.pread


def flush(path: str) -> None:
    """Of a file or a folder. Windows flushes only what is open for writing, which a folder can't be."""
    if sys.platform == "win32" and os.path.isdir(path):
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":
            import fcntl

            # There fsync leaves the data in the drive's cache. Some file systems can do no more.
            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


def most_descriptors(needed: int = 0) -> int:
    """How many files and sockets may be open, once the limit has been raised toward `needed`."""
    if sys.platform == "win32":
        return sys.maxsize
    else:
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft == resource.RLIM_INFINITY:
            return sys.maxsize
        # macOS may allow no more than the last, whatever its hard limit says.
        for attempt in (needed, hard, 10_240):
            if soft < attempt <= needed:
                with suppress(OSError, ValueError):
                    resource.setrlimit(resource.RLIMIT_NOFILE, (attempt, hard))
                    soft = attempt
        return soft
