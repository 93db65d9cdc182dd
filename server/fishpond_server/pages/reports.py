"""`--report`: an overview for the teacher, and for each student a page that can be sent alone."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Record
from fishpond_protocol.games.built_in import GAMES
from fishpond_protocol.wording import plain

from ..process import Log, Tail
from ..projects import free_name, name_from
from ..ratings import Enrolled, Entry, Ladder, Outcome, Standing
from ..store import Listed, Store
from ..system.files import head, storable
from .charts import Meeting, Scale
from .match_page import page_for_file
from .templating import render

OVERVIEW, PAGES = "index.html", "students"
# Every page has this near its start. A file that lacks it is somebody else's, and is never replaced.
_MARK = b'<meta name="generator" content="fishpond report">'
_LOG_LINES, _TRACEBACK_LINES = 100, 40
# The latest matches among which a win is looked for.
_RECENT = 30


class _Place(NamedTuple):
    ladder: Ladder
    row: Standing
    #: By opponent, with the other entrants as one.
    meetings: dict[str, Meeting]


class _Replay(NamedTuple):
    match: Listed
    page: str


def check_folder(folder: Path) -> None:
    """Before the run, so that it is not played in vain. Raises UserError."""
    pages = folder.absolute() / PAGES
    nearest = next(filter(os.path.exists, (pages, *pages.parents)))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(
            f"can't write reports to {plain(str(folder))}: {plain(str(nearest))} is in the way or read-only."
        )
    for path in (folder / OVERVIEW, *pages.glob("*.html")):
        if os.path.lexists(path) and not _is_ours(path):
            raise UserError(
                f"{plain(str(path))} is not a report of fishpond's. Choose another folder for --report."
            )


def write_reports(folder: Path, outcome: Outcome, store: Store) -> int:
    """Replace the reports in `folder`. Returns the number of students' pages."""
    results, ladders = outcome.results, outcome.ladders
    entries = {entry.name.lower(): entry for entry in results.entries}
    reasons = {each.name.lower(): each.reason for each in results.benched}
    # The bots that are nobody's entry, such as the house's, are the only ones that a student's page names.
    public = {row.name for ladder in ladders for row in ladder.leaderboard if row.name.lower() not in entries}
    games = list(dict.fromkeys(game for game, _ in results.kinds if game not in GAMES))
    taken = set(entries)
    absent = [(each, free_name(name_from(each.student), taken)) for each in results.absent]

    rows = [{(row.name.lower(), row.version): row for row in ladder.leaderboard} for ladder in ladders]
    marks = [(entry, [each.get((key, entry.version)) for each in rows]) for key, entry in entries.items()]
    marks.sort(key=lambda mark: [row.rank if row else inf for row in mark[1]])
    marks += [(_no_entry(each, name), [None] * len(rows)) for each, name in absent]

    def write_page(entry: Entry, reason: str | None, places: Sequence[_Place], log: str | None) -> None:
        path, replays = folder / PAGES / storable(f"{entry.name}.html"), _replays(store, places, public)
        _write(
            path,
            "report_student.html",
            entry=entry,
            reason=reason,
            places=places,
            log=log,
            replays=replays,
            games=games,
            share=results.share_of(entry.name, entry.version),
            move_ms=outcome.move_ms,
        )

    try:
        (folder / PAGES).mkdir(parents=True, exist_ok=True)
        for path in filter(_is_ours, list((folder / PAGES).glob("*.html"))):
            path.unlink()
        for key, entry in entries.items():
            log = _log(outcome.logs, entry.name) if entry.name in outcome.ran else None
            write_page(entry, reasons.get(key), list(_places(entry, ladders, public)), log)
        for each, name in absent:
            write_page(_no_entry(each, name), f"{each.student} {each.reason}", [], None)
        _write(
            folder / OVERVIEW,
            "report_overview.html",
            results=results,
            entries=entries,
            reasons=reasons,
            absent=absent,
            marks=marks,
            surprising={name for each in results.surprises for name in each[:2]},
            ladders=[(ladder, Scale(ladder.leaderboard)) for ladder in ladders],
            page=lambda name: f"{PAGES}/{quote(storable(f'{name}.html'))}",
        )
    except OSError as error:
        raise UserError(f"can't write reports to {plain(str(folder))}: {error.strerror}.") from None
    return len(entries) + len(absent)


