"""The score of a duel's pair of matches: one with A, and one with B in the same seat with the same deal."""

from fishpond_protocol.game.record import Record, share_beaten

from .sequential import SequentialTest, less_luck

#: Of one seat in one match: in shares of a win, and in points of margin.
Luck = tuple[float, float]

# What a forfeit costs in margin: as much as losing every book of go-fish.
_FORFEIT_MARGIN = 13
# Made-up even matches that start each side's running share.
_PRIOR = 4


class PairScorer:
    def __init__(self, players: int, by: str) -> None:
        """`by` is "wins" or "margin"."""
        self._by_margin = by == "margin"
        # Face to face, what A gains B loses, so a difference between them shows twice over.
        self._weight = 0.5 if players == 2 else 1.0
        self._matches = _PRIOR
        self._shares = [_PRIOR / 2, _PRIOR / 2]

    def new_test(self, elo: float) -> SequentialTest:
        return SequentialTest(elo, normalised=self._by_margin, reach=self._weight)

    def score(self, seat: int, *with_a_and_b: tuple[Record, Luck]) -> float:
        """1/2 if the two did alike. Earlier pairs decide how much luck counts, so its mean stays zero."""
        results = []
        for side, (record, (in_shares, in_points)) in enumerate(with_a_and_b):
            if self._by_margin:
                results.append(margin_of(record, seat) - in_points)
            else:
                results.append(
                    less_luck(share_beaten(record, seat), in_shares, self._shares[side] / self._matches)
                )
                self._shares[side] += share_beaten(record, seat)
        self._matches += 1
        return 0.5 + self._weight * (results[0] - results[1])


def margin_of(record: Record, seat: int) -> float:
    """A seat's points over the average of the others."""
    if any(forfeit["seat"] == seat for forfeit in record.forfeits):
        return -_FORFEIT_MARGIN
    if record.reason == "forfeit":
        return _FORFEIT_MARGIN
    mine = record.scores[seat]
    return mine - (sum(record.scores) - mine) / (len(record.scores) - 1)
