"""Playing a plan. It runs in a process of its own: see child.py."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.deck import fresh_deal
from fishpond_protocol.game.record import Record

from ...launch import HostError, Program, require_sandbox
from ...launch.executables import head
from ...launch.output import LOG_BYTES
from ...launch.supervisor import log_path
from ..batch import open_batch
from ..config import LadderConfig
from ..matchmaker import Fixture
from .cache import drop_unused, prepare
from .host_faults import oom_kills, rule_out_host
from .own_core import own_core
from .pausing import pause_others
from .plan import Plan, Played

_LOG_BYTES = 2**14


async def play_plan(plan: Plan) -> Played:
    """Raises HostError, and then no match counts, if the machine is at fault."""
    programs, benched = [], {}
    async with own_core():
        await require_sandbox(plan.confinement)
        kills = oom_kills()
        for bot in plan.bots:
            try:
                programs.append(await prepare(bot, plan.confinement, _ignore))
            except HostError:
                raise
            except UserError as error:
                benched[bot.name] = str(error)
        with tempfile.TemporaryDirectory(prefix="fishpond-batch-") as folder:
            config = LadderConfig(
                move_ms=plan.move_ms,
                start_seconds=plan.start_seconds,
                anonymous=plan.anonymous,
                jobs=1,
                # There is no store. The logs go beside it.
                db=str(Path(folder, "none")),
                sandbox=plan.confinement.sandbox,
                memory_mb=plan.confinement.memory_mb,
            )
            records = await _play(plan, programs, config, benched)
            printed = {bot.name: head(log_path(config.logs, bot.name), LOG_BYTES) for bot in plan.bots}
        if benched or any(record.forfeits for record in records.values()):
            await rule_out_host(plan.confinement, kills)
    if plan.matches and not (records or benched):
        raise HostError("the server aborted every match of a batch.")
    drop_unused()
    return Played(records, benched, {name: data[-_LOG_BYTES:] for name, data in printed.items() if data})


async def _play(
    plan: Plan, programs: Sequence[Program], config: LadderConfig, benched: dict[str, str]
) -> dict[int, Record]:
    records: dict[int, Record] = {}
    dealt: set[int] = set()

    def note(fixture: Fixture, record: Record) -> None:
        dealt.add(fixture.number)
        if record.rated:
            records[fixture.number] = record

    def fixtures() -> Iterator[Fixture]:
        active = {entrant.name: entrant for entrant in batch.active}
        for number, seats, deal in plan.matches:
            names = [plan.bots[seat].name for seat in seats]
            if number not in dealt and all(name in active for name in names):
                table = tuple(active[name] for name in names)
                yield Fixture(number, table, deal or fresh_deal(plan.players))

    def check_host() -> None:
        for entrant in batch.entrants:
            if entrant.host_error:
                raise entrant.host_error

    async with open_batch(None, plan.game, plan.players, config, _ignore) as batch:
        batch.enter(programs)
        batch.on_tick = check_host
        await batch.wait_for_bots()
        until = trio.current_time() + plan.seconds
        async with trio.open_nursery() as nursery:
            nursery.start_soon(pause_others, batch)
            while trio.current_time() < until and any(fixtures()):
                await batch.play(fixtures(), note, until=until)
            nursery.cancel_scope.cancel()
        check_host()
        benched.update((name, reason) for name, _, reason in batch.benched)
    return records


def _ignore(text: str) -> None:
    pass
