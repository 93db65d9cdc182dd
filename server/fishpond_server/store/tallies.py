"""Reading the counts that are kept as matches are added. None of it costs more as the matches pile up."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from fishpond_protocol.game.record import ended_text
from fishpond_protocol.wire.names import is_name

from .database import Database
from .outcomes import FORFEITS, LOST, OUTCOMES, SHARED, WON

# A removed name returns to the standings by finishing a match, but not one this soon after its removal.
_REMOVAL_MS = 60_000


class Pair(NamedTuple):
    """How often `a` finished above, level with and below `b`."""

    a: int
    b: int
    wins: int
    ties: int
    losses: int


@dataclass
class Results:
    """Sums over some rated matches of one bot."""

    matches: int = 0
    # First place alone, and first place with others.
    wins: int = 0
    shared: int = 0
    # By cause, with every cause there.
    forfeits: dict[str, int] = field(default_factory=lambda: {OUTCOMES[cause]: 0 for cause in FORFEITS})
    moves: int = 0
    think_ms: float = 0.0

    @property
    def win_rate(self) -> float | None:
        """The share of matches won, a shared win being half of one."""
        return (self.wins + self.shared / 2) / self.matches if self.matches else None

    @property
    def ms_per_move(self) -> float | None:
        return self.think_ms / self.moves if self.moves else None


@dataclass
class Bot:
    """One version of one name on one ladder. If it has played only unrated matches, its results are zero."""

    id: int
    game: str
    players: int
    name: str
    version: str | None
    # When it last played, rated or not, written like a record's `ended`.
    last_played: str = ""
    # Of its name's versions on this ladder, it played a rated match last.
    latest: bool = False
    # The operator took its name off the standings.
    removed: bool = False
    total: Results = field(default_factory=Results)
    by_seat: list[Results] = field(default_factory=list)


class LadderCounts(NamedTuple):
    game: str
    players: int
    matches: int
    # Those with a rated match. `pairs` names them by their ids.
    bots: list[Bot]
    pairs: list[Pair]


class TallyQueries:
    _db: Database

    def changes(self) -> int:
        """A number that differs whenever the matches or the standings do. One cheap read."""
        with self._db.transaction():
            return int(self._db.run("SELECT epoch + changes FROM fishpond")[0][0])

    def counts(self, game: str | None = None, players: int | None = None) -> list[LadderCounts]:
        """All that the standings are made from, at one moment, for each ladder that has a rated match."""
        db = self._db
        with db.transaction():
            ladders = db.run("SELECT id, game, players, matches FROM ladders WHERE matches > 0")
            return [
                LadderCounts(
                    its_game,
                    its_players,
                    matches,
                    [bot for bot in self._bots("ladder", ladder) if bot.total.matches],
                    pairs_of(db, ladder),
                )
                for ladder, its_game, its_players, matches in ladders
                if game in (None, its_game) and players in (None, its_players)
            ]

    def versions(self, name: str) -> list[Bot]:
        """Each version of a name on each ladder, the last to have played first."""
        if not is_name(name):
            return []
        with self._db.transaction():
            bots = self._bots("name", name.lower())
        return sorted(bots, key=lambda bot: (bot.last_played, bot.id), reverse=True)

    def games(self) -> list[str]:
        """Every game that has a rated match."""
        with self._db.transaction():
            return [game for (game,) in self._db.run("SELECT DISTINCT game FROM ladders WHERE matches > 0")]

    def bot_names(self) -> list[str]:
        """Every name that has played, in lower case."""
        with self._db.transaction():
            return [name for (name,) in self._db.run("SELECT DISTINCT name FROM bots ORDER BY name")]

    def _bots(self, column: str, value: object) -> list[Bot]:
        bots: dict[int, Bot] = {}
        removed: dict[int, int] = {}
        for number, game, players, name, version, when in self._db.run(
            f"""SELECT bots.id, game, players, bots.spelling, version, COALESCE(removed, 0) FROM bots
            JOIN ladders ON ladders.id = ladder LEFT JOIN names ON names.name = bots.name
            WHERE bots.{column} = ? ORDER BY bots.id""",
            [value],
        ):
            by_seat = [Results() for _ in range(players)]
            bots[number] = Bot(number, game, players, name, version, removed=when > 0, by_seat=by_seat)
            removed[number] = when
        last_played: dict[int, int] = {}
        newest: dict[tuple[str, int, str], tuple[int, int, int]] = {}
        for number, rated, outcome, seat, matches, moves, think_ms, ended, serial in self._db.run(
            f"SELECT tallies.* FROM tallies JOIN bots ON bots.id = bot WHERE bots.{column} = ?", [value]
        ):
            bot = bots[number]
            last_played[number] = max(ended, last_played.get(number, 0))
            if not rated:
                continue
            key, stamp = (bot.game, bot.players, bot.name.lower()), (ended, serial, number)
            newest[key] = max(stamp, newest.get(key, stamp))
            if outcome in (WON, SHARED, LOST) and ended > removed[number] + _REMOVAL_MS:
                bot.removed = False
            for results in (bot.total, bot.by_seat[seat]):
                results.matches += matches
                results.wins += matches * (outcome == WON)
                results.shared += matches * (outcome == SHARED)
                results.moves += moves
                results.think_ms += think_ms
                if outcome in FORFEITS:
                    results.forfeits[OUTCOMES[outcome]] += matches
        for *_, number in newest.values():
            bots[number].latest = True
        for number, ended in last_played.items():
            bots[number].last_played = time_text(ended)
        return list(bots.values())


def pairs_of(db: Database, ladder: int) -> list[Pair]:
    sql = "SELECT a, b, wins, ties, losses FROM pairs WHERE ladder = ? ORDER BY a, b"
    return list(map(Pair._make, db.run(sql, [ladder])))


def time_text(ms: int) -> str:
    """A stored time, written like a record's `ended`."""
    return ended_text(datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=ms))
