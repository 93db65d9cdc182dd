"""Keeping the end of what a bot prints, on disk and in memory."""

import os
import re
from contextlib import suppress
from pathlib import Path

from fishpond_protocol.wording import plain

from ..system.descriptors import BINARY, read_at

LOG_BYTES = 2**20
_CUT = b"[earlier output was dropped]\n"
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Log:
    """A file that is added to, and loses its older half when it is full.

    It is made when there is something to say. A failing disk loses output, and harms nothing else.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: int | None = None

    def write(self, data: bytes) -> None:
        try:
            if self._file is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = os.open(self._path, os.O_RDWR | os.O_CREAT | BINARY, 0o666)
            size = os.lseek(self._file, 0, os.SEEK_END)
            if size + len(data) <= LOG_BYTES:
                os.write(self._file, data)
            else:
                half = LOG_BYTES // 2
                kept = _CUT + (read_at(self._file, half, max(0, size - half)) + data)[-half:]
                os.lseek(self._file, 0, os.SEEK_SET)
                os.write(self._file, kept)
                os.ftruncate(self._file, len(kept))
        except OSError:
            self.close()

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):
                os.close(self._file)
            self._file = None


class Tail:
    """The last of a stream."""

    def __init__(self) -> None:
        self._data = b""

    def write(self, data: bytes) -> None:
        self._data = (self._data + data[-16384:])[-16384:]

    def text(self, lines: int) -> str:
        """Safe to print on a terminal."""
        text = _COLOUR.sub("", self._data.decode(errors="replace")).expandtabs(4).strip("\r\n")
        return "\n".join(plain(line[:300].rstrip()) for line in text.splitlines()[-lines:])
