"""How many matches a bot can hold at once, when it thinks about them one at a time."""

MOST = 64
# Seconds that a round of every open match may usually take. Past this, more matches only wait.
_ROUND = 0.1
# The share of the clock that a round may take if every move is as slow as the slowest so far.
_CLOCK_SHARE = 0.25


class ConcurrencyEstimate:
    def __init__(self) -> None:
        self.clock = float("inf")
        self._slowest = 0.0
        self._seconds = 0.0
        self._moves = 0.0
        self._matches = 0

    def add_timings(self, seconds: float, moves: int, slowest: float) -> None:
        self._seconds += seconds
        self._moves += moves
        self._slowest = max(self._slowest, slowest)

    def finished_match(self) -> None:
        """Old timings fade, so that one pause of the machine is not held against the bot for good."""
        self._matches += 1
        self._slowest *= 0.995
        self._seconds *= 0.98
        self._moves *= 0.98

    @property
    def concurrency(self) -> int:
        """A power of two, so that it seldom changes. It starts at 1, and grows only with the evidence."""
        if not self._seconds:
            return 1
        most = min(
            MOST,
            self._matches + 1,
            _ROUND * self._moves / self._seconds,
            _CLOCK_SHARE * self.clock / self._slowest,
        )
        return 1 << max(1, int(most)).bit_length() - 1
