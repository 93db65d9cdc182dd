"""Setting up `fishpond play`: at somebody's server, or at one of our own."""

import os
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import cycle, islice
from threading import Timer
from typing import TYPE_CHECKING, NamedTuple

from fishpond_bots.address import Address
from fishpond_bots.link import Link
from fishpond_protocol.errors import UserError, quote
from fishpond_protocol.frames import Message
from fishpond_protocol.games import MAX_PLAYERS
from fishpond_protocol.names import is_name

from ..commands.options import DB, GAME
from .arrival import connect
from .console import Line, open_console
from .player import Player
from .sitting import Sitting
from .story import Story

if TYPE_CHECKING:
    from .hosting import Host

# Different names, since they are quicker to type than memory-2 and memory-3.
_USUAL_OPPONENTS = ("memory", "greedy", "shark", "random", "memory")
_WELCOME = "Type help for help. Easier: --against random. Harder: --against shark."


class Plan(NamedTuple):
    """The options of `fishpond play`, with None for what was not given."""

    game: str | None
    players: int | None
    move_ms: int | None
    against: Sequence[str]
    table: str | None
    name: str | None
    pace: float
    plain: bool


def play_at(address: Address, plan: Plan, patience: float) -> None:
    for bot in plan.against:
        if not is_name(bot) or (bot.lower().endswith(".py") and os.path.exists(bot)):
            raise UserError(
                f"with --server, --against names a bot that is on the server, and {quote(bot)} is not one. "
                "To bring your own, run fishpond bot with the same --server and --table."
            )
    players = _seats(plan, friends=0)
    guests = list(plan.against) if plan.table else _filled(plan.against, players - 1)
    notices: list[str] = []
    with connect(address, plan.name, patience, notices.append) as link:
        greeting = [f"You are {link.welcome['name']} on {address}. Type help for help."]
        table = plan.table or f"{link.welcome['name']}-{os.urandom(4).hex()}"

        def kept(match: str) -> str:
            return f"The server keeps this match as {match}."

        _sit(link, plan, table, players, guests, greeting, kept, notices)


def play_here(plan: Plan, db: str, seed: int | None, public: Address | None) -> None:
    from fishpond_server.store import open_store

    from .hosting import Host, introduce

    players = _seats(plan, friends=bool(public))
    bots = plan.against if public else _filled(plan.against, players - 1)
    name, opponents = introduce(plan.name, bots)
    with ExitStack() as stack:
        store = stack.enter_context(open_store(db, create=True))
        host = stack.enter_context(Host(store, name, opponents, public, seed))
        slow = Timer(2, print, ["Waiting for the bots to connect..."], {"file": sys.stderr})
        slow.start()
        try:
            host.gather()
        finally:
            slow.cancel()
        table, greeting = plan.table or "friends", [_WELCOME]
        if public:
            line = shlex.join(
                ["fishpond", "play", "--server", str(host.address_for_friends), "--table", table]
            )
            greeting = ["A friend joins by typing:", f"  {line}"]
        # The address of a database may hold a password.
        where = "" if db == DB else f" --db {shlex.quote(store.label if '://' in db else db)}"

        def kept(match: str) -> str:
            return f"To see it again, with every card showing: fishpond replay {match[:8]}{where}"

        with Link(host.address, name, token=host.token, live=True) as link:
            _sit(
                link, plan, table, players, [bot.program.name for bot in opponents], greeting, kept, [], host
            )
        host.finish()


def _sit(
    link: Link,
    plan: Plan,
    table: str,
    players: int,
    guests: list[str],
    greeting: list[str],
    kept: Callable[[str], str],
    notices: list[str],
    host: "Host | None" = None,
) -> None:
    chosen = {"table": table, "game": plan.game, "players": plan.players, "move_ms": plan.move_ms}
    wish: Message = {key: value for key, value in chosen.items() if value is not None} | {"invite": guests}
    with open_console(plan.plain) as console:
        story = Story(console, plan.pace, kept)
        player = Player(link, story, wish, {"game": GAME, "players": players, "move_ms": 0})
        # Our own table is made before anyone is told where it is.
        player.join()
        for text in greeting:
            console.say(Line(text, "you"))
        Sitting(link, console, story, player, notices, host).run(kept)


def _seats(plan: Plan, friends: int) -> int:
    needed = 1 + len(plan.against) + friends
    if needed > (plan.players or MAX_PLAYERS):
        others = f"{len(plan.against)} bots" + " and a friend" * friends
        advice = "Raise --players." if needed <= MAX_PLAYERS else f"A table seats {MAX_PLAYERS} at most."
        raise UserError(f"you and {others} need {needed} seats. {advice}")
    return plan.players or max(2, needed)


def _filled(bots: Sequence[str], seats: int) -> list[str]:
    return list(islice(cycle(bots or _USUAL_OPPONENTS), seats))
