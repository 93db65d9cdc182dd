"""Finding the match, seat or bot that a command's arguments name."""

from typing import TYPE_CHECKING

from fishpond_protocol.errors import UserError
from fishpond_protocol.games.go_fish.variants import game_called
from fishpond_protocol.wording import nearest, plain, quote

if TYPE_CHECKING:
    from fishpond_protocol.game.record import Record
    from fishpond_server.store import Store

MATCH_HELP = "a match's id, or its beginning; see fishpond matches"


def find_match(db: str, match: str) -> "Record":
    """One that replays."""
    from fishpond_server.store import open_store

    with open_store(db) as store:
        return sound(store.record(match))


def sound(record: "Record") -> "Record":
    from fishpond_protocol.games.go_fish.replay import replay

    game_called(record.game)
    try:
        replay(record)
    except ValueError as error:
        raise UserError(f"match {record.match} is damaged in the store: {error}.") from None
    return record


def find_seat(text: str, record: "Record") -> int:
    numbers, names = [str(seat) for seat in range(len(record.names))], [name.lower() for name in record.names]
    if text in numbers:
        return int(text)
    if names.count(text.lower()) == 1:
        return names.index(text.lower())
    raise UserError(f"{quote(text)} is not one seat of this match. {seats_of(record)}")


def seats_of(record: "Record") -> str:
    return plain(f"The seats are {', '.join(f'{seat} ({name})' for seat, name in enumerate(record.names))}.")


def check_bot(store: "Store", name: str, version: str | None) -> None:
    versions = list(dict.fromkeys(bot.version for bot in store.versions(name)))
    if not versions:
        raise UserError(
            f"no bot called {name} has played in {store.label}.{nearest(name, store.bot_names())}"
        )
    if version is not None and version not in versions:
        known = ", ".join(filter(None, versions[:8])) or "none"
        raise UserError(f"{name} has no version {quote(version)}. Its newest are: {known}")
