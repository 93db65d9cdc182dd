"""Events in plain words, for the text client, replays and the web pages."""

from collections.abc import Iterable, Sequence

from .events import Event
from .games import GAMES

SUIT_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_RANK_WORDS = {"A": "ace", "T": "10", "J": "jack", "Q": "queen", "K": "king"}
_CAUSES = {
    "timeout": "out of time",
    "illegal": "three illegal moves",
    "disconnect": "connection lost",
    "resign": "resigned",
}


def card_text(card: str, symbols: bool = True) -> str:
    """`TH` as 10♥, or without symbols as 10H."""
    return ("10" if card[0] == "T" else card[0]) + (SUIT_SYMBOLS[card[1]] if symbols else card[1])


def cards_text(cards: Iterable[str], symbols: bool = True) -> str:
    return " ".join(card_text(card, symbols) for card in cards)


def ask_text(what: str, symbols: bool = True) -> str:
    """What a move asks for: queens, 10s, or one card."""
    return f"the {card_text(what, symbols)}" if len(what) == 2 else _RANK_WORDS.get(what, what) + "s"


def describe(
    event: Event, game: str, names: Sequence[str], you: int | None = None, symbols: bool = True
) -> str | None:
    """One sentence, in which seat `you` is "you"; None for a type of event that this version doesn't know."""

    def name(seat: int) -> str:
        return "you" if seat == you else names[seat]

    def does(verb: str, third: str = "") -> str:
        return f"You {verb}" if event["seat"] == you else f"{names[event['seat']]} {third or verb + 's'}"

    blind = GAMES[game].blind
    match event["type"]:
        case "deal":
            count = f"{event['count']} card{'s' * (event['count'] != 1)}"
            shown = f": {cards_text(event['cards'], symbols)}" if event["cards"] else ""
            return f"{does('are', 'is')} dealt {count}{shown}."
        case "ask":
            what, given = ask_text(event["what"], symbols), cards_text(event["cards"], symbols)
            ask = f"{does('ask')} {name(event['target'])}"
            if blind:
                return f'{ask}, "Do I have any {what}?" ' + (
                    f"Yes: {given} changes hands." if given else "No."
                )
            if not given:
                return f"{ask} for {what}. Go fish!"
            get = "get" if event["seat"] == you else "gets"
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


def describe_result(
    names: Sequence[str], scores: Sequence[int], places: Sequence[int], reason: str, you: int | None = None
) -> str:
    """How a match ended, in a sentence or two."""
    if reason == "aborted":
        return "The server stopped the match. It does not count."
    winners = [seat for seat, place in enumerate(places) if place == 1]
    called = ["You" if seat == you else names[seat] for seat in sorted(winners, key=lambda seat: seat != you)]
    if len(winners) > 1:
        text = f"{', '.join(called[:-1])} and {called[-1]} share first place"
    else:
        text = f"{called[0]} {'win' if winners[0] == you else 'wins'}"
    if reason == "forfeit":
        return f"{text} by forfeit."
    best = scores[winners[0]]
    text += f" with {best} point{'s' * (best != 1)}."
    return f"Nobody could make progress, so the match stops here. {text}" if reason == "stalled" else text
