"""The table as one viewer sees it, at any point of a match."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from .cards import CARDS
from .events import Event
from .variants import Variant
from .view import sees

T = TypeVar("T")

_ORDER = {card: index for index, card in enumerate(CARDS)}


class Board(NamedTuple):
    """It is worked out from events, so that it can keep step with the words that tell them.

    Tuples go by seat. A hand is None where it is hidden, and `you` is None for a spectator.
    """

    game: Variant
    names: tuple[str, ...]
    you: int | None
    hands: tuple[tuple[str, ...] | None, ...]
    counts: tuple[int, ...]
    sets: tuple[tuple[str, ...], ...]
    scores: tuple[int, ...]
    pond: int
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

    def as_in(self, scene: dict[str, Any]) -> "Board":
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
        return self.game.is_out(self.counts[seat], self.pond)

    def _change(self, seat: int, count: int, cards: tuple[str, ...]) -> "Board":
        hand = self.hands[seat]
        if hand is not None:
            hand = _sorted({*hand, *cards} if count > 0 else {*hand} - {*cards})
        return self._replace(
            hands=_with(self.hands, seat, hand),
            counts=_with(self.counts, seat, self.counts[seat] + count),
            fresh=cards if count > 0 else self.fresh,
        )


def empty_board(game: Variant, names: Sequence[str], you: int | None, all_hands: bool = False) -> Board:
    """Before the deal. With `all_hands`, it must be given events in which nothing is hidden."""
    zeros = (0,) * len(names)
    hands = tuple(() if all_hands or sees(game, you, seat) else None for seat in range(len(names)))
    return Board(game, tuple(names), you, hands, zeros, ((),) * len(names), zeros, len(game.cards))


def _sorted(cards: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(cards, key=lambda card: _ORDER.get(card, -1)))


def _with(items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    return (*items[:index], item, *items[index + 1 :])
