"""Setting up `fishpond play`: at somebody's server, or at one of our own."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from io import StringIO
from itertools import cycle, islice
from threading import Timer
from time import sleep
from typing import TYPE_CHECKING, NamedTuple, NoReturn

import segno

from fishpond_bots.kit.address import Address
from fishpond_bots.kit.client import Client
from fishpond_bots.kit.games import game_named
from fishpond_protocol.errors import BadRules, UserError
from fishpond_protocol.game.record import MAX_PLAYERS
from fishpond_protocol.games.built_in import is_built_in
from fishpond_protocol.games.go_fish.variants import DEFAULT_GAME
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wire.names import is_name
from fishpond_protocol.wording import quote
from fishpond_server.system.text import for_shell

from ..output import say
from .console import open_console
from .console.interface import Line
from .login import connect
from .narration import Narration
from .play_loop import OwnOpponents, PlayLoop
from .player import Player

if TYPE_CHECKING:
    from .local_server import LocalServer

# Different names, since they are quicker to type than memory-2 and memory-3.
_USUAL_OPPONENTS = ("memory", "greedy", "shark", "random", "memory")
_USUAL_TABLE = "friends"
# Seconds between looks at the bots that were given to `play --web`.
_LOOK_EVERY = 2.0
_WELCOME, _EASIER = "Type help for help.", " Easier: --against random. Harder: --against shark."


class PlayOptions(NamedTuple):
    """The options of `fishpond play`, with None for what was not given."""

    game: str | None
    players: int | None
    move_ms: int | None
    against: Sequence[str]
    table: str | None
    name: str | None
    pace: float
    plain: bool


def play_at(address: Address, options: PlayOptions, patience: float) -> None:
    for bot in options.against:
        if not is_name(bot) or (bot.lower().endswith(".py") and os.path.exists(bot)):
            raise UserError(
                f"with --server, --against names a bot that is on the server, and {quote(bot)} is not one. "
                "To bring your own, run fishpond bot with the same --server and --table."
            )
    notices: list[str] = []
    with connect(address, options.name, patience, notices.append) as client:
        own = [game for game in client.session.welcome.get("games", ()) if not is_built_in(game)]
        if own and not (options.game or options.table):
            options = options._replace(game=own[0])
        players = _seats(options, friends=0)
        guests = list(options.against) if options.table else _filled(options, players - 1)
        greeting = [f"You are {client.session.welcome['name']} on {address}. Type help for help."]
        table = options.table or f"{client.session.welcome['name']}-{os.urandom(4).hex()}"

        def replay_hint(match: str) -> str:
            return f"The server keeps this match as {match}."

        _play(client, options, table, players, guests, greeting, replay_hint, notices)


def play_here(
    options: PlayOptions,
    db: str,
    name_db: bool,
    seed: int | None,
    public: Address | None,
    sandbox: bool | None,
) -> None:
    from fishpond_server.store import open_store

    from .local_server import LocalServer, prepare_opponents

    players = _seats(options, friends=bool(public))
    game = game_named(options.game or DEFAULT_GAME)
    game.require_seats(players)
    bots = options.against if public else _filled(options, players - 1)
    name, opponents = prepare_opponents(options.name, bots, sandbox, seed, game)
    with ExitStack() as stack:
        store = stack.enter_context(open_store(db, create=True))
        server = stack.enter_context(LocalServer(store, game, name, opponents, public, seed))
        slow = Timer(2, print, ["Waiting for the bots to connect..."], {"file": sys.stderr})
        slow.start()
        try:
            server.start_opponents()
        finally:
            slow.cancel()
        table, greeting = options.table or _USUAL_TABLE, [_WELCOME + _EASIER * is_built_in(game.name)]
        if public:
            greeting = ["A friend joins by typing:", _joining(server.address_for_friends, table)]
        # The address of a database may hold a password.
        where = f" --db {for_shell([store.label if '://' in db else db])}" * name_db

        def replay_hint(match: str) -> str:
            return f"To see it again, with every card showing: fishpond replay {match[:8]}{where}"

        with Client(server.address, name, token=server.token, live=True).start() as client:
            guests = [bot.program.name for bot in opponents]
            _play(
                client,
                options,
                table,
                players,
                guests,
                greeting,
                replay_hint,
                server.notices,
                server,
            )
        server.finish()


def play_on_web(
    options: PlayOptions, db: str, seed: int | None, public: Address | None, port: int, sandbox: bool | None
) -> None:
    """Serve until Ctrl-C. The options are what the page's form begins with."""
    from fishpond_server.store import open_store
    from fishpond_server.web import PlayOffer

    from .local_server import LocalServer, Pages, prepare_opponents

    # Friends can have tables of their own, so this one need not have room for them.
    room = len(options.against) + 1 < (options.players or MAX_PLAYERS)
    players = _seats(options, friends=bool(public) and room)
    game = game_named(options.game or DEFAULT_GAME)
    game.require_seats(players)
    bots = options.against if public else list(islice(cycle(options.against), players - 1))
    name, opponents = prepare_opponents(options.name, bots, sandbox, seed, game)
    table, against = options.table or _USUAL_TABLE, [bot.program.name for bot in opponents]
    offer = PlayOffer(
        True, game.source, players, options.move_ms or 0, True, against, table, name, bool(public)
    )
    with (
        open_store(db, create=True) as store,
        LocalServer(store, game, None, opponents, public, seed, Pages(port, db, offer)) as server,
        suppress(KeyboardInterrupt),
    ):
        server.start_opponents()
        print(f"web on {server.web}", flush=True)
        if server.web_is_shared:
            print_qr_code(server.web)
        if public:
            say("In a terminal, a friend joins by typing:")
            say(_joining(server.address_for_friends, table))
        say("Open the address in a browser to play. Ctrl-C stops serving it.")
        _look_after(server)


