"""Where the cards that one seat has not seen are likely to be."""

from itertools import product
from math import prod
from operator import add, mul

from fishpond_protocol.games.go_fish.cards import ranks_in

from .public_knowledge import PublicKnowledge

# The weight of a place that the public knowledge suggests is full but can't rule out.
_LEAST_ROOM = 0.05
_FITTING_ROUNDS = 2


class Odds:
    """Each unseen card lands in a hidden hand or the pond by itself, in proportion to a weight.

    The weights start as the public `room`, and are scaled until each place expects as many cards as it
    has (iterative proportional fitting). Cards that a seat is known to owe are set aside first.
    """

    __slots__ = ("_public", "_unseen", "_hidden", "_pond", "_pool", "_weights", "_pond_weight", "_totals")

    def __init__(
        self, public: PublicKnowledge, unseen: int, hidden: list[int], counts: tuple[int, ...], pond: int
    ) -> None:
        self._public, self._unseen, self._hidden, self._pond = public, unseen, hidden, pond
        owing = [ranks_in(public.owed[seat]) for seat in hidden]
        spare = [
            counts[seat] - public.shown[seat].bit_count() - ranks.bit_count()
            for seat, ranks in zip(hidden, owing, strict=True)
        ]
        debts = sum(owing)
        pool: list[float] = []
        for shift in range(0, 52, 4):
            cards = unseen >> shift & 15
            left = cards.bit_count() - (debts >> shift & 15)
            if public.game.by_card:
                each = left and left / cards.bit_count()
                pool += (cards & 1 and each, cards & 2 and each, cards & 4 and each, cards & 8 and each)
            else:
                pool.append(left)
        self._pool = pool
        self._weights = [self._first_weights(seat) for seat in hidden]
        self._pond_weight = float(pond)
        self._add_up()
        for _ in range(_FITTING_ROUNDS):
            self._fit(spare)

    def of_rank(self, rank: int) -> tuple[dict[int, float], float]:
        """Where asks name ranks: each hidden seat's chance of holding one, and the number in the pond."""
        public, bits = self._public, 15 << 4 * rank
        pool, total, size = self._pool[rank], self._totals[rank], public.game.set_size
        held = [(public.shown[s] & bits).bit_count() + (public.owed[s] & bits > 0) for s in self._hidden]
        space = [min(public.limit[s][rank], size - 1 - n) for s, n in zip(self._hidden, held, strict=True)]
        slack = self._pond + sum(space) - pool
        chances = {}
        for index, seat in enumerate(self._hidden):
            weight = self._weights[index][rank]
            if held[index] or space[index] > slack:
                chances[seat] = 1.0
            elif not weight:
                chances[seat] = 0.0
            elif size == 2:
                # A hand holds no two of a rank.
                chances[seat] = pool * weight / (total + (pool - 1) * weight)
            else:
                chances[seat] = 1 - (1 - weight / total) ** pool
        return chances, pool * self._pond_weight / total if self._pond else 0.0

    def expected(self, seat: int, rank: int) -> float:
        """In go-fish: how many unseen cards of a rank to expect in a hidden hand."""
        weight = self._weights[self._hidden.index(seat)][rank]
        owed = self._public.owed[seat] >> 4 * rank & 1
        return owed + (weight and self._pool[rank] * weight / self._totals[rank])

    def of_cards(self, rank: int) -> tuple[dict[int, list[float]], float]:
        """Where asks name cards: each hidden seat's chance of each suit, and the number in the pond."""
        public, totals, first = self._public, self._totals, 4 * rank
        cards = [card for card in range(first, first + 4) if self._unseen >> card & 1]
        debtors = [seat for seat in self._hidden if public.owed[seat] >> first & 15]
        chances = {seat: [0.0] * 4 for seat in self._hidden}
        # Over every way to give each debtor a card of its own: how often each card is left to fall freely.
        free, all_ways = [0.0] * 4, 0.0
        for paid in product(*[[card for card in cards if public.owed[s] >> card & 1] for s in debtors]):
            left = [card for card in cards if card not in paid]
            if len(left) + len(paid) == len(cards) and (ways := prod([totals[card] for card in left])):
                all_ways += ways
                for card in left:
                    free[card - first] += ways / totals[card]
                for seat, card in zip(debtors, paid, strict=True):
                    chances[seat][card - first] += ways
        for seat, weights in zip(self._hidden, self._weights, strict=True):
            shown, own = public.shown[seat] >> first, chances[seat]
            for suit in range(4):
                chance = (own[suit] + free[suit] * weights[first + suit]) / all_ways
                own[suit] = 1.0 if shown >> suit & 1 or chance > 1 - 1e-12 else chance
        return chances, sum(free) * self._pond_weight / all_ways

    def _first_weights(self, seat: int) -> list[float]:
        public = self._public
        weights = [
            (room if room > _LEAST_ROOM else _LEAST_ROOM) if left and limit else 0.0
            for left, limit, room in zip(self._pool, public.limit[seat], public.room[seat], strict=True)
        ]
        if public.game.set_size == 2:
            held = ranks_in(public.shown[seat] | public.owed[seat])
            while held:
                weights[held.bit_length() // 4] = 0.0
                held ^= 1 << held.bit_length() - 1
        return weights

    def _add_up(self) -> None:
        totals = [self._pond_weight] * len(self._pool)
        for weights in self._weights:
            totals = list(map(add, totals, weights))
        self._totals = totals

    def _fit(self, spare: list[int]) -> None:
        pool, totals, pairs = self._pool, self._totals, self._public.game.set_size == 2
        shares = [] if pairs else [total and n / total for n, total in zip(pool, totals, strict=True)]
        left = sum(pool)
        for index, weights in enumerate(self._weights):
            if not spare[index]:
                continue
            if pairs:
                places = zip(pool, weights, totals, strict=True)
                got = sum([n * weight / (total + (n - 1) * weight) for n, weight, total in places if weight])
            else:
                got = sum(map(mul, weights, shares))
            scale = spare[index] / got
            self._weights[index] = [weight * scale for weight in weights]
            left -= got
        self._pond_weight *= self._pond / max(left, 0.5)
        self._add_up()
