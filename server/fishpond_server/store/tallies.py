"""Reading the counts that are kept as matches are added."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import chain, combinations
from typing import Any, ClassVar, NamedTuple

import msgpack

from fishpond_protocol.game.record import USAGE, Record, ended_text, share_against
from fishpond_protocol.wire.names import is_name

from .database import Database, Row, StoreError
from .games import RatedGame, rated_games
from .open_counts import find_bot, open_counts
from .outcomes import ABORTED, FORFEITS, IS_OPEN, LOST, OUTCOMES, SHARED, WON, is_open
from .packing import unseal
from .schema import LUCK_COLUMNS

# A removed name returns to the standings by finishing a match, but not one this soon after its removal.
_REMOVAL_MS = 60_000
_PAIRS_A_QUERY = 10_000
_SAMPLED = 10_000
#: A bot's roles.
BENCHED, OPPONENT = "benched", "opponent"


class Pair(NamedTuple):
    """How often `a` finished above, level with and below `b`."""

    a: int
    b: int
    wins: int
    ties: int
    losses: int


@dataclass
class Pairs:
    """Many of Pair, in a fraction of the memory that a list of them takes."""

    #: The numbers of a Pair, and then the sums of schema.LUCK_COLUMNS.
    WIDTH: ClassVar = 8

    flat: "array[int]" = field(default_factory=lambda: array("q"))

    def add(self, rows: Sequence[Row]) -> None:
        """Rows from before luck was kept, which have five numbers, get sums of zero."""
        missing = (0,) * (self.WIDTH - len(rows[0])) if rows else ()
        self.flat.fromlist(list(chain.from_iterable([row + missing for row in rows] if missing else rows)))

    def __len__(self) -> int:
        return len(self.flat) // self.WIDTH

    def __getitem__(self, index: int) -> Pair:
        start = range(0, len(self.flat), self.WIDTH)[index]
        return Pair(*self.flat[start : start + 5])

    def __iter__(self) -> Iterator[Pair]:
        return map(self.__getitem__, range(len(self)))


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
    score: int = 0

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
    # When this version of the name first played, on any ladder.
    first_played: str = ""
    # The end and the serial number of its last rated match.
    last_rated: tuple[int, int] = (0, 0)
    # Of its name's versions on this ladder, it played a rated match last.
    latest: bool = False
    # A version that first played later has a rated match on this ladder too.
    old: bool = False
    # Its matches that were aborted, and its rated ones that are open.
    unfinished: int = 0
    # The operator took its name off the standings.
    removed: bool = False
    role: str = ""
    # As in a record, summed over its rated matches.
    usage: dict[str, int] = field(default_factory=lambda: dict.fromkeys(USAGE, 0))
    total: Results = field(default_factory=Results)
    by_seat: list[Results] = field(default_factory=list)

    @property
    def arrival(self) -> tuple[str, int]:
        """The order of a name's versions, oldest first. Playing one again does not change it."""
        return self.first_played, self.id


class LadderCounts(NamedTuple):
    game: str
    players: int
    matches: int
    # Those with a rated match. `pairs` names them by their ids.
    bots: list[Bot]
    pairs: Pairs
    # At three seats or more, some matches from all over: the bots' ids, and for each two seats the share of
    # the first and any luck.
    sample: Sequence[tuple[Sequence[int], Sequence[float], Sequence[int]]] = ()
    by_scores: bool = False


