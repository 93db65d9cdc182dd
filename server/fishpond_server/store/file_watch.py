"""Noticing what is done to an SQLite store's files behind SQLite's back, which SQLite itself does not.

The layout of the log (-wal) and of its index (-shm) is in https://sqlite.org/walformat.html.
"""

import os
import struct
import sys
from enum import Enum
from typing import NamedTuple

from ..system.descriptors import BINARY, read_at
from .files import descriptor_of, identity

_INDEX = struct.Struct("=14xHI12x8s56xI28xI")
_WINDOWS = sys.platform == "win32"
_LOG_HEADER, _FRAME_HEADER = 32, 24


class Damage(Enum):
    FILE = "was overwritten or cut short"
    LOG = "had its -wal file cut short or overwritten"
    INDEX = "had its -shm file cut short"


class LogIndex(NamedTuple):
    page_size: int
    # The log holds this many committed pages, each marked with the salt. A new salt starts it again.
    frames: int
    salt: bytes
    # How many of them are in the main file too, and how many the last checkpoint set out to copy.
    copied: int
    attempted: int

    @property
    def checkpoint(self) -> tuple[bytes, int, int]:
        """What changes whenever SQLite writes to the main file."""
        return self.salt, self.copied, self.attempted


class FileWatch:
    """For a writer whose connection is open. Close this before the connection.

    Closing any descriptor of a file drops all the locks that the process holds on it. So the main file and
    the index, which SQLite locks, are read through SQLite's own descriptors. Windows has no such rule,
    and there a file that is open can't be moved or deleted.
    """

    def __init__(self, path: str) -> None:
        self._opened: list[int] = []
        self.file, self._shm = map(self._open if _WINDOWS else descriptor_of, (path, path + "-shm"))
        self.log = self._open(path + "-wal")
        self._identities = {
            path + suffix: identity(descriptor)
            for suffix, descriptor in (("", self.file), ("-wal", self.log), ("-shm", self._shm))
        }
        #: As it was at the last look that found no damage.
        self.index = self._read_index()
        self.damage: Damage | None = None
        self._shm_size = os.fstat(self._shm).st_size
        self._written = self._last_written()

    def close(self) -> None:
        while self._opened:
            os.close(self._opened.pop())

    def is_in_place(self, path: str) -> bool:
        """Whether the path of one of the three files still names the one that is open."""
        return _WINDOWS or identity(path) == self._identities[path]

    def is_sound(self) -> bool:
        self.damage = self.damage or self._find_damage()
        return not self.damage and all(map(self.is_in_place, self._identities))

    def _open(self, path: str) -> int:
        self._opened.append(os.open(path, os.O_RDONLY | BINARY))
        return self._opened[-1]

    def _find_damage(self) -> Damage | None:
        shm_size = os.fstat(self._shm).st_size
        if shm_size < self._shm_size:
            # SQLite has it mapped, and touching the part that is gone would kill the process.
            os.ftruncate(self._shm, self._shm_size)
            return Damage.INDEX
        old, new, written = self.index, self._read_index(), self._last_written()
        # A write after a cut leaves a hole, so the end that the log had before must be looked at too.
        ends = {new.frames, old.frames if old.salt == new.salt else 0} - {0}
        if ends and not self._log_holds(new, ends):
            # Unless another writer has started the log again meanwhile.
            return Damage.LOG if self._read_index().salt == new.salt else None
        if (
            written != self._written
            and old.copied == old.attempted
            and old.checkpoint == new.checkpoint == self._read_index().checkpoint
        ):
            return Damage.FILE
        self.index, self._written, self._shm_size = new, written, shm_size
        return None

    def _log_holds(self, index: LogIndex, frames: set[int]) -> bool:
        size = _FRAME_HEADER + index.page_size
        for number in frames:
            frame = read_at(self.log, size, _LOG_HEADER + (number - 1) * size)
            if len(frame) < size or frame[8:16] != index.salt:
                return False
        return read_at(self.log, 8, 16) == index.salt

    def _read_index(self) -> LogIndex:
        # Another writer may be in the middle of changing it.
        data = None
        while data != (again := self._index_bytes()):
            data = again
        page_size, *rest = _INDEX.unpack(again.ljust(_INDEX.size, b"\0"))
        return LogIndex(65536 if page_size == 1 else page_size, *rest)

    def _index_bytes(self) -> bytes:
        if _WINDOWS:
            # SQLite's locks are on bytes between the two, which Windows lets nobody else read.
            return read_at(self._shm, 100, 0).ljust(128, b"\0") + read_at(self._shm, 4, 128)
        return read_at(self._shm, _INDEX.size, 0)

    def _last_written(self) -> tuple[int, int]:
        status = os.fstat(self.file)
        # Windows may put off recording the time of a write.
        return status.st_size, 0 if _WINDOWS else status.st_mtime_ns
