"""The table as rows of styled text. Nothing here touches a terminal."""

import re
import textwrap
from itertools import groupby
from typing import NamedTuple

from fishpond_protocol.games.go_fish.board import Board
from fishpond_protocol.games.go_fish.cards import RANKS
from fishpond_protocol.games.go_fish.narration import SUIT_SYMBOLS, card_text, rank_text
from fishpond_protocol.wording import counted, ordinal, plain

from .interface import Line, Seating

# Pieces of one row, each a style and its text.
Row = list[tuple[str, str]]

# The terminal's own sixteen colours, so that they suit a light background and a dark one.
STYLES = {
    "plain": "",
    "you": "ansicyan",
    "good": "ansigreen bold",
    "bad": "ansired",
    "set": "ansimagenta bold",
    "aside": "dim",
    "red": "ansibrightred",
    "water": "ansiblue",
    "fresh": "ansigreen bold",
    "strong": "bold",
    "bar": "reverse",
    "alarm": "reverse ansired bold",
}
_NAME_WIDTH = 16
_CARD = re.compile(r"\b((?:10|[2-9AJQK])[♦♥]|(?:10|[2-9AJQK])[DH]\b)")


class Glyphs(NamedTuple):
    """The characters that the table is drawn with."""

    symbols: bool
    corners: str
    across: str
    down: str
    back: str
    small_back: str
    wave: str
    pointer: str


UNICODE = Glyphs(True, "╭╮╰╯", "─", "│", "░", "▪", "≈", "►")
ASCII = Glyphs(False, "++++", "-", "|", "#", "#", "~", ">")


