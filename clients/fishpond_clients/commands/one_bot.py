"""What the commands that run a single bot have in common: `check`, `bot` and `replay`."""

import sys
from typing import TYPE_CHECKING

from .options import Parser

if TYPE_CHECKING:
    from fishpond_server.launch import Program

BOT_HELP = "a folder with a bot.toml, a .py file, a command line or a house bot"


def add_trace(parser: Parser) -> None:
    parser.add_argument(
        "--trace", action="store_true", help="print every message to and from the bot, on stderr"
    )


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def make_ready(program: "Program") -> None:
    """Build a bot if it has changed. Raises UserError."""
    import trio

    from fishpond_server.launch.builds import build, needs_build

    if needs_build(program):
        say(f"Building {program.name}...")
    trio.run(build, program)
