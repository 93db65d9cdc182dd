"""The lines of an export: writing one, and reading one without trusting it."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from fishpond_bots.kit.games import stored_game
from fishpond_protocol.errors import UserError
from fishpond_protocol.game.notes import LONGEST_NOTE, shortened
from fishpond_protocol.game.record import (
    FORFEIT_CAUSES,
    MAX_PLAYERS,
    MIN_PLAYERS,
    REASONS,
    STAGES,
    Forfeit,
    Move,
    Record,
    Usage,
    ended_text,
)
from fishpond_protocol.game.replay import replay
from fishpond_protocol.games.built_in import built_in
from fishpond_protocol.wire.names import NAME_RULE, VERSION_RULE, is_name, is_version
from fishpond_protocol.wording import plain, quote

from ..system.text import in_words
from .seasons import SEASON_RULE, is_season_name

# Real matches take a few thousand characters, but this is room for the most notes that one may have.
MAX_LINE = 1 << 27

_Count = Annotated[int, Meta(ge=0, lt=2**31)]


class _Line(msgspec.Struct):
    match: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,64}\Z")]
    game: str
    ended: str
    move_ms: _Count | None
    names: Annotated[tuple[str, ...], Meta(min_length=MIN_PLAYERS, max_length=MAX_PLAYERS)]
    versions: tuple[str | None, ...]
    seeds: tuple[_Count, ...]
    deck: tuple[str, ...]
    salt: Annotated[str, Meta(pattern=r"^[0-9a-fA-F]{32,256}\Z")]
    moves: tuple[Move, ...]
    think_ms: tuple[Annotated[float, Meta(ge=0, lt=1e15)], ...]
    scores: tuple[int, ...]
    places: tuple[_Count, ...]
    reason: str
    forfeits: tuple[Forfeit, ...]
    rated: bool
    season: str | None = None
    stage: str | None = None
    digest: str | None = None
    score_range: tuple[int, int] | None = None
    crash: int | None = None
    usage: tuple[Usage, ...] | None = None
    private: bool | None = None
    notes: tuple[str | None, ...] | None = None
    note_ms: tuple[_Count | None, ...] | None = None


_OPTIONAL = Record._field_defaults.keys() - {"notes"}
_encode = json.JSONEncoder(separators=(",", ":")).encode


def line_of(record: Record) -> str:
    fields = record._asdict().items()
    return _encode({key: value for key, value in fields if value is not None or key not in _OPTIONAL})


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
                raise ValueError("it is over 128 MiB, and an export has one match a line")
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
        given = msgspec.convert(json.loads(line, parse_float=_number), _Line)
    except UnicodeError:
        raise ValueError("it is not in UTF-8") from None
    except msgspec.ValidationError as error:
        raise ValueError(in_words(error)) from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"it is not one whole match in JSON ({cause})") from None
    except (ValueError, RecursionError):
        raise ValueError("it holds a number too long, or nesting too deep, to be a match") from None
    given.stage = (given.stage or STAGES[0]) if given.season else None
    game = stored_game(given.game, given.digest) if given.digest else built_in(given.game)
    given.game = game.name
    fields = msgspec.structs.asdict(given)
    for key, values, rule, test in (
        ("ended", [given.ended], "a time with its zone, such as 2026-01-31T09:30:00.250Z", _in_utc),
        ("reason", [given.reason], f"one of {', '.join(REASONS)}", REASONS.__contains__),
        ("season", [given.season], SEASON_RULE, is_season_name),
        ("stage", [given.stage], f"one of {', '.join(STAGES)}", STAGES.__contains__),
        ("names", given.names, NAME_RULE, is_name),
        ("versions", given.versions, VERSION_RULE, is_version),
        (
            "why",
            [each["why"] for each in given.forfeits],
            f"one of {', '.join(FORFEIT_CAUSES)}",
            FORFEIT_CAUSES.__contains__,
        ),
    ):
        for value in (value for value in values if value is not None and not test(value)):
            raise ValueError(f"`{key}` must be {rule}, not {quote(value)}")
    for key in ("versions", "seeds", "think_ms", "scores", "places"):
        if len(fields[key]) != len(given.names):
            raise ValueError(
                f"`{key}` must have an entry for each of {len(given.names)} seats, not {len(fields[key])}"
            )
    for key, size in (
        ("usage", len(given.names)),
        ("notes", len(given.moves)),
        ("note_ms", len(given.moves)),
    ):
        if fields[key] is not None and len(fields[key]) != size:
            raise ValueError(f"`{key}` must have {size} entries, not {len(fields[key])}")
    if any(count not in range(2**31) for each in given.usage or () for count in each.values()):
        raise ValueError("`usage` must have whole numbers of 0 or more")
    if any(note and shortened(note) != note for note in given.notes or ()):
        raise ValueError(f"a note must be text of at most {LONGEST_NOTE // 2**10} KiB")
    if given.rated and given.reason == "aborted":
        raise ValueError("it is rated, but an aborted match never is")
    if given.rated and len({name.lower() for name in given.names}) < len(given.names):
        raise ValueError("it is rated, but seats one name twice")
    fields["ended"] = _in_utc(given.ended)
    replay(game, record := Record(**fields))
    return record


def _number(text: str) -> float:
    """Tools such as pandas write 5000 as 5000.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _in_utc(text: str) -> str | None:
    """A time that has a zone, written as the server writes it."""
    try:
        when = datetime.fromisoformat(text)
    except ValueError:
        return None
    if not (when.tzinfo and 1970 <= when.year < 9999):
        return None
    return ended_text(when, "microseconds" if when.microsecond % 1000 else "milliseconds")