def _no_entry(student: Enrolled, name: str) -> Entry:
    return Entry(name, None, [], [student.student], [], [])


def _span(ladder: Ladder, row: Standing) -> str:
    """The ranks of the entries that it is close to, with its own."""
    ranks = [rank for rank in row.close_to if ladder.leaderboard[rank - 1].name not in ladder.guests]
    return f"{min(*ranks, row.rank)} to {max(*ranks, row.rank)}" if ranks else ""


def _is_ours(path: Path) -> bool:
    return _MARK in head(path, 1024)


def _write(path: Path, template: str, **values: object) -> None:
    path.write_bytes(render(template, alone=True, span=_span, **values).encode(errors="replace"))


def _places(entry: Entry, ladders: Sequence[Ladder], public: Collection[str]) -> Iterator[_Place]:
    for ladder in ladders:
        row = next((row for row in ladder.leaderboard if row.name.lower() == entry.name.lower()), None)
        if row and row.version == entry.version:
            [standing] = (each for each in ladder.versions[row.name.lower()] if each.bot.id == row.bot.id)
            meetings: dict[str, Meeting] = {}
            for _, rank, *counts in ladder.opponents(standing):
                name = ladder.standings[rank - 1].name
                label = name if name in public else "The other entrants"
                meetings[label] = Meeting(*map(sum, zip(meetings.get(label, (0, 0, 0)), counts, strict=True)))
            yield _Place(ladder, row, meetings)


def _log(logs: Path | None, name: str) -> str:
    """Its last lines, after the last traceback if a talkative bot has buried that."""
    data = Log(logs, name).read() if logs else b""
    tail = Tail(data).text(_LOG_LINES)
    start = data.rfind(b"Traceback (most recent call last)")
    if start >= 0 and "Traceback" not in tail:
        traceback = b"\n".join(data[start : start + 8000].splitlines()[:_TRACEBACK_LINES])
        return f"{Tail(traceback).text(_TRACEBACK_LINES)}\n...\n{tail}"
    return f"...\n{tail}" if data.strip().count(b"\n") > tail.count("\n") else tail


def _replays(store: Store, places: Sequence[_Place], public: Collection[str]) -> list[_Replay]:
    """Its latest forfeit, loss and win."""
    found: dict[str, Listed] = {}
    for place in places:
        for match in store.matches(bot=place.row.bot.id, only="forfeits", limit=1).matches:
            found.setdefault("forfeit", match)
        recent = store.matches(bot=place.row.bot.id, limit=_RECENT).matches
        # A win that an opponent gave away shows least.
        for match in sorted(recent, key=lambda match: bool(match.record.forfeits)):
            if match.record.rated and match.outcome in ("lost", "won"):
                found.setdefault(match.outcome, match)
    matches = [found[kind] for kind in ("forfeit", "lost", "won") if kind in found]
    matches = [match._replace(record=_unnamed(match.record, match.seat, public)) for match in matches]
    replays = []
    for match in matches:
        # A game with chance of its own has results, but no replays.
        with suppress(ValueError):
            replays.append(_Replay(match, page_for_file(store.with_notes(match.record), match.seat)))
    return replays


def _unnamed(record: Record, own: int | None, public: Collection[str]) -> Record:
    named = [seat == own or name in public for seat, name in enumerate(record.names)]
    other = "opponent" if len(named) == 2 else "opponent-{}"
    return record._replace(
        names=tuple(name if named[seat] else other.format(seat) for seat, name in enumerate(record.names)),
        versions=tuple(version if named[seat] else None for seat, version in enumerate(record.versions)),
    )
