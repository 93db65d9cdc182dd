"""What a player's page asks of the pages: its rules and its match in words, a hint, and a QR code.

The page is a client of the game's port, and sends here only what its own seat was told. Nothing is looked up
and nothing is kept, so no answer can hold more than its question. Each raises ValueError for a bad one.
"""

from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast

import segno

from fishpond_bots.go_fish.hint import hint
from fishpond_protocol.game.record import FORFEIT_CAUSES, MAX_PLAYERS, MIN_PLAYERS, REASONS
from fishpond_protocol.game.telling import seat_names
from fishpond_protocol.games.built_in import built_in
from fishpond_protocol.games.go_fish.board import Board, empty_board
from fishpond_protocol.games.go_fish.cards import CARDS, RANKS
from fishpond_protocol.games.go_fish.events import AUDIENCES, Event
from fishpond_protocol.games.go_fish.narration import Step, narrate
from fishpond_protocol.games.go_fish.variants import read_game
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wire.names import is_name, name_like
from fishpond_protocol.wording import quote

from ..pages import render, seat_data

T = TypeVar("T")

_CARDS = frozenset(CARDS)
_ASKS = _CARDS.union(RANKS)
_AMOUNTS = range(len(CARDS) + 1)
_LONGEST_LINK = 1000


def story(request: Message) -> Message:
    """`start` and `events` are as they came, `seat` is the seat to move, and `end` is null until the end."""
    steps = _steps(request)
    seats = range(len(steps[0].board.names))
    if (end := request["end"]) is None:
        return seat_data(steps, _one_of(request["seat"], seats), None)
    result = {key: [_one_of(end[key][seat], _AMOUNTS) for seat in seats] for key in ("scores", "places")}
    return seat_data(steps, None, result | {"reason": _one_of(end["reason"], REASONS)})


def advice(request: Message) -> Message:
    """It takes the `legal` of a turn, besides `start` and `events`."""
    steps = _steps(request)
    board = steps[-1].board
    seats = range(len(board.names))
    legal = {(_one_of(target, seats), _one_of(what, _ASKS)): None for target, what in request["legal"]}
    move, text = hint(board, [event for step in steps for event in step.events], list(legal))
    return {"move": move, "text": text}


def qr_code(request: Message) -> Message:
    link = request["link"]
    if not isinstance(link, str) or len(link.encode()) > _LONGEST_LINK:
        raise ValueError(f"a link has at most {_LONGEST_LINK} bytes")
    return {"image": segno.make_qr(link).svg_data_uri(light="#fff", omitsize=True)}


def plain_name(request: Message) -> Message:
    return {"name": name_like(request["name"][:200])[:32]}


def rules(request: Message) -> Message:
    game = built_in(request["game"])
    return {"name": game.name, "html": render("rules.html", game=game)}


ANSWERS: dict[str, Callable[[Message], Message]] = {
    "name": plain_name,
    "rules": rules,
    "story": story,
    "hint": advice,
    "qr": qr_code,
}


def _steps(request: Message) -> list[Step]:
    start = request["start"]
    names = start["names"]
    if not (MIN_PLAYERS <= len(names) <= MAX_PLAYERS and all(map(is_name, names))):
        raise ValueError("those are not the names at a table")
    you = _one_of(start["seat"], range(len(names)))
    board = empty_board(read_game(start["game"]), seat_names(names), you)
    steps = narrate(board, [_event(event, board) for event in request["events"]])
    if not steps or any(min(step.board.pond, *step.board.counts) < 0 for step in steps):
        raise ValueError("the cards do not add up")
    return steps


def _event(event: Message, board: Board) -> Event:
    seats = range(len(board.names))
    fields: dict[str, Collection[Any]] = {
        **dict.fromkeys(("seat", "target", "source"), seats),
        "type": AUDIENCES,
        "count": _AMOUNTS,
        "what": _ASKS,
        "why": FORFEIT_CAUSES,
    }
    clean = {key: event[key] for key in AUDIENCES[event["type"]]}
    for key, value in clean.items():
        if key in fields:
            _one_of(value, fields[key])
        elif key == "cards" and value is not None:
            clean[key] = tuple(_one_of(card, _CARDS) for card in value)
        elif key == "card" and value is not None:
            _one_of(value, _CARDS)
    return cast(Event, clean)


def _one_of(value: T, choices: Collection[T]) -> T:
    if type(value) not in (int, str) or value not in choices:
        raise ValueError(f"{quote(value)} is out of place")
    return value
