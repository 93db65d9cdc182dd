"""How a match is indexed: the key of its ladder, and what it came to for each of its seats."""

from collections.abc import Sequence
from contextlib import suppress

from fishpond_bots.kit.games import game_of
from fishpond_protocol.game.record import Record

# The store keeps positions in this tuple, so add only at its end. "shared" is a shared first place.
OUTCOMES = ("won", "shared", "lost", "aborted", "timeout", "illegal", "disconnect", "resign", "aborted")
WON, SHARED, LOST, ABORTED = range(4)
FORFEITS = range(4, 8)
# An aborted match that is not counted as unfinished: the game crashed, and not on this seat's move.
_BLAMELESS = 8


def outcomes_of(record: Record, rated_digest: str | None = None) -> list[int]:
    """By seat, a position in OUTCOMES. A crash counts only under the rules that are rated."""
    places = record.places
    if record.crash is not None:
        blamed = record.crash if record.digest == rated_digest else -1
        return [ABORTED if seat == blamed else _BLAMELESS for seat in range(len(places))]
    if record.reason == "aborted":
        return [ABORTED] * len(places)
    first = WON if places.count(1) == 1 else SHARED
    outcomes = [first if place == 1 else LOST for place in places]
    for forfeit in record.forfeits:
        outcomes[forfeit["seat"]] = OUTCOMES.index(forfeit["why"])
    return outcomes


def moves_made(record: Record) -> Sequence[int]:
    """By seat, how many moves it chose: the referee's for a forfeited seat are not counted."""
    left = {forfeit["seat"]: forfeit["turn"] for forfeit in record.forfeits}
    # It only gives the time for a move, which is not worth losing a match for.
    with suppress(ValueError):
        movers = game_of(record).movers(record)
        return [movers[: left.get(seat)].count(seat) for seat in range(len(record.names))]
    return [0] * len(record.names)


#: True of the open ladders alone.
IS_OPEN = "ladders.game = REPLACE(ladders.game, '/', '')"


def season_key(game: str, season: str, stage: str) -> str:
    """Each stage of a season has ratings of its own. Pass this where a query takes a game."""
    return f"{game}/{season}/{stage}"


def key_of(record: Record) -> str:
    return season_key(record.game, record.season, record.stage or "") if record.season else record.game


def is_open(key: str) -> bool:
    return "/" not in key