def _look_after(server: "LocalServer") -> NoReturn:
    """Keep the bots running, and print what goes wrong."""
    failure = ""
    while True:
        sleep(_LOOK_EVERY)
        before, failure = failure, ""
        try:
            server.renew_opponents()
        except UserError as error:
            failure = str(error)
        # A bot that can't be read fails at every look.
        if failure not in ("", before, *server.notices):
            server.notices.append(failure)
        while server.notices:
            say(server.notices.pop(0))


def _joining(address: Address, table: str) -> str:
    return "  " + for_shell(["fishpond", "play", "--server", str(address), "--table", table])


def _play(
    client: Client,
    options: PlayOptions,
    table: str,
    players: int,
    guests: list[str],
    greeting: list[str],
    replay_hint: Callable[[str], str],
    notices: list[str],
    opponents: OwnOpponents | None = None,
) -> None:
    given = {"table": table, "game": options.game, "players": options.players, "move_ms": options.move_ms}
    chosen: Message = {key: value for key, value in given.items() if value is not None} | {"invite": guests}
    with open_console(options.plain) as console:
        narration = Narration(console, options.pace, replay_hint)
        player = Player(client, narration, chosen, {"game": DEFAULT_GAME, "players": players, "move_ms": 0})
        # Our own table is made before anyone is told where it is.
        player.join()
        for text in greeting:
            console.say(Line(text, "you"))
        PlayLoop(client, console, narration, player, notices, opponents).run(replay_hint)


def _seats(options: PlayOptions, friends: int) -> int:
    needed = 1 + len(options.against) + friends
    if needed > (options.players or MAX_PLAYERS):
        others = f"{len(options.against)} bots" + " and a friend" * friends
        advice = "Raise --players." if needed <= MAX_PLAYERS else f"A table seats {MAX_PLAYERS} at most."
        raise UserError(f"you and {others} need {needed} seats. {advice}")
    # Somebody's server may have a game that is not loaded here.
    with suppress(BadRules):
        sizes = game_named(options.game or DEFAULT_GAME).table_sizes
        needed = next((size for size in sizes if size >= needed), needed)
    return options.players or max(2, needed)


def _filled(options: PlayOptions, seats: int) -> list[str]:
    usual = _USUAL_OPPONENTS if is_built_in(options.game or DEFAULT_GAME) else ["random"]
    return list(islice(cycle(options.against or usual), seats))


# A camera needs dark on light, whatever colours the terminal has. The blocks are the light squares.
_WHITE_ON_BLACK, _USUAL = "\x1b[97;40m", "\x1b[0m"


def print_qr_code(link: str) -> None:
    code, drawn = segno.make_qr(link), StringIO()
    blocks = "utf" in sys.stdout.encoding.lower()
    # Without blocks it is drawn with escape codes alone.
    if blocks or sys.stdout.isatty():
        code.terminal(drawn, border=2, compact=blocks)
    for row in drawn.getvalue().splitlines():
        print(f"{_WHITE_ON_BLACK}{row}{_USUAL}" if sys.stdout.isatty() else row, flush=True)
