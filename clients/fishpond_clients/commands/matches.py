"""List stored matches, newest first: everybody's, or one bot's.

Give the id in the first column, or just its start, to fishpond replay.
"""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from fishpond_protocol.errors import UserError

from .options import Parser, add_db, add_game, add_players, player_name, whole
from .stored import check_bot, check_game

if TYPE_CHECKING:
    from fishpond_server.store import Listed

EXAMPLES = ["fishpond matches mybot --losses", "fishpond matches --forfeits --limit 100 --json"]


def add_arguments(parser: Parser) -> None:
    parser.add_argument("name", nargs="?", type=player_name, metavar="NAME", help="the bot (default: all)")
    only = parser.add_mutually_exclusive_group()
    only.add_argument(
        "--losses", action="store_true", help="only those it did not win or share, forfeits too"
    )
    only.add_argument("--forfeits", action="store_true", help="only those it forfeited")
    parser.add_argument("--version", help="only this version of the bot")
    add_game(parser, None, "all", elsewhere=True)
    add_players(parser, "all")
    parser.add_argument(
        "--limit", type=whole(1, 100_000), default=20, metavar="N", help="the most to list (default: 20)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_db(parser)


def run(args: Namespace) -> None:
    import json

    from fishpond_server.store import open_store

    if not args.name and (args.losses or args.version is not None):
        flag = "--losses" if args.losses else "--version"
        raise UserError(f"{flag} needs a bot's name, as in: fishpond matches mybot --losses")
    with open_store(args.db) as store:
        check_game(store, args.game)
        if args.name:
            check_bot(store, args.name, args.version)
        page = store.matches(
            args.name,
            game=args.game,
            players=args.players,
            version=args.version,
            only="losses" if args.losses else "forfeits" if args.forfeits else None,
            limit=args.limit,
        )
    if args.json:
        print(
            json.dumps({"matches": [_as_json(listed) for listed in page.matches], "more": bool(page.older)})
        )
    elif not page.matches:
        print(f"No {'losses' if args.losses else 'forfeits' if args.forfeits else 'matches'} found.")
    else:
        _print_table(page.matches)
        sys.stdout.flush()
        newest = page.matches[0]
        seat = "" if newest.seat is None else f" --seat {newest.seat}"
        more = "There are more: raise --limit. " if page.older else ""
        print(f"\n{more}To see one: fishpond replay {newest.record.match[:8]}{seat}", file=sys.stderr)


def _as_json(listed: "Listed") -> dict[str, object]:
    keys = ("match", "game", "ended", "names", "versions", "scores", "places", "reason", "forfeits", "rated")
    return {key: getattr(listed.record, key) for key in keys} | {
        "seat": listed.seat,
        "outcome": listed.outcome,
    }


def _print_table(matches: list["Listed"]) -> None:
    from ..output import print_columns

    records = [listed.record for listed in matches]
    print_columns(
        {
            "match": [record.match for record in records],
            "ended (UTC)": [record.ended[:19].replace("T", " ") for record in records],
            "game": [record.game for record in records],
            "version": ["" if seat is None else record.versions[seat] or "" for record, seat, _ in matches],
            ">seat": ["" if listed.seat is None else str(listed.seat) for listed in matches],
            "outcome": [listed.outcome or "" for listed in matches],
            "scores by seat": [
                ", ".join(map("{} {}".format, one.names, one.scores) if one.has_scores else one.names)
                for one in records
            ],
            "notes": [_notes(listed) for listed in matches],
        }
    )


def _notes(listed: "Listed") -> str:
    record = listed.record
    notes = [
        f"{record.names[one['seat']]} forfeited ({one['why']}, after move {one['turn']})"
        for one in record.forfeits
    ]
    if record.reason in ("stalled", "aborted"):
        notes.append(record.reason)
    elif not record.rated:
        notes.append("unrated")
    return "; ".join(notes)
