"""Notices, plain tables and cells of a CSV, for a terminal or a pipe."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.client import Refused
from fishpond_protocol.wording import plain

from .terminal import reader_left, takes_styles


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def writing_whole(what: str) -> Iterator[None]:
    """Around the printing of a file. Raises UserError if it can't all be written, as on a full disk."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        if reader_left(error):
            raise
        # Or Python would try the rest again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise UserError(f"{what} is not whole: {error.strerror}.") from None


def inert(value: object) -> object:
    """Text that a spreadsheet will not run as a formula."""
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else value
    text = plain(" ".join(value.splitlines()))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def print_columns(columns: Mapping[str, Sequence[str]], dim: Sequence[bool] = ()) -> None:
    """Print `column_lines`, on a terminal with bold titles and some rows `dim`."""
    styled = takes_styles(sys.stdout)
    for number, line in enumerate(column_lines(columns)):
        style = 1 if number == 0 else 2 if dim and dim[number - 1] else 0
        print(f"\x1b[{style}m{line}\x1b[0m" if styled and style else line)


def column_lines(columns: Mapping[str, Sequence[str]]) -> list[str]:
    """Titled columns. A title starting with ">" aligns right. An empty column is left out.

    No cell is cut or wrapped, so an id can be copied or grepped.
    """
    from rich.cells import cell_len

    padded = []
    for title, cells in columns.items():
        if any(cells):
            texts = [title.removeprefix(">"), *map(plain, cells)]
            width = max(map(cell_len, texts))
            gaps = [" " * (width - cell_len(text)) for text in texts]
            right = title.startswith(">")
            padded.append(
                [gap + text if right else text + gap for text, gap in zip(texts, gaps, strict=True)]
            )
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def name_refused(refusal: Refused, name: str) -> UserError:
    """For `bad_token`. It shows the name, which the user may never have typed."""
    return UserError(
        f"{refusal}\nThe name sent was {name}. A name goes in --name, and its token in FISHPOND_TOKEN."
    )
