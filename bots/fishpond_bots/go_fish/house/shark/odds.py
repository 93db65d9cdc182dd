"""Shark's chance of a hit: rougher than a Tracker's and far quicker, but still 0 only for a sure miss."""

from operator import add, mul, truediv

from fishpond_bots import Move, Turn

from .notes import CARD, INDEX, KNOWN, Notes

#: By target, and then by rank: the best chance of a hit, the first unit that has it, and all such asks.
Asks = dict[int, dict[int, tuple[float, int, list[Move]]]]

_TINY = 1e-9


class Odds:
    """Each unseen card lands in a hidden hand or the pond by itself, in proportion to a weight.

    The weights are the notes' `room`, scaled so that each place expects about as many cards as it has.
    """

    __slots__ = ("in_sight", "pool", "totals", "pond", "_notes", "_me", "_to_draw", "_weights")

    def __init__(self, notes: Notes, turn: Turn) -> None:
        self._notes, self._me, self._to_draw = notes, turn.seat, turn.pond
        #: By rank, the copies that shark can see in a hand. By unit, those that it can't place.
        self.in_sight = in_sight = [0] * 13
        self.pool = pool = notes.loose.copy()
        rooms = {}
        for seat, hand in enumerate(turn.hands):
            if hand is None:
                rooms[seat] = room = notes.room[seat].copy()
                for rank, copies in () if notes.by_card else notes.shown[seat].items():
                    pool[rank] -= copies
                    if notes.set_size == 2:
                        room[rank] = 0
                continue
            for card in hand:
                in_sight[rank := INDEX[card[0]]] += 1
                if notes.by_card:
                    pool[INDEX[card]] = 0
                else:
                    pool[rank] -= 1
        totals = [CARD * self._to_draw + _TINY] * len(pool)
        for room in rooms.values():
            totals = list(map(add, totals, room))
        shares = list(map(truediv, pool, totals))
        #: The pond's weight, and by unit the sum of all weights.
        self.pond = self._to_draw / (sum(shares) + _TINY)
        self.totals = [self.pond + _TINY] * len(pool)
        self._weights: dict[int, list[float]] = {}
        for seat, room in rooms.items():
            scale = notes.spare(seat) / (sum(map(mul, room, shares)) + _TINY)
            self._weights[seat] = weights = [scale * size for size in room]
            self.totals = list(map(add, self.totals, weights))

    def asks(self, moves: tuple[Move, ...]) -> Asks:
        """With nothing to draw, a miss must at least rule something out, or the match could stall."""
        notes, me = self._notes, self._me
        asks: Asks = {}
        for move in moves:
            target, unit = move[0], INDEX[move[1]]
            of_target = asks.get(target) or asks.setdefault(target, {})
            if not notes.by_card:
                of_target[unit] = self._of_rank(me if notes.jambo else target, unit), unit, [move]
                continue
            chance = self._of_card(target, unit)
            rival, _, ties = of_target.get(unit // 4, (-1.0, 0, []))
            if chance * 0.9991 > rival:
                of_target[unit // 4] = chance, unit, [move]
            elif chance >= rival * 0.9991:
                ties.append(move)
        if self._to_draw:
            return asks
        hopeful = {to: {rank: ask for rank, ask in its.items() if ask[0]} for to, its in asks.items()}
        return {target: its for target, its in hopeful.items() if its} or asks

    def _of_rank(self, seat: int, rank: int) -> float:
        notes, weight = self._notes, self._weights[seat][rank]
        pool: int = self.pool[rank]
        if rank in notes.shown[seat]:
            return 1.0
        if not (weight and pool):
            return 0.0
        if (excess := pool - self._to_draw) > 0:
            others = sum([weights[rank] > 0 for weights in self._weights.values()]) - 1
            if excess > others * (notes.set_size - 1):
                return 1.0
        each = weight / self.totals[rank]
        # In a game of pairs, a hand holds no two of a rank.
        return pool * each / (1 + (pool - 1) * each) if notes.set_size == 2 else 1 - (1 - each) ** pool

    def _of_card(self, seat: int, card: int) -> float:
        notes, pool, totals = self._notes, self.pool, self.totals
        if notes.since[seat][card] == KNOWN:
            return 1.0
        if not pool[card]:
            return 0.0
        owed, left = 0.0, 1.0
        for debtor in self._weights:
            if card in (cards := notes.owed[debtor].get(card // 4, ())):
                share = (
                    1 / (totals[card] + 1e-3) / sum([pool[each] / (totals[each] + 1e-3) for each in cards])
                )
                owed += share * (debtor == seat)
                left *= 1 - share
        return owed + left * self._weights[seat][card] / totals[card]
