"""A season's results: its leaderboard and its knockout."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple, Self

from fishpond_bots.arrays import np
from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_protocol.errors import UserError

from ..store import (
    BENCHED,
    LUCK_UNIT,
    SHARE_UNIT,
    Bot,
    LadderCounts,
    Pairs,
    Season,
    Store,
    Upload,
    entries_of,
    season_key,
    time_text,
)
from .sequential import less_luck
from .standings import Ladder


class Tie(NamedTuple):
    """Two entries' matches in a round of the knockout. `b` is None for a bye."""

    a: str
    b: str | None
    #: How often `a` finished above, level with and below `b`, and its share with the luck taken out.
    wins: int = 0
    ties: int = 0
    losses: int = 0
    share: float | None = None
    #: Whether the matches can't tell the two apart.
    close: bool = False
    #: None until its round is over.
    winner: str | None = None
    #: The matches that `a` and `b` lost by forfeit.
    forfeits: tuple[int, int] = (0, 0)


class SeasonResults:
    """Until the final's round robin is over, the leaderboard is that of hosted play."""

    def __init__(self, store: Store, season: Season, raw: bool = False, stage: str | None = None) -> None:
        self.season, self.final, self.raw = season, season.final, raw
        final, uploads = self.final, store.uploads(season.name)
        self.uploads = uploads
        self.entries = entries_of(uploads, final)
        self.benched = [entry for entry in self.entries if entry.benched]
        self.stage = stage or ("final" if final and (final.over or final.rounds) else "hosted")
        counts = counts_of(store, season, self.stage)
        #: Those of the final whose names have since been banned or removed.
        self.disqualified: list[str] = []
        if counts and final and self.stage == "final":
            kept = {*HOUSE_NAMES, *(entry.name.lower() for entry in self.entries)}
            self.disqualified = [bot.name for bot in counts.bots if bot.name.lower() not in kept]
            counts = _without(counts, self.disqualified)
        shown = counts and counts._replace(bots=list(self._shown(counts.bots, imported=not uploads)))
        self.ladder = Ladder(shown, raw) if shown else None
        self.rounds: list[list[Tie]] = []
        if final and final.rounds:
            self.rounds = list(_rounds(store, counts_of(store, season, "knockout"), final.rounds, raw))

    @classmethod
    def of(cls, store: Store, name: str, raw: bool = False) -> Self:
        """Also of a season that is known only from imported matches. Raises UserError."""
        try:
            return cls(store, store.season(name), raw)
        except UserError:
            for stage in ("final", "hosted"):
                for game, players in store.season_ladders(name.lower(), stage):
                    return cls(store, Season(name.lower(), game, players, 0, 0, 0, 0, closes=1), raw, stage)
            raise

    @property
    def champion(self) -> str | None:
        if not (self.final and self.final.over and self.ladder and self.ladder.leaderboard):
            return None
        # In a disqualified winner's place comes the other finalist, or else the best of the round robin.
        last = [(tie.winner, tie.a, tie.b) for ties in self.rounds[-1:] for tie in ties]
        out = set(map(str.lower, self.disqualified))
        names = (*chain(*last), self.ladder.leaderboard[0].name)
        return next(name for name in names if name and name.lower() not in out)

    def _shown(self, bots: Sequence[Bot], imported: bool) -> Iterator[Bot]:
        """Those with no place are left out as removed ones are: their results still count."""
        # One that is benched only in the knockout keeps the place that it had won.
        seeds = self.final.seeds if self.final else ()
        kept = [e for e in self.entries if self.stage == "hosted" or not e.benched or e.name in seeds]
        placed = {entry.name.lower(): entry.version for entry in kept}
        benched = {(e.name.lower(), e.version) for e in self.uploads if e.benched and self.stage == "hosted"}
        benched -= {(e.name.lower(), e.version) for e in self.entries if not e.benched}
        for bot in bots:
            name = bot.name.lower()
            bot = replace(bot, role=BENCHED) if (name, bot.version) in benched else bot
            if placed.get(name) == bot.version:
                # It stands for its name even if an earlier version's batch ended later.
                yield replace(bot, last_rated=(2**62, 0))
            elif name in HOUSE_NAMES:
                yield replace(bot, removed=self.stage != "hosted")
            else:
                yield bot if imported or name in placed else replace(bot, removed=True)


