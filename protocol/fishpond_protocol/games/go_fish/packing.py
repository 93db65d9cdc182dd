"""A match's deck and moves in short form. It is part of the store's format."""

from operator import itemgetter

from ...game.record import MAX_PLAYERS, Move
from .cards import CARDS, RANKS

_CARD_CODES = {card: code for code, card in enumerate(CARDS)}
# A move is one character: one byte of UTF-8 for a rank, and mostly two for a card.
_MOVE_CODES = {
    move: chr(code)
    for code, move in enumerate((target, what) for what in (*RANKS, *CARDS) for target in range(MAX_PLAYERS))
}
_MOVES = {code: move for move, code in _MOVE_CODES.items()}


def pack_play(deck: tuple[str, ...], moves: tuple[Move, ...]) -> tuple[bytes, str]:
    return bytes(itemgetter(*deck)(_CARD_CODES)), "".join(itemgetter(*moves)(_MOVE_CODES)) if moves else ""


def unpack_play(deck: bytes, moves: str) -> tuple[tuple[str, ...], tuple[Move, ...]]:
    return itemgetter(*deck)(CARDS), tuple(map(_MOVES.__getitem__, moves))
