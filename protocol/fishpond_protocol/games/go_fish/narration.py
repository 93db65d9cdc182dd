"""A match in plain words, move by move: for the text client, `fishpond replay` and the web pages."""

from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ...game.record import Move, Record
from ...wording import counted, listed, plain
from .board import Board, empty_board
from .events import AskEvent, Event, known_events
from .rules import Position
from .variants import Game, read_game
from .view import events_for

SUIT_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_RANK_WORDS = {"A": "ace", "T": "10", "J": "jack", "Q": "queen", "K": "king"}
_CAUSES = {
    "timeout": "out of time",
    "illegal": "three illegal moves",
    "disconnect": "crashed or cut off",
    "resign": "resigned",
}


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


def seat_names(names: Sequence[str], you: int | None = None, form: str = "{} (seat {})") -> tuple[str, ...]:
    """Names that tell the seats apart: one name may have several, and somebody may be called "you"."""
    others = ["you", *(name.lower() for seat, name in enumerate(names) if seat != you)]
    return tuple(
        plain(form.format(name, seat) if seat != you and others.count(name.lower()) > 1 else name)
        for seat, name in enumerate(names)
    )


def speech(ask: AskEvent, game: Game) -> tuple[str, str]:
    """What the asker says, and what the target answers."""
    what = ask_text(ask["what"])
    question = f"Do I have {what}?" if game.blind else f"{'Got' if game.by_card else 'Any'} {what}?"
    return question, "Yes!" if ask["cards"] else _miss(game)


def spoken(move: Move, board: Board, symbols: bool) -> str:
    """A move that is yet to be made, to go inside a sentence."""
    name, what = board.names[move[0]], ask_text(move[1], symbols)
    return f'ask {name}, "Do I have any {what}?"' if board.game.blind else f"ask {name} for {what}"


def _miss(game: Game) -> str:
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
            return f"{does('forfeit')}: {_CAUSES.get(event['why'], 'no reason given')}."
    return None


def describe_forfeits(record: Record, names: Sequence[str]) -> str:
    """Who forfeited a match, when and why; nothing if nobody did."""
    sentences = []
    for forfeit in record.forfeits:
        when = f"after move {forfeit['turn']}" if forfeit["turn"] else "before the first move"
        sentences.append(f"{names[forfeit['seat']]} forfeited {when}: {_CAUSES[forfeit['why']]}.")
    if record.forfeits and record.forfeits[0]["turn"] < len(record.moves):
        sentences.append("The referee played on, at random.")
    return " ".join(sentences)


def describe_result(
    names: Sequence[str], scores: Sequence[int], places: Sequence[int], reason: str, you: int | None = None
) -> str:
    """How a match ended, in a sentence or two."""
    if reason == "aborted":
        return "The server stopped the match. It does not count."
    winners = [seat for seat, place in enumerate(places) if place == 1]
    called = ["You" if seat == you else names[seat] for seat in sorted(winners, key=lambda seat: seat != you)]
    if len(winners) > 1:
        text = f"{listed(called)} share first place"
    else:
        text = f"{called[0]} {'win' if winners[0] == you else 'wins'}"
    if reason == "forfeit":
        return f"{text} by forfeit."
    text += f" with {counted(scores[winners[0]], 'point')}."
    return f"Nobody could make progress, so the match stops here. {text}" if reason == "stalled" else text
