"""Working out the luck of finished matches. It takes a while, so a server leaves it to a child process."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import combinations

from fishpond_bots.go_fish.luck.estimate import luck_of
from fishpond_bots.go_fish.luck.net import VERSION
from fishpond_protocol.game.record import Record
from fishpond_protocol.games.go_fish.replay import replay
from fishpond_protocol.games.go_fish.rules import Position

from ..store import LuckBatch, Store, luck_batch

BATCH = 500


def next_batch(store: Store) -> LuckBatch | None:
    """The luck of the newest matches that have none. It only reads the store."""
    if (due := store.luck_due(BATCH)) is None:
        return None
    # A match that does not replay counts as played, and so does one of a later version's game.
    ladders: dict[tuple[str, int], dict[int, Position]] = {}
    for index, record in enumerate(due.records):
        if record:
            with suppress(ValueError):
                position = replay(record)
                ladders.setdefault((record.game, position.players), {})[index] = position
    lucks: list[list[float] | None] = [None] * len(due.records)
    for (_, players), positions in ladders.items():
        first, second = zip(*combinations(range(players), 2), strict=True)
        above = luck_of(list(positions.values())).above[:, first, second]
        for index, luck in zip(positions, above.tolist(), strict=True):
            lucks[index] = luck
    return luck_batch(due, VERSION, lucks)


def catch_up(store: Store, most: int, progress: Callable[[int], None] = lambda done: None) -> int:
    """Store the luck of about `most` matches, or of all that have none. Returns how many it did."""
    done = 0
    while done < most and (batch := next_batch(store)):
        done += store.add_luck(batch) * len(batch.figures)
        progress(done)
    return done


def seat_luck(records: Sequence[Record], seats: Sequence[int]) -> list[tuple[float, float]]:
    """For one seat of each match of one ladder: its luck in shares of a win, and in points of margin."""
    luck, each = luck_of(list(map(replay, records))), (range(len(records)), seats)
    return list(zip(luck.shares[each].tolist(), luck.margin[each].tolist(), strict=True))
