"""Ladders as JSON, a little at a time: a large ladder's arrays would take a gigabyte at once."""

import json
from collections.abc import Iterator, Sequence
from math import isfinite
from typing import Any

import msgspec

from .standings import Ladder

_PAIRS_AT_ONCE = 500


def json_parts(ladders: Sequence[Ladder], **more: object) -> Iterator[str]:
    """An object with the key `ladders`, and those of `more`."""
    yield json.dumps({**more, "ladders": []}, allow_nan=False).removesuffix("]}")
    for number, ladder in enumerate(ladders):
        about = {key: getattr(ladder, key) for key in ("game", "players", "matches", "anchor", "adjusted")}
        about["rated_by"] = "scores" if ladder.by_scores else "places"
        yield ", " * (number > 0) + json.dumps(about).removesuffix("}")
        yield from _array("leaderboard", ([row.as_json()] for row in ladder.leaderboard))
        yield from _array("standings", ([row.as_json()] for row in ladder.standings))
        yield from _array("head_to_head", _pairs(ladder))
        yield "}"
    yield "]}"


def _pairs(ladder: Ladder) -> Iterator[list[dict[str, int]]]:
    pairs = ladder.between(ladder.standings, ladder.standings, once=True)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        rows = zip(*pairs[start : start + _PAIRS_AT_ONCE].T.tolist(), strict=True)
        yield [{"a": a, "b": b, "wins": won, "ties": tied, "losses": lost} for a, b, won, tied, lost in rows]


def _array(key: str, slices: Iterator[list[dict[str, Any]]]) -> Iterator[str]:
    yield f', "{key}": ['
    for number, items in enumerate(slices):
        yield ", " * (number > 0) + _dumps(items)[1:-1]
    yield "]"


def _dumps(items: list[dict[str, Any]]) -> str:
    """msgspec is several times quicker, but escapes only ASCII, and writes a NaN as null."""
    text = msgspec.json.encode(items)
    numbers = (value for item in items for value in item.values() if isinstance(value, float))
    if text.isascii() and (b"null" not in text or all(map(isfinite, numbers))):
        return text.decode()
    return json.dumps(items, allow_nan=False)
