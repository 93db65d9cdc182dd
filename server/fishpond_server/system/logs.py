"""The server's log on standard error. Neither a flood nor a stopped reader can hold the server up."""

import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Full, Queue

# Past this many lines of one level in a second, the rest are only counted.
_LINES_A_SECOND = 100


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: Queue[str | None] = Queue(4096)
        self._second = self._skipped = 0
        self._written: Counter[int] = Counter()
        formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
        formatter.converter = time.gmtime
        self.setFormatter(formatter)

    def emit(self, record: logging.LogRecord) -> None:
        if int(record.created) != self._second:
            self._second, self._written = int(record.created), Counter()
        self._written[record.levelno] += 1
        try:
            if self._written[record.levelno] > _LINES_A_SECOND:
                raise Full
            skipped = f" ({self._skipped} lines before this one were left out)" if self._skipped else ""
            self.lines.put_nowait(f"{self.format(record)}{skipped}\n")
            self._skipped = 0
        except Full:
            self._skipped += 1

    def write_lines(self) -> None:
        while line := self.lines.get():
            with suppress(OSError):
                os.write(2, line.encode(errors="backslashreplace"))


@contextmanager
def log_to_stderr() -> Iterator[None]:
    log, handler = logging.getLogger("fishpond"), _Handler()
    writer = threading.Thread(target=handler.write_lines, name="log", daemon=True)
    writer.start()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
        with suppress(Full):
            handler.lines.put_nowait(None)
            writer.join(1)


@contextmanager
def warnings_to(say: Callable[[str], None]) -> Iterator[None]:
    """For a server inside another command: its warnings alone, a line at a time."""

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            for line in self.format(record).splitlines():
                say(line)

    log, handler = logging.getLogger("fishpond"), Forwarder(logging.WARNING)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