class TallyQueries:
    _db: Database

    def counts(
        self, game: str | None = None, players: int | None = None, since: int | None = None
    ) -> list[LadderCounts]:
        """All that the standings are made from, at one moment, for each ladder that has a rated match.

        A season's is given only when it is asked for by its key. With `since`, the sample is every match
        after so many.
        """
        db = self._db
        with db.transaction():
            ladders = db.run("SELECT id, game, players, matches FROM ladders WHERE matches > 0 ORDER BY id")
            found, games = [], rated_games(db)
            for ladder, its_game, its_players, matches in ladders:
                if (game == its_game if game else is_open(its_game)) and players in (None, its_players):
                    bots = self._rated_bots(ladder)
                    is_sampled = its_players > 2 or since is not None
                    sample = self._sample(ladder, matches, bots, since) if is_sampled else ()
                    by_scores = games.get(its_game.partition("/")[0], RatedGame("", False)).by_scores
                    pairs = pairs_of(db, ladder)
                    found.append(LadderCounts(its_game, its_players, matches, bots, pairs, sample, by_scores))
            return found

    def rated_bots(self, game: str, players: int) -> list[Bot]:
        """The `bots` of a ladder's counts, without the cost of its pairs."""
        with self._db.transaction():
            found = self._db.run("SELECT id FROM ladders WHERE game = ? AND players = ?", [game, players])
            return self._rated_bots(found[0][0]) if found else []

    def versions(self, name: str) -> list[Bot]:
        """Each version of a name on each open ladder, the last to have played first."""
        if not is_name(name):
            return []
        with self._db.transaction():
            bots = [bot for bot in self._bots("name", name.lower()) if is_open(bot.game)]
        return sorted(bots, key=lambda bot: (bot.last_played, bot.id), reverse=True)

    def games(self, rated: bool = False) -> list[str]:
        """Every game that has a match outside a season, or a rated one."""
        sql = f"SELECT DISTINCT game FROM ladders WHERE matches >= {int(rated)} AND {IS_OPEN}"
        with self._db.transaction():
            return [game for (game,) in self._db.run(sql)]

    def bot_names(self) -> list[str]:
        """Every name that has played outside a season, in lower case."""
        sql = f"SELECT DISTINCT name FROM bots JOIN ladders ON ladders.id = ladder WHERE {IS_OPEN}"
        with self._db.transaction():
            return [name for (name,) in self._db.run(f"{sql} ORDER BY name")]

    def set_roles(self, game: str, players: int, roles: Mapping[tuple[str, str], str]) -> None:
        """By name and version, for all the bots of a run. No other bot stays an OPPONENT."""
        db = self._db
        with db.transaction(write=True):
            found = {
                find_bot(db, (game, players, key[0].lower(), key[1])): role for key, role in roles.items()
            }
            db.run(
                """DELETE FROM roles WHERE role = ? AND bot IN (
                SELECT bots.id FROM bots JOIN ladders ON ladders.id = ladder WHERE game = ? AND players = ?
                )""",
                [OPPONENT, game, players],
            )
            db.among("DELETE FROM roles WHERE bot IN", list(filter(None, found)))
            db.insert("roles", [(bot, role) for bot, role in found.items() if bot and role])
            db.run("UPDATE fishpond SET changes = changes + 1")

    def _sample(self, ladder: int, matches: int, bots: Sequence[Bot], since: int | None) -> list[Any]:
        db, ids = self._db, {(bot.name.lower(), bot.version): bot.id for bot in bots}
        sql = "SELECT serial FROM bots JOIN seats ON seats.bot = bots.id WHERE ladder = ? AND seat = 0 AND "
        # The multiplier scatters the serial numbers, since every nth could keep step with a schedule.
        some = "(serial * 40503) & 65535 < ?", 65536 * _SAMPLED // matches + 1
        condition, value = some if since is None else ("serial > ?", since)
        serials = [serial for (serial,) in db.run(sql + condition, [ladder, value])]
        sql = "SELECT record, figures FROM matches LEFT JOIN luck USING (serial) WHERE serial IN"
        sample = []
        for sealed, figures in db.among(sql, serials):
            # A damaged match is reported when it is asked for.
            with suppress(StoreError):
                record = Record(*unseal(db, sealed))
                if record.rated and record.reason != "aborted":
                    seats = [
                        ids[key] for key in zip(map(str.lower, record.names), record.versions, strict=True)
                    ]
                    shares = [share_against(record, *two) for two in combinations(range(len(seats)), 2)]
                    sample.append((seats, shares, msgpack.unpackb(figures) if figures else ()))
        return sample

    def _rated_bots(self, ladder: int) -> list[Bot]:
        return [bot for bot in self._bots("ladder", ladder) if bot.total.matches]

    def _first_played(self, column: str, value: object) -> dict[tuple[str, str | None], int]:
        """By name and version, for the names that `_bots` reads. Each tally costs one look-up in an index."""
        rows = self._db.run(
            f"""SELECT name, version, MIN((
                SELECT MIN(seats.ended) FROM seats
                WHERE seats.bot = tallies.bot AND seats.outcome = tallies.outcome
            )) FROM bots JOIN tallies ON bots.id = tallies.bot
            WHERE name IN (SELECT name FROM bots WHERE {column} = ?) GROUP BY name, version""",
            [value],
        )
        return {(name, version): ended for name, version, ended in rows}

    def _bots(self, column: str, value: object) -> list[Bot]:
        bots: dict[int, Bot] = {}
        first_played, still_open = self._first_played(column, value), open_counts(self._db)
        removed: dict[int, int] = {}
        for number, game, players, name, version, when, role in self._db.run(
            f"""SELECT bots.id, game, players, bots.spelling, version, COALESCE(removed, 0), role FROM bots
            JOIN ladders ON ladders.id = ladder LEFT JOIN names ON names.name = bots.name
            LEFT JOIN roles ON roles.bot = bots.id
            WHERE bots.{column} = ? ORDER BY bots.id""",
            [value],
        ):
            by_seat = [Results() for _ in range(players)]
            bots[number] = Bot(
                number, game, players, name, version, removed=when > 0, role=role or "", by_seat=by_seat
            )
            bots[number].first_played = time_text(first_played.get((name.lower(), version), 0))
            bots[number].unfinished = still_open.get(number, 0)
            removed[number] = when
        sql = f"SELECT usages.* FROM usages JOIN bots ON bots.id = bot WHERE bots.{column} = ?"
        for number, *counts in self._db.run(sql, [value]):
            bots[number].usage = dict(zip(USAGE, counts, strict=True))
        last_played: dict[int, int] = {}
        for number, rated, outcome, seat, matches, moves, think_ms, ended, serial, score in self._db.run(
            f"SELECT tallies.* FROM tallies JOIN bots ON bots.id = bot WHERE bots.{column} = ?", [value]
        ):
            bot = bots[number]
            last_played[number] = max(ended, last_played.get(number, 0))
            bot.unfinished += matches * (outcome == ABORTED)
            if not rated:
                continue
            bot.last_rated = max(bot.last_rated, (ended, serial))
            if outcome in (WON, SHARED, LOST) and ended > removed[number] + _REMOVAL_MS:
                bot.removed = False
            for results in (bot.total, bot.by_seat[seat]):
                results.matches += matches
                results.wins += matches * (outcome == WON)
                results.shared += matches * (outcome == SHARED)
                results.moves += moves
                results.think_ms += think_ms
                results.score += score
                if outcome in FORFEITS:
                    results.forfeits[OUTCOMES[outcome]] += matches
        _compare_versions([bot for bot in bots.values() if bot.total.matches])
        for number, ended in last_played.items():
            bots[number].last_played = time_text(ended)
        return list(bots.values())


