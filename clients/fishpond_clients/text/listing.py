"""A server's `listing` in columns, and choosing from it what to watch."""

import sys
from collections import Counter

from fishpond_bots.kit.address import Address
from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wire.messages import LISTED
from fishpond_protocol.wire.names import is_name
from fishpond_protocol.wording import nearest, quote

from ..output import print_columns


def _a_few_of_each(running: list[Message]) -> list[Message]:
    """A bot plays dozens of rated matches at once, which would push all else off the screen."""
    shown: Counter[str] = Counter()
    kept = []
    for match in running:
        guests = [name for name in match["names"] if name.lower() not in HOUSE_NAMES]
        if match.get("table") or any(shown[name] < 2 for name in guests):
            shown.update(guests)
            kept.append(match)
    return kept


def print_listing(listing: Message, address: Address) -> list[Message]:
    """Returns the running matches as they are numbered."""
    tables, bots = listing["tables"], listing["bots"]
    running = sorted(listing["running"], key=lambda match: not match.get("table"))
    if sys.stdout.isatty():
        running = _a_few_of_each(running)
    if running:
        print_columns(
            {
                ">#": [str(number) for number in range(1, len(running) + 1)],
                "match": [match["match"][:8] for match in running],
                "game": [match["game"] for match in running],
                ">moves": [str(match["turn"]) for match in running],
                "table": [match.get("table") or "" for match in running],
                "players": [", ".join(match["names"]) for match in running],
            }
        )
        if left_out := len(listing["running"]) - len(running):
            print(f"... and {left_out} more of the same players.")
    else:
        print(f"No match is running on {address}.")
    if tables:
        print()
        print_columns(
            {
                "table": [table["table"] for table in tables],
                "game": [table["game"] for table in tables],
                "seats": [f"{len(table['names'])} of {table['players']}" for table in tables],
                "clock": [f"{t['move_ms'] / 1000:g} s" if t.get("move_ms") else "none" for t in tables],
                "seated": [", ".join(table["names"]) for table in tables],
            }
        )
    if bots:
        print()
        print_columns(
            {
                "bot": [bot["name"] for bot in bots],
                "version": [bot.get("version") or "" for bot in bots],
                "can be invited": ["yes" if bot.get("invitable") else "no" for bot in bots],
            }
        )
    return running


def pick(listing: Message, running: list[Message]) -> Message | None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() and any(_subjects(listing))):
        return None
    while True:
        try:
            answer = input("\nFollow which? Type a number, a name or a table, or Enter to leave: ").strip()
        except EOFError:
            print()
            return None
        if answer in ("", "q", "quit"):
            return None
        for number, match in enumerate(running, 1):
            if answer == str(number):
                # A rated match is over long before it is picked, so follow the player who asked for it.
                guest = min(match["names"], key=lambda name: name.lower() in HOUSE_NAMES)
                return {"match": match["match"]} if match.get("table") else {"name": guest}
        try:
            return subject_for(answer, listing)
        except UserError as error:
            print(str(error)[0].upper() + str(error)[1:])


def _subjects(listing: Message) -> list[str]:
    seated = (name for entry in (*listing["running"], *listing["tables"]) for name in entry["names"])
    return [*(bot["name"] for bot in listing["bots"]), *seated]


def subject_for(what: str, listing: Message) -> Message:
    """The field of `watch` for a name, a table, or the beginning of a match's id."""
    names = [name.lower() for name in _subjects(listing)]
    if what.lower() in names:
        return {"name": what}
    for table in listing["tables"]:
        if table["table"] == what and table["names"]:
            return {"name": table["names"][0]}
    found = [match for match in listing["running"] if match["match"].startswith(what.lower())]
    if len(found) == 1:
        return {"match": found[0]["match"]}
    if found:
        raise UserError(f"{len(found)} running matches begin with {quote(what)}. Give more of the id.")
    # A listing is cut short on a busy server, which may know of more.
    if max(len(listing["running"]), len(listing["bots"])) >= LISTED:
        whole_id = len(what) == 20 and set(what) <= set("0123456789abcdef")
        if whole_id or is_name(what):
            return {"match" if whole_id else "name": what}
    raise UserError(
        f"no running match, table or connected player is called {quote(what)}.{nearest(what, names)} "
        "For a match that is over, use fishpond replay."
    )
