"""How a match is indexed: the key of its ladder, and what it came to for each of its seats."""

from collections.abc import Sequence
from operator import itemgetter

from fishpond_protocol.game.record import Record
from fishpond_protocol.games.go_fish.rules import Position

# The store keeps positions in this tuple, so add only at its end. "shared" is a shared first place.
OUTCOMES = ("won", "shared", "lost", "aborted", "timeout", "illegal", "disconnect", "resign")
WON, SHARED, LOST, ABORTED = range(4)
FORFEITS = range(4, len(OUTCOMES))


def outcomes_of(record: Record) -> list[int]:
    """By seat, a position in OUTCOMES."""
    places = record.places
    if record.reason == "aborted":
        return [ABORTED] * len(places)
    first = WON if places.count(1) == 1 else SHARED
    outcomes = [first if place == 1 else LOST for place in places]
    for forfeit in record.forfeits:
        outcomes[forfeit["seat"]] = OUTCOMES.index(forfeit["why"])
    return outcomes


def moves_made(record: Record) -> Sequence[int]:
    """By seat, how many moves it chose: the referee's for a forfeited seat are not counted."""
    players = len(record.names)
    if players == 2:
        # Only seat 0 asks seat 1, which saves replaying the match.
        by_first = sum(map(itemgetter(0), record.moves))
        return by_first, len(record.moves) - by_first
    left = {forfeit["seat"]: forfeit["turn"] for forfeit in record.forfeits}
    made = [0] * players
    position = Position(record.game, players, record.deck)
    for turn, move in enumerate(record.moves):
        made[position.seat] += turn < left.get(position.seat, turn + 1)
        position.play(move)
    return made


#: True of the open ladders alone.
IS_OPEN = "ladders.game = REPLACE(ladders.game, '/', '')"


def season_key(game: str, season: str, stage: str) -> str:
    """Each stage of a season has ratings of its own. Pass this where a query takes a game."""
    return f"{game}/{season}/{stage}"


def key_of(record: Record) -> str:
    return season_key(record.game, record.season, record.stage or "") if record.season else record.game


def is_open(key: str) -> bool:
    return "/" not in key
