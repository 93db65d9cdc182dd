"""Cards by name ("QH"), and piles of them as masks: one bit a card, in the order that lists are sorted."""

from collections.abc import Iterable

RANKS = "A23456789TJQK"
SUITS = "CDHS"
CARDS = tuple(rank + suit for rank in RANKS for suit in SUITS)

CARD_BIT = {card: 1 << index for index, card in enumerate(CARDS)}
RANK_BITS = {rank: 0b1111 << 4 * index for index, rank in enumerate(RANKS)}
#: Of a rank or a card.
BITS = RANK_BITS | CARD_BIT


def _subsets(cards: tuple[str, ...]) -> list[tuple[str, ...]]:
    """By mask, counting from the first of these cards."""
    subsets: list[tuple[str, ...]] = [()]
    for card in cards:
        subsets += [(*subset, card) for subset in subsets]
    return subsets


_A, _B, _C, _D, _E, _F = (_subsets(CARDS[first : first + 9]) for first in range(0, 52, 9))


def cards_of(mask: int) -> tuple[str, ...]:
    """The cards of a mask, sorted. They are looked up nine bits at a time."""
    # Python is quicker with integers of under 30 bits.
    low, high = mask & 0x7FFFFFF, mask >> 27
    first = _A[low & 511] + _B[low >> 9 & 511] + _C[low >> 18]
    return first + _D[high & 511] + _E[high >> 9 & 511] + _F[high >> 18]


# `cards_of` for cards of one rank, in one look-up.
OF_ONE_RANK = {
    suits << first: subset
    for first in range(0, 52, 4)
    for suits, subset in enumerate(_subsets(CARDS[first : first + 4]))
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