def _compare_versions(bots: list[Bot]) -> None:
    names: dict[tuple[str, int, str], list[Bot]] = {}
    for bot in bots:
        names.setdefault((bot.game, bot.players, bot.name.lower()), []).append(bot)
    for versions in names.values():
        max(versions, key=lambda bot: (bot.last_rated, bot.id)).latest = True
        for bot in sorted(versions, key=lambda bot: bot.arrival)[:-1]:
            bot.old = True


def pairs_of(db: Database, ladder: int) -> Pairs:
    pairs = Pairs()
    for part in pair_parts(db, ladder, _PAIRS_A_QUERY):
        pairs.add(part)
    return pairs


def pair_parts(db: Database, ladder: int, size: int) -> Iterator[list[Row]]:
    """A ladder's rows for Pairs, in order, this many at a time. Call it inside a transaction."""
    columns = ", ".join(("a", "b", "wins", "ties", "losses", *LUCK_COLUMNS))
    sql = f"SELECT {columns} FROM pairs WHERE ladder = ? AND (a, b) > (?, ?) ORDER BY a, b LIMIT ?"
    yield (rows := db.run(sql, [ladder, 0, 0, size]))
    while len(rows) == size and (rows := db.run(sql, [ladder, *rows[-1][:2], size])):
        yield rows


def time_text(ms: int) -> str:
    """A stored time, written like a record's `ended`."""
    return ended_text(datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=ms))
