"""Run a bot, in any language, against a server.

The bot talks to a relay on this machine, which sees to its name, token and version, to TLS, and to
coming back after a lost connection. The token is FISHPOND_TOKEN, or else one that is made and remembered.
Ctrl-C finishes the open matches first. The exit status is 1 if the bot fails.
"""

import argparse
import sys

from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.codecs import Message

from .options import (
    BOT_HELP,
    Parser,
    add_game,
    add_players,
    add_sandbox,
    add_server,
    add_trace,
    built_bot,
    player_name,
    table_name,
    whole,
)

EXAMPLES = [
    "fishpond bot mybot --server tls://fish.example.org:7452",
    "fishpond bot mybot.py --game jambo --matches 100",
    "fishpond bot 'node bot.js' --name pike --table friday",
]
# Seconds that open matches get after a signal, when nobody is at a terminal to send another.
_GRACE = 5


def add_arguments(parser: Parser) -> None:
    parser.add_argument("bot", metavar="BOT", help=BOT_HELP)
    add_server(parser)
    add_game(parser, None, "the server's, or the table's", elsewhere=True)
    add_players(parser, "the server's, or the table's")
    parser.add_argument(
        "--table", type=table_name, help="play unrated matches at this named table, and not on the ladder"
    )
    parser.add_argument("--name", type=player_name, help="the name to play under (default: the bot's own)")
    parser.add_argument(
        "--matches",
        type=whole(0),
        metavar="N",
        help="stop after this many (default: no end; at a table, its own)",
    )
    parser.add_argument(
        "--invitable", action="store_true", help="let others invite it to tables; with --matches 0, only that"
    )
    add_trace(parser)
    add_sandbox(parser)


def run(args: argparse.Namespace) -> int:
    from dataclasses import replace

    import trio

    from fishpond_bots.kit.address import parse_address
    from fishpond_bots.kit.tokens import token_for
    from fishpond_protocol.wire.client import Refused
    from fishpond_server.projects import name_from, named

    from ..check.faults import Fault
    from ..check.trace import Trace
    from ..output import name_refused, say
    from ..relay.run import RelayRun

    request = _request(args)
    address = parse_address(args.server, args.ca)
    program = built_bot(args.bot, args.sandbox)
    if args.name:
        program = named(program, args.name)
    # A server keeps the house bots' names for its own.
    program = replace(program, name=program.name if program.named else name_from(program.name))
    token = token_for(address, program.name)
    grace = float("inf") if sys.stderr.isatty() else _GRACE
    relay = RelayRun(program, request, say, grace, Trace() if args.trace else None)
    status = 0
    try:
        trio.run(relay.run, address, token)
    except Fault as fault:
        # Its stderr has been shown as it came.
        say(f"fishpond: {program.name} crashed or broke the protocol.\n{fault.report(stderr=False)}")
        status = 1
    except UserError as error:
        if relay.results:
            print(f"{program.name} played {relay.results}.")
        if isinstance(error, Refused) and error.code == "bad_token":
            raise name_refused(error, program.name) from None
        raise
    if relay.open_matches:
        say(f"Open matches that it forfeits by leaving: {relay.open_matches}.")
    print(f"{program.name} played {relay.results}.")
    return status or (128 + relay.signal if relay.signal else 0)


def _request(args: argparse.Namespace) -> Message:
    if args.table and args.invitable:
        raise UserError("--invitable is for a bot on the ladder. Leave out either it or --table.")
    if args.matches == 0 and not args.invitable:
        raise UserError("--matches 0 would play nothing. With --invitable, it waits for invitations.")
    settings = {key: getattr(args, key) for key in ("table", "game", "players", "matches")}
    request = {"type": "join" if args.table else "queue", **settings, "invitable": args.invitable or None}
    return {key: value for key, value in request.items() if value is not None}
