"""A stored match of Go Fish, played again."""

from collections.abc import Iterator
from typing import Any

from ...game import referee
from ...game import replay as any_game
from ...game.record import Record
from .rules import Position
from .ruleset import go_fish


def steps(record: Record) -> Iterator[Position]:
    return any_game.steps(go_fish(record.game), record)


def replay(record: Record) -> Position:
    return any_game.replay(go_fish(record.game), record)


def messages_for(record: Record, seat: int) -> list[dict[str, Any]]:
    """The `start`, each `turn` and the `end` that a seat was sent."""
    return [message for _, message in referee.messages_for(go_fish(record.game), record, seat)]
