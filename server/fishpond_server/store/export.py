"""The lines of an export: writing one, and reading one without trusting it."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import Any

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.cards import CARDS
from fishpond_protocol.game.events import FORFEIT_CAUSES, REASONS
from fishpond_protocol.game.record import STAGES, Record, ended_text, replay
from fishpond_protocol.game.variants import GAMES, MAX_PLAYERS, MIN_PLAYERS
from fishpond_protocol.wire.names import NAME_RULE, VERSION_RULE, is_name, is_version
from fishpond_protocol.wording import plain, quote

from .seasons import SEASON_RULE, is_season_name

# Real matches take a few thousand characters.
MAX_LINE = 1 << 20

_encode = json.JSONEncoder(separators=(",", ":")).encode


def line_of(record: Record) -> str:
    fields = record._asdict()
    if not record.season:
        del fields["season"], fields["stage"]
    return _encode(fields)


@contextmanager
def open_export(path: str) -> Iterator[Iterator[str]]:
    """The stripped lines of a file, or of stdin for "-": gzipped or not, in UTF-8, 16 or 32.

    Raises UserError if it cannot be opened. The lines end with a ValueError if the rest cannot be read.
    """
    with ExitStack() as stack:
        try:
            file: Any = stack.enter_context(open(0 if path == "-" else path, "rb", closefd=path != "-"))
            if file.peek(2).startswith(b"\x1f\x8b"):
                file = stack.enter_context(gzip.open(file))
            start = file.peek(16)[:16]
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(
                f"cannot read {plain(path)}: {getattr(error, 'strerror', None) or error}."
            ) from None
        if start == b"SQLite format 3\0":
            raise UserError(
                f"{plain(path)} is a store or a backup, not an export. To add its matches: "
                f"fishpond export --db {plain(path)} | fishpond import -"
            )
        encoding = json.detect_encoding(start)
        # A stray byte then spoils only its own line.
        errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
        yield _lines(stack.enter_context(io.TextIOWrapper(file, encoding, errors)))


def _lines(file: io.TextIOWrapper) -> Iterator[str]:
    try:
        while line := file.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise ValueError("it is over 1 MiB, and an export has one match a line")
            # Files joined with cat keep their byte-order marks, and DOS ends one with Ctrl-Z.
            yield line.strip().strip("\ufeff\x1a")
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise ValueError(f"the file is damaged or cut short ({error})") from None


def record_of(line: str) -> Record:
    """The match on a line, checked field by field and then by replaying it. ValueError says what is wrong."""
    if line == "[" or line.startswith("[{"):
        raise ValueError("it starts an array, but an export has one match a line: try jq -c '.[]'")
    try:
        line.encode()
        fields = json.loads(line, parse_float=_number)
    except UnicodeError:
        raise ValueError("it is not in UTF-8") from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"it is not one whole match in JSON ({cause})") from None
    except (ValueError, RecursionError):
        raise ValueError("it holds a number too long, or nesting too deep, to be a match") from None
    if not isinstance(fields, dict):
        raise ValueError(f"it is {quote(fields)}, not a JSON object")
    fields.setdefault("season", None)
    fields["stage"] = (fields.get("stage") or STAGES[0]) if fields["season"] else None
    for key in Record._fields:
        if key not in fields:
            raise ValueError(f'it has no "{key}"')
    for key, (rule, test) in _VALUES.items():
        if not test(fields[key]):
            raise ValueError(f'"{key}" must be {rule}, not {quote(fields[key])}')
    for key, (rule, test) in _LISTS.items():
        if not isinstance(fields[key], list):
            raise ValueError(f'"{key}" must be an array, not {quote(fields[key])}')
        for item in fields[key]:
            if not test(item):
                raise ValueError(f'each of "{key}" must be {rule}, not {quote(item)}')
    players = len(fields["names"])
    if not MIN_PLAYERS <= players <= MAX_PLAYERS:
        raise ValueError(f'"names" must have {MIN_PLAYERS} to {MAX_PLAYERS} entries, not {players}')
    for key in ("versions", "seeds", "think_ms", "scores", "places"):
        if len(fields[key]) != players:
            raise ValueError(
                f'"{key}" must have an entry for each of {players} seats, not {len(fields[key])}'
            )
    if fields["rated"] and fields["reason"] == "aborted":
        raise ValueError("it is rated, but an aborted match never is")
    if fields["rated"] and len({name.lower() for name in fields["names"]}) < players:
        raise ValueError("it is rated, but seats one name twice")
    fields["ended"] = _in_utc(fields["ended"])
    fields["think_ms"] = map(float, fields["think_ms"])
    fields["moves"] = map(tuple, fields["moves"])
    fields["forfeits"] = [{key: one[key] for key in ("seat", "why", "turn")} for one in fields["forfeits"]]
    values: list[Any] = [tuple(fields[key]) if key in _LISTS else fields[key] for key in Record._fields]
    record = Record(*values)
    replay(record)
    return record


def _number(text: str) -> float:
    """Tools such as pandas write 5000 as 5000.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**31


def _is_text(pattern: str) -> Callable[[object], object]:
    matches = re.compile(pattern).fullmatch
    return lambda value: isinstance(value, str) and matches(value)


def _in_utc(value: Any) -> str | None:
    """A time that has a zone, written as the server writes it."""
    try:
        when = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    if not (when.tzinfo and 1970 <= when.year < 9999):
        return None
    detail = "microseconds" if when.microsecond % 1000 else "milliseconds"
    return ended_text(when, detail)


def _is_move(value: object) -> bool:
    return type(value) is list and len(value) == 2 and type(value[0]) is int and type(value[1]) is str


def _is_forfeit(value: object) -> bool:
    return (
        isinstance(value, dict)
        and _is_count(value.get("seat"))
        and _is_count(value.get("turn"))
        and value.get("why") in FORFEIT_CAUSES
    )


_Rules = dict[str, tuple[str, Callable[[Any], object]]]
_COUNT = ("a whole number below 2^31", _is_count)
_CARDS = frozenset(CARDS)
_VALUES: _Rules = {
    "match": ("1 to 64 letters, digits, '-', '_' and '.'", _is_text(r"[A-Za-z0-9._-]{1,64}")),
    "game": (f"one of {', '.join(GAMES)}", lambda value: value in tuple(GAMES)),
    "ended": ("a time with its zone, such as 2026-01-31T09:30:00.250Z", _in_utc),
    "move_ms": ("null or a whole number below 2^31", lambda value: value is None or _is_count(value)),
    "salt": ("32 to 256 hex digits", _is_text(r"[0-9a-fA-F]{32,256}")),
    "reason": (f"one of {', '.join(REASONS)}", lambda value: value in REASONS),
    "rated": ("true or false", lambda value: type(value) is bool),
    "season": (f"null or {SEASON_RULE}", lambda value: value is None or is_season_name(value)),
    "stage": (f"one of {', '.join(STAGES)}", lambda value: value in (None, *STAGES)),
}
_LISTS: _Rules = {
    "names": (NAME_RULE, is_name),
    "versions": (f"null or {VERSION_RULE}", lambda value: value is None or is_version(value)),
    "seeds": _COUNT,
    "deck": ("a card such as 'QH'", lambda value: type(value) is str and value in _CARDS),
    "moves": ("[target, what]", _is_move),
    "think_ms": ("a number of milliseconds", lambda value: type(value) in (int, float) and 0 <= value < 1e15),
    "scores": _COUNT,
    "places": _COUNT,
    "forfeits": (f"a seat, a turn and a why of {', '.join(FORFEIT_CAUSES)}", _is_forfeit),
}
