"""Standings as a table to read, and as JSON."""

import sys
import textwrap
from collections.abc import Callable, Sequence

from fishpond_protocol.wording import (
    LUCK_EXPLAINED,
    PLACE_EXPLAINED,
    SCORES_EXPLAINED,
    SHARE_EXPLAINED,
    counted,
    listed,
    percent,
    plain,
    signed,
)
from fishpond_server.ratings import Ladder, Share, Standing, json_parts, only

from ..output import print_columns

# The head-to-head grid of a longer ladder would not fit a terminal.
GRID_BOTS = 12
# Under the leaderboard: this many versions each, of this many of the names that played last.
_RECENT_VERSIONS, _RECENT_NAMES = 5, 8


def print_json(ladders: Sequence[Ladder], **more: object) -> None:
    sys.stdout.writelines(json_parts(ladders, **more))
    print()


def print_tables(
    ladders: Sequence[Ladder],
    benched: Sequence[tuple[str, str | None, str]] = (),
    *,
    grid: int = GRID_BOTS,
    versions: bool = False,
    share_of: Callable[[str, str | None], Share | None] = lambda name, version: None,
) -> None:
    """Print each ladder's leaderboard, or all its `versions`, with a grid of the best; then the benched."""
    for number, ladder in enumerate(ladders):
        if number:
            print()
        print(f"{ladder.game}, {ladder.players} players: {counted(ladder.matches, 'rated match')}\n")
        rows = ladder.standings if versions else ladder.leaderboard
        close = {row.rank: _ranges(row.close_to) for row in rows if not row.provisional and row.close_to}
        shares = [share_of(row.name, row.version) for row in rows]
        _print_ranking(ladder, rows, close, shares)
        print()
        for note in _notes(ladder, rows, close) + [SHARE_EXPLAINED] * any(shares):
            print(textwrap.fill(note, 79))
        if not versions:
            _print_recent_versions(ladder)
        if grid:
            _print_grid(ladder, rows, grid)
    if benched:
        print("\nBenched:" if ladders else "Benched:")
    for name, version, reason in benched:
        first, *rest = map(plain, reason.splitlines() or [""])
        print(f"  {plain(name)}{f' ({plain(version)})' if version else ''}: {first}")
        for line in rest:
            print(f"    {line}")


def _print_ranking(
    ladder: Ladder, rows: Sequence[Standing], close: dict[int, str], shares: Sequence[Share | None]
) -> None:
    split = any(row.group > 1 for row in rows)
    print_columns(
        {
            ">#": [str(row.rank) for row in rows],
            "bot": [row.name for row in rows],
            "version": [_version(row) for row in rows],
            "group": [str(row.group) * split for row in rows],
            ">share": [f"{percent(each.share)} ({each.interval})" if each else "" for each in shares],
            **_results(ladder, rows),
            ">ms/move": [_milliseconds(row.bot.total.ms_per_move) for row in rows],
            "close to": [close.get(row.rank, "") for row in rows],
            "note": [_remark(row, ladder) for row in rows],
            "forfeits": [_forfeits(row) for row in rows],
        },
        dim=[row.provisional for row in rows],
    )


def _results(ladder: Ladder, rows: Sequence[Standing]) -> dict[str, list[str]]:
    return {
        ">rating": [_elo(row.rating, row) for row in rows],
        ">95% interval": [_interval(row) for row in rows],
        ">matches": [f"{row.matches:,}" for row in rows],
        ">won": [percent(row.bot.total.win_rate or 0) for row in rows],
        ">mean score": [signed(row.mean_score, 2) if row.mean_score is not None else "" for row in rows],
        ">luck": [signed(row.luck) * ladder.adjusted for row in rows],
    }


