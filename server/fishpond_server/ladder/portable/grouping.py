"""Cutting a schedule into batches that each need few bots, since starting one costs many matches' time."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import TypeVar

Bot = TypeVar("Bot", bound=Hashable)

MOST_BOTS = 12


def in_batches(lineups: Sequence[Sequence[Bot]], most_matches: int) -> Iterator[list[int]]:
    """Positions in `lineups`, in their order within each batch. Every one is in exactly one batch."""
    at_table: dict[frozenset[Bot], list[int]] = defaultdict(list)
    tables_of: dict[Bot, dict[frozenset[Bot], None]] = defaultdict(dict)
    for position, lineup in enumerate(lineups):
        at_table[table := frozenset(lineup)].append(position)
        for bot in lineup:
            tables_of[bot][table] = None
    while at_table:
        positions = []
        for table in _tables_among_few(next(iter(at_table)), tables_of):
            positions += at_table.pop(table)
            for bot in table:
                del tables_of[bot][table]
        positions.sort()
        size = -(-len(positions) // -(-len(positions) // most_matches))
        yield from (positions[start : start + size] for start in range(0, len(positions), size))


def _tables_among_few(
    first: frozenset[Bot], tables_of: dict[Bot, dict[frozenset[Bot], None]]
) -> list[frozenset[Bot]]:
    """From one table, keep adding the bots that complete the most tables for their number."""
    present: set[Bot] = set()
    # The tables that have a bot here, by the bots that they lack.
    lacking: dict[frozenset[Bot], set[frozenset[Bot]]] = defaultdict(set)
    added: frozenset[Bot] | None = first
    while added:
        for bot in added:
            for table in tables_of[bot]:
                lacking[before := table - present].discard(table)
                lacking[before - {bot}].add(table)
                if not lacking[before]:
                    del lacking[before]
            present.add(bot)
        fitting = (bots for bots in lacking if 0 < len(bots) <= MOST_BOTS - len(present))
        added = max(fitting, key=lambda bots: len(lacking[bots]) / len(bots), default=None)
    return list(lacking[frozenset()])