def describe(season: Season) -> dict[str, Any]:
    keys = ("name", "game", "players", "move_ms", "memory_mb", "upload_mb", "storage_mb", "state")
    closes = time_text(season.closes) if season.closes else None
    return {key: getattr(season, key) for key in keys} | {"closes": closes}


def counts_of(store: Store, season: Season, stage: str) -> LadderCounts | None:
    found = store.counts(season_key(season.game, season.name, stage), season.players)
    return found[0]._replace(game=season.game) if found else None


def winner_of(tie: Tie, seeds: Sequence[str], playing: Collection[Upload]) -> str:
    """An entry that can't play loses, and the better seed wins what is level."""
    able = {entry.name for entry in playing if not entry.benched}
    share = 0.5 if tie.share is None else tie.share
    shares = {tie.a: share, **({tie.b: 1 - share} if tie.b else {})}
    return max(shares, key=lambda name: (name in able, shares[name], -seeds.index(name)))


def _without(counts: LadderCounts, names: Collection[str]) -> LadderCounts:
    """As if these bots had not played, since one may have been disqualified for whom it let win."""
    out = {bot.id for bot in counts.bots if bot.name in names}
    rows = np.asarray(counts.pairs.flat).reshape(-1, Pairs.WIDTH)
    pairs = Pairs(array("q", rows[~np.isin(rows[:, :2], list(out)).any(axis=1)].tobytes()))
    sample = [each for each in counts.sample if out.isdisjoint(each[0])]
    return counts._replace(bots=[bot for bot in counts.bots if bot.id not in out], pairs=pairs, sample=sample)


def _rounds(
    store: Store, counts: LadderCounts | None, rounds: Sequence[Sequence[str | None]], raw: bool
) -> Iterator[list[Tie]]:
    for names, winners in zip(rounds, [*rounds[1:], None], strict=True):
        if len(names) > 1:
            ties = (
                _tie(store, counts, a or "", b, raw) for a, b in zip(names[::2], names[1::2], strict=True)
            )
            yield [tie._replace(winner=winners[at] if winners else None) for at, tie in enumerate(ties)]


def _tie(store: Store, counts: LadderCounts | None, a: str, b: str | None, raw: bool) -> Tie:
    """Two entries meet once in a knockout, so the store's sums for the pair are the tie's."""
    by_name = {bot.name.lower(): bot for bot in counts.bots} if counts else {}
    two = [by_name[name.lower()] for name in (a, b or "") if name.lower() in by_name]
    ids = sorted(bot.id for bot in two)
    at = next((at for at, pair in enumerate(counts.pairs) if [*pair[:2]] == ids), None) if counts else None
    if counts is None or at is None:
        return Tie(a, b)
    pair = Pairs(counts.pairs.flat[at * Pairs.WIDTH : (at + 1) * Pairs.WIDTH])
    first, _, wins, ties, losses, luck, *_ = pair.flat
    if first != two[0].id:
        wins, losses, luck = losses, wins, -luck
    matches = wins + ties + losses
    bots = [replace(bot, removed=False) for bot in two]
    alone = counts._replace(players=2, matches=matches, bots=bots, pairs=pair, sample=())
    close = bool(Ladder(alone, raw).leaderboard[0].close_to)
    share = (wins + ties / 2) / matches
    if counts.by_scores:
        share = 0.5 + luck * SHARE_UNIT / matches
    elif not raw:
        share = less_luck(share, luck * LUCK_UNIT / matches, share)
    forfeits = (
        sum(
            other.name in each.record.names
            for each in store.matches(bot=bot.id, only="forfeits", limit=10**6).matches
        )
        for bot, other in (two, two[::-1])
    )
    return Tie(a, b, wins, ties, losses, round(share, 4), close, None, (next(forfeits), next(forfeits)))