def _remark(row: Standing, ladder: Ladder) -> str:
    remarks = {
        "not an entry": row.name in ladder.guests,
        "benched" if row.benched else "provisional": row.provisional,
        f"{row.unfinished:,} unfinished": row.rated.shortfall == "many unfinished",
        f"lowered by {row.rated.lowered:.0f}": round(row.rated.lowered),
        row.at_random: row.at_random,
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def _forfeits(row: Standing) -> str:
    return ", ".join(f"{count:,} {cause}" for cause, count in row.forfeits_by_cause.items() if count)


def _notes(ladder: Ladder, rows: Sequence[Standing], close: dict[int, str]) -> list[str]:
    notes = [f"Ratings are in Elo, with {ladder.zero} at 0."]
    notes += [LUCK_EXPLAINED] * ladder.adjusted + [SCORES_EXPLAINED] * ladder.by_scores
    placed = [row for row in rows if not row.provisional]
    if len(fixed := [row.rank for row in rows if row.rated.fixed]) > 1:
        notes.append("A gauntlet does not compare its opponents with each other.")
    if len(close) == 2 and list(close) != fixed:
        both = listed([_label(rows[rank - 1]) for rank in close])
        notes.append(f"{both} cannot yet be told apart: play more matches.")
    elif close and list(close) != fixed:
        notes.append(
            'A bot cannot yet be told apart from the ranks that it is "close to": play more matches.'
        )
    if any(row.group > 1 for row in rows):
        notes.append(
            "Bots of different groups were never linked by a match, so their ratings cannot be compared. "
            "Each group has its own zero."
        )
    elif len(placed) == len(rows) > 1 and not close:
        notes.append("Every gap is bigger than chance explains, at 95% confidence.")
    if len(placed) < len(rows):
        notes.append(PLACE_EXPLAINED.format(ladder.matches_needed))
        notes += ["This order is only a first guess."] * (not placed)
    if any(row.rated.fall for row in rows):
        notes.append("The intervals allow for matches that are open or were aborted going either way.")
    if any(round(row.rated.lowered) for row in rows):
        notes.append("A rating is lowered by what trying many versions can gain, until it has more matches.")
    return notes


def _print_recent_versions(ladder: Ladder) -> None:
    edited = [versions for versions in ladder.versions.values() if len(versions) > 1]
    edited.sort(key=lambda versions: max(row.bot.last_rated for row in versions), reverse=True)
    rows = only([row for versions in edited[:_RECENT_NAMES] for row in versions[:_RECENT_VERSIONS]])
    if not rows:
        return
    print("\nVersions side by side, newest first\n")
    print_columns(
        {
            "bot": [row.name for row in rows],
            "version": [_version(row) for row in rows],
            **_results(ladder, rows),
            "against the one before": list(map(_verdict, rows, [*rows[1:], None])),
            "forfeits": [_forfeits(row) for row in rows],
        },
        dim=[row.bot.old for row in rows],
    )
    if hidden := sum(map(len, edited)) - len(rows):
        print(f"... and {hidden:,} more: fishpond standings --versions")


def _verdict(row: Standing, before: Standing | None) -> str:
    if row.provisional:
        return "benched" if row.benched else "provisional"
    if before is None or before.name.lower() != row.name.lower():
        return ""
    if before.provisional or before.group != row.group or before.rank in row.close_to:
        return "can't yet tell"
    return "better" if row.rating > before.rating else "worse"


def _print_grid(ladder: Ladder, ranking: Sequence[Standing], most: int) -> None:
    rows = ranking[:most]
    cells = {}
    for a, b, wins, ties, losses in ladder.head_to_head(rows):
        for cell, above in (((a, b), wins), ((b, a), losses)):
            cells[cell] = str(round(100 * (above + ties / 2) / (wins + ties + losses)))
    if not cells:
        return
    part = f", the top {most}" if len(ranking) > most else ""
    print(f"\nHead to head{part}: how often the row finished above the column, in %\n")
    print_columns(
        {">#": [str(row.rank) for row in rows], "bot": [_label(row) for row in rows]}
        | {
            f">{column.rank:3}": [
                "" if row is column else cells.get((row.rank, column.rank), "-") for row in rows
            ]
            for column in rows
        }
    )


def _elo(rating: float, row: Standing) -> str:
    """Shares of a wide range of scores are all near a half."""
    return f"{round(rating, 1) + 0.0}" if row.rated.by_scores else str(round(rating))


def _interval(row: Standing) -> str:
    return "fixed" if row.rated.fixed else f"{_elo(row.low, row)} to {_elo(row.high, row)}"


def _version(row: Standing) -> str:
    return f"{row.version or ''}{' (old)' * row.bot.old}".strip()


def _label(row: Standing) -> str:
    return f"{row.name} ({plain(row.version or 'old')})" if row.bot.old else row.name


def _milliseconds(ms: float | None) -> str:
    return "-" if ms is None else f"{ms:.2f}" if ms < 10 else f"{ms:,.0f}"


def _ranges(ranks: Sequence[int]) -> str:
    """Such as "#2, 4-7"."""
    runs: list[list[int]] = []
    for rank in ranks:
        if runs and runs[-1][-1] == rank - 1:
            runs[-1][1:] = [rank]
        else:
            runs.append([rank])
    return "#" * bool(runs) + ", ".join("-".join(map(str, run)) for run in runs)
