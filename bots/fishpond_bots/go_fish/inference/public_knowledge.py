"""What the whole table knows of each hand, from the part of the history that every seat is told."""

from collections.abc import Sequence

from fishpond_protocol.games.go_fish.cards import CARD_BIT, CARDS, RANK_BITS, RANKS, mask_of
from fishpond_protocol.games.go_fish.events import AskEvent, Event
from fishpond_protocol.games.go_fish.variants import Variant

RANK_INDEX = {rank: index for index, rank in enumerate(RANKS)}
CARD_INDEX = {card: index for index, card in enumerate(CARDS)}

# Tables for `translate`, which changes all of a seat's limits at once. No limit passes the 52 cards.
_SAME = bytes(range(256))
_ONE_MORE = _SAME[1:] + _SAME[-1:]
_ONE_LESS_FROM = [_SAME[:depth] + _SAME[depth - 1 : 255] for depth in (1, *range(1, 53))]


class PublicKnowledge:
    """A hand is its `shown` cards, one card of each rank that it has `owed` bits of, and spare cards.

    A unit is what an ask names: a rank, or in go-fish-suits a card. An ask that rules a unit out does so
    for the spare cards of that moment, so only the newest `limit[seat][unit]` of them can be that unit.
    `limit` is never too low. `room` estimates the same number, and may be.
    """

    __slots__ = ("game", "span", "shown", "owed", "limit", "room", "laid", "won", "_read", "_asked")

    def __init__(self, game: Variant, players: int, estimates: bool = True) -> None:
        """Without `estimates`, `room` is empty, and reading is quicker."""
        self.game = game
        #: Units to a rank.
        self.span = 4 if game.by_card else 1
        self.shown = [0] * players
        self.owed = [0] * players
        self.limit = [bytearray(13 * self.span) for _ in range(players)]
        self.room = [[0.0] * 13 * self.span for _ in range(players) if estimates]
        #: The cards that are out of play: in sets, or not in the deck.
        self.laid = mask_of(CARDS[len(game.cards) :])
        #: By seat, the cards of the sets that it has won.
        self.won = [0] * players
        self._read = 0
        self._asked = 0

    def read(self, history: Sequence[Event]) -> None:
        """Take in the events that `history` has gained."""
        dealt = False
        # A hidden draw that makes a set at once was one of its cards, and never joins the spare ones.
        just_drawn = False
        for index in range(self._read, len(history)):
            event = history[index]
            if event["type"] == "ask":
                dealt = just_drawn = False
                self._ask(event)
            elif event["type"] == "draw":
                dealt = just_drawn = False
                if event["lucky"] and event["card"]:
                    self.shown[event["seat"]] |= CARD_BIT[event["card"]]
                elif index + 1 < len(history) and history[index + 1]["type"] == "set":
                    just_drawn = True
                else:
                    self._draw(event["seat"])
            elif event["type"] == "deal":
                dealt, just_drawn = True, False
                self.limit[event["seat"]] = bytearray([event["count"]]) * (13 * self.span)
                if self.room:
                    self.room[event["seat"]] = [float(event["count"])] * 13 * self.span
            elif event["type"] == "set":
                seat, cards = event["source"], mask_of(event["cards"])
                first = RANK_INDEX[event["cards"][0][0]] * self.span
                self.laid |= cards
                self.won[event["seat"]] |= cards
                self._reveal(seat, cards, first, self.span, just_drawn)
                # A dealt pair can leave a third card behind.
                if not dealt:
                    self._rule_out(seat, first, self.span, RANK_BITS[event["cards"][0][0]])
        self._read = len(history)

    def _ask(self, event: AskEvent) -> None:
        seat, target, what, game = event["seat"], event["target"], event["what"], self.game
        self._asked = unit = (CARD_INDEX if game.by_card else RANK_INDEX)[what]
        wanted = (CARD_BIT if game.by_card else RANK_BITS)[what]
        if game.by_card:
            self._rule_out(seat, unit, 1, wanted)
        self._claim(target if game.blind else seat, what[0])
        if event["cards"]:
            taken = mask_of(event["cards"])
            self._reveal(target, taken, unit, 1, False)
            self.shown[seat] |= taken
            if game.gives_one:
                return
        self._rule_out(seat if game.blind and not event["cards"] else target, unit, 1, wanted)

    def _draw(self, seat: int) -> None:
        limit, asked, unlucky = self.limit[seat], self._asked, self.game.lucky
        self.limit[seat] = limit.translate(_ONE_MORE)
        # `limit` can say that it was not the unit asked for only while no older card could be that.
        if unlucky and not limit[asked]:
            self.limit[seat][asked] = 0
        if self.room:
            room = self.room[seat]
            self.room[seat] = [count + 1 for count in room]
            if unlucky:
                self.room[seat][asked] = room[asked]

    def _claim(self, seat: int, rank: str) -> None:
        """`seat` holds a card of `rank`."""
        if (self.shown[seat] | self.owed[seat]) & RANK_BITS[rank]:
            return
        first = RANK_INDEX[rank] * self.span
        if self.game.by_card:
            self.owed[seat] |= sum(1 << card for card in range(first, first + 4) if self.limit[seat][card])
        else:
            self.owed[seat] |= RANK_BITS[rank]
        self._identify(seat, first, self.span)

    def _reveal(self, seat: int, cards: int, first: int, units: int, just_drawn: bool) -> None:
        """`cards`, all of one rank, leave the hand of `seat`."""
        hidden = cards & ~self.shown[seat]
        count = hidden.bit_count() - just_drawn
        if hidden & self.owed[seat]:
            self.owed[seat] &= ~(15 << first // self.span * 4)
            count -= 1
        for _ in range(count):
            self._identify(seat, first, units)
        self.shown[seat] &= ~cards

    def _identify(self, seat: int, first: int, units: int) -> None:
        """A spare card turns out to be one of these units.

        `limit` supposes the oldest that it could be, which rules out least; `room` takes a share of each.
        """
        limit = self.limit[seat]
        depth = limit[first] if units == 1 else max(limit[first : first + units])
        self.limit[seat] = limit.translate(_ONE_LESS_FROM[depth])
        if self.room:
            room = self.room[seat]
            size = max(room[first : first + units])
            share = 1 / max(size, 1.0)
            self.room[seat] = [count - (count if count < size else size) * share for count in room]

    def _rule_out(self, seat: int, first: int, units: int, cards: int) -> None:
        for unit in (first,) if units == 1 else range(first, first + units):
            self.limit[seat][unit] = 0
            if self.room:
                self.room[seat][unit] = 0
        self.owed[seat] &= ~cards
