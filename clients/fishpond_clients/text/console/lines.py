"""The console of a pipe, a file or a screen reader: plain lines, with no pauses and no escape codes."""

import codecs
import re
import sys
from collections import deque
from collections.abc import Callable
from io import RawIOBase
from select import select
from time import monotonic
from typing import Self

from fishpond_protocol.games.go_fish.board import Board
from fishpond_protocol.games.go_fish.narration import describe_board
from fishpond_protocol.wording import plain

from ...terminal import open_input
from .interface import Line, Prompt, Seating

# The rest of a longer line is dropped. No move comes near it.
_LONGEST = 500


class Lines:
    """A line waits until it is wanted, so a script of moves plays the same however fast it is written."""

    full = False

    def __init__(self, symbols: bool) -> None:
        self.symbols = symbols
        self._typed = bool(sys.stdin and sys.stdin.isatty())
        self._input = _Input(open_input() if sys.stdin else None)
        self._board: Board | None = None
        self._described: Board | None = None
        self._prompt = Prompt("")
        self._asked = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._end_line()

    def say(self, line: Line) -> None:
        self._print(line.text)

    def warn(self, text: str) -> None:
        self._end_line()
        print(*map(plain, text.splitlines()), sep="\n", file=sys.stderr, flush=True)

    def reply(self, text: str) -> None:
        self._print(text)

    def page(self, lines: list[str], from_end: bool = False) -> None:
        self._print(*lines)

    def show(self, table: Board | Seating) -> None:
        self._board = table if isinstance(table, Board) else None

    def look(self) -> None:
        self._described = self._board
        self._print(*(describe_board(self._board, self.symbols) if self._board else ["No match has begun."]))

    def prompt(self, prompt: Prompt) -> None:
        board = self._board
        moving = board is not None and board.mover is not None and board.mover == board.you
        unseen = moving and board is not self._described
        if prompt.open and (unseen or prompt.text != self._prompt.text):
            if unseen:
                self.look()
            left = prompt.deadline and f" You have {max(0, round(prompt.deadline - monotonic()))} seconds."
            self._print(prompt.text + (left or ""))
        self._prompt = prompt
        if prompt.open and self._typed and not self._asked:
            print("> ", end="", flush=True)
            self._asked = True

    def keep(self, lines: list[str]) -> None:
        """Nothing is ever erased."""

    def descriptors(self) -> list[int]:
        return self._input.descriptors()

    def read(self, wanted: Callable[[str | None], bool]) -> str | None:
        self._input.fill()
        lines = self._input.lines
        if not lines or not (self._typed or wanted(lines[0])):
            return None
        if lines[0] is None:
            raise EOFError
        line = lines.popleft()
        self._asked = False
        if not self._typed:
            self._print(f"> {line}".rstrip())
        return line

    def _print(self, *lines: str) -> None:
        self._end_line()
        print(*map(plain, lines), sep="\n", flush=True)

    def _end_line(self) -> None:
        if self._asked:
            self._asked = False
            print(flush=True)


class _Input:
    """Lines from a file, however the file was saved. None marks the end."""

    def __init__(self, file: RawIOBase | None) -> None:
        self.lines: deque[str | None] = deque([None] if file is None else [])
        self._file = file
        self._decoder: codecs.IncrementalDecoder | None = None
        self._head = b""
        self._partial = ""
        self._after_return = False

    def descriptors(self) -> list[int]:
        return [] if self.lines or self._file is None else [self._file.fileno()]

    def fill(self) -> None:
        if self._file and not self.lines and select([self._file], [], [], 0)[0]:
            try:
                data = self._file.read(4096)
            except OSError:
                data = b""
            if data is None:
                return
            text = self._decode(data)
            if text:
                # The two halves of a CRLF may come in different reads.
                text, self._after_return = text.removeprefix("\n" * self._after_return), text.endswith("\r")
            *whole, partial = re.split(r"\r\n|\r|\n", self._partial + text)
            self._partial = partial[:_LONGEST]
            self.lines += [line[:_LONGEST] for line in whole]
            if not data:
                self.lines += [self._partial, None] if self._partial else [None]

    def _decode(self, data: bytes) -> str:
        last = not data
        if self._decoder is None:
            data = self._head = self._head + data
            if len(data) < 2 and not last and data not in b"\r\n":
                return ""
            marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            encoding = "utf-16" if marked else "utf-16-le" if data[1:2] == b"\0" else "utf-8-sig"
            self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        return self._decoder.decode(data, last)
