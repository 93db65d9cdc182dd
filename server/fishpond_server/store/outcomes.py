"""What a match came to for each of its seats."""

from collections.abc import Sequence
from operator import itemgetter

from fishpond_protocol.game.record import Record
from fishpond_protocol.game.rules import Position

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
