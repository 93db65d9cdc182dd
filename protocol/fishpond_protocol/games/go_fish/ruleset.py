"""Go Fish and Jambo, as the referee knows any game."""

import struct
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from ...game.record import MAX_PLAYERS, Record
from ...game.ruleset import Ruleset, Source
from .rules import Position
from .rules_text import rules_of
from .variants import Variant, read_game
from .view import events_for, seen_by

_KEYS = struct.Struct(">52Q")


class GoFish(Ruleset[Position]):
    house_bots = ("random", "greedy", "memory", "shark")
    stand_in = "memory"

    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self.name, self.title, self.source = variant.name, variant.title, Source(variant.name)
        self.table_sizes = tuple(filter(variant.seats, range(MAX_PLAYERS + 1)))
        self.score_range = 0, len(variant.cards) // variant.set_size + variant.ranks * variant.bonus

    @cached_property
    def rules(self) -> str:  # type: ignore[override]
        return rules_of(self.variant)

    def require_seats(self, players: int) -> None:
        self.variant.require_seats(players)

    def deck_from(self, entropy: bytes) -> tuple[str, ...]:
        keys = dict(zip(self.variant.cards, _KEYS.unpack(entropy), strict=False))
        return tuple(sorted(keys, key=keys.__getitem__))

    def open(self, players: int, deck: Sequence[str]) -> Position:
        return Position(self.name, players, deck)

    def introduction(self, players: int) -> dict[str, Any]:
        return {} if self.name == self.variant.base else {"rules": self.variant.rules(players)}

    # With no call of its own, since it is made for every move.
    shown = staticmethod(seen_by)

    def shown_at_end(self, viewer: int | None, position: Position, told: int) -> dict[str, Any]:
        return {"events": events_for(position, viewer, told)}

    def public_turn(self, position: Position) -> int:
        return len(position.moves)

    def movers(self, record: Record) -> Sequence[int]:
        # Only seat 0 asks seat 1, which saves replaying the match.
        return (
            [1 - target for target, _ in record.moves] if len(record.names) == 2 else super().movers(record)
        )


def go_fish(text: str) -> GoFish:
    """Of the four games, with any house rules. Raises BadRules."""
    return _ruleset_of(read_game(text))


_ruleset_of = lru_cache(maxsize=256)(GoFish)
