"""The server's limits, and counting against them."""

from dataclasses import dataclass, fields, replace
from itertools import takewhile
from typing import TypeVar

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import nearest, quote

T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    """SPEC.md says what each one limits. Names that end in `_s` are seconds."""

    hello_s: float = 10
    frame_s: float = 30
    resume_s: float = 300
    lost_seat_s: float = 30
    shutdown_s: float = 10
    ping_s: float = 20
    connections: int = 15_000
    address_connections: int = 500
    lost_sessions: int = 10_000
    matches: int = 20_000
    concurrency: int = 1024
    tables: int = 5000
    session_tables: int = 64
    new_names: int = 200
    new_versions: int = 120
    failed_tokens: int = 10
    message_rate: int = 200
    output_bytes: int = 1 << 20
    note_kib: int = 256
    hourly_note_mib: int = 128
    trust_loopback: int = 1

    def adjusted(self, setting: str) -> "Limits":
        """With one limit changed by `NAME=NUMBER`. Raises UserError."""
        name, _, text = setting.partition("=")
        name = name.strip().lower().replace("-", "_")
        kinds = {field.name: field.type for field in fields(self)}
        if name not in kinds:
            raise UserError(
                f"there is no limit {quote(name)}.{nearest(name, list(kinds))} See fishpond serve --help."
            )
        least = (
            0 if name in ("trust_loopback", "shutdown_s", "new_names", "lost_sessions", "note_kib") else 1e-3
        )
        try:
            value = float(text) if kinds[name] is float else int(text)
            if least <= value < 2**31:
                return replace(self, **{name: value})  # type: ignore[arg-type]
        except ValueError:
            pass
        kind = "number" if kinds[name] is float else "whole number"
        raise UserError(f"the limit {name} must be a {kind}{' above 0' if least else ''}, not {quote(text)}.")


class WindowCounter:
    """Counts of things by key, all forgotten when a period ends, so that memory stays flat."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._ends = 0.0
        self._counts: dict[object, int] = {}

    def count(self, key: object, now: float) -> int:
        if now >= self._ends:
            self._counts, self._ends = {}, now + self._period
        return self._counts.get(key, 0)

    def add(self, key: object, now: float, amount: int = 1) -> None:
        count = self.count(key, now) + amount
        self._counts[key] = max(count, 0)


class TokenBucket:
    """Refills at `rate` a second, and saves up to ten seconds' worth."""

    __slots__ = ("_rate", "_left", "_at")

    def __init__(self, rate: float, now: float) -> None:
        self._rate = rate
        self._left = 10 * rate
        self._at = now

    def spend(self, cost: float, now: float) -> bool:
        """Whether there was enough. Asking costs something even when there was not."""
        self._left = min(10 * self._rate, self._left + (now - self._at) * self._rate)
        self._at = now
        enough = self._left >= min(cost, self._rate)
        self._left -= cost if enough else 1
        return enough

    @property
    def abused(self) -> bool:
        """Whether the client has gone on for a further ten seconds' worth after being refused."""
        return self._left < -10 * self._rate


def pop_older(since: dict[T, float], time: float) -> list[T]:
    """From a map in order of time, take out the keys that have been there since `time`."""
    late = list(takewhile(lambda key: since[key] <= time, since))
    for key in late:
        del since[key]
    return late
