"""What the client needs of a terminal or a pipe. `screen` and `lines` are the two kinds."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from fishpond_protocol.games.go_fish.board import Board

Tone = Literal["plain", "you", "good", "bad", "set", "strong", "aside"]


class Line(NamedTuple):
    text: str
    tone: Tone = "plain"


class Seating(NamedTuple):
    """A table that is not yet full, or that of a game which is told in text."""

    title: str
    names: tuple[str, ...]
    players: int


class Prompt(NamedTuple):
    text: str
    #: Whether an answer is due. If not, `text` says what the wait is for.
    open: bool = False
    #: A reminder of what can be typed, and the words that Tab completes.
    tip: str = ""
    words: tuple[str, ...] = ()
    #: What a line would do if it were entered, or "". It is called from the screen's thread.
    preview: Callable[[str], str] | None = None
    #: When the mover's clock runs out, by `time.monotonic`.
    deadline: float | None = None


class Console(Protocol):
    """Every text is made safe to print by the console. Callers need not."""

    #: Whether ♥ can be printed.
    symbols: bool
    #: Whether it is a whole screen, where the narration is paced and an answer may be typed at any time.
    full: bool

    def say(self, line: Line) -> None:
        """Add to the narration."""

    def warn(self, text: str) -> None:
        """Tell of trouble that is not part of the game."""

    def reply(self, text: str) -> None:
        """Answer what was just typed."""

    def page(self, lines: list[str], from_end: bool = False) -> None:
        """Give a long answer."""

    def show(self, table: Board | Seating) -> None: ...

    def look(self) -> None:
        """Describe the table, if it is not in view."""

    def prompt(self, prompt: Prompt) -> None: ...

    def keep(self, lines: list[str]) -> None:
        """Leave these, already said, for the user to see after the program ends."""

    def descriptors(self) -> list[int]:
        """What to wait on for more to `read`."""

    def read(self, wanted: Callable[[str | None], bool]) -> str | None:
        """The next line, if one is there and is `wanted` now. At the end of input, which is offered to
        `wanted` as None, it raises EOFError. A full screen holds nothing back."""
