"""Standings as a table to read, as JSON and as CSV."""

import csv
import io
import json
import textwrap
from collections.abc import Sequence

from fishpond_protocol.game.events import FORFEIT_CAUSES
from fishpond_protocol.wording import counted, plain
from fishpond_server.ratings import standings
from fishpond_server.ratings.standings import Ladder, Standing

from .output import print_columns

# The head-to-head grid of a longer ladder would not fit a terminal.
GRID_BOTS = 12

_CSV_KEYS = ("rank", "name", "version", "latest", "rating", "low", "high", "matches", "wins", "shared_wins")
_CSV_KEYS_AFTER = ("win_rate", "ms_per_move", "group", "close_to", "forfeits")


def as_json(ladders: Sequence[Ladder], benched: Sequence[tuple[str, str | None, str]] | None = None) -> str:
    report = standings.as_json(ladders)
    if benched is not None:
        report["benched"] = [dict(zip(("name", "version", "reason"), each, strict=True)) for each in benched]
    return json.dumps(report, allow_nan=False)


def as_csv(ladders: Sequence[Ladder], benched: Sequence[tuple[str, str | None, str]] = ()) -> str:
    """A row for each standing, then one for each benched entrant that has none."""
    text = io.StringIO()
    causes = [f"forfeits_{cause}" for cause in FORFEIT_CAUSES]
    keys = ["game", "players", *_CSV_KEYS, *_CSV_KEYS_AFTER, *causes, "benched"]
    writer = csv.DictWriter(text, keys, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    reasons = _reasons(benched)
    rows = [
        row.as_json()
        | {f"forfeits_{cause}": count for cause, count in row.forfeits_by_cause.items()}
        | {"game": ladder.game, "players": ladder.players, "latest": str(row.latest).lower()}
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


def print_tables(
    ladders: Sequence[Ladder], benched: Sequence[tuple[str, str | None, str]] = (), *, grid: int = GRID_BOTS
) -> None:
    """Print each ladder to stdout, with the head-to-head of its best `grid` bots, and then the benched."""
    for number, ladder in enumerate(ladders):
        if number:
            print()
        print(f"{ladder.game}, {ladder.players} players: {counted(ladder.matches, 'rated match')}\n")
        _print_ranking(ladder)
        print()
        for note in _notes(ladder):
            print(textwrap.fill(note, 79))
        if grid and ladder.head_to_head:
            _print_grid(ladder, grid)
    if benched:
        print("\nBenched:" if ladders else "Benched:")
    for name, version, reason in benched:
        first, *rest = map(plain, reason.splitlines() or [""])
        print(f"  {plain(name)}{f' ({plain(version)})' if version else ''}: {first}")
        for line in rest:
            print(f"    {line}")


def _print_ranking(ladder: Ladder) -> None:
    rows = ladder.standings
    split = any(row.group > 1 for row in rows)
    print_columns(
        {
            ">#": [str(row.rank) for row in rows],
            "bot": [row.name for row in rows],
            "version": [_version(row) for row in rows],
            "group": [str(row.group) * split for row in rows],
            ">rating": [str(round(row.rating)) for row in rows],
            ">95% interval": [_interval(row, ladder.anchor) for row in rows],
            ">matches": [f"{row.matches:,}" for row in rows],
            ">won": [f"{row.win_rate:.1%}" for row in rows],
            ">ms/move": [_milliseconds(row.ms_per_move) for row in rows],
            "close to": [_ranges(row.close_to) for row in rows],
            "forfeits": [
                ", ".join(f"{count:,} {cause}" for cause, count in row.forfeits_by_cause.items() if count)
                for row in rows
            ],
        },
        dim=[not row.latest for row in rows],
    )


def _notes(ladder: Ladder) -> list[str]:
    rows = ladder.standings
    notes = [f"Ratings are in Elo, with {ladder.anchor or 'the mean'} at 0."]
    close = [(row, rows[rank - 1]) for row in rows for rank in row.close_to if rank > row.rank]
    if len(close) == 1:
        notes.append(f"{' and '.join(map(_label, close[0]))} cannot yet be told apart: play more matches.")
    elif close:
        notes.append(
            'A bot cannot yet be told apart from the ranks that it is "close to": play more matches.'
        )
    if any(row.group > 1 for row in rows):
        notes.append(
            "Bots of different groups were never linked by a match, so their ratings cannot be compared. "
            "Each group has its own zero."
        )
    elif len(rows) > 1 and not close:
        notes.append("Every gap is bigger than luck explains, at 95% confidence.")
    return notes


def _print_grid(ladder: Ladder, most: int) -> None:
    rows = ladder.standings[:most]
    cells = {}
    for a, b, wins, ties, losses in ladder.head_to_head:
        share = round(100 * (wins + ties / 2) / (wins + ties + losses))
        cells[a, b], cells[b, a] = str(share), str(100 - share)
    part = f", the top {most}" if len(ladder.standings) > most else ""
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


def _interval(row: Standing, anchor: str | None) -> str:
    fixed = row.name.lower() == anchor and row.low == row.high
    return "fixed" if fixed else f"{round(row.low)} to {round(row.high)}"


def _version(row: Standing) -> str:
    return f"{row.version or ''}{'' if row.latest else ' (old)'}".strip()


def _label(row: Standing) -> str:
    return row.name if row.latest else f"{row.name} ({plain(row.version or 'old')})"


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


def _who(row: Standing) -> tuple[str, str | None]:
    return row.name.lower(), row.version


def _reasons(benched: Sequence[tuple[str, str | None, str]]) -> dict[tuple[str, str | None], str]:
    return {(name.lower(), version): reason for name, version, reason in benched}


def _inert(value: object) -> object:
    """Text that a spreadsheet will not run as a formula."""
    if not isinstance(value, str):
        return value
    text = plain(" ".join(value.splitlines()))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
