"""Start a bot: a small project that already plays any game, with its strategy alone in one file.

With `game` in place of a language, start a game of your own: one file, with a small card game to change.
"""

import argparse
import os
from pathlib import Path

from fishpond_bots.kit.games import GAME_FILE
from fishpond_bots.starters import STRATEGY_FILES, create
from fishpond_protocol.wording import nearest, plain, quote

from .options import Parser

EXAMPLES = ["fishpond new python mybot", "fishpond new go bots/pike", "fishpond new game eights"]

_KINDS = [*STRATEGY_FILES, "game"]
_ALSO_CALLED = {"py": "python", "js": "javascript", "node": "javascript", "golang": "go", "rs": "rust"}


def add_arguments(parser: Parser) -> None:
    parser.add_argument("language", type=_language, metavar="LANG", help=", ".join(_KINDS))
    parser.add_argument("folder", type=_folder, metavar="DIR", help="where to put it; nothing is overwritten")


def run(args: argparse.Namespace) -> None:
    from fishpond_bots.kit.house import HOUSE_NAMES
    from fishpond_server.system.text import for_shell

    create(args.language, args.folder)
    path = str(args.folder)
    # Bare, such a folder would be read as a house bot, a flag or a NAME=.
    if path.lower() in HOUSE_NAMES or (not args.folder.is_absolute() and (path[0] == "-" or "=" in path)):
        path = f"./{path}"
    bot = plain(for_shell([path]))
    if args.language == "game":
        file = plain(for_shell([os.path.join(path, GAME_FILE)]))
        print(f"Made a game. It plays already; to make it yours, edit\n  {file}\nThen:")
        print(
            *(f"  fishpond {command} {file}" for command in ("games", "play --game", "ladder --game")),
            sep="\n",
        )
        return
    print(f"Made a {args.language} bot. It plays already; to make it yours, edit")
    print(f"  {plain(str(args.folder / STRATEGY_FILES[args.language]))}")
    print(f"Then:\n  fishpond check {bot}\n  fishpond ladder --bot {bot}")


def _language(text: str) -> str:
    language = _ALSO_CALLED.get(text.lower(), text.lower())
    if language not in _KINDS:
        raise argparse.ArgumentTypeError(
            f"there is no starter for {quote(text)}; there are {', '.join(_KINDS)}." + nearest(text, _KINDS)
        )
    return language


def _folder(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("it is empty; name a folder, such as mybot")
    return Path(text)
