"""The time that bots are held to."""

from time import monotonic

# A gap this much longer than planned means that the server was not running.
_STALL = 0.1


class Clock:
    """Seconds, leaving out any time that the server spent suspended or starved of the processor."""

    __slots__ = ("_lost", "_last", "_planned")

    def __init__(self) -> None:
        self._last = self._lost = monotonic()
        self._planned = _STALL

    def now(self) -> float:
        real = monotonic()
        if real - self._last > self._planned:
            self._lost += real - self._last
        self._last = real
        return real - self._lost

    def plan_to_wait(self, seconds: float) -> None:
        """Say how long a gap between readings is to be expected, from now on."""
        self._planned = seconds + _STALL
