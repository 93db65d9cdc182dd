"""A progress bar on stderr, with notices above it. Off a terminal, a plain line now and then."""

import sys
from contextlib import suppress
from time import monotonic
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column
from rich.text import Text

from fishpond_protocol.wording import plain

from .terminal import takes_styles

_SECONDS_A_LINE = 10
_SECONDS_A_FRAME = 0.12


class ProgressBar:
    def __init__(self) -> None:
        animated = takes_styles(sys.stderr)
        text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True))
        self._live = Progress(
            text,
            BarColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            disable=not animated,
        )
        self._task = self._live.add_task("", visible=False)
        self._shown_at = monotonic()

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._live.disable:
            with suppress(OSError):
                self._live.stop()

    def say(self, text: str) -> None:
        # A run must outlast its terminal long enough to store its matches.
        with suppress(OSError):
            if self._live.disable:
                print(plain(text), file=sys.stderr, flush=True)
            else:
                self._live.console.print(Text(plain(text)))

    def show(self, text: str, done: int, total: int) -> None:
        if monotonic() < self._shown_at + (_SECONDS_A_LINE if self._live.disable else _SECONDS_A_FRAME):
            return
        self._shown_at = monotonic()
        if self._live.disable:
            self.say(text)
        else:
            with suppress(OSError):
                self._live.update(
                    self._task, description=text, completed=done, total=total, visible=True, refresh=True
                )
