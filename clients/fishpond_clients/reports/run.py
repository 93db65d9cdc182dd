"""The results of a ladder's run, as it prints them and as `standings --last-run` prints them again."""

from collections.abc import Sequence
from textwrap import fill

from fishpond_protocol.wording import LIKENESS_EXPLAINED, listed, plain
from fishpond_server.ratings import Ladder, Results

from ..terminal import write_csv
from . import standings as standings_report
from . import standings_csv


def print_json(ladders: Sequence[Ladder], results: Results) -> None:
    keys = ("name", "version", "reason")
    report: dict[str, object] = {"benched": [dict(zip(keys, each, strict=True)) for each in results.benched]}
    report["entries"] = [
        entry._asdict()
        | {"plays_like": results.plays_like.get(entry.name, {})}
        | results.share_keys(entry.name, entry.version)
        for entry in results.entries
    ]
    report["surprises"] = [each._asdict() for each in results.surprises]
    if results.roster:
        titles = standings_csv.distinct_titles(results.roster_columns, ())
        report["roster"] = [
            {"name": each.name, "reason": each.reason, "columns": dict(zip(titles, each.cells, strict=True))}
            for each in results.roster
        ]
    standings_report.print_json(ladders, **report)


def print_csv(ladders: Sequence[Ladder], results: Results) -> None:
    write_csv(standings_csv.as_csv(ladders, results.benched, results))


def print_tables(
    ladders: Sequence[Ladder],
    results: Results,
    grid: int = standings_report.GRID_BOTS,
    versions: bool = False,
) -> None:
    standings_report.print_tables(
        ladders, results.benched, grid=grid, versions=versions, share_of=results.share_of
    )
    if results.absent:
        print("\nNo entry:")
    for each in results.absent:
        print(f"  {plain(each.student)} {each.reason}")
    if results.identical:
        print("\nIdentical code:")
    for names in results.identical:
        print(f"  {listed(names)}")
    if alike := [name for name, others in results.plays_like.items() if others]:
        print(f"\n{fill(LIKENESS_EXPLAINED, 79)}")
    for name in alike:
        print(f"  {name} plays like {results.likeness(name)}")
    if results.surprises:
        print("\nFar from what the ratings predict:")
    for surprise in results.surprises:
        print(f"  {surprise.text}")
