"""Keeping the end of what a bot prints, on disk and in memory."""

import os
import re
from contextlib import suppress
from io import FileIO
from pathlib import Path

from fishpond_protocol.wording import plain

from ..system.files import head, storable

LOG_BYTES = 2**20
_CUT = b"[earlier output was dropped]\n"
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Log:
    """A file that is added to, also by other processes, and loses its older half when it is full.

    It is made when there is something to say. A failing disk loses output, and harms nothing else.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / storable(f"{name}.log")
        self._file: FileIO | None = None

    def write(self, data: bytes) -> None:
        try:
            if self._file is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file = FileIO(self.path, "a+")
            if (size := self._file.seek(0, os.SEEK_END)) + len(data) > LOG_BYTES:
                self._file.seek(max(0, size - LOG_BYTES // 2))
                data = _CUT + (self._file.read() + data)[-LOG_BYTES // 2 :]
                self._file.truncate(0)
            self._file.write(data)
        except OSError:
            self.close()

    def read(self) -> bytes:
        return head(self.path, 2 * LOG_BYTES)

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):
                self._file.close()
            self._file = None


class Tail:
    """The last of a stream."""

    def __init__(self, data: bytes = b"") -> None:
        self._data = data[-16384:]

    def write(self, data: bytes) -> None:
        self._data = (self._data + data[-16384:])[-16384:]

    def text(self, lines: int) -> str:
        """Safe to print on a terminal."""
        text = _COLOUR.sub("", self._data.decode(errors="replace")).expandtabs(4).strip("\r\n")
        return "\n".join(plain(line[:300].rstrip()) for line in text.splitlines()[-lines:])
