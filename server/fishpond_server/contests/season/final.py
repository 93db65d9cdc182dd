"""A season's final, step by step. Each step is stored whole, so any worker can take the next."""

import secrets
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

from fishpond_bots.kit.games import game_named
from fishpond_protocol.errors import UserError

from ...projects import house_names
from ...ratings import SeasonResults, catch_up, winner_of
from ...runner import BOTS_AT_ONCE, in_blocks
from ...store import (
    LOCK_SECONDS,
    REJECTED,
    WAITING,
    Final,
    Season,
    Store,
    Task,
    Upload,
    entries_of,
    new_task,
    now_ms,
)
from ..schedule import Lineup, round_robin, shuffled
from .deadline import close_season

MOST_MATCHES = 2_000_000
_BATCH_MATCHES = 1000
# About how many matches each entry plays, unless the organiser says. Every table size divides it.
_MATCHES_EACH = 420
# An upload that arrived at the last moment may be waiting this long for its turn to be stored.
_LAST_WRITE_MS = (LOCK_SECONDS + 1) * 1000
# Matches of the open ladders whose luck may have to be worked out before the final's is reached.
_OTHER_LUCK = 50_000


def call_for_final(store: Store, season: Season, matches_each: int | None, knockout: int | None) -> None:
    """Or go on with the one that has begun. Raises UserError."""
    name = season.name
    if final := season.final:
        if knockout and not final.knockout:
            store.advance_final(season, final._replace(knockout=knockout, over=False))
            call_for_final(store, store.season(name), matches_each, knockout)
        elif knockout not in (None, final.knockout):
            raise UserError(f"the final of {name} has begun with --knockout {final.knockout}.")
        elif matches_each and not 0 <= final.matches_each - matches_each < season.players:
            raise UserError(f"the final of {name} has begun with another --matches-each. Leave that out.")
        return
    if season.closes > now_ms():
        raise UserError(
            f"{name} is open until {season.closes_text}. To end it now: fishpond season close {name}"
        )
    uploads = store.uploads(name)
    names = len({upload.name.lower() for upload in uploads if upload.state != REJECTED})
    if names < 2:
        raise UserError(f"a final needs two entries, and {name} has {names}.")
    if (matches_each or 0) * names > MOST_MATCHES:
        raise UserError(f"with {names:,} entries, --matches-each may be at most {MOST_MATCHES // names:,}.")
    close_season(store, season)
    if not store.advance_final(
        store.season(name), Final(secrets.token_hex(16), matches_each or 0, knockout or 0)
    ):
        call_for_final(store, store.season(name), matches_each, knockout)


def advance(store: Store, season: Season, dice: Random) -> None:
    """Take the final's next step, if the last is done."""
    final = season.final
    if not final or final.over:
        return
    if final.field is None:
        uploads = store.uploads(season.name)
        if now_ms() > season.closes + _LAST_WRITE_MS and all(each.state != WAITING for each in uploads):
            store.advance_final(season, *_round_robin(season, final, entries_of(uploads), dice))
    elif not store.tasks(season.name):
        catch_up(store, season.planned_matches + _OTHER_LUCK)
        store.advance_final(season, *_next_round(SeasonResults(store, season, stage="final"), final, dice))


def _round_robin(
    season: Season, final: Final, entries: list[Upload], dice: Random
) -> tuple[Final, list[Task]]:
    final = final._replace(field=[entry.id for entry in entries])
    if len(entries) < 2:
        return final._replace(over=True), []
    bots = dice.sample([entry.id for entry in entries], len(entries))
    bots += islice(house_names([game_named(season.game).stand_in]), max(0, season.players - len(bots)))
    # At two seats, as many as let every two entries meet equally often in either seat.
    cycle = 2 * (len(bots) - 1) if season.players == 2 else season.players
    each = final.matches_each or -(-_MATCHES_EACH // cycle) * cycle
    while len(bots) * each % season.players:
        each += 1
    lineups = round_robin(len(bots), season.players, len(bots) * each // season.players)
    tasks = _tasks(season, "final", bots, list(shuffled(lineups, dice)), 0)
    return final._replace(matches_each=each), list(tasks)


def _next_round(results: SeasonResults, final: Final, dice: Random) -> tuple[Final, list[Task]]:
    season, ladder = results.season, results.ladder
    if final.rounds:
        names: list[str | None] = [winner_of(tie, final.seeds, results.entries) for tie in results.rounds[-1]]
    else:
        spelt = {entry.name.lower(): entry.name for entry in results.entries}
        seeds = [spelt[row.name.lower()] for row in ladder.leaderboard[: final.knockout]] if ladder else []
        if len(seeds) < 2:
            return final._replace(over=True), []
        final, names = final._replace(seeds=seeds), bracket(seeds)
    final = final._replace(rounds=[*final.rounds, names], over=len(names) == 1)
    ids = {entry.name: entry.id for entry in results.entries}
    matches, tasks = season.tie_matches, list[Task]()
    for at, two in enumerate(zip(names[::2], names[1::2], strict=False)):
        if len(bots := [ids[name] for name in two if name in ids]) == 2:
            bots += islice(house_names([game_named(season.game).stand_in]), season.players - 2)
            lineups = list(shuffled(round_robin(len(bots), len(bots), matches), dice))
            # As in a heap, the ties of a round of n names are numbered from n / 2.
            tasks += _tasks(season, "knockout", bots, lineups, (len(names) // 2 + at) * matches)
    return final, tasks


def bracket(seeds: Sequence[str]) -> list[str | None]:
    """The first round, two by two. The best seeds meet last, and get the byes."""
    order = [0]
    while len(order) < len(seeds):
        order = [place for seed in order for place in (seed, 2 * len(order) - 1 - seed)]
    return [seeds[place] if place < len(seeds) else None for place in order]


def _tasks(
    season: Season, stage: str, bots: Sequence[str], lineups: Sequence[Lineup], first: int
) -> Iterator[Task]:
    blocks = (block for _, block in in_blocks(lineups, BOTS_AT_ONCE))
    for positions in (
        block[at : at + _BATCH_MATCHES] for block in blocks for at in range(0, len(block), _BATCH_MATCHES)
    ):
        present = sorted({bot for position in positions for bot in lineups[position]})
        matches = [(first + at, list(map(present.index, lineups[at]))) for at in positions]
        yield new_task(season.name, stage, [bots[bot] for bot in present], matches)
