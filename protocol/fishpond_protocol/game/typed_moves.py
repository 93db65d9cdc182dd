"""From what a person or a language model types to a legal move, in a game whose moves are a list."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from ..wording import listed, nearest, quote
from .record import Move

_NAMED = 6


class UnclearMove(ValueError):
    """Its text tells the player what is wrong, and what would be right."""


def words_of(text: str) -> list[str]:
    """In lower case, without the punctuation and invisible marks that keyboards and editors add."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    text = re.sub("[\ufeff\ufe0e\ufe0f\u200b-\u200f]", "", text)
    return re.sub(r'[,;:?!"“”]|(?<=\w)\.+\s*$', " ", text).split()


def menu(legal: Sequence[Move]) -> list[str]:
    """Each move as it is offered. The numbers are left out where a text could be taken for one."""
    numbered = _has_numbers(legal)
    return list(dict.fromkeys(f"[{number}] " * numbered + " ".join(text.split()) for number, text in legal))


def parse_listed(text: str, legal: Sequence[Move], commands: Sequence[str] = ()) -> Move:
    """A move's text, its number, or words that only one move has. Raises UnclearMove."""
    typed, words = " ".join(text.split()), words_of(text)
    if found := re.fullmatch(r"\[?(\d{1,10})(?:\] ?(.*)|\.?)", typed) if _has_numbers(legal) else None:
        for move in legal:
            if move[0] == int(found[1]) and words_of(found[2] or move[1]) == words_of(move[1]):
                return move
    tests: list[Callable[[str], bool]] = [
        lambda said: " ".join(said.split()) == typed,
        lambda said: words_of(said) == words,
        lambda said: set(words) <= set(words_of(said)),
    ]
    for fits in tests:
        moves = {move[1]: move for move in reversed(legal) if words and not found and fits(move[1])}
        if len(moves) == 1:
            return moves.popitem()[1]
        if moves:
            raise UnclearMove(f"That could be {_some(sorted(moves.values()))}.")
    hint = nearest(typed, [*commands, *(text.lower() for _, text in legal)])
    raise UnclearMove(f"{quote(typed, 24)} is not a legal move.{hint or f' Try {_some(legal)}.'}")


def _has_numbers(legal: Sequence[Move]) -> bool:
    return len({text for _, text in legal}) < len(legal) or not any(
        text.strip().isdigit() for _, text in legal
    )


def _some(moves: Sequence[Move]) -> str:
    more = [f"one of {len(moves) - _NAMED} more"] * (len(moves) > _NAMED)
    return listed([*(quote(text) for _, text in moves[:_NAMED]), *more], "or")
