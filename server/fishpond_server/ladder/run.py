"""`fishpond ladder`: every game and table size in turn, played into a store."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice, product
from pathlib import Path
from random import Random

import trio

from fishpond_bots.house import HOUSE_NAMES
from fishpond_protocol.errors import UserError
from fishpond_protocol.game.deck import fresh_deal, seeded_deal
from fishpond_protocol.game.record import Record

from ..launch import Program, require_sandbox
from ..launch.supervisor import log_path
from ..ratings.luck import catch_up
from ..ratings.standings import Ladder, ladders, luck_reminder
from ..store import Store, open_store
from .batch import Display, clear_logs, show_matches, until_signal
from .config import LadderConfig
from .entrant import Entrant
from .gauntlet import Gauntlet, enter_gauntlet
from .intake import enter, house_copies
from .matchmaker import Fixture
from .portable.cluster_batch import AnyBatch, open_any_batch
from .results import Benched, Results
from .schedule import Lineup, by_quota, round_robin, share_out, shuffled, uncertainties

# Uncertainties are worked out again after this many matches, and then whenever the number has doubled.
_FIRST_ROUND = 500
# Matches of earlier runs whose luck a run works out at its end.
_OLDER_LUCK = 5000


@dataclass
class Outcome:
    # Where the bots' output is, if they printed any.
    logs: Path | None = None
    ladders: list[Ladder] = field(default_factory=list)
    results: Results = field(default_factory=Results)
    # The bots that were started, and so have a log of this run or none.
    ran: list[str] = field(default_factory=list)
    # Why it ended early: a signal, or a message.
    signal: int | None = None
    shortfall: str | None = None


async def run_ladder(config: LadderConfig, display: Display) -> Outcome:
    """Raises UserError if it can't begin, or if the store fails."""
    outcome = Outcome()
    logs = config.logs
    kinds = list(product(config.games, config.players))
    programs: list[Program] = []
    opponents: list[list[Program]] = []
    results: Results | None = None
    stored_before = 0
    async with until_signal() as interruption:
        await require_sandbox(config.confinement)
        if config.bots_folder and not config.sandbox:
            display.say("Warning: without --sandbox, every entry can read and change all that you can.")
        if config.against:
            programs, opponents, results = await enter_gauntlet(config, display.say)
        else:
            programs, results = await enter(config, display.say)
        if not (config.house or opponents) and len(programs) < max(config.players):
            outcome.shortfall = _too_few(len(programs), max(config.players))
            if not results.benched:
                raise UserError(outcome.shortfall)
            kinds = []
        clear_logs(logs, chain(programs, *opponents))
        with open_store(config.db, create=True) as store:
            stored_before = store.count()
        for game, players in kinds:
            # The server's thread has one connection to itself.
            with open_store(config.db, create=True) as store, open_store(config.db, write=True) as ours:
                async with open_any_batch(store, game, players, config, display.say) as batch:
                    try:
                        if opponents:
                            gauntlet = Gauntlet(batch, ours, game, players, config, display, opponents)
                            outcome.shortfall = await gauntlet.play(programs) or outcome.shortfall
                        else:
                            await _Stage(batch, ours, game, players, config, display).play(programs)
                    except _TooFew as error:
                        outcome.shortfall = str(error)
                    finally:
                        where = f"in {game} for {players}, " if len(kinds) > 1 else ""
                        results.benched += [b._replace(reason=where + b.reason) for b in batch.benched]
    outcome.signal = interruption.signal
    if any(os.path.exists(log_path(logs, program.name)) for program in chain(programs, *opponents)):
        outcome.logs = logs
    if results:
        outcome.results, results.kinds, results.raw = results, kinds, config.raw
        with open_store(config.db, create=True) as store:
            if not config.raw:
                _finish_luck(store, store.count() - stored_before, display)
            if config.bots_folder:
                results.rows = _rows_of_run(store, results, [*chain(programs, *opponents)], stored_before)
            outcome.ladders, results.stored = results.ladders(store), store.count()
            results.benched = _account_for(programs, outcome)
            outcome.ran = [program.name for program in programs if kinds]
            try:
                store.save_run(results.as_stored())
            except UserError as error:
                display.say(f"The run can't be kept for `standings --last-run`: {error}")
    return outcome


def _rows_of_run(
    store: Store, results: Results, programs: Sequence[Program], stored_before: int
) -> list[tuple[str, int, str, str | None]]:
    """Those who took part, as they are now. A bot that no longer starts has no rank from earlier runs."""
    present = {(program.name.lower(), program.version) for program in programs}
    benched = {each.name.lower() for each in results.benched}
    rows = []
    for kind in results.kinds:
        for bot in store.rated_bots(*kind):
            name, played = bot.name.lower(), bot.last_rated[1] > stored_before
            took_part = (name, bot.version) in present or (played and name in HOUSE_NAMES)
            if took_part and (played or name not in benched):
                rows.append((*kind, name, bot.version))
    return rows


def _finish_luck(store: Store, played: int, display: Display) -> None:
    """The server's task has done most of it. A long backlog is left to `fishpond luck`."""
    most = min(store.count_luck_due(), max(played, 0) + _OLDER_LUCK)
    catch_up(store, most, lambda done: display.show("Taking the luck out", done, most))
    if note := luck_reminder(store):
        display.say(note)


class _TooFew(Exception):
    pass


