"""All that a seat's history says of the deck, as conditions on where each card lay.

A spot is a place in the deck, from 0 at the top; sets of spots, like sets of cards, are masks.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from fishpond_protocol.games.go_fish.cards import CARD_BIT, RANK_BITS, mask_of
from fishpond_protocol.games.go_fish.events import AskEvent, Event, SetEvent
from fishpond_protocol.games.go_fish.variants import Variant

EVERY = (1 << 52) - 1

#: Pairs of a card and some spots. At least one of the cards lay in its spots.
Clause = tuple[tuple[int, int], ...]


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Constraints:
    """A deck replays to `history` exactly if each card lies in its `spots` and every clause holds.

    The one exception is harmless: a hand that was seen as it was dealt is taken to have come in sorted order.
    """

    def __init__(self, game: Variant, players: int, history: Sequence[Event]) -> None:
        # A card that is not in the deck keeps a spot of its own, past the deck's end.
        self._unseen = in_deck = mask_of(game.cards)
        self.spots = [in_deck if in_deck >> card & 1 else 1 << card for card in range(52)]
        self.clauses: list[Clause] = []
        self._game = game
        # By seat: the cards seen to be in its hand, and every spot that it was given face down.
        self._held = [0] * players
        self._face_down = [0] * players
        top = wanted = 0
        cause: Event = history[0]
        for index, event in enumerate(history):
            if event["type"] == "deal":
                count = event["count"]
                spots = range(index, count * players, players) if index < players else range(top, top + count)
                self._give(event["seat"], spots, event["cards"])
                top += count
            elif event["type"] == "ask":
                wanted = (CARD_BIT if game.by_card else RANK_BITS)[event["what"]]
                self._ask(event, wanted)
            elif event["type"] == "draw":
                self._give(event["seat"], [top], [event["card"]] if event["card"] else None)
                if game.lucky and not event["card"]:
                    self._confine(wanted, ~(1 << top))
                top += 1
            elif event["type"] == "set":
                self._lay(event, cause, top - 1)
                continue
            cause = event
        for seat in range(players):
            for rank in RANK_BITS.values():
                self._has_no_set(seat, rank)
        self._simplify()

    def _give(self, seat: int, spots: Sequence[int], cards: Sequence[str] | None) -> None:
        if cards is None:
            self._face_down[seat] |= sum([1 << spot for spot in spots])
            return
        for card, spot in zip(cards, spots, strict=True):
            self._confine(CARD_BIT[card], 1 << spot)
        self._unseen &= ~mask_of(cards)
        self._held[seat] |= mask_of(cards)

    def _ask(self, event: AskEvent, wanted: int) -> None:
        seat, target, game = event["seat"], event["target"], self._game
        rank, taken = RANK_BITS[event["what"][0]], mask_of(event["cards"])
        holder = target if game.blind else seat
        if not self._held[holder] & rank:
            self._one_of(rank, self._face_down[holder])
        if game.by_card:
            self._confine(wanted, ~self._face_down[seat])
        if taken and (game.by_card or game.gives_one):
            self._has_no_set(target, rank)
            # The target gave the first in suit order, and may hold later ones.
            wanted &= taken - 1
        self._give_up(target, taken)
        self._held[seat] |= taken
        self._confine(wanted, ~self._face_down[seat if game.blind and not taken else target])

    def _lay(self, event: SetEvent, cause: Event, last_spot: int) -> None:
        seat, cards = event["source"], mask_of(event["cards"])
        absent = RANK_BITS[event["cards"][0][0]]
        if cause["type"] == "deal":
            # Of three dealt together, the highest suit stays.
            absent &= (1 << cards.bit_length()) - 1
        elif cause["type"] == "draw" and not cause["card"]:
            self._one_of(cards, 1 << last_spot)
        self._give_up(seat, cards)
        self._confine(absent, ~self._face_down[seat])

    def _give_up(self, seat: int, cards: int) -> None:
        self._confine(cards, self._face_down[seat])
        self._unseen &= ~cards
        self._held[seat] &= ~cards

    def _has_no_set(self, seat: int, rank: int) -> None:
        if self._face_down[seat]:
            short = self._game.set_size - (self._held[seat] & rank).bit_count()
            for cards in combinations(members(rank & self._unseen), short):
                self.clauses.append(tuple([(card, EVERY ^ self._face_down[seat]) for card in cards]))

    def _confine(self, cards: int, spots: int) -> None:
        """Those of `cards` that are still unseen lay in `spots`."""
        for card in members(cards & self._unseen):
            self.spots[card] &= spots

    def _one_of(self, cards: int, spots: int) -> None:
        self.clauses.append(tuple([(card, spots) for card in members(cards & self._unseen)]))

    def _simplify(self) -> None:
        """Apply whatever leaves no choice, and drop the clauses that must then hold."""
        spots: list[int] = []
        while spots != self.spots:
            spots = self.spots.copy()
            filled = sum([its for its in spots if its.bit_count() == 1])
            self.spots = now = [its if its.bit_count() == 1 else its & ~filled for its in spots]
            undecided: dict[Clause, None] = {}
            for clause in self.clauses:
                left = tuple([(card, its & now[card]) for card, its in clause if its & now[card]])
                if len(left) == 1:
                    now[left[0][0]] = left[0][1]
                elif all(its != now[card] for card, its in left):
                    undecided[left] = None
            self.clauses = list(undecided)
