"""A season's results as text."""

import textwrap

from fishpond_protocol.wording import counted, percent
from fishpond_server.pages import season_verdict
from fishpond_server.ratings import SeasonResults, Tie

from . import standings as standings_report


def benched_of(results: SeasonResults) -> list[tuple[str, str | None, str]]:
    return [(entry.name, entry.version, entry.benched) for entry in results.benched]


def print_season(
    results: SeasonResults, grid: int = standings_report.GRID_BOTS, versions: bool = False
) -> None:
    stage = "the final's round robin" if results.stage == "final" else "hosted play"
    print(f"Season {results.season.name} is {results.season.state_text}. This is {stage}.")
    if not results.ladder:
        print("No match has been played.")
    ladders = [results.ladder] if results.ladder else []
    standings_report.print_tables(ladders, benched_of(results), grid=grid, versions=versions)
    for ties in results.rounds:
        print(f"\nKnockout, the last {2 * len(ties)}:")
        for tie in ties:
            print(f"  {_tie_text(tie, results.raw)}{_forfeits_text(tie)}")
    if verdict := season_verdict(results):
        print("", *(textwrap.fill(sentence, 79) for sentence in verdict), sep="\n")


def _forfeits_text(tie: Tie) -> str:
    counts = zip((tie.a, tie.b), tie.forfeits, strict=True)
    return "".join(f" {name} forfeited {counted(count, 'match')}." for name, count in counts if count)


def _tie_text(tie: Tie, raw: bool) -> str:
    if tie.b is None:
        return f"{tie.a} has a bye."
    if tie.winner is None:
        return f"{tie.a} and {tie.b} are playing."
    if tie.winner == tie.b:
        share = None if tie.share is None else 1 - tie.share
        tie = tie._replace(a=tie.b, b=tie.a, wins=tie.losses, losses=tie.wins, share=share)
    if tie.share is None or (tie.share < 0.5 and not raw):
        return f"{tie.a} goes through, because {tie.b} could not play on."
    score = (
        f"{percent(tie.share)}{' without the luck' * (not raw)}; {tie.wins}-{tie.ties}-{tie.losses} as played"
    )
    verb = "goes through against" if tie.share < 0.5 else "beats"
    return f"{tie.a} {verb} {tie.b} ({score}){', too narrowly to tell them apart' * tie.close}."