class _Stage:
    """This run's matches of one game at one table size."""

    def __init__(
        self, batch: AnyBatch, store: Store, game: str, players: int, config: LadderConfig, display: Display
    ) -> None:
        self._batch = batch
        self._store = store
        self._game = game
        self._players = players
        self._config = config
        self._display = display
        self._dice = Random(None if config.seed is None else f"{config.seed}/{game}/{players}")
        self._played = 0
        self._total = config.matches
        self._sat: Counter[tuple[Entrant, int]] = Counter()

    async def play(self, programs: Sequence[Program]) -> None:
        batch, config = self._batch, self._config
        batch.enter(programs)
        await self._fill_table()
        adds_to_earlier = config.matches_each is None and any((await self._standing(batch.active))[1])
        while self._to_go():
            await self._fill_table()
            bots = batch.active
            self._dice.shuffle(bots)
            matches = self._to_go()
            self._total = self._played + matches
            if adds_to_earlier:
                matches = min(matches, max(_FIRST_ROUND, self._played))
                weights = uncertainties(*await self._standing(bots), self._players)
                lineups = self._by_quota(bots, share_out(weights, self._players, matches))
            elif not self._played:
                lineups = round_robin(len(bots), self._players, matches)
            elif config.matches_each:
                lineups = self._by_quota(bots, self._owed(bots))
            else:
                lineups = self._by_quota(bots, share_out([1] * len(bots), self._players, matches))
            if config.anonymous:
                lineups = shuffled(lineups, self._dice)
            before = self._played, len(batch.benched)
            batch.on_tick = self._show_matches
            await batch.play(await self._fixtures(bots, lineups, matches), self._count)
            if (self._played, len(batch.benched)) == before:
                raise UserError("the server aborted every match. The lines above say why.")
        self._tell_of_extra_matches()

    async def _fill_table(self) -> None:
        batch = self._batch
        batch.on_tick = lambda: batch.show_starting(self._display)
        while True:
            missing = self._players - len(batch.active)
            if missing > 0:
                if not self._config.house or any(e.fault for e in batch.entrants if e.program.house):
                    raise _TooFew(_too_few(len(batch.active), self._players))
                batch.enter(list(islice(house_copies([e.name for e in batch.entrants]), missing)))
            await batch.wait_for_bots()
            if len(batch.active) >= self._players:
                return

    def _to_go(self) -> int:
        if self._config.matches_each is None:
            return self._config.matches - self._played
        owed = self._owed(self._batch.active)
        return max([*owed, -(-sum(owed) // self._players)])

    def _owed(self, bots: Sequence[Entrant]) -> list[int]:
        return [max(0, (self._config.matches_each or 0) - sum(self._seats_of(bot))) for bot in bots]

    def _seats_of(self, bot: Entrant) -> list[int]:
        return [self._sat[bot, seat] for seat in range(self._players)]

    def _by_quota(self, bots: Sequence[Entrant], quotas: Sequence[int]) -> Iterator[Lineup]:
        return by_quota(quotas, self._players, self._dice, [self._seats_of(bot) for bot in bots])

    async def _standing(self, bots: Sequence[Entrant]) -> tuple[list[float], list[int]]:
        """Each bot's rating and matches in the store."""
        found = await trio.to_thread.run_sync(
            ladders, self._store, self._game, self._players, self._config.raw
        )
        rows = {(row.name.lower(), row.version): row for ladder in found for row in ladder.standings}
        theirs = [rows.get((bot.name.lower(), bot.program.version)) for bot in bots]
        return [row.rating if row else 0 for row in theirs], [row.matches if row else 0 for row in theirs]

    async def _fixtures(
        self, bots: Sequence[Entrant], lineups: Iterator[Lineup], matches: int
    ) -> Iterator[Fixture]:
        seed, game, players = self._config.seed, self._game, self._players
        first = 0
        if seed is not None:
            first = await trio.to_thread.run_sync(self._store.reserve_decks, seed, game, players, matches)
        return (
            Fixture(
                index,
                tuple([bots[bot] for bot in lineup]),
                fresh_deal(players) if seed is None else seeded_deal(seed, game, players, index),
            )
            for index, lineup in zip(count(first), lineups)
        )

    def _count(self, fixture: Fixture, record: Record) -> None:
        if record.rated:
            self._played += 1
            for seat, bot in enumerate(fixture.seats):
                self._sat[bot, seat] += 1

    def _tell_of_extra_matches(self) -> None:
        each = self._config.matches_each
        if extra := [bot.name for bot in self._batch.active if each and sum(self._seats_of(bot)) > each]:
            self._display.say(f"To fill the last tables, {', '.join(extra)} played more than {each}.")

    def _show_matches(self) -> None:
        show_matches(self._display, self._game, self._players, self._played, self._total)


def _too_few(bots: int, players: int) -> str:
    return (
        f"too few bots: a table of {players} needs {players}, and {bots} can play. "
        "Add some with --bot, lower --players, or let the house bots in."
    )


def _account_for(programs: Sequence[Program], outcome: Outcome) -> list[Benched]:
    """One entry for each bot that was benched, or that has no rank for another reason."""
    benched: dict[str, Benched] = {}
    for entry in outcome.results.benched:
        earlier = benched.get(entry.name)
        more = earlier and f"{earlier.reason}\nAlso {entry.reason.splitlines()[0]}"
        benched[entry.name] = entry._replace(reason=more or entry.reason)
    ranked = {(row.name.lower(), row.version) for ladder in outcome.ladders for row in ladder.standings}
    for program in programs:
        if (program.name.lower(), program.version) not in ranked:
            unplayed = Benched(program.name, program.version, "the run ended before it had played a match.")
            benched.setdefault(program.name, unplayed)
    return list(benched.values())
