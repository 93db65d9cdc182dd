"""From what a person types to a legal move, or to the reason why it is not one."""

from collections.abc import Sequence

from ...game.record import Move
from ...game.typed_moves import UnclearMove, words_of
from ...wording import listed, nearest, quote
from .board import Board
from .cards import RANKS, SUITS
from .narration import ask_text, card_text, cards_text, rank_text

_RANK_NAMES = "ace two three four five six seven eight nine ten jack queen king"
_SUIT_NAMES = dict(zip(SUITS, ("clubs", "diamonds", "hearts", "spades"), strict=True))
_RANK_NAME = dict(zip(RANKS, _RANK_NAMES.split(), strict=True))
_RANKS = {rank.lower(): rank for rank in RANKS} | {name: rank for rank, name in _RANK_NAME.items()}
_RANKS |= {"10": "T", "deuce": "2"}
_PLURALS = {word + ending: rank for word, rank in _RANKS.items() for ending in ("s", "'s")} | {"sixes": "6"}
_SUITS = {word: suit for suit, name in _SUIT_NAMES.items() for word in (name, name[:-1], name[0])}
_SYMBOLS = {
    ord(symbol): f" {_SUIT_NAMES[suit]} "
    for suit, symbols in zip(SUITS, ("♣♧", "♦♢", "♥♡❤", "♠♤"), strict=True)
    for symbol in symbols
}
_FILLER = frozenset("ask for from do you i have got any an the of give me your all please seat".split())  # noqa: SIM905
_LONGEST = 12


def parse_move(
    text: str, board: Board, legal: Sequence[Move], symbols: bool = True, commands: Sequence[str] = ()
) -> Move:
    """Raises UnclearMove. `commands` are what else a misspelt word may have been."""
    words = words_of(text.translate(_SYMBOLS))
    reading = _read(words, board) if len(words) <= _LONGEST else None
    if reading is None:
        raise UnclearMove(_not_understood(words, board, legal, commands))
    seats, what = reading
    if len(seats) > 1:
        raise UnclearMove(
            f"That could be {listed([board.names[seat] for seat in seats], 'or')}. Type more of the name."
        )
    if seats and seats[0] == board.you:
        raise UnclearMove(f"You can't ask yourself. Ask {_targets(board, legal)}.")
    if seats and board.is_out(seats[0]):
        raise UnclearMove(f"{board.names[seats[0]]} is out of cards. Ask {_targets(board, legal)}.")
    if len(what) == 2 and not board.game.by_card:
        raise UnclearMove(f"In this game you ask for a rank, whatever the suit: type {ask_text(what[0])}.")
    moves = [move for move in legal if move[1].startswith(what) and (not seats or move[0] == seats[0])]
    if not moves:
        raise UnclearMove(_why_not(what, seats, board, legal, symbols))
    if len(cards := dict.fromkeys(card for _, card in moves)) > 1:
        lacking = listed([card_text(card, symbols) for card in cards], "or")
        raise UnclearMove(f"Name one card: you lack {lacking}. For example: {example(board, moves)}")
    if len(moves) > 1:
        raise UnclearMove(f"Ask whom: {_targets(board, moves)}? For example: {example(board, moves)}")
    return moves[0]


def example(board: Board, moves: Sequence[Move]) -> str:
    """What to type for the first of `moves`."""
    target, what = moves[0]
    others = [seat for seat in range(len(board.names)) if seat != board.you and not board.is_out(seat)]
    said = _typed(what) if board.game.by_card else ask_text(what)
    return f"{board.names[target]} {said}" if len(others) > 1 else said


def choices(legal: Sequence[Move]) -> str:
    """The ranks that can be asked for."""
    return " ".join(rank_text(rank) for rank in RANKS if any(what[0] == rank for _, what in legal))


def completions(board: Board, legal: Sequence[Move]) -> list[str]:
    words = [f"{board.names[target]} " for target, _ in legal]
    if board.game.by_card:
        words += [_typed(what) for _, what in legal]
        words += [f"{_RANK_NAME[what[0]]} of {_SUIT_NAMES[what[1]]}" for _, what in legal]
    else:
        words += [_RANK_NAME[what] + ("es" if what == "6" else "s") for _, what in legal]
    return list(dict.fromkeys(words))


