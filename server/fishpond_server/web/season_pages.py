"""A season's page, served or published, and what an author is shown of their own uploads."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from fishpond_bots.house import HOUSE_NAMES
from fishpond_protocol.game.record import Record

from ..ratings.season import SeasonResults, counts_of
from ..store import Store
from ..store.ladder_keys import season_key
from ..store.seasons import BURST, BURST_MINUTES, WAITING, Season, entries_of
from ..store.tallies import time_text
from .charts import Scale
from .render import render

# The best entries that get a replay, and their latest matches among which it is chosen.
_REPLAYED, _RECENT = 8, 40
# What an author is shown: the latest uploads, and losses.
_UPLOADS, _LOSSES = 20, 20


class Replay(NamedTuple):
    title: str
    record: Record


class Entering(NamedTuple):
    """For a page whose server takes uploads."""

    #: The page's own address.
    url: str
    #: Where to get fishpond, if this site has it.
    wheel: str | None


def season_page(
    results: SeasonResults,
    replays: Sequence[Replay],
    replay_link: Callable[[str], str],
    entering: Entering | None = None,
    alone: bool = False,
) -> str:
    rows = results.ladder.leaderboard if results.ladder else []
    placed = [row for row in rows if results.stage == "final" or not row.provisional]
    rated = {row.name.lower() for row in rows}
    return render(
        "season.html",
        results=results,
        season=results.season,
        closes=results.season.closes and time_text(results.season.closes),
        rows=rows,
        placed={row.rank for row in placed},
        scale=Scale(placed if len(placed) > 1 else rows) if rows else None,
        unrated=[entry for entry in results.entries if entry.name.lower() not in rated and not entry.benched],
        waiting=sum(upload.state == WAITING for upload in results.uploads),
        benched={entry.name.lower() for entry in results.benched},
        house=HOUSE_NAMES,
        round_name=round_name,
        rate=(BURST, BURST_MINUTES),
        replays=replays,
        replay_link=replay_link,
        entering=entering,
        alone=alone,
    )


def chosen_replays(store: Store, results: SeasonResults) -> list[Replay]:
    """A match of each of the knockout's last ties, and the best entries' wins over their best opponents."""
    chosen = [*_knockout_replays(store, results)]
    rows = results.ladder.leaderboard if results.ladder else []
    ranks = {row.name.lower(): row.rank for row in rows}

    def dullness(record: Record) -> tuple[bool, int]:
        return bool(record.forfeits), sum(ranks.get(name.lower(), len(rows)) for name in record.names)

    for row in [row for row in rows if row.name.lower() not in HOUSE_NAMES][:_REPLAYED]:
        recent = store.matches(bot=row.bot.id, limit=_RECENT).matches
        if wins := [match.record for match in recent if match.outcome == "won"]:
            chosen.append(Replay(f"A win by {row.name}", min(wins, key=dullness)))
    return chosen


def round_name(ties: int) -> str:
    return {1: "Final", 2: "Semi-final", 4: "Quarter-final"}.get(ties, f"Round of {2 * ties}")


def own_uploads(store: Store, season: Season, name: str, only: str | None) -> dict[str, Any]:
    """Newest first. Call it only for whoever holds the name's token."""
    uploads = store.uploads(season.name, name)
    playing, listed = entries_of(uploads), []
    for upload in [upload for upload in reversed(uploads) if only in (None, upload.id)][:_UPLOADS]:
        report, log = store.upload_texts(upload.id)
        about = {key: getattr(upload, key) for key in ("id", "version", "file_name", "size", "state")}
        state = {"playing": upload in playing, "benched": upload.benched or None}
        listed.append(about | state | {"arrived": time_text(upload.arrived), "report": report, "log": log})
    losses: list[dict[str, Any]] = []
    for stage in ("knockout", "final", "hosted") if playing and not only else ():
        key, version = season_key(season.game, season.name, stage), playing[0].version
        for match in store.matches(name, game=key, version=version, only="losses", limit=_LOSSES).matches:
            fields = {key: getattr(match.record, key) for key in ("match", "ended", "names", "scores")}
            losses.append(fields | {"stage": stage, "seat": match.seat, "outcome": match.outcome})
    return {"uploads": listed, "losses": losses[:_LOSSES]}


def _knockout_replays(store: Store, results: SeasonResults) -> Iterator[Replay]:
    counts = counts_of(store, results.season, "knockout") if results.rounds else None
    ids = {bot.name.lower(): bot.id for bot in counts.bots} if counts else {}
    for ties in [ties for ties in reversed(results.rounds) if len(ties) <= 4]:
        for tie in ties:
            loser = tie.b if tie.winner == tie.a else tie.a
            if tie.winner and loser and tie.share is not None:
                # The loser has played no match since.
                for match in store.matches(bot=ids[loser.lower()], only="losses", limit=1).matches:
                    yield Replay(f"{round_name(len(ties))}: {tie.winner} and {loser}", match.record)
