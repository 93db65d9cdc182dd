"""The words that a player or a spectator may type besides a move."""

from fishpond_protocol.games.go_fish.variants import Game

from . import help, move_parser
from .console.interface import Console
from .narration import Narration

COMMANDS = ("help", "hint", "rules", "history", "look", "standings", "faster", "slower", "resign", "quit")
_SYNONYMS = {
    "?": "help",
    "h": "help",
    "exit": "quit",
    "bye": "quit",
    "hand": "look",
    "log": "history",
    "leaderboard": "standings",
}


def command_in(line: str) -> str | None:
    said = " ".join(move_parser.words_of(line)).removeprefix("/") or line.strip()
    return said if said in COMMANDS else _SYNONYMS.get(said)


def run_shared_command(command: str, console: Console, narration: Narration, game: Game) -> None:
    """The commands that a player and a spectator share. `quit` raises EOFError."""
    if command == "quit":
        raise EOFError
    if command == "rules":
        console.page(help.rules(game))
    elif command == "history":
        console.page(narration.told or ["Nothing has happened yet."], from_end=True)
    elif command == "look":
        console.look()
    elif command in ("faster", "slower") and console.full:
        narration.pace = (
            narration.pace / 1.5 if command == "faster" else min(10.0, max(0.2, narration.pace * 1.5))
        )
        console.reply(f"A move now takes {narration.pace:.2g} seconds to tell.")
    else:
        console.reply(f"There is no use for {command} here.")
