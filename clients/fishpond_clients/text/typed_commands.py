"""The words that a player or a spectator may type besides a move."""

from fishpond_protocol.game.typed_moves import words_of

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
    said = " ".join(words_of(line)).removeprefix("/") or line.strip()
    return said if said in COMMANDS else _SYNONYMS.get(said)


def run_shared_command(command: str, console: Console, narration: Narration) -> None:
    """The commands that a player and a spectator share. `quit` raises EOFError."""
    if command == "quit":
        raise EOFError
    if command == "rules":
        console.page(narration.rules())
    elif command == "history":
        console.page(narration.told or ["Nothing has happened yet."], from_end=True)
    elif command == "look":
        console.page(narration.table_lines) if narration.in_text else console.look()
    elif command in ("faster", "slower") and console.full:
        narration.pace = (
            narration.pace / 1.5 if command == "faster" else min(10.0, max(0.2, narration.pace * 1.5))
        )
        console.reply(f"A move now takes {narration.pace:.2g} seconds to tell.")
    else:
        console.reply(f"There is no use for {command} here.")
