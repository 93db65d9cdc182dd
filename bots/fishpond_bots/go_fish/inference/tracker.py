"""What one seat can work out about every hand."""

from math import prod
from typing import Any, NoReturn, cast

from fishpond_protocol.games.go_fish.cards import (
    BITS,
    CARD_BIT,
    RANK_BITS,
    RANKS,
    cards_of,
    mask_of,
    ranks_in,
)
from fishpond_protocol.games.go_fish.variants import read_game
from fishpond_protocol.wording import quote

from ...kit.turn import Turn, require_turn
from .odds import Odds
from .public_knowledge import CARD_INDEX, RANK_INDEX, PublicKnowledge

_DECK = (1 << 52) - 1


class _NoTurn:
    """A Tracker's own `__getattr__` would say the same, but slow every use of its attributes."""

    def __getattr__(self, name: object) -> NoReturn:
        raise AttributeError("this Tracker has no turn: call update(turn) before asking")

    __contains__ = __getattr__


_NO_TURN = _NoTurn()


class Tracker:
    """Follows a match from one seat. Call `update` with each turn, and then ask.

    `known`, `possible` and `bounds` are never wrong, though a long chain of reasoning could tell more.
    `chance` and `in_pond` are estimates. All of them go by the rules alone, and not by how well the others
    play. A seat that is not at the table, or a rank or card that is misspelt, raises ValueError.
    """

    __slots__ = ("_turn", "_public", "_hands", "_hidden", "_unseen", "_counts", "_pond", "_odds", "_by_rank")

    def __init__(self, turn: Turn | None = None) -> None:
        self._turn: Turn | None = None
        self._public: PublicKnowledge = cast(Any, _NO_TURN)
        self._hands: dict[int, int] = cast(Any, _NO_TURN)
        self._by_rank: dict[str, tuple[dict[int, Any], float]] = cast(Any, _NO_TURN)
        if turn is not None:
            self.update(turn)

    def update(self, turn: Turn) -> None:
        """Catch up with `turn`, however many were skipped. A turn of another match starts afresh."""
        if turn is None or turn is not self._turn:
            require_turn(turn, "Tracker")
            self._turn, self._public = turn, PublicKnowledge(read_game(turn.game), turn.players)
        public = self._public
        public.read(turn.history)
        self._hands = {seat: mask_of(hand) for seat, hand in enumerate(turn.hands) if hand is not None}
        self._hidden = [seat for seat in range(turn.players) if seat not in self._hands]
        seen = public.laid + sum(self._hands.values()) + sum([public.shown[seat] for seat in self._hidden])
        self._unseen, self._counts, self._pond = _DECK - seen, turn.counts, turn.pond
        self._odds: Odds | None = None
        self._by_rank = {}

    def known(self, seat: int) -> tuple[str, ...]:
        """The cards that `seat` surely holds."""
        if seat in self._hands:
            return cards_of(self._hands[seat])
        self._check(seat)
        mask, options = self._public.shown[seat], self._options(seat)
        for rank, bits in RANK_BITS.items():
            if self.bounds(seat, rank)[0] == ((mask | options) & bits).bit_count():
                mask |= options & bits
        if not self._pond:
            for other in self._hidden:
                options &= ~self._options(other) if other != seat else _DECK
            mask |= options
        return cards_of(mask)

    def possible(self, seat: int) -> tuple[str, ...]:
        """The cards that `seat` may hold, the known ones included."""
        if seat in self._hands:
            return cards_of(self._hands[seat])
        self._check(seat)
        return cards_of(self._public.shown[seat] | self._options(seat))

    def bounds(self, seat: int, rank: str) -> tuple[int, int]:
        """The fewest and the most cards of `rank` that `seat` can hold."""
        bits = _bits(rank)
        if seat in self._hands:
            count = (self._hands[seat] & bits).bit_count()
            return count, count
        self._check(seat)
        public, unseen = self._public, self._unseen & bits
        shown, owed = (public.shown[seat] & bits).bit_count(), public.owed[seat] & bits > 0
        others = [other for other in self._hidden if other != seat]
        elsewhere = self._pond + sum([self._space(other, rank) for other in others])
        debts = sum([public.owed[other] & bits > 0 for other in others])
        count = unseen.bit_count()
        return shown + max(owed, count - elsewhere), shown + min(self._space(seat, rank), count - debts)

    def chance(self, seat: int, what: str) -> float:
        """The chance that `seat` holds a card, or any card of a rank. It is 0 or 1 only when that is sure."""
        bits = BITS.get(what) or _bits(what, cards=True)
        if seat in self._hands:
            return float(self._hands[seat] & bits > 0)
        chance = (self._by_rank.get(what[0]) or self._weigh(what[0]))[0].get(seat)
        if chance is None:
            raise self._no_seat(seat)
        if self._public.span == 1:
            return chance if len(what) == 1 else self._chance_of_card(seat, what, chance)
        if len(what) == 2:
            return chance[CARD_INDEX[what] & 3]  # type: ignore[no-any-return]
        return 1.0 if self.shown(seat, what) else float(1 - prod([1 - each for each in chance]))

    def in_pond(self, rank: str) -> float:
        """How many cards of `rank` to expect in the pond."""
        _bits(rank)
        return (self._by_rank.get(rank) or self._weigh(rank))[1]

    def shown(self, seat: int, rank: str) -> int:
        """How many cards of `rank` the whole table knows `seat` to hold. Of your own, what you gave away."""
        bits, public = RANK_BITS.get(rank) or _bits(rank), self._public
        try:
            return (public.shown[seat] & bits).bit_count() + (public.owed[seat] & bits > 0)
        except (IndexError, TypeError):
            raise self._no_seat(seat) from None

    def room(self, seat: int, what: str) -> float:
        """About how many more of the cards of `seat` could be `what`, for all that the whole table knows."""
        if what not in BITS:
            _bits(what, cards=True)
        try:
            room = self._public.room[seat]
        except (IndexError, TypeError):
            raise self._no_seat(seat) from None
        if self._public.span == 1:
            return room[RANK_INDEX[what[0]]]
        if len(what) == 2:
            return room[CARD_INDEX[what]]
        return max(room[4 * RANK_INDEX[what] : 4 * RANK_INDEX[what] + 4])

    def _check(self, seat: int) -> None:
        if seat not in self._hidden:
            raise self._no_seat(seat)

    def _no_seat(self, seat: object) -> ValueError:
        return ValueError(f"{quote(seat)} is not a seat: this table's are 0 to {len(self._counts) - 1}")

    def _weigh(self, rank: str) -> tuple[dict[int, Any], float]:
        public = self._public
        if self._odds is None:
            self._odds = Odds(public, self._unseen, self._hidden, self._counts, self._pond)
        weigh = self._odds.of_cards if public.game.by_card else self._odds.of_rank
        answer = self._by_rank[rank] = weigh(RANK_INDEX[rank])
        return answer

    def _chance_of_card(self, seat: int, card: str, of_rank: float) -> float:
        """Where asks name ranks, the unseen suits of a rank are all alike."""
        rank, bit = card[0], CARD_BIT[card]
        if not self._unseen & bit:
            return float(self._public.shown[seat] & bit > 0)
        assert self._odds is not None
        shown = (self._public.shown[seat] & RANK_BITS[rank]).bit_count()
        least, most = (count - shown for count in self.bounds(seat, rank))
        expected = of_rank if self._public.game.set_size == 2 else self._odds.expected(seat, RANK_INDEX[rank])
        return min(max(expected, least), most) / (self._unseen & RANK_BITS[rank]).bit_count()

    def _options(self, seat: int) -> int:
        """The unseen cards that a hidden seat may hold."""
        public = self._public
        width = 4 // public.span
        spare = sum([(1 << width) - 1 << width * unit for unit, n in enumerate(public.limit[seat]) if n])
        if public.game.set_size == 2:
            spare &= ~(15 * ranks_in(public.shown[seat] | public.owed[seat]))
        return (spare | public.owed[seat]) & self._unseen

    def _space(self, seat: int, rank: str) -> int:
        """The most unseen cards of `rank` that a hidden seat may hold."""
        public, bits = self._public, RANK_BITS[rank]
        first = RANK_INDEX[rank] * public.span
        return min(
            (self._options(seat) & bits).bit_count(),
            max(public.limit[seat][first : first + public.span]) + (public.owed[seat] & bits > 0),
            public.game.set_size - 1 - (public.shown[seat] & bits).bit_count(),
        )


def _bits(what: str, cards: bool = False) -> int:
    bits = (BITS if cards else RANK_BITS).get(what)
    if not bits:
        raise ValueError(f"{quote(what)} is not a rank, one of {RANKS}" + cards * ", or a card, such as 'TH'")
    return bits
