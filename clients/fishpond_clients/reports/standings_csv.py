"""Standings as CSV, for a spreadsheet."""

import csv
import io
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any

from fishpond_protocol.game.record import FORFEIT_CAUSES, USAGE
from fishpond_server.ratings import SHARE_KEYS, Ladder, Results, Standing

from ..output import inert

_CSV_KEYS = ("rank", "name", "version", "latest", "rating", "low", "high", "matches", "wins", "shared_wins")
_CSV_KEYS_AFTER = ("win_rate", "ms_per_move", "group", "close_to", "forfeits")
_CSV_KEYS_LAST = (
    "first_played",
    "provisional",
    "unfinished",
    "leaderboard_rank",
    "leaderboard_rating",
    "luck",
)
_CSV_KEYS_OF_ENTRY = ("source", "identical_to", "notes", "plays_like")


def as_csv(
    ladders: Sequence[Ladder], benched: Sequence[tuple[str, str | None, str]] = (), run: Results | None = None
) -> str:
    """A row for each standing, then one for each benched entrant that has none.

    With a roster, a group's row is there for each of its students, and those with no entry come last.
    """
    run = run or Results()
    text = io.StringIO()
    causes = [f"forfeits_{cause}" for cause in FORFEIT_CAUSES]
    keys = ["game", "players", *_CSV_KEYS, *_CSV_KEYS_AFTER, *causes, "benched", *_CSV_KEYS_LAST]
    keys += [*_CSV_KEYS_OF_ENTRY, *["mean_score"] * any(ladder.by_scores for ladder in ladders)]
    keys += ["moves", *USAGE] * any(row.at_random for ladder in ladders for row in ladder.standings)
    keys += SHARE_KEYS * bool(run.opponents)
    titles = distinct_titles([str(inert(title)) for title in run.roster_columns], keys)
    writer = csv.DictWriter(text, [*keys, *titles], extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    reasons = _reasons(benched)
    places = {
        row.bot.id: {"leaderboard_rank": row.rank, "leaderboard_rating": row.rating}
        for ladder in ladders
        for row in ladder.leaderboard
    }
    rows = [
        row.as_json()
        | places.get(row.bot.id, {})
        | {f"forfeits_{cause}": count for cause, count in row.forfeits_by_cause.items()}
        | {"game": ladder.game, "players": ladder.players}
        | {"close_to": " ".join(map(str, row.close_to)), "benched": reasons.get(_who(row))}
        for ladder in ladders
        for row in ladder.standings
    ]
    ranked = {_who(row) for ladder in ladders for row in ladder.standings}
    rows += [
        {"name": name, "version": version, "benched": reason}
        for name, version, reason in benched
        if (name.lower(), version) not in ranked
    ]
    writer.writerows({key: inert(value) for key, value in row.items()} for row in _joined(rows, run, titles))
    return text.getvalue()


def distinct_titles(titles: Sequence[str], ours: Collection[str]) -> list[str]:
    """A roster's `name` becomes `roster_name`, so that no column hides another."""
    taken, distinct = set(ours), []
    for title in titles:
        base = f"roster_{title}" if title in ours else title
        spellings = chain([base], (f"{base} {number}" for number in count(2)))
        distinct.append(next(each for each in spellings if each not in taken))
        taken.add(distinct[-1])
    return distinct


def _joined(rows: Iterable[dict[str, Any]], run: Results, titles: Sequence[str]) -> Iterator[dict[str, Any]]:
    entries = {(entry.name.lower(), entry.version): entry for entry in run.entries}
    students = defaultdict(list)
    for each in run.roster:
        cells = dict(zip(titles, each.cells, strict=True))
        students[each.name].append(cells | {"benched": each.reason} if each.reason else cells)
    for row in rows:
        row |= run.share_keys(row["name"], row["version"])
        if entry := entries.get((row["name"].lower(), row["version"])):
            files, alike = "; ".join(entry.source), run.likeness(entry.name)
            about = (files, " ".join(entry.identical_to), " ".join(entry.notes), alike)
            row |= zip(_CSV_KEYS_OF_ENTRY, about, strict=True)
        yield from (row | student for student in (entry and students[entry.name]) or [{}])
    yield from students[None]


def _who(row: Standing) -> tuple[str, str | None]:
    return row.name.lower(), row.version


def _reasons(benched: Sequence[tuple[str, str | None, str]]) -> dict[tuple[str, str | None], str]:
    return {(name.lower(), version): reason for name, version, reason in benched}
