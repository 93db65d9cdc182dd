"""A match that is dealt only to see what one seat does at one turn."""

from .match import Match


class OneTurn(Match):
    """It stalls after the first move. A seat that forfeits instead does so as in any match."""

    def _ask_next(self) -> None:
        position = self.position
        if any(self.made) and not (position.reason or position.forfeits):
            position.reason = "stalled"
        super()._ask_next()