def seat_rows(table: Board | Seating, glyphs: Glyphs, width: int) -> list[Row]:
    if isinstance(table, Seating):
        rows: list[Row] = [[("plain", f"     {plain(name)}")] for name in table.names]
        return rows + [[("aside", "     (an empty seat)")]] * (table.players - len(rows))
    names = ["you" if seat == table.you else _short(name) for seat, name in enumerate(table.names)]
    held = [_held(table, seat, glyphs) for seat in range(len(names))]
    name_width = max(map(len, names))
    # In steps, so that the column does not shift with every card.
    held_width = max(16, -(-max(map(_length, held)) // 8) * 8)
    rows = []
    for seat, name in enumerate(names):
        moving, count = seat == table.mover, table.counts[seat]
        mark = ordinal(table.places[seat]) if table.places else f"{glyphs.pointer if moving else ' '} {seat}"
        cards = (
            "forfeit" if seat in table.forfeited else "out" if table.is_out(seat) else counted(count, "card")
        )
        first = moving or table.places[seat : seat + 1] == (1,)
        row = [("set" if first else "you" if seat == table.you else "plain", f" {mark} {name:<{name_width}}")]
        if count or not table.places or seat in table.forfeited:
            row += [("plain", f" {cards:>8} " if count != 1 else f" {cards:>7}  "), *held[seat]]
        won = _won(table, seat)
        room = width - 5 - name_width - 10 - max(_length(_won(table, at)) for at in range(len(names)))
        column = (
            5 + name_width + (2 if table.places and not any(table.counts) else 10 + min(held_width, room))
        )
        gap = max(1, column - _length(row))
        if _length(row) + gap + _length(won) <= width:
            rows.append([*row, ("plain", " " * gap), *won])
        else:
            rows += [row, [("plain", " " * max(0, min(8, width - _length(won)))), *won]]
    return rows


def pond_row(table: Board | Seating | None, glyphs: Glyphs, width: int) -> Row:
    if not isinstance(table, Board) or (table.places and not table.pond):
        return [("aside", glyphs.across * width)]
    label = f" pond: {counted(table.pond, 'card') if table.pond else 'empty'} "
    row = [
        ("aside", glyphs.across * 4),
        ("plain", label),
        ("water", glyphs.wave * table.pond + " " * bool(table.pond)),
    ]
    return [*row, ("aside", glyphs.across * (width - _length(row)))]


def hand_rows(board: Board, glyphs: Glyphs, width: int, roomy: bool) -> list[Row]:
    """One card shape for each rank, with the suits held. Thirteen fit in 80 columns."""
    if board.you is None or board.places:
        return []
    groups = [tuple(cards) for _, cards in groupby(board.hand, key=lambda card: card[0])]
    backs = board.counts[board.you] if board.game.blind else 0
    if not roomy or 1 + 6 * (len(groups) + backs) > width:
        text = ", ".join(" ".join(card_text(card, glyphs.symbols) for card in cards) for cards in groups)
        return line_rows(Line(f"Your hand: {text or ' '.join(glyphs.back * backs) or 'empty'}"), width)
    rows: list[Row] = [[("plain", " ")] for _ in range(4)]

    def add(frame: str, upper: Row, lower: Row) -> None:
        rows[0].append((frame, f"{glyphs.corners[0]}{glyphs.across * 3}{glyphs.corners[1]} "))
        for row, face in zip(rows[1:3], (upper, lower), strict=True):
            row += [(frame, glyphs.down), *face, (frame, f"{glyphs.down} ")]
        rows[3].append((frame, f"{glyphs.corners[2]}{glyphs.across * 3}{glyphs.corners[3]} "))

    for cards in groups:
        suits = [
            (_colour(card), SUIT_SYMBOLS.get(card[1], "?") if glyphs.symbols else card[1]) for card in cards
        ]
        frame = "fresh" if set(cards) & set(board.fresh) else "plain"
        add(frame, [("strong", f"{rank_text(cards[0][0]):<3}")], [("plain", " " * (3 - len(cards))), *suits])
    for _ in range(backs):
        add("plain", [("water", glyphs.back * 3)], [("water", glyphs.back * 3)])
    if not (groups or backs):
        rows[2].append(("aside", "Your hand is empty."))
    return rows


def line_rows(line: Line, width: int) -> list[Row]:
    """Wrapped, with the red cards in red."""
    text, room = plain(line.text), max(10, width - 1)
    rows = []
    wrapped = [text] if len(text) <= room else textwrap.wrap(text, room, break_on_hyphens=False)
    for part in wrapped:
        pieces = enumerate(_CARD.split(f" {part}"))
        rows.append([("red" if index % 2 else str(line.tone), piece) for index, piece in pieces])
    return rows


def title_row(title: str, seconds: float | None, urgent: bool, width: int) -> Row:
    clock = "" if seconds is None else " {}:{:02} left ".format(*divmod(max(0, int(seconds)), 60))
    room = max(0, width - len(clock))
    return [("bar", f" {title}".ljust(room)[:room]), ("alarm" if urgent else "bar", clock)]


def _held(board: Board, seat: int, glyphs: Glyphs) -> Row:
    hand = board.hands[seat]
    if hand is None or seat == board.you:
        return [("water", glyphs.small_back * min(board.counts[seat], 15))]
    return [(_colour(card), f"{card_text(card, glyphs.symbols)} ") for card in hand]


def _won(board: Board, seat: int) -> Row:
    sets = board.sets[seat]
    score = counted(board.scores[seat], "pt") if board.game.bonus else counted(len(sets), board.set_word)
    ranks = "".join(f" {rank_text(rank)}" * sets.count(rank) for rank in RANKS)
    return [("strong" if sets else "aside", score + ":" * bool(sets)), ("set", ranks)]


def _colour(card: str) -> str:
    return "red" if card[1] in "DH" else "plain"


def _short(name: str) -> str:
    """Long names often differ only at the end."""
    return name if len(name) <= _NAME_WIDTH else f"{name[: _NAME_WIDTH - 6]}..{name[-4:]}"


def _length(row: Row) -> int:
    return sum(len(text) for _, text in row)
