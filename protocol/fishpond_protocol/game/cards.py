"""Cards by name ("QH"), and piles of them as masks: one bit a card, in the order that lists are sorted."""

from collections.abc import Iterable

RANKS = "A23456789TJQK"
SUITS = "CDHS"
CARDS = tuple(rank + suit for rank in RANKS for suit in SUITS)

CARD_BIT = {card: 1 << index for index, card in enumerate(CARDS)}
RANK_BITS = {rank: 0b1111 << 4 * index for index, rank in enumerate(RANKS)}


class _Spellings(dict[int, tuple[str, ...]]):
    def __missing__(self, mask: int) -> tuple[str, ...]:
        last = mask.bit_length() - 1
        cards = self[mask] = (*self[mask ^ 1 << last], CARDS[last])
        return cards


_SPELT = _Spellings({0: ()})


def cards_of(mask: int) -> tuple[str, ...]:
    """The cards of a mask, sorted. Looked up a quarter at a time, which bounds the cache."""
    return (
        _SPELT[mask & 0x1FFF]
        + _SPELT[mask & 0x1FFF << 13]
        + _SPELT[mask & 0x1FFF << 26]
        + _SPELT[mask & 0x1FFF << 39]
    )


# `cards_of` for cards of one rank, at a quarter of the cost.
OF_ONE_RANK = {
    suits << first: tuple(CARDS[first + suit] for suit in range(4) if suits >> suit & 1)
    for first in range(0, 52, 4)
    for suits in range(16)
}


def mask_of(cards: Iterable[str]) -> int:
    mask = 0
    for card in cards:
        mask |= CARD_BIT[card]
    return mask


def ranks_in(mask: int) -> int:
    """The mask of the club of each rank that `mask` has a card of."""
    mask |= mask >> 2
    return (mask | mask >> 1) & 0x1111111111111
