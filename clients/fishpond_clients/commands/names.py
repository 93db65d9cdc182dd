"""Decide who may play under which name. Running servers follow within seconds, with no restart.

actions:
  list            the names that have a token or a ban (the default)
  issue NAME...   claim names, and print a token for each
  reset NAME...   replace names' tokens, and print the new ones
  ban NAME...     disconnect names and keep them out
  unban NAME...   let them in again
  remove NAME...  forget names' tokens, and leave them out of the standings until
                  they play again; their matches stay, and count for their opponents
  close           let in only names that have a token
  open            let anyone claim a free name
"""

from argparse import Namespace
from typing import TYPE_CHECKING

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import nearest, quote

from .options import Parser, add_db, player_name

if TYPE_CHECKING:
    from fishpond_server.store import Store

EXAMPLES = [
    "fishpond names close && fishpond names issue ann bob cy > tokens.txt",
    "fishpond names ban spambot",
]

_ON_NAMES = ("issue", "reset", "ban", "unban", "remove")
_ACTIONS = ("list", *_ON_NAMES, "close", "open")
_DONE = {
    "ban": "{} is banned.",
    "unban": "{} is no longer banned.",
    "remove": "{} has no token now, and is off the standings. Its matches are kept.",
}


def add_arguments(parser: Parser) -> None:
    parser.add_argument("action", nargs="?", default="list", metavar="ACTION", help=", ".join(_ACTIONS))
    parser.add_argument("names", nargs="*", type=player_name, metavar="NAME")
    parser.add_argument("--json", action="store_true", help="with list, issue and reset: print JSON")
    add_db(parser)
    # So that a flag may stand between the action and the names.
    parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]


def run(args: Namespace) -> None:
    from fishpond_server.store import open_store

    action, names = args.action, _checked(args)
    # A class is set up before its server first runs.
    with open_store(args.db, create=action in ("issue", "close"), write=action != "list") as store:
        if action == "list":
            _list(store, args.json)
        elif action in ("issue", "reset"):
            tokens = store.issue(names) if action == "issue" else store.reset(names)
            _hand_out(store, dict(zip(names, tokens, strict=True)), args.json)
        elif action in ("close", "open"):
            store.set_closed(action == "close")
            print(_registration(store))
        else:
            {"ban": store.ban, "unban": store.unban, "remove": store.remove}[action](names)
            print("\n".join(map(_DONE[action].format, names)))


def _checked(args: Namespace) -> list[str]:
    """The names to act on, each once."""
    from fishpond_bots.kit.house import HOUSE_NAMES

    action = args.action
    if action not in _ACTIONS:
        hint = nearest(action, _ACTIONS)
        raise UserError(f"there is no action {quote(action)}; there are {', '.join(_ACTIONS)}.{hint}")
    if action in _ON_NAMES and not args.names:
        raise UserError(f"{action} needs a name: fishpond names {action} NAME")
    if args.names and action not in _ON_NAMES:
        raise UserError(f"{action} takes no names.")
    if args.json and action not in ("list", "issue", "reset"):
        raise UserError("--json goes with list, issue and reset.")
    for name in args.names:
        if name.lower() in HOUSE_NAMES and action != "remove":
            raise UserError(f"{name} is a house bot's name. To serve without those, use --no-house.")
    return list({name.lower(): name for name in args.names}.values())


def _list(store: "Store", as_json: bool) -> None:
    import json

    from ..output import print_columns

    rows = store.registrations()
    if as_json:
        print(json.dumps({"closed": store.is_closed(), "names": [row._asdict() for row in rows]}))
        return
    print_columns(
        {
            "name": [row.name for row in rows],
            "token since (UTC)": [(row.claimed or "-")[:16].replace("T", " ") for row in rows],
            "state": ["banned" * row.banned for row in rows],
        }
    )
    print("" if rows else "No name has a token or a ban.", _registration(store), sep="\n")


def _hand_out(store: "Store", tokens: dict[str, str], as_json: bool) -> None:
    import json
    import sys

    if as_json:
        print(json.dumps({"tokens": tokens}))
    else:
        print("\n".join(f"{name} {token}" for name, token in tokens.items()), flush=True)
    print(
        f"A token is shown only now: {store.label} keeps just its hash. "
        "Its owner sets FISHPOND_TOKEN to it, and gives the name as --name.",
        file=sys.stderr,
    )


def _registration(store: "Store") -> str:
    if store.is_closed():
        return f"Registration in {store.label} is closed: only names that have a token may connect."
    return f"Registration in {store.label} is open: anyone may claim a free name."
