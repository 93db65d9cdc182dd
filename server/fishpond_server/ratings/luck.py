"""Working out the luck of finished matches. It takes a while, so a server leaves it to a child process."""

from collections.abc import Callable, Sequence
from itertools import combinations

from fishpond_bots.luck import VERSION, luck_of
from fishpond_protocol.game.record import Record

from ..store import LuckBatch, Store, luck_batch

BATCH = 500


def next_batch(store: Store) -> LuckBatch | None:
    """The luck of the newest matches that have none. It only reads the store."""
    if (due := store.luck_due(BATCH)) is None:
        return None
    ladders: dict[tuple[str, int], dict[int, Record]] = {}
    for index, record in enumerate(due.records):
        if record and not record.digest:
            ladders.setdefault((record.game, len(record.names)), {})[index] = record
    lucks: list[list[float] | None] = [None] * len(due.records)
    for (_, players), records in ladders.items():
        first, second = zip(*combinations(range(players), 2), strict=True)
        above = luck_of(list(records.values())).above[:, first, second]
        for index, luck in zip(records, above.tolist(), strict=True):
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
    luck, each = luck_of(records), (range(len(records)), seats)
    return list(zip(luck.shares[each].tolist(), luck.margin[each].tolist(), strict=True))
