"""Standings as CSV, for a spreadsheet."""

import csv
import io
from collections.abc import Sequence

from fishpond_protocol.game.events import FORFEIT_CAUSES
from fishpond_protocol.wording import plain
from fishpond_server.ratings.rows import Standing
from fishpond_server.ratings.standings import Ladder

_CSV_KEYS = ("rank", "name", "version", "latest", "rating", "low", "high", "matches", "wins", "shared_wins")
_CSV_KEYS_AFTER = ("win_rate", "ms_per_move", "group", "close_to", "forfeits")
_CSV_KEYS_LAST = ("first_played", "provisional", "unfinished", "leaderboard_rank", "leaderboard_rating")


def as_csv(ladders: Sequence[Ladder], benched: Sequence[tuple[str, str | None, str]] = ()) -> str:
    """A row for each standing, then one for each benched entrant that has none."""
    text = io.StringIO()
    causes = [f"forfeits_{cause}" for cause in FORFEIT_CAUSES]
    keys = ["game", "players", *_CSV_KEYS, *_CSV_KEYS_AFTER, *causes, "benched", *_CSV_KEYS_LAST]
    writer = csv.DictWriter(text, keys, extrasaction="ignore", lineterminator="\n")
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
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def _who(row: Standing) -> tuple[str, str | None]:
    return row.name.lower(), row.version


def _reasons(benched: Sequence[tuple[str, str | None, str]]) -> dict[tuple[str, str | None], str]:
    return {(name.lower(), version): reason for name, version, reason in benched}


def _inert(value: object) -> object:
    """Text that a spreadsheet will not run as a formula."""
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else value
    text = plain(" ".join(value.splitlines()))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
