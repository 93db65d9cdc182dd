"""The time that bots are held to."""

# Before Python 3.13, Windows' `monotonic` moves in steps of 16 ms. Elsewhere the two are one clock.
from time import perf_counter, thread_time

# A gap this much longer than planned means that the server was not running.
_STALL = 0.1


class Clock:
    """Seconds, leaving out any time that the server spent suspended or starved of the processor."""

    __slots__ = ("_lost", "_last", "_planned", "_worked")

    def __init__(self) -> None:
        self._last = self._lost = perf_counter()
        self._planned, self._worked = _STALL, thread_time()

    def now(self) -> float:
        real = perf_counter()
        if real - self._last > self._planned:
            # Time spent working does count, or a client could stop the clock by making work.
            worked, self._worked = self._worked, thread_time()
            self._lost += max(0.0, real - self._last - (self._worked - worked))
        self._last = real
        return real - self._lost

    def plan_to_wait(self, seconds: float) -> None:
        """Say how long a gap between readings is to be expected, from now on."""
        self._planned = seconds + _STALL
        self._worked = thread_time()
