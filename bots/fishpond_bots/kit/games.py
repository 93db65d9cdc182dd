"""Finding a game by what its operator typed, and again by what a store says of it.

Only `load_game` runs code that a name points to. A name from the wire, an import or a store only selects a
game that this user has loaded, and so each is remembered under its digest.
"""

import json
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from fishpond_protocol.errors import BadRules
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.ruleset import Ruleset, Source
from fishpond_protocol.games.built_in import GAMES, built_in, claims, is_built_in
from fishpond_protocol.wording import nearest, plain, quote

from .tokens import home_folder

GAME_FILE = "game.py"

_by_name: dict[str, Ruleset[Any]] = {}
_by_digest: dict[str, Ruleset[Any]] = {}


def load_game(text: str, base: Path = Path()) -> Ruleset[Any]:
    """A built-in or an installed game, OpenSpiel's, or a file or its folder. Raises BadRules."""
    if not isinstance(text, str) or (claims(text) and not is_file(text)):
        return built_in(text)
    from . import game_code

    spec, path = text.strip(), base / os.path.expanduser(text)
    if spec.lower().startswith(game_code.OPENSPIEL):
        source = Source(game_code.OPENSPIEL + spec[len(game_code.OPENSPIEL) :])
    elif spec.lower() in game_code.installed():
        source = Source(spec.lower())
    elif is_file(text) or os.path.isfile(path / GAME_FILE):
        path = path / GAME_FILE if os.path.isdir(path) else path
        source = Source(os.path.abspath(path), code=game_code.read_code(path) or "\n")
    else:
        names = [*GAMES, *game_code.installed()]
        raise BadRules(
            f"no game is called {quote(text)}; the games are {', '.join(names)}, OpenSpiel's, and any "
            f"game's file.{nearest(text.partition(':')[0], names)}"
        )
    game = load_source(source)
    # Without it the game still plays, and a later command says how to load it.
    with suppress(OSError):
        kept, data = _kept(game.source.digest), json.dumps(game.source)
        if not (kept.exists() and kept.read_text() == data):
            kept.parent.mkdir(parents=True, exist_ok=True)
            (draft := kept.with_suffix(f".{os.urandom(4).hex()}")).write_text(data)
            draft.replace(kept)
    return game


def is_file(text: str) -> bool:
    """Whether it can only be meant as a path."""
    return text.lower().endswith(".py") or "/" in text or os.sep in text


def load_source(source: Source) -> Ruleset[Any]:
    """Of a game that the operator has loaded. Raises BadRules, as it does if the game is no longer that."""
    if is_built_in(source.spec):
        return built_in(source.spec)
    game = _run(source._replace(digest=""))
    if source.digest not in ("", game.source.digest):
        raise BadRules(f"the installed {game.name} is not the version that these matches are of.")
    _by_name[game.name] = _by_digest[game.source.digest] = game
    return game


def game_named(name: str) -> Ruleset[Any]:
    """The last of that name that this process has loaded, or else as `load_game` finds it."""
    return _by_name.get(name) or load_game(name)


def stored_game(name: str, digest: str | None) -> Ruleset[Any]:
    """With the very rules that it had when it was stored. Raises BadRules if they are not at hand."""
    if not digest:
        if not is_built_in(name):
            raise BadRules(f"this version of fishpond does not know the game {quote(name)}. Upgrade it.")
        return built_in(name)
    if digest not in _by_digest and re.fullmatch("[0-9a-f]{16}", digest):
        with suppress(OSError, json.JSONDecodeError):
            load_source(Source(*json.loads(_kept(digest).read_bytes())))
    if (game := _by_digest.get(digest)) and game.name == name:
        return game
    if name in _by_name:
        raise BadRules(f"{plain(name)} has changed since it was stored. Load the version that it was then.")
    raise BadRules(f"the game {quote(name, 80)} is not at hand. Load it once, with: fishpond games GAME")


def game_of(record: Record) -> Ruleset[Any]:
    return stored_game(record.game, record.digest)


def _kept(digest: str) -> Path:
    return Path(home_folder(), "games", f"{digest}.json")


@cache
def _run(source: Source) -> Ruleset[Any]:
    from . import game_code

    if source.code:
        return game_code.from_file(source.spec, source.code)
    if source.spec.startswith(game_code.OPENSPIEL):
        return game_code.from_openspiel(source.spec)
    if point := game_code.installed().get(source.spec):
        return game_code.from_package(point)
    raise BadRules(f"the game {source.spec} is not installed here.")
