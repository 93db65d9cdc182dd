"""The calls and tokens that a run has used, and those that it is likely to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import cast

from fishpond_protocol.game.record import Record

from ..runner import spent


class Forecast:
    """Each bot is taken to use as much in a match to come as it has in those that are over."""

    def __init__(self) -> None:
        self._to_play = Counter[str]()
        self._played = Counter[str]()
        self._used: dict[str, Counter[str]] = defaultdict(Counter)

    def expect(self, tables: Iterable[Sequence[str]]) -> None:
        self._to_play = Counter(chain.from_iterable(tables))

    def add(self, record: Record) -> None:
        for name in record.names:
            self._to_play[name] -= 1
        for name, usage in zip(record.names, record.usage or (), strict=False):
            self._played[name] += 1
            self._used[name].update(cast("Mapping[str, int]", usage))

    def text(self, so_far: Mapping[str, int]) -> str:
        """To follow a count of matches."""
        to_come = {
            key: sum(
                used[key] * max(0, self._to_play[name]) / self._played[name]
                for name, used in self._used.items()
            )
            for key in ("calls", "tokens")
        }
        return f"; {spent(so_far)} so far" + f", about {spent(to_come)} to come" * bool(self._used)
