"""Version 1 of the observation and the actions. Trained nets depend on every number: none may change."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from operator import index
from typing import Any, SupportsIndex

from fishpond_protocol.game.record import Move
from fishpond_protocol.games.go_fish.cards import CARDS, RANKS
from fishpond_protocol.games.go_fish.variants import read_game

from ...arrays import Mask, Singles, np
from ..inference.public_knowledge import PublicKnowledge

VERSION = 1

_BYTE, _FLAG = np.dtype(np.uint8), np.dtype(np.int8)
_DECK = (1 << 52) - 1
_ONE_BYTE = [bytes([number]) for number in range(53)]
_PILES = ("hand", "shown", "owed", "won")
# A rank is one hex digit of a mask, and a card one binary digit.
_BITS_SET = bytes.maketrans(b"0123456789abcdef", bytes(digit.bit_count() for digit in range(16)))


class Encoding:
    """For one game and table size. Seats are counted from the observer's, in the order of play.

    An observation is made in two steps, so that a batch needs numpy only once: `facts` gives a byte for
    each number, and `observations` scales them.
    """

    def __init__(self, game: str, players: int) -> None:
        """Raises ValueError for a game or a count that can't be played."""
        self.game, self.players = read_game(game), players
        self.game.require_seats(players)
        # Gymnasium's ids can't hold the signs of house rules.
        self.name = f"fishpond-{re.sub('[:=,]', '.', self.game.name)}-{players}p-v{VERSION}"
        units, seats = CARDS if self.game.by_card else RANKS, range(players)
        copies = len(CARDS) // len(units)
        # Each number's name, what it is divided by, and the most that it can be before that.
        numbers = [
            *(
                (f"{pile}_{seat}_{unit}", copies, copies)
                for seat in seats
                for pile in _PILES
                for unit in units
            ),
            *((f"unseen_{unit}", copies, copies) for unit in units),
            *((f"limit_{seat}_{unit}", 8, 52) for seat in seats for unit in units),
            *((f"{figure}_{seat}", 16, 52) for seat in seats for figure in ("count", "score")),
            ("pond", 32, 52),
        ]
        self.number_names, self.divisors, most = zip(*numbers, strict=True)
        self._scale: Any = 1 / np.array(self.divisors, np.float32)
        self.high = np.array(most, np.float32) * self._scale
        self.action_names = [f"{seat}_{unit}" for seat in seats[1:] for unit in units]
        self._digits = f"0{(len(_PILES) * players + 1) * len(units)}{'b' if self.game.by_card else 'x'}"
        self._orders = [[(seat + step) % players for step in seats] for seat in seats]
        self._moves = [[(target, unit) for target in order[1:] for unit in units] for order in self._orders]
        self._actions = [{move: action for action, move in enumerate(moves)} for moves in self._moves]

    def facts(
        self,
        seat: int,
        public: PublicKnowledge,
        hands: Sequence[int],
        counts: Sequence[int],
        scores: Sequence[int],
        pond: int,
    ) -> bytes:
        """`hands` are masks, and empty where they are hidden from `seat`."""
        piles = shift = 0
        seen, limits, figures = public.laid, b"", b""
        for other in self._orders[seat]:
            hand, shown = hands[other], public.shown[other]
            piles |= (hand | shown << 52 | public.owed[other] << 104 | public.won[other] << 156) << shift
            shift += 208
            seen |= hand | shown
            limits += public.limit[other]
            figures += _ONE_BYTE[counts[other]] + _ONE_BYTE[scores[other]]
        digits = format(piles | (_DECK ^ seen) << shift, self._digits)[::-1]
        return digits.encode().translate(_BITS_SET) + limits + figures + _ONE_BYTE[pond]

    def observation(self, facts: bytes) -> Singles:
        observation: Singles = np.frombuffer(facts, _BYTE) * self._scale
        return observation

    def observations(self, facts: Sequence[bytes]) -> Singles:
        observations: Singles = np.frombuffer(b"".join(facts), _BYTE).reshape(len(facts), -1) * self._scale
        return observations

    def allowed(self, seat: int, legal: Iterable[Move]) -> bytearray:
        """A byte for each action: 1 if it is legal."""
        actions = self._actions[seat]
        allowed = bytearray(len(actions))
        for move in legal:
            allowed[actions[move]] = 1
        return allowed

    def action(self, seat: int, move: Move) -> int:
        return self._actions[seat][move]

    def move(self, seat: int, action: SupportsIndex) -> Move:
        """Legal or not. Raises ValueError for what is not an action at all."""
        try:
            if (number := index(action)) >= 0:
                return self._moves[seat][number]
        except (TypeError, IndexError):
            pass
        last = len(self.action_names) - 1
        raise ValueError(f"an action is one whole number from 0 to {last}, not {action!r:.60}")


encoding_for = cache(Encoding)


def as_mask(allowed: bytearray) -> Mask:
    return np.frombuffer(allowed, _FLAG)
