"""A season's page, served or published, and what an author is shown of their own uploads."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_protocol.game.record import STAGES, Record
from fishpond_protocol.game.telling import describe_forfeits
from fishpond_protocol.wording import counted, listed

from ..ratings import SeasonResults, counts_of, describe, json_parts
from ..store import BURST, BURST_MINUTES, WAITING, Only, Season, Store, entries_of, season_key, time_text
from .charts import Scale
from .match_page import page_for_file
from .templating import render

# The best entries that get a replay, and their latest matches among which it is chosen.
_REPLAYED, _RECENT = 8, 40
# What an author is shown: the latest uploads, and losses.
_UPLOADS, _LOSSES = 20, 20


# Rivals that a sentence names before it only counts them.
_NAMED = 5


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
    rules: str,
    replays: Sequence[Replay],
    replay_link: Callable[[str], str],
    entering: Entering | None = None,
    progress: tuple[str, int, int] | None = None,
    alone: bool = False,
) -> str:
    rows = results.ladder.leaderboard if results.ladder else []
    placed = [row for row in rows if results.stage == "final" or not row.provisional]
    rated = {row.name.lower() for row in rows}
    return render(
        "season.html",
        results=results,
        verdict=season_verdict(results),
        season=results.season,
        rules_text=rules,
        closes=results.season.closes and time_text(results.season.closes),
        rows=rows,
        placed={row.rank for row in placed},
        scale=Scale(placed if len(placed) > 1 else rows) if rows else None,
        unrated=[entry for entry in results.entries if entry.name.lower() not in rated and not entry.benched],
        waiting=sum(upload.state == WAITING for upload in results.uploads),
        benched={(entry.name.lower(), entry.version) for entry in results.benched},
        house=HOUSE_NAMES,
        round_name=round_name,
        rate=(BURST, BURST_MINUTES),
        replays=replays,
        replay_link=replay_link,
        entering=entering,
        progress=progress,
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
    out = set(map(str.lower, results.disqualified))
    return [each for each in chosen if out.isdisjoint(map(str.lower, each.record.names))]


def round_name(ties: int) -> str:
    return {1: "Final", 2: "Semi-final", 4: "Quarter-final"}.get(ties, f"Round of {2 * ties}")


def own_uploads(store: Store, season: Season, name: str, only: str | None) -> dict[str, Any]:
    """The last sent or chosen first. Call it only for whoever holds the name's token."""
    uploads = store.uploads(season.name, name)
    playing, shown = entries_of(uploads, season.final), []
    for upload in [upload for upload in reversed(uploads) if only in (None, upload.id)][:_UPLOADS]:
        about = {key: getattr(upload, key) for key in ("id", "version", "file_name", "size", "state")}
        state = {"playing": upload in playing and not upload.benched, "benched": upload.benched or None}
        shown.append(about | state | {"arrived": time_text(upload.arrived)} | store.upload_texts(upload.id))
    losses: dict[str, dict[str, Any]] = {}
    # A few forfeits come first, since a rare one would be lost among the rest.
    wanted: list[tuple[Only, int]] = [("forfeits", _LOSSES // 4), ("losses", _LOSSES)]
    for (kind, most), stage in product(wanted, reversed(STAGES)) if playing and not only else ():
        key, version = season_key(season.game, season.name, stage), playing[0].version
        for match in store.matches(name, game=key, version=version, only=kind, limit=most).matches:
            fields = {key: getattr(match.record, key) for key in ("match", "ended", "names", "scores")}
            losses[match.record.match] = fields | {
                "stage": stage,
                "seat": match.seat,
                "outcome": match.outcome,
                "forfeits": describe_forfeits(match.record, match.record.names),
            }
    return {"uploads": shown, "losses": list(losses.values())[:_LOSSES]}


def own_replay(store: Store, season: Season, name: str, match: str) -> str | None:
    """A page with the name's notes, if it played that match. Call it only for whoever holds its token."""
    record = store.records_among([match]).get(match)
    names = [each.lower() for each in record.names] if record and record.season == season.name else []
    return (
        page_for_file(store.with_notes(record), names.index(name.lower()))
        if record and name.lower() in names
        else None
    )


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


def season_verdict(results: SeasonResults) -> list[str]:
    """Who won, and where the result can't tell two entries apart, in sentences."""
    if not (results.final and results.final.over):
        return []
    if not (results.ladder and results.ladder.leaderboard):
        return ["There is no result: fewer than two entries could play."]
    rows, said = results.ladder.leaderboard, []
    if out := results.disqualified:
        said.append(f"{listed(out)} {'are' if out[1:] else 'is'} disqualified, and left out of the result.")
    if results.rounds and results.champion != results.rounds[-1][0].winner:
        said.append(f"{results.champion} wins in place of {results.rounds[-1][0].winner}.")
    elif results.rounds:
        last = results.rounds[-1][0]
        other = last.b if last.winner == last.a else last.a
        doubt = f", but its matches with {other} can't tell the two apart" if last.close else ""
        said.append(f"{last.winner} wins the knockout{doubt}.")
    rivals = [rows[rank - 1].name for rank in rows[0].close_to]
    if len(rivals) > _NAMED:
        rivals[_NAMED - 1 :] = [counted(len(rivals) - _NAMED + 1, "other")]
    if rivals:
        lead = f"but the result can't tell it apart from {listed(rivals, 'or')}"
    else:
        lead = "by more than chance explains"
    said.append(f"{rows[0].name} is first in the round robin, {lead}.")
    if close := sum(row.rank - 1 in row.close_to for row in rows[2:]):
        entries = "1 more entry" if close == 1 else f"{close:,} more entries"
        said.append(f"{entries} can't be told apart from the one above.")
    return said


def season_json(results: SeasonResults) -> str:
    season = results.season
    about = {
        **describe(season),
        "stage": results.stage,
        "entries": [{"name": entry.name, "version": entry.version} for entry in results.entries],
        # The reason may quote what the bot printed, which is for its author alone.
        "benched": [entry.name for entry in results.benched],
        "disqualified": results.disqualified,
        "knockout": [[tie._asdict() for tie in ties] for ties in results.rounds],
        "champion": results.champion,
        "verdict": season_verdict(results),
    }
    return "".join(json_parts([results.ladder] if results.ladder else [], season=about))
