"""Choosing a season's next batch of hosted play: most matches go where the ranking is least certain."""

from collections.abc import Sequence
from itertools import islice
from math import exp, sqrt
from random import Random

from fishpond_bots.kit.games import game_named
from fishpond_bots.kit.house import HOUSE_VERSIONS

from ...projects import house_names
from ...ratings import Ladder, Standing, counts_of
from ...store import SUSPECT_DEATHS, Season, Store, Task, Upload, entries_of, new_task, season_key
from ..schedule import by_quota, share_out, shuffled, uncertainties

#: An entry with this many matches plays only as an opponent of those that have fewer.
ENOUGH = 2000
_MATCHES = 600
# Entries in one batch, besides the house's bots.
_ENTRIES = 7
_FIRST_MATCHES = 60
# Elo at which a rival is a third as likely to be chosen.
_NEAR = 150
# Milliseconds a move above which a bot gets fewer matches, since each costs so many of the others'.
_SLOW_MS = 10


class HostedPlay:
    """Of one season. It is asked twice a second, so it remembers what it need not look up again."""

    def __init__(self, store: Store, dice: Random) -> None:
        self._store = store
        self._dice = dice
        self._rated: set[tuple[str, str | None]] = set()
        # The entries when it last found that all have played enough.
        self._settled: list[Upload] = []

    def first_batch(self, season: Season) -> Task | None:
        """For entries that have no rating, against the house, which is quick and sets the scale."""
        entries, busy = self._entries(season)
        new = [entry for entry in entries if _key(entry) not in self._rated and entry.id not in busy]
        if new:
            bots = self._store.rated_bots(season_key(season.game, season.name, "hosted"), season.players)
            self._rated = {(bot.name.lower(), bot.version) for bot in bots}
            new = [entry for entry in new if _key(entry) not in self._rated][:_ENTRIES]
        # One such batch at a time, so that a rush of uploads is checked too.
        if not new or any(entry.id in busy and _key(entry) not in self._rated for entry in entries):
            return None
        able = game_named(season.game).house_bots
        house = list(islice(house_names(able), max(len(able), season.players - 1)))
        weights = [2.0 * len(house)] * len(new) + [1.0 * len(new)] * len(house)
        return self._task(season, [*(entry.id for entry in new), *house], weights, _FIRST_MATCHES * len(new))

    def next_batch(self, season: Season) -> Task | None:
        entries, busy = self._entries(season)
        if entries == self._settled or not (counts := counts_of(self._store, season, "hosted")):
            return None
        rows = {(row.name.lower(), row.version): row for row in Ladder(counts).standings}
        house = game_named(season.game).house_bots
        known = [
            rows.get(key) for key in (*map(_key, entries), *((bot, HOUSE_VERSIONS[bot]) for bot in house))
        ]
        ratings = [row.rating if row else 0.0 for row in known]
        played = [row.matches if row else 0 for row in known]
        doubts = uncertainties(ratings, played, season.players)
        weights = [doubt / _cost(row) for doubt, row in zip(doubts, known, strict=True)]
        wanting = [at for at in range(len(entries)) if played[at] < ENOUGH]
        if not wanting:
            self._settled = entries
        if not (wanting := [at for at in wanting if entries[at].id not in busy]):
            return None
        [first] = self._draw(wanting, weights, 1)
        near = [
            w * exp(-min(abs(r - ratings[first]) / _NEAR, 5)) for w, r in zip(weights, ratings, strict=True)
        ]
        chosen = [first, *self._draw([at for at in range(len(entries)) if at != first], near, _ENTRIES - 1)]
        # The house links every batch to the others, and fills the tables of a small season.
        chosen += self._draw(range(len(entries), len(known)), near, max(1, len(house) + 1 - len(chosen)))
        bots = [[*(entry.id for entry in entries), *house][at] for at in chosen]
        bots += islice(house_names(house, bots), max(0, season.players - len(bots)))
        # An entry that is sure of its place must still get its matches, or hosted play would never end.
        shares = [max(weights[at] for at in chosen), *(weights[at] for at in chosen[1:])]
        return self._task(season, bots, shares + [min(shares)] * (len(bots) - len(shares)), _MATCHES)

    def _entries(self, season: Season) -> tuple[list[Upload], set[str]]:
        """Those that may play, and the ids of those that are playing."""
        entries = entries_of(self._store.uploads(season.name))
        busy = {bot for task in self._store.tasks(season.name) if task.kind == "hosted" for bot in task.bots}
        return [entry for entry in entries if not entry.benched and entry.deaths < SUSPECT_DEATHS], busy

    def _draw(self, among: Sequence[int], weights: Sequence[float], count: int) -> list[int]:
        """Without replacement."""
        return sorted(among, key=lambda at: self._dice.expovariate(weights[at]))[:count]

    def _task(self, season: Season, bots: Sequence[str], weights: Sequence[float], matches: int) -> Task:
        players = season.players
        quotas = share_out(weights, players, matches)
        lineups = shuffled(by_quota(quotas, players, self._dice, [[0] * players for _ in bots]), self._dice)
        return new_task(season.name, "hosted", bots, list(enumerate(lineups)))


def _key(entry: Upload) -> tuple[str, str | None]:
    return entry.name.lower(), entry.version


def _cost(row: Standing | None) -> float:
    return sqrt(max(1, ((row and row.ms_per_move) or 0) / _SLOW_MS))
