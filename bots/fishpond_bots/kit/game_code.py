"""Running the code of a game that is a file, an installed package or OpenSpiel's, and taking its digest."""

import ast
import linecache
import re
import sys
from collections.abc import Iterable
from hashlib import sha256
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from fishpond_protocol import Game
from fishpond_protocol.errors import BadRules
from fishpond_protocol.game.authored import AuthoredGame, crash_of
from fishpond_protocol.game.ruleset import Source
from fishpond_protocol.games.built_in import GAMES
from fishpond_protocol.wording import listed, plain, quote

OPENSPIEL = "openspiel:"
_GROUP = "fishpond.games"
_NAME_RULE = "1 to 40 lower-case letters, digits, '-' and '_'"


def installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=_GROUP) if point.name not in GAMES}


def read_code(path: Path) -> str:
    try:
        return decode_source(path.read_bytes())
    except OSError as error:
        raise BadRules(f"can't read the game {plain(str(path))}: {error.strerror}.") from None
    except (SyntaxError, UnicodeError):
        raise BadRules(f"Python can't read {plain(str(path))} as text. Save it as UTF-8.") from None


def from_file(path: str, code: str) -> AuthoredGame:
    """It gets no `__file__` and no modules from beside it, since its digest would not cover them."""
    module = ModuleType(f"game_{sha256(code.encode()).hexdigest()[:16]}")
    sys.modules[module.__name__] = module
    # A traceback must show this code, whatever has become of the file.
    linecache.cache[path] = len(code), None, code.splitlines(keepends=True), path
    try:
        exec(compile(code, path, "exec", dont_inherit=True), vars(module))
        game = _game_in(module, path)
        return _named(game, getattr(game, "name", None), Source(path, _digest([code]), code))
    except BadRules:
        raise
    except (Exception, SystemExit) as error:
        alone = "\nA game is one file, or else an installed package." * isinstance(error, ImportError)
        raise BadRules(f"can't load the game {plain(path)}: {crash_of(error).text}{alone}") from None


def from_package(point: EntryPoint) -> AuthoredGame:
    """The entry point names a Game, or a module that has one. Its digest covers its whole package."""
    try:
        game, top = _game_in(point.load(), point.value), import_module(point.module.partition(".")[0])
        files = [
            file for folder in getattr(top, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))
        ]
        codes = map(read_code, files or [Path(top.__file__ or "")])
        return _named(game, point.name, Source(point.name, _digest([repr(point.value), *codes])))
    except BadRules:
        raise
    except (Exception, SystemExit) as error:
        raise BadRules(f"can't load the game {point.name}: {crash_of(error).text}") from None


def from_openspiel(text: str) -> AuthoredGame:
    try:
        from fishpond_protocol.games.openspiel import load
    except ImportError:
        raise BadRules(
            "OpenSpiel's games need an extra. In fishpond's folder, run: pip install '.[openspiel]'"
        ) from None
    return load(text[len(OPENSPIEL) :])


def _game_in(found: object, where: str) -> Game:
    if isinstance(found, ModuleType):
        classes = {each for each in vars(found).values() if isinstance(each, type) and issubclass(each, Game)}
        # A base class is not the game.
        games = [each for each in classes - {Game} if not any(each in other.__mro__[1:] for other in classes)]
        if len(games) != 1:
            has = listed(sorted(each.__name__ for each in games) or ["none"])
            raise BadRules(f"{plain(where)} must have one subclass of Game, and has {has}.")
        [found] = games
    if not isinstance(game := found() if isinstance(found, type) else found, Game):
        raise BadRules(f"{plain(where)} is not a Game.")
    return game


def _named(game: Game, name: object, source: Source) -> AuthoredGame:
    if not (isinstance(name, str) and re.fullmatch("[a-z0-9_][a-z0-9_-]{0,39}", name)):
        raise BadRules(f"a game's `name` is {_NAME_RULE}, not {quote(name)}.")
    if name in GAMES:
        raise BadRules(f"{name} is the name of one of fishpond's own games. Give yours another.")
    return AuthoredGame(game, name, source)


def _digest(codes: Iterable[str]) -> str:
    return sha256(ascii([_outline(ast.parse(code)) for code in codes]).encode()).hexdigest()[:16]


def _outline(node: object) -> object:
    """Without comments, layout and docstrings. Unlike `ast.dump`, it leaves out what a later Python adds."""
    if isinstance(node, list):
        return [_outline(each) for each in node if not _is_docstring(each)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, _outline(value)) for name, value in ast.iter_fields(node))
    return [type(node).__name__, *(field for field in fields if field[1] not in (None, []))]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
