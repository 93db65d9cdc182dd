"""The console of a terminal: the table, the narration and your hand, over a line to type on.

It draws and edits in a thread of its own, so that it stays alive while the game waits on the network.
"""

import os
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic
from typing import Self

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.styles import Style

from fishpond_protocol.games.go_fish.board import Board
from fishpond_protocol.wording import plain

from ...terminal import interrupt_main_thread
from . import drawing
from .drawing import Row
from .interface import Line, Prompt, Seating

_LINES_KEPT = 2000


class Screen(Completer):
    full = True

    def __init__(self, symbols: bool) -> None:
        self.symbols = symbols
        self._glyphs = drawing.UNICODE if symbols else drawing.ASCII
        self._table: Board | Seating | None = None
        self._narration: deque[Line] = deque(maxlen=_LINES_KEPT)
        self._page: list[Line] = []
        # How many rows the page or the narration is scrolled up from its end.
        self._scroll = 0
        self._prompt = Prompt("")
        self._reply = ""
        self._kept: list[str] = []
        self._warnings: list[str] = []
        self._typed: deque[str | None] = deque()
        self._wake_read, self._wake_write = socket.socketpair()
        self._wake_read.setblocking(False)
        self._running = threading.Event()
        self._failure: Exception | None = None
        self._buffer = Buffer(
            multiline=False, completer=self, accept_handler=self._accept, on_text_changed=self._edited
        )
        typing = BufferControl(self._buffer, [BeforeInput(" > ", "class:strong")])
        self._app: Application[None] = Application(
            Layout(HSplit([Window(FormattedTextControl(self._draw)), Window(typing, height=1)])),
            Style.from_dict({} if os.environ.get("NO_COLOR") else drawing.STYLES),
            include_default_pygments_style=False,
            key_bindings=self._keys(),
            full_screen=True,
            min_redraw_interval=0.02,
            refresh_interval=0.25,
        )
        self._thread = threading.Thread(target=self._run, name="screen", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.wait()
        if loop := self._app.loop:
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(lambda: self._app.is_running and self._app.exit())
        self._thread.join()
        self._wake_read.close()
        self._wake_write.close()
        # The terminal may be gone.
        with suppress(OSError):
            for line in self._warnings[-60:]:
                print(plain(line), file=sys.stderr)
            for line in self._kept:
                print(plain(line), flush=True)

    def say(self, line: Line) -> None:
        self._narration.append(line)
        self._app.invalidate()

    def warn(self, text: str) -> None:
        lines = text.splitlines()
        if len(lines) > 1:
            self._warnings += lines
        for line in lines:
            self.say(Line(line, "bad"))

    def reply(self, text: str) -> None:
        self._reply = text
        self._app.invalidate()

    def page(self, lines: list[str], from_end: bool = False) -> None:
        self._page, self._scroll = [Line(text) for text in lines], 0 if from_end else sys.maxsize
        self._app.invalidate()

    def show(self, table: Board | Seating) -> None:
        self._table = table
        self._app.invalidate()

    def look(self) -> None:
        """It is always in view."""

    def prompt(self, prompt: Prompt) -> None:
        if prompt.open != self._prompt.open:
            self._reply = ""
            if prompt.open and prompt.deadline:
                # Nothing may hide a turn whose clock is running.
                self._page, self._scroll = [], 0
        if prompt[:3] != self._prompt[:3]:
            self._app.invalidate()
        self._prompt = prompt

    def keep(self, lines: list[str]) -> None:
        self._kept = lines

    def descriptors(self) -> list[int]:
        return [self._wake_read.fileno()]

    def read(self, wanted: Callable[[str | None], bool]) -> str | None:
        try:
            self._wake_read.recv(1)
        except BlockingIOError:
            return None
        if (line := self._typed.popleft()) is None:
            raise self._failure or EOFError
        return line

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        begun = document.text_before_cursor.rpartition(" ")[2].lower()
        for word in self._prompt.words:
            if word.lower().startswith(begun):
                yield Completion(word, -len(begun))

    def _run(self) -> None:
        try:
            self._app.run(self._running.set, set_exception_handler=False, handle_sigint=False)
        except (EOFError, OSError):
            pass
        except Exception as error:
            self._failure = error
        finally:
            self._running.set()
            self._submit(None)

    def _submit(self, line: str | None) -> None:
        self._typed.append(line)
        self._wake_write.send(b".")

    def _accept(self, buffer: Buffer) -> bool:
        closing = self._page and not buffer.text.strip()
        self._page, self._scroll, self._reply = [], 0, ""
        if not closing:
            self._submit(buffer.text)
        return False

    def _edited(self, buffer: Buffer) -> None:
        if buffer.text and self._prompt.preview and self._prompt.preview(buffer.text):
            self._reply = ""

    def _keys(self) -> KeyBindings:
        keys, paging = KeyBindings(), Condition(lambda: bool(self._page))

        @keys.add("c-c")
        def interrupt(event: KeyPressEvent) -> None:
            interrupt_main_thread()

        @keys.add("c-d", filter=Condition(lambda: not self._buffer.text))
        def end_input(event: KeyPressEvent) -> None:
            self._submit(None)

        @keys.add("c-z")
        def suspend(event: KeyPressEvent) -> None:
            event.app.suspend_to_background()

        @keys.add("tab")
        def complete(event: KeyPressEvent) -> None:
            if self._buffer.complete_state:
                self._buffer.complete_next()
            else:
                self._buffer.start_completion(select_first=True)

        @keys.add("pageup")
        @keys.add("pagedown")
        @keys.add("up", filter=paging)
        @keys.add("down", filter=paging)
        def scroll(event: KeyPressEvent) -> None:
            step = {"pageup": 8, "pagedown": -8, "up": 1, "down": -1}[event.key_sequence[0].key]
            self._scroll = max(0, self._scroll + step)

        return keys

    def _draw(self) -> StyleAndTextTuples:
        size = self._app.output.get_size()
        pieces: StyleAndTextTuples = []
        try:
            for row in self._rows(size.columns, size.rows - 1):
                pieces += [*((f"class:{style}", plain(text)) for style, text in row), ("", "\n")]
        except Exception as error:
            # Left to prompt_toolkit, it would be printed over the screen at every refresh.
            self._failure = error
            self._submit(None)
        return pieces[:-1]

    def _rows(self, width: int, height: int) -> list[Row]:
        table, prompt, page, glyphs = self._table, self._prompt, self._page, self._glyphs
        game = table and (table.game.title if isinstance(table, Board) else table.title)
        left = None if prompt.deadline is None else prompt.deadline - monotonic()
        urgent = prompt.open and left is not None and left < 10
        top = [drawing.title_row(f"fishpond: {game}" if game else "fishpond", left, urgent, width)]
        bottom = drawing.line_rows(Line(prompt.text, "strong" if prompt.open else "aside"), width)
        bottom += self._advice(width)
        if not page:
            top += [
                *(drawing.seat_rows(table, glyphs, width) if table else []),
                drawing.pond_row(table, glyphs, width),
            ]
        if isinstance(table, Board):
            roomy = height - len(top) - len(page) >= (6 if page else 10)
            bottom = drawing.hand_rows(table, glyphs, width, roomy) + bottom
        room = max(0, height - len(top) - len(bottom))
        lines = page or list(self._narration)[-(room + self._scroll + 1) :]
        rows = [row for line in lines for row in drawing.line_rows(line, width)]
        self._scroll = max(0, min(self._scroll, len(rows) - room))
        end = len(rows) - self._scroll
        rows = rows[max(0, end - room) : end]
        return [*top, *rows, *[[]] * (room - len(rows)), *bottom][-height:]

    def _advice(self, width: int) -> list[Row]:
        """The rows just above the line being typed."""
        state, text, prompt = self._buffer.complete_state, self._buffer.text, self._prompt
        if state and len(state.completions) > 1:
            chosen = state.complete_index or 0
            words = list(enumerate(state.completions))[max(0, chosen - 3) :]
            return [[("bar" if at == chosen else "aside", f" {word.text.strip()} ") for at, word in words]]
        if self._reply:
            return drawing.line_rows(Line(self._reply, "you"), width)
        if preview := text and prompt.preview and prompt.preview(text):
            return drawing.line_rows(Line(f"Enter: {preview}", "you"), width)
        tip = (
            "Enter goes back to the table. PgUp and PgDn scroll."
            if self._page or self._scroll
            else prompt.tip
        )
        return drawing.line_rows(Line(tip, "aside"), width)[:1]
