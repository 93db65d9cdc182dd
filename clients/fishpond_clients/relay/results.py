"""How a bot's matches have gone."""

from collections import Counter

from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wording import counted


class Results:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, seat: int, end: Message) -> str | None:
        """Count a match. Returns why the seat forfeited it, if it did."""
        why = next((forfeit["why"] for forfeit in end["forfeits"] if forfeit["seat"] == seat), None)
        if end["reason"] == "aborted":
            self._counts["aborted"] += 1
            return None
        places = end["places"]
        self._counts["lost" if places[seat] > 1 else "won" if places.count(1) == 1 else "tied"] += 1
        self._counts["forfeited"] += why is not None
        return why

    def __bool__(self) -> bool:
        return bool(self._counts)

    def __str__(self) -> str:
        won, tied, lost, forfeited, aborted = map(
            self._counts.__getitem__, ("won", "tied", "lost", "forfeited", "aborted")
        )
        played = won + tied + lost
        return (
            f"{counted(played, 'match')}: {won:,} won, {tied:,} tied, {lost:,} lost"
            + f" ({forfeited:,} by forfeit)" * (forfeited > 0)
            + f"; {aborted:,} more stopped by the server" * (aborted > 0)
        )
