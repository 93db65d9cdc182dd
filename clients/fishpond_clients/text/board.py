"""The table as one viewer sees it, at any point of a match."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from fishpond_protocol.cards import CARDS
from fishpond_protocol.errors import UserError, plain, quote
from fishpond_protocol.events import Event
from fishpond_protocol.frames import Message
from fishpond_protocol.games import GAMES, Game
from fishpond_protocol.view import sees

T = TypeVar("T")

_ORDER = {card: index for index, card in enumerate(CARDS)}


class Board(NamedTuple):
    """The server sends a scene after each move. Working it out from events lets it keep step with the words.

    Tuples go by seat. A hand is None where it is hidden, and `you` is None for a spectator.
    """

    game: Game
    names: tuple[str, ...]
    you: int | None
    hands: tuple[tuple[str, ...] | None, ...]
    counts: tuple[int, ...]
    sets: tuple[tuple[str, ...], ...]
    scores: tuple[int, ...]
    pond: int = len(CARDS)
    mover: int | None = None
    forfeited: frozenset[int] = frozenset()
    #: The cards that the last move brought to any hand.
    fresh: tuple[str, ...] = ()
    #: Once the match has a result.
    places: tuple[int, ...] = ()

    def after(self, event: Event) -> "Board":
        match event["type"]:
            case "deal":
                board = self._change(event["seat"], event["count"], event["cards"] or ())
                return board._replace(pond=self.pond - event["count"], fresh=())
            case "draw":
                board = self._change(event["seat"], 1, (event["card"],) if event["card"] else ())
                return board._replace(pond=self.pond - 1)
            case "ask":
                cards = event["cards"]
                board = self._change(event["target"], -len(cards), cards)
                return board._change(event["seat"], len(cards), cards)
            case "set":
                seat, rank = event["seat"], event["cards"][0][0]
                score = self.scores[seat] + 1 + (self.game.bonus if rank in self.sets[seat] else 0)
                return self._change(event["source"], -len(event["cards"]), event["cards"])._replace(
                    sets=_with(self.sets, seat, (*self.sets[seat], rank)),
                    scores=_with(self.scores, seat, score),
                )
            case "forfeit":
                return self._replace(forfeited=self.forfeited | {event["seat"]})
        return self

    def as_in(self, scene: Message) -> "Board":
        """The server has the last word, since it may know of events that this client does not."""
        fields = {key: scene[key] for key in ("hands", "counts", "sets", "scores", "pond") if key in scene}
        return self._replace(**fields, mover=scene.get("seat"))

    @property
    def hand(self) -> tuple[str, ...]:
        return () if self.you is None else self.hands[self.you] or ()

    @property
    def set_word(self) -> str:
        return "book" if self.game.set_size == 4 else "pair"

    def is_out(self, seat: int) -> bool:
        return not (self.counts[seat] or self.pond)

    def _change(self, seat: int, count: int, cards: tuple[str, ...]) -> "Board":
        hand = self.hands[seat]
        if hand is not None:
            hand = _sorted({*hand, *cards} if count > 0 else {*hand} - {*cards})
        return self._replace(
            hands=_with(self.hands, seat, hand),
            counts=_with(self.counts, seat, self.counts[seat] + count),
            fresh=cards if count > 0 else self.fresh,
        )


def board_for(start: Message) -> Board:
    """Before the deal, from a `start` or a `watching`."""
    game, you = game_called(start["game"]), start.get("seat")
    seats = range(len(start["names"]))
    hands = tuple(() if sees(game, you, seat) else None for seat in seats)
    zeros = (0,) * len(seats)
    return Board(game, _told_apart(start["names"], you), you, hands, zeros, ((),) * len(seats), zeros)


def game_called(name: str) -> Game:
    if name not in GAMES:
        raise UserError(f"this version of fishpond does not know the game {quote(name)}. Upgrade it.")
    return GAMES[name]


def _told_apart(names: Sequence[str], you: int | None) -> tuple[str, ...]:
    """One name may have several seats at a table, and somebody may be called "you"."""
    others = ["you", *(name.lower() for seat, name in enumerate(names) if seat != you)]
    return tuple(
        plain(f"{name}#{seat}" if seat != you and others.count(name.lower()) > 1 else name)
        for seat, name in enumerate(names)
    )


def _sorted(cards: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(cards, key=lambda card: _ORDER.get(card, -1)))


def _with(items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    return (*items[:index], item, *items[index + 1 :])
