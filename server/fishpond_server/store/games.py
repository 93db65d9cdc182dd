"""The rules that a store's ladders are under. A name stands for one set of them, for good."""

from typing import Any, NamedTuple

from fishpond_bots.kit.games import stored_game
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.games.built_in import is_built_in

from .database import Database, StoreError


class RatedGame(NamedTuple):
    """One that is not built in, and has a rated match or a season."""

    digest: str
    by_scores: bool


class GameQueries:
    _db: Database

    def rated_games(self) -> dict[str, RatedGame]:
        with self._db.transaction():
            return rated_games(self._db)

    def knows(self, game: str) -> bool:
        """Whether its standings can be given. If not, it is a later version's."""
        return is_built_in(game) or game in self.rated_games()

    def game(self, name: str) -> Ruleset[Any]:
        """As it is rated here. Raises BadRules if that is not at hand."""
        return stored_game(name, None if is_built_in(name) else self.rated_games().get(name, ("",))[0])

    def require_same(self, game: Ruleset[Any]) -> None:
        """Raises StoreError if its name is rated under other rules."""
        if rated := game.source.digest and self.rated_games().get(game.name):
            _compare(self._db, game.name, rated.digest, game.source.digest)


def rated_games(db: Database) -> dict[str, RatedGame]:
    return {name: RatedGame(digest, bool(by)) for name, digest, by in db.run("SELECT * FROM games")}


def rate_game(db: Database, name: str, game: RatedGame) -> None:
    """Inside a write. Raises StoreError if the name is rated under other rules."""
    db.insert("games", [(name, game.digest, int(game.by_scores))], "ON CONFLICT DO NOTHING")
    _compare(db, name, rated_games(db)[name].digest, game.digest)


def _compare(db: Database, name: str, before: str, now: str) -> None:
    if before != now:
        raise StoreError(
            f"{name} has changed since it was first rated in {db.label}, and results under different rules "
            "never share a ladder. Use another --db, or give the game another `name`."
        )
