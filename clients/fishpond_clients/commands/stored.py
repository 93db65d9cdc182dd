"""Finding the match, seat or bot that a command's arguments name."""

from typing import TYPE_CHECKING

from fishpond_bots.kit.games import game_of
from fishpond_protocol.errors import UserError
from fishpond_protocol.games.built_in import GAMES, is_built_in
from fishpond_protocol.wording import nearest, plain, quote

if TYPE_CHECKING:
    from fishpond_protocol.game.record import Record
    from fishpond_server.store import Store

MATCH_HELP = "a match's id, or its beginning; see fishpond matches"


def find_match(db: str, match: str) -> "Record":
    """One that replays."""
    from fishpond_server.store import open_store

    with open_store(db) as store:
        return sound(store.with_notes(store.record(match)))


def sound(record: "Record") -> "Record":
    from fishpond_protocol.game.replay import replay

    game = game_of(record)
    try:
        replay(game, record)
    except ValueError as error:
        why = (
            "does not replay (try fishpond games on its game)" if record.digest else "is damaged in the store"
        )
        raise UserError(f"match {record.match} {why}: {error}.") from None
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


def require_go_fish(game: str, what: str) -> None:
    if not is_built_in(game):
        raise UserError(
            f"only Go Fish and Jambo have {what}, and {plain(game)} does not. Try fishpond replay."
        )


def check_game(store: "Store", game: str | None) -> None:
    if (
        game
        and not is_built_in(game)
        and game not in (names := [*GAMES, *store.games(), *store.rated_games()])
    ):
        raise UserError(
            f"no game called {quote(game)} has been played in {store.label}.{nearest(game, names)}"
        )


def check_bot(store: "Store", name: str, version: str | None) -> None:
    versions = list(dict.fromkeys(bot.version for bot in store.versions(name)))
    if not versions:
        raise UserError(
            f"no bot called {name} has played in {store.label}.{nearest(name, store.bot_names())}"
        )
    if version is not None and version not in versions:
        known = ", ".join(filter(None, versions[:8])) or "none"
        raise UserError(f"{name} has no version {quote(version)}. Its newest are: {known}")
