"""The parser, and the options that several commands share."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from fishpond_bots.kit.games import game_named, is_file, load_game
from fishpond_protocol.errors import BadRules, UserError
from fishpond_protocol.game.record import MAX_PLAYERS, MIN_PLAYERS
from fishpond_protocol.games.built_in import DEFAULT_GAME, GAMES, claims
from fishpond_protocol.games.go_fish.variants import SWITCHES
from fishpond_protocol.wire.names import NAME_RULE, TABLE_RULE, is_name, is_table
from fishpond_protocol.wording import nearest, quote

if TYPE_CHECKING:
    from fishpond_server.projects import Program

DB = "fishpond.db"
MOVE_MS = 5000
BOT_HELP = "a folder with a bot.toml, a .py file, a command line, a house bot or llm:MODEL"


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def _split_lines(self, text: str, width: int) -> list[str]:
        """No flag is broken at one of its hyphens."""
        from textwrap import wrap

        return wrap(" ".join(text.split()), width, break_on_hyphens=False)


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str, examples: list[str]) -> None:
        super().__init__(
            prog=f"fishpond {command}",
            description=description,
            epilog="\n  ".join(["examples:", *examples]),
            formatter_class=_Formatter,
            # An abbreviation that works today would break when a flag is added.
            allow_abbrev=False,
        )

    def read(self, words: list[str]) -> argparse.Namespace:
        args = self.parse_args(words)
        game = getattr(args, "game", None)
        if isinstance(game, str) and claims(game) and getattr(args, "players", None):
            game_named(game).require_seats(args.players)
        return args

    def error(self, message: str) -> NoReturn:
        hint = ""
        if message.startswith("unrecognized arguments: --"):
            # Without their dashes, which would make any two flags look alike.
            word, flags = message.split()[2].partition("=")[0][2:], self._option_string_actions
            hint = nearest(word, [flag[2:] for flag in flags if flag[2:]]).replace(" '", " '--")
            if word in SWITCHES and "--game" in flags:
                hint = f" {word!r} is a house rule, set in the game's name, as in --game go-fish:hand=5."
        elif message.startswith("unrecognized arguments: ") and "BOT" in self.format_help():
            hint = " A BOT that is a command line goes in quotes."
            if "--against" in self._option_string_actions:
                hint = f" Each opponent goes after an --against.{hint}"
        raise UserError(
            f"{message.rstrip('.')}{'' if message.endswith('?') else '.'}{hint} See {self.prog} --help."
        )


def whole(low: int, high: int = 2**31 - 1) -> Callable[[str], float]:
    """An argparse type for a whole number from `low` to `high`."""
    return number(low, high, int)


def number(low: float, high: float, kind: type[float] | type[int] = float) -> Callable[[str], float]:
    def read(text: str) -> float:
        with suppress(ValueError):
            if low <= kind(text) <= high:
                return kind(text)
        what = ("a whole number" if kind is int else "a number") + f" from {low} to {high}" * (high < 2**64)
        raise argparse.ArgumentTypeError(f"must be {what}, not {quote(text)}")

    return read


def table_name(text: str) -> str:
    if not is_table(text):
        raise argparse.ArgumentTypeError(f"a table's name is {TABLE_RULE}, not {quote(text)}")
    return text


def game_name(text: str) -> str:
    try:
        return load_game(text).name
    except BadRules as error:
        if "\n" in str(error):
            # It ends with a line of the game's code, and --help has nothing to add.
            raise UserError(str(error)) from None
        raise argparse.ArgumentTypeError(str(error)) from None


def game_name_elsewhere(text: str) -> str:
    """Of a game that a store or a server has, and so need not be at hand."""
    try:
        return game_name(text)
    except argparse.ArgumentTypeError:
        if claims(text) or is_file(text) or not text.isprintable():
            raise
        return text.strip()


def seats_for(game: str, players: int | None) -> int:
    """Raises UserError if a loaded game does not seat so many."""
    game_named(game).require_seats(players := players or game_named(game).table_sizes[0])
    return players


def player_name(text: str) -> str:
    if not is_name(text):
        raise argparse.ArgumentTypeError(f"a name is {NAME_RULE}, not {quote(text)}")
    return text


def add_db(parser: Parser, default: str | None = DB) -> None:
    parser.add_argument("--db", default=default, help=f"an SQLite file, or postgresql://... (default: {DB})")


def add_game(
    parser: Parser, default: str | None = DEFAULT_GAME, otherwise: str = DEFAULT_GAME, elsewhere: bool = False
) -> None:
    """With a `default` of None, `otherwise` tells the user what leaving the flag out means."""
    parser.add_argument(
        "--game",
        type=game_name_elsewhere if elsewhere else game_name,
        default=default,
        help=f"{', '.join(GAMES)}, with any house rules, or another game or its file: see fishpond games "
        f"(default: {otherwise})",
    )


def add_games_to_load(parser: Parser) -> None:
    parser.add_argument(
        "--game",
        action="append",
        type=game_name,
        help="load a game that is not built in, if you have not yet used it on this machine; repeatable",
    )


def add_players(parser: Parser, otherwise: str = "the game's usual number") -> None:
    parser.add_argument(
        "--players",
        type=whole(MIN_PLAYERS, MAX_PLAYERS),
        metavar="N",
        help=f"seats at a table, {MIN_PLAYERS} to {MAX_PLAYERS} (default: {otherwise})",
    )


def add_move_ms(parser: Parser, default: int | None = MOVE_MS, otherwise: str = str(MOVE_MS)) -> None:
    parser.add_argument(
        "--move-ms",
        type=whole(0),
        default=default,
        metavar="MS",
        help=f"milliseconds for each move; 0 for no clock (default: {otherwise})",
    )


def add_seed(parser: Parser) -> None:
    parser.add_argument("--seed", type=whole(-(2**256), 2**256), metavar="N", help="deal repeatable decks")


def add_server(parser: Parser, default: str | None = "127.0.0.1:7452") -> None:
    """Read the two with `fishpond_bots.address.parse_address(args.server, args.ca)`."""
    parser.add_argument(
        "--server",
        default=default,
        metavar="HOST:PORT",
        help="the server; tls://HOST:PORT for TLS" + (f" (default: {default})" if default else ""),
    )
    parser.add_argument("--ca", metavar="FILE", help="use TLS, and trust this certificate")


def add_trace(parser: Parser) -> None:
    parser.add_argument(
        "--trace", action="store_true", help="print every message to and from the bot, on stderr"
    )


def add_jobs(
    parser: Parser,
    meaning: str = "matches at once for slow bots, each in its own copy of the bot (default: the cores)",
) -> None:
    parser.add_argument("--jobs", type=whole(1, 1024), metavar="N", help=meaning)


def add_resume(parser: Parser, run: str) -> None:
    parser.add_argument(
        "--resume",
        action="store_true",
        help=f"play what is left of the store's latest {run}, as it was set up",
    )


def add_cluster(parser: Parser) -> None:
    parser.add_argument(
        "--cluster",
        metavar="ADDRESS",
        help="play on the workers of this Dask scheduler, such as tcp://HOST:8786",
    )


def add_raw(parser: Parser) -> None:
    parser.add_argument(
        "--raw", action="store_true", help="go by the results as played, with no luck taken out"
    )


def add_sandbox(parser: Parser) -> None:
    parser.add_argument(
        "--sandbox",
        action=argparse.BooleanOptionalAction,
        help="confine each bot and its build to its own files, with no network; it needs Linux and "
        "bubblewrap (default: only strangers' bots, which came by --bots and are in fishpond-entries)",
    )


def built_bot(text: str, sandbox: bool | None) -> "Program":
    """The BOT of a command that has `add_sandbox`, ready to start."""
    import trio

    from fishpond_server.projects import Confinement, build, resolve

    from ..output import say

    return trio.run(build, resolve(text, None, Confinement(sandbox)), say)


def add_confinement(parser: Parser) -> None:
    add_sandbox(parser)
    parser.add_argument(
        "--memory-mb",
        type=whole(32, 2**24),
        metavar="N",
        help="stop a bot that uses more memory, with its children (default: 2048 in the sandbox, else none)",
    )


def add_display(parser: Parser) -> None:
    """For `play` and `watch`."""
    parser.add_argument(
        "--pace",
        type=number(0, 60),
        default=0.9,
        metavar="SECONDS",
        help="how long each move is left on the screen; 0 for no pauses (default: %(default)s)",
    )
    parser.add_argument(
        "--plain", action="store_true", help="plain lines, as through a pipe; suits a screen reader"
    )
    parser.add_argument(
        "--patience",
        type=whole(0),
        default=60,
        metavar="SECONDS",
        help="how long to try to get back to a lost server (default: %(default)s)",
    )
