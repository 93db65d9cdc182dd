"""A match in plain words, move by move: for the text client, `fishpond replay` and the web pages."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from ...game.record import Move
from ...game.telling import CAUSES
from ...wording import counted
from .board import Board, empty_board
from .events import AskEvent, Event, known_events
from .rules import Position
from .variants import Variant, read_game
from .view import events_for

SUIT_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_RANK_WORDS = {"A": "ace", "T": "10", "J": "jack", "Q": "queen", "K": "king"}


class Step(NamedTuple):
    """The deal, or a move with all that followed: its events, a sentence for each, and the table after."""

    events: list[Event]
    sentences: list[str]
    board: Board


def narrate(board: Board, events: Iterable[Event], symbols: bool = True) -> list[Step]:
    """The steps that lead on from `board`. Each but the last has the `mover` of the next on its board."""
    moves: list[list[Event]] = []
    for event in known_events(events):
        if not moves or event["type"] == "ask":
            moves.append([])
        moves[-1].append(event)
    steps = []
    for move, following in zip_longest(moves, moves[1:]):
        board = board._replace(fresh=(), mover=following[0]["seat"] if following else None)
        sentences, before = [], ""
        for event in move:
            unasked = "Nobody else holds a card. " * (event["type"] == "draw" and before != "ask")
            text = describe(event, board.game.name, board.names, board.you, symbols, board.forfeited)
            sentences.append(f"{unasked}{text}{_bonus(event, board)}")
            board, before = board.after(event), event["type"]
        steps.append(Step(move, sentences, board))
    return steps


def _bonus(event: Event, before: Board) -> str:
    bonus = before.game.bonus
    if bonus and event["type"] == "set" and (rank := event["cards"][0][0]) in before.sets[event["seat"]]:
        return f" Both pairs of {ask_text(rank)} earn {bonus} more points."
    return ""


def narrate_position(
    position: Position,
    names: Sequence[str],
    viewer: int | None,
    all_hands: bool = False,
    symbols: bool = True,
) -> list[Step]:
    """From the deal on, so that step N is the table after N moves. `all_hands` is for a stored match."""
    events = position.events if all_hands else events_for(position, viewer)
    return narrate(empty_board(position.game, names, viewer, all_hands), events, symbols)


def speech(ask: AskEvent, game: Variant) -> tuple[str, str]:
    """What the asker says, and what the target answers."""
    what = ask_text(ask["what"])
    question = f"Do I have {what}?" if game.blind else f"{'Got' if game.by_card else 'Any'} {what}?"
    return question, "Yes!" if ask["cards"] else _miss(game)


def spoken(move: Move, board: Board, symbols: bool) -> str:
    """A move that is yet to be made, to go inside a sentence."""
    name, what = board.names[move[0]], ask_text(move[1], symbols)
    return f'ask {name}, "Do I have any {what}?"' if board.game.blind else f"ask {name} for {what}"


def _miss(game: Variant) -> str:
    return "Jambo!" if game.blind else "Go fish!"


def rank_text(rank: str) -> str:
    return "10" if rank == "T" else rank


def card_text(card: str, symbols: bool = True) -> str:
    """`TH` as 10♥, or without symbols as 10H."""
    return rank_text(card[0]) + (SUIT_SYMBOLS[card[1]] if symbols else card[1])


def cards_text(cards: Iterable[str], symbols: bool = True) -> str:
    return " ".join(card_text(card, symbols) for card in cards)


def ask_text(what: str, symbols: bool = True) -> str:
    """What a move asks for: queens, 10s, or one card."""
    return f"the {card_text(what, symbols)}" if len(what) == 2 else _RANK_WORDS.get(what, what) + "s"


def describe(
    event: Event,
    game: str,
    names: Sequence[str],
    you: int | None = None,
    symbols: bool = True,
    forfeited: Collection[int] = (),
) -> str | None:
    """One sentence, in which seat `you` is "you"; None for a type of event that this version doesn't know."""

    def name(seat: int) -> str:
        return "you" if seat == you else names[seat]

    def does(verb: str, third: str = "") -> str:
        return f"You {verb}" if event["seat"] == you else f"{names[event['seat']]} {third or verb + 's'}"

    rules = read_game(game)
    blind = rules.blind
    match event["type"]:
        case "deal":
            count = counted(event["count"], "card")
            shown = f": {cards_text(event['cards'], symbols)}" if event["cards"] else ""
            return f"{does('are', 'is')} dealt {count}{shown}."
        case "ask":
            what, given = ask_text(event["what"], symbols), cards_text(event["cards"], symbols)
            by_referee = event["seat"] in forfeited
            asks = f"The referee, for {name(event['seat'])}, asks" if by_referee else does("ask")
            ask = f"{asks} {name(event['target'])}"
            if blind:
                return f'{ask}, "Do I have any {what}?" ' + (
                    f"Yes: {given} changes hands." if given else _miss(rules)
                )
            if not given:
                return f"{ask} for {what}. {_miss(rules)}"
            get = "get" if event["seat"] == you and not by_referee else "gets"
            return f"{ask} for {what} and {get} {'it' if len(event['what']) == 2 else given}."
        case "draw":
            card = card_text(event["card"], symbols) if event["card"] else "a card"
            return f"{does('draw')} {card}" + (", a lucky catch!" if event["lucky"] else ".")
        case "set":
            cards = event["cards"]
            kind = (
                f"the book of {ask_text(cards[0][0])}"
                if len(cards) == 4
                else f"a pair, {cards_text(cards, symbols)}"
            )
            if event["source"] == event["seat"]:
                return f"{does('win' if blind else 'lay')} {kind}."
            owner = "your" if event["source"] == you else f"{names[event['source']]}'s"
            return f"{does('win')} {kind}, from {owner} hand."
        case "out":
            return f"{does('are', 'is')} out of cards."
        case "forfeit":
            return f"{does('forfeit')}: {CAUSES.get(event['why'], 'no reason given')}."
    return None


def describe_board(board: Board, symbols: bool) -> list[str]:
    def seat(at: int) -> str:
        won = " ".join(rank_text(rank) for rank in board.sets[at])
        facts = [counted(board.counts[at], "card")]
        if at != board.you and (hand := board.hands[at]):
            facts[0] += f" ({cards_text(hand, symbols)})"
        if won:
            facts.append(f"{counted(len(board.sets[at]), board.set_word)} ({won})")
        if won and board.game.bonus:
            facts.append(counted(board.scores[at], "point"))
        return f"{'You' if at == board.you else board.names[at]}: {', '.join(facts)}."

    seats = [seat(at) for at in range(len(board.names))]
    lines = [*seats, f"Pond: {board.pond}."]
    if len(" ".join(lines)) < 80:
        lines = [" ".join(lines)]
    if board.hand:
        groups = (cards_text(cards, symbols) for _, cards in groupby(board.hand, key=lambda card: card[0]))
        lines.append(f"Your hand: {', '.join(groups)}")
    return lines
