"""Every message and its fields, and the checking of what clients send."""

from collections.abc import Callable
from typing import NamedTuple

from ..errors import PeerError
from ..game.record import FORFEIT_CAUSES, MAX_PLAYERS, MIN_PLAYERS, USAGE
from ..game.values import MAX_INTEGER
from ..wording import nearest, quote
from . import names
from .codecs import Message

PROTOCOL = 1
_LONGEST_GAME = 400
# The most entries in each list of a `listing` or a `ladder`.
LISTED = 200

# A `?` marks a field that may be left out.
CLIENT_MESSAGES = {
    "hello": ("protocol", "name", "token?", "version?", "live?", "resume?", "open?"),
    "queue": ("game?", "players?", "concurrency?", "matches?", "invitable?", "same_count?"),
    "join": ("table", "game?", "players?", "matches?", "move_ms?", "invite?", "existing?", "distinct?"),
    "move": ("match", "turn", "move", "note?", "usage?"),
    "resign": ("match", "why?"),
    "leave": ("table",),
    "bye": (),
    "list": ("names?",),
    "watch": ("match?", "name?"),
    "unwatch": (),
    "standings": ("game?", "players?"),
    "ping": (),
}

# Go Fish has the first of these, and other games the second.
_TABLE, _TEXT = ("hands", "counts", "sets", "scores", "pond"), ("text?", "view?")
_SCENE = ("match", "turn", "seat", "events", *_TABLE, *_TEXT)
_RULES = ("rules?", "text?")
SERVER_MESSAGES = {
    "welcome": ("protocol", "name", "session", "games", "supervised"),
    "queued": ("game", "players", "concurrency"),
    "table": ("table", "game", "players", "names", "matches", "move_ms"),
    "presence": ("table", "name", "connected", "time_ms"),
    "start": ("match", "game", "seat", "names", "commitment", "move_ms", "seed", "table", *_RULES),
    "turn": (*_SCENE, "legal", "time_ms"),
    "events": _SCENE,
    "end": ("match", "events", "scores", "places", "reason", "forfeits", "deck", "salt", *_TEXT),
    "done": ("table",),
    "listing": ("tables", "bots", "running", "idle?"),
    "watching": ("match", "game", "names", "commitment", "move_ms", *_RULES),
    "ladder": ("game", "players", "matches", "rows", "leaderboard"),
    "pong": (),
    "error": ("code", "message", "fatal", "match?", "table?"),
}


class _Field(NamedTuple):
    rule: str
    # Gives the value in its one spelling, or None if it is wrong.
    read: Callable[[object], object]
    code: str = "bad_message"


def _whole(value: object) -> int | None:
    if type(value) is float and value.is_integer():
        value = int(value)
    return value if type(value) is int and -MAX_INTEGER - 1 <= value <= MAX_INTEGER else None


def _integer(low: int, high: int = MAX_INTEGER) -> _Field:
    def read(value: object) -> int | None:
        whole = _whole(value)
        return whole if whole is not None and low <= whole <= high else None

    return _Field(f"an integer from {low} to {high}", read)


def _such_that(rule: str, test: Callable[[object], bool], code: str = "bad_message") -> _Field:
    return _Field(rule, lambda value: value if test(value) else None, code)


def _array_of(rule: str, test: Callable[[object], bool]) -> _Field:
    # Lua and PHP can't tell an empty array from an empty map.
    def read(value: object) -> object:
        return () if value == {} else value if type(value) is tuple and all(map(test, value)) else None

    return _Field(rule, read)


def _move(value: object) -> object:
    if type(value) is not tuple or len(value) != 2 or type(value[1]) is not str:
        return None
    target = _whole(value[0])
    return None if target is None else (target, value[1])


def _usage(value: object) -> object:
    if type(value) is not dict:
        return None
    counts = {key: _COUNT.read(value[key]) for key in USAGE if value.get(key) is not None}
    return None if None in counts.values() else counts


def _is_string(value: object) -> bool:
    return type(value) is str


_COUNT = _integer(0)
_STRING = _such_that("a string", _is_string)
_BOOLEAN = _such_that("true or false", lambda value: type(value) is bool)
_FIELDS = {
    "protocol": _Field(f"the integer {PROTOCOL}", _whole),
    "name": _such_that(names.NAME_RULE, names.is_name, "bad_name"),
    "token": _such_that(f"a string of {names.TOKEN_RULE}", names.is_token, "bad_token"),
    "version": _such_that(f"a string of {names.VERSION_RULE}", names.is_version),
    "live": _BOOLEAN,
    "resume": _STRING,
    "open": _array_of("an array of match ids", _is_string),
    "game": _such_that("a game's name", lambda value: type(value) is str and len(value) <= _LONGEST_GAME),
    "players": _integer(MIN_PLAYERS, MAX_PLAYERS),
    "concurrency": _integer(1),
    "matches": _integer(0),
    "invitable": _BOOLEAN,
    "same_count": _BOOLEAN,
    "table": _such_that(f"a string of {names.TABLE_RULE}", names.is_table),
    "move_ms": _integer(0),
    "invite": _array_of("an array of names", names.is_name),
    "existing": _BOOLEAN,
    "distinct": _BOOLEAN,
    "names": _array_of("an array of names", names.is_name),
    "match": _STRING,
    "why": _such_that(f"one of {', '.join(FORFEIT_CAUSES)}", lambda value: value in FORFEIT_CAUSES),
    "note": _STRING,
    "usage": _Field(f"a map in which {', '.join(USAGE)} are whole numbers", _usage),
    "turn": _Field("an integer", _whole),
    "move": _Field('a number and a string, one entry of `legal`, such as [1, "Q"]', _move),
}


def validate(message: Message) -> Message:
    """A client's message with just its known fields, each in one spelling, and None for those left out.

    Raises PeerError naming the first field that is wrong.
    """
    kind = message.get("type")
    if type(kind) is not str:
        raise PeerError("bad_message", f"Every message needs `type`, a string, {_instead(kind)}.")
    if kind not in CLIENT_MESSAGES:
        hint = nearest(kind, list(CLIENT_MESSAGES))
        raise PeerError(
            "bad_message", f"Unknown type {quote(kind)}. A client sends {', '.join(CLIENT_MESSAGES)}.{hint}"
        )
    clean: Message = {"type": kind}
    for entry in CLIENT_MESSAGES[kind]:
        key = entry.rstrip("?")
        value = message.get(key)
        field = _FIELDS[key]
        clean[key] = None if value is None else field.read(value)
        if clean[key] is None and (value is not None or key == entry):
            # A string of the wrong form in `hello` has its own code; a wrong type has not.
            code = field.code if kind == "hello" and type(value) is str else "bad_message"
            got = "" if key == "token" else f", {_instead(value)}"
            raise _refusal(clean, code, f"`{key}` must be {field.rule}{got}.")
        if key == "protocol" and clean[key] != PROTOCOL:
            raise PeerError("bad_protocol", f"This server speaks protocol {PROTOCOL}, not {clean[key]}.")
    return clean


def _refusal(clean: Message, code: str, text: str) -> PeerError:
    """It names the match or the table, if that field has been read."""
    about = {"match": clean.get("match"), "table": clean.get("table")}
    return PeerError(code, f"In `{clean['type']}`, {text}", fatal=False, **about)


def _instead(value: object) -> str:
    if value is None:
        return "but it is missing"
    return f"not {quote(value)}" + (
        " (that is msgpack bin: send text as str)" if type(value) is bytes else ""
    )
