"""A season's tasks as calls for the runner's pool, and what comes of them as it is stored."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from fishpond_bots.kit.games import game_named, load_source
from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_protocol.errors import UserError
from fishpond_protocol.game.ruleset import Ruleset, Source
from fishpond_protocol.wording import plain

from ...intake import Allowance, take_in
from ...intake import Upload as File
from ...process import Tail, own_core
from ...projects import MAX_PACKED_MB, Confinement, Program, house_names, house_program, resolve_entry
from ...runner import SECONDS_AT_ONCE, Fixture, Job, News, Packed, match_id, watch_machine
from ...sandbox import require_sandbox
from ...store import Finished, Season, Task, Upload
from ...system.child import Caller
from ...system.errors import HostError
from ..schedule import against

#: The conformance test, given a built bot, a game, its clock and where to say what it finds. True is a pass.
Check = Callable[[Program, Ruleset[Any], int, Callable[[str], None]], Awaitable[bool]]

_TRIAL_MATCHES = 12
_LOG_LINES, _LONGEST_REPORT = 200, 30_000


def packed(upload: Upload, confinement: Confinement, version: str, most_mb: int = MAX_PACKED_MB) -> Packed:
    unpack = partial(_unpack, upload.file_name, most_mb)
    return Packed(upload.name, upload.digest, confinement, version, unpack=unpack, file_name=upload.file_name)


async def check_upload(bot: Packed, game: Source, move_ms: int, check: Check) -> tuple[str | None, str]:
    """Its version if it is accepted, and the answer for its author. Raises HostError."""
    async with own_core():
        check_machine = watch_machine()
        # A registry's bad moment, or another program's kill, looks like the entry's fault: hence two tries.
        for _ in range(2):
            await require_sandbox(bot.confinement.private, again=True)
            said: list[str] = []
            try:
                program = await bot.prepare(said.append)
                if await check(program, load_source(game), move_ms, said.append):
                    return program.version, _printable("\n".join(said))
                if not any("SIGKILL" in line for line in said):
                    break
            except HostError:
                raise
            except UserError as error:
                said.append(f"{bot.name} can't play: {error}")
        check_machine(News(benched={bot.name: ""}))
    return None, _printable("\n".join(said))


def job_for(
    task: Task, season: Season, uploads: Mapping[str, Upload], confinement: Confinement
) -> tuple[list[Program | Packed], Job]:
    """In the round robin the house sits in for a benched or banned entry, so the rest play as many."""
    ids, matches, game = list(task.bots), task.matches, game_named(season.game)
    if task.kind == "trial":
        ids += islice(house_names(game.house_bots), season.players - 1)
        matches = list(enumerate(against(season.players - 1, season.players, _TRIAL_MATCHES)))
    able = {id for id in ids if id in HOUSE_NAMES or (id in uploads and not uploads[id].benched)}
    bots: dict[str, Program | Packed] = {}
    fixtures = []
    for number, seats in matches:
        table = [ids[seat] for seat in seats]
        if task.kind == "final" and any(id in able and id in uploads for id in table):
            spare = house_names([game.stand_in], table)
            table = [id if id in able else next(spare) for id in table]
        elif not able.issuperset(table):
            continue
        for id in set(table) - bots.keys():
            bots[id] = (
                packed(uploads[id], confinement, uploads[id].version) if id in uploads else house_program(id)
            )
        fixtures.append(Fixture(_id_of(number, task, season), [bots[id].name for id in table]))
    return list(bots.values()), Job(fixtures, seconds=SECONDS_AT_ONCE)


def finished_of(task: Task, season: Season, uploads: Mapping[str, Upload], job: Job, news: News) -> Finished:
    """Raises HostError if a house bot failed, which no entry can cause."""
    for name in news.benched.keys() & HOUSE_NAMES:
        raise HostError(f"the house bot {name} could not play: {news.benched[name]}")
    records = [record for record in news.records if record.was_played]
    if job.fixtures and not (records or news.benched):
        raise HostError("the server aborted every match of a batch.")
    names = {id: uploads[id].name for id in task.bots if id in uploads}
    failed = {id: _printable(news.benched[name]) for id, name in names.items() if name in news.benched}
    logs = {id: Tail(news.logs[name]).text(_LOG_LINES) for id, name in names.items() if name in news.logs}
    struck = dict(news.strikes)
    strikes = {id: _printable(struck[name]) for id, name in names.items() if name in struck}
    left = {each.match for each in job.fixtures} - {record.match for record in records}
    counted = [each._replace(season=season.name, stage=task.kind) for each in records if task.kind != "trial"]
    return Finished(
        counted,
        [each for each in task.matches if _id_of(each[0], task, season) in left],
        failed,
        logs,
        strikes,
    )


def _id_of(number: int, task: Task, season: Season) -> str:
    """The store skips an id that it has, so no match of a final counts twice."""
    final = season.final
    return match_id(f"{final.key}/{task.kind}" if final and task.kind != "hosted" else task.attempt, number)


async def _unpack(
    name: str, most_mb: int, file: Path, folder: Path, confinement: Confinement
) -> tuple[Path, list[str]]:
    async with aclosing(Caller()) as reader:
        found = await take_in([File(file, name)], folder, confinement, reader, Allowance(most_mb * 2**20))
        await resolve_entry(found[0], confinement, reader)
    return found


def _printable(text: str) -> str:
    return "\n".join(map(plain, text.expandtabs(4).splitlines()))[:_LONGEST_REPORT]