def _read(words: list[str], board: Board) -> tuple[list[int], str] | None:
    """The seats that may be meant, and the rank or card.

    A word may be a name and a rank at once, so each reading is tried, the most literal first.
    """
    names = [name.lower() for name in board.names]
    others = [seat for seat in range(len(names)) if seat != board.you]

    def named(word: str) -> list[int]:
        return [seat for seat in others if names[seat] == word]

    def loosely(word: str) -> list[int]:
        begun = [seat for seat in others if names[seat].startswith(word) and word not in _FILLER]
        yours = board.you is not None and word in (names[board.you], "myself")
        numbered = [seat for seat in range(len(names)) if word == str(seat)]
        return numbered or begun or ([board.you] if yours and board.you is not None else [])

    for find in (named, None, loosely):
        if find is None:
            if what := _what(words, board):
                return [], what
            continue
        for index, word in enumerate(words):
            if (seats := find(word)) and (what := _what(words[:index] + words[index + 1 :], board)):
                return seats, what
    return None


def _what(words: list[str], board: Board) -> str | None:
    words = [word for word in words if word not in _FILLER]
    if words[:1] == ["a"] and (what := _what(words[1:], board)):
        return what
    if len(words) == 2 and words[0] in _RANKS and words[1] in _SUITS:
        # Where no suit is asked for, the s of "q s" is more likely shark.
        suited = board.game.by_card or len(words[1]) > 1
        return _RANKS[words[0]] + _SUITS[words[1]] if suited else None
    if len(words) != 1:
        return None
    word = words[0]
    card = _RANKS[word[:-1]] + _SUITS[word[-1]] if len(word) <= 3 and _is_card(word) else None
    rank = _RANKS.get(word) or _PLURALS.get(word)
    return (card or rank) if board.game.by_card else (rank or card)


def _is_card(word: str) -> bool:
    return word[:-1] in _RANKS and word[-1] in _SUITS


def _why_not(what: str, seats: list[int], board: Board, legal: Sequence[Move], symbols: bool) -> str:
    ranks = ask_text(what[0])
    if board.game.blind:
        holder = f"{board.names[seats[0]]} holds no" if seats else "Nobody else holds any"
        open_ = choices([move for move in legal if not seats or move[0] == seats[0]])
        rule = "Name a rank that you can see in their hand"
        return f"{holder} {ranks}. " + (f"{rule}: {open_}." if open_ else f"Ask {_targets(board, legal)}.")
    if what in board.hand:
        lacking = cards_text(dict.fromkeys(card for _, card in legal if card[0] == what[0]), symbols)
        return f"You hold {ask_text(what, symbols)} yourself. Of the {ranks}, you lack {lacking}."
    return f"You hold no {ranks}. Ask for a rank that you hold: {choices(legal)}."


def _not_understood(words: list[str], board: Board, legal: Sequence[Move], commands: Sequence[str]) -> str:
    names = [name.lower() for name in board.names]
    cardlike = {*_FILLER, *_RANKS, *_PLURALS, *_SUITS}
    strange = [
        word
        for word in words[:_LONGEST]
        if not (word in cardlike or _is_card(word) or any(name.startswith(word) for name in names))
    ]
    thing = "card" if board.game.by_card else "rank"
    if not strange:
        return f"Name one {thing} to ask for. For example: {example(board, legal)}"
    hint = nearest(strange[0], [*commands, *names, *_RANK_NAME.values(), *_SUIT_NAMES.values()])
    advice = hint or f" Try '{example(board, legal)}', or 'help'."
    return f"{quote(strange[0], 24)} is not a {thing}, a player or a command.{advice}"


def _targets(board: Board, moves: Sequence[Move]) -> str:
    return listed([board.names[seat] for seat in dict.fromkeys(seat for seat, _ in moves)], "or")


def _typed(what: str) -> str:
    return what.lower().replace("t", "10")
