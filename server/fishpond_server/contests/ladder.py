"""`fishpond ladder`: every game and table size in turn, played into a store, a round at a time."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from random import Random
from typing import Any

import trio

from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.ruleset import Ruleset

from ..process import Log
from ..projects import Program, house_names, house_program
from ..ratings import (
    Benched,
    Outcome,
    Results,
    catch_up,
    ladders,
    luck_reminder,
    played_since,
    shares,
    surprises,
)
from ..runner import Display, Runner, open_runner
from ..store import BENCHED, OPPONENT, Store, StoreError, open_store
from ..system.signals import until_signal
from .config import LadderConfig
from .entries import enter, settle
from .forecast import Forecast
from .gauntlet import enter_gauntlet, gauntlet_tables, seated
from .likeness import plays_like
from .plan import Plan
from .schedule import GROUP, Lineup, by_quota, in_groups, share_out, shuffled, uncertainties

# Uncertainties are worked out again after this many matches, and then whenever the number has doubled.
_FIRST_ROUND = 500
_LONGEST_ROUND = 50_000
# Matches of earlier runs whose luck a run works out at its end.
_OLDER_LUCK = 5000

Round = list[tuple[int, tuple[str, ...]]]


async def run_ladder(plan: Plan, display: Display) -> Outcome:
    """Play what is left of the plan. Raises UserError if it can't begin, or if the store fails."""
    config = plan.config
    outcome = Outcome(move_ms=config.clock)
    kinds = config.kinds
    programs: list[Program] = []
    opponents: list[list[Program]] = []
    results: Results | None = None
    async with until_signal() as interruption:
        if config.against:
            programs, opponents, entered = await enter_gauntlet(config, display.say)
        else:
            programs, entered = await enter(config, display.say)
        if not (config.house or opponents) and len(programs) < config.largest_table:
            outcome.shortfall = _too_few(len(programs), config.largest_table)
            if not entered.benched:
                raise UserError(outcome.shortfall)
            kinds = []
        with open_store(config.db, create=True) as store:
            for game, _ in kinds:
                store.require_same(game)
            if plan.versions is None:
                plan.stored_before = store.count()
            elif plan.finished == len(kinds):
                display.say("Nothing is left of the latest run.")
            settle(plan, [*chain(programs, *opponents)], display.say)
            results = entered
            results.benched += [each for each in plan.benched if each not in results.benched]
            for game, players in kinds[plan.finished :]:
                rounds = _Rounds(
                    plan, store, game, players, display, seated(opponents, players) if opponents else []
                )
                try:
                    await rounds.play(
                        [bot for bot in programs if not bot.house or bot.run[0] in game.house_bots]
                    )
                except* _TooFew:
                    outcome.shortfall = rounds.shortfall
                finally:
                    rounds.account_in(results, f"in {game.name} for {players}, " if len(kinds) > 1 else "")
                plan.benched = results.benched
                plan.finished, plan.round, plan.sat, plan.decks = plan.finished + 1, [], {}, 0
                plan.save(store)
        if config.bots_folder and kinds:
            await _compare(config, [*chain(programs, *(named[:1] for named in opponents))], entered, display)
    outcome.signal = interruption.signal
    if any(os.path.exists(Log(config.logs, bot.name).path) for bot in chain(programs, *opponents)):
        outcome.logs = config.logs
    if results:
        outcome.results, results.raw = results, config.raw
        results.kinds = [(game.name, size) for game, size in kinds]
        with open_store(config.db, create=True) as store:
            if not config.raw:
                _finish_luck(store, store.count() - plan.stored_before, display)
            if config.bots_folder:
                results.rows = _rows_of_run(
                    store, results, [*chain(programs, *opponents)], plan.stored_before
                )
            outcome.ladders, results.stored = results.ladders(store), store.count()
            results.benched = _account_for(programs, outcome)
            if config.bots_folder or opponents:
                _mark(store, outcome, plan, programs, [named[0].name for named in opponents])
            outcome.ran = [program.name for program in programs if kinds]
            try:
                store.save_run(results.as_stored())
            except UserError as error:
                display.say(f"The run can't be kept for `standings --last-run`: {error}")
    return outcome


class _TooFew(Exception):
    pass


class _Rounds:
    """This run's matches of one game at one table size. With `opponents`, it is a gauntlet."""

    def __init__(
        self,
        plan: Plan,
        store: Store,
        game: Ruleset[Any],
        players: int,
        display: Display,
        opponents: Sequence[Program],
    ) -> None:
        self._plan, self._config, self._store, self._display = plan, plan.config, store, display
        self._game, self._players, self._opponents = game.name, players, opponents
        self._ruleset = game
        self._dice = Random(None if plan.seed is None else f"{plan.seed}/{game.name}/{players}")
        self._played = sum(seats[0] for seats in plan.sat.values())
        self._total = self._config.matches or 0
        self._forecast = Forecast()
        self._tables: Iterator[tuple[str, ...]] = iter(())
        self._adds_to_earlier = False
        self._runner: Runner | None = None
        self.shortfall = ""

    async def play(self, programs: Sequence[Program]) -> None:
        plan, config, bots = self._plan, self._config, [*programs, *self._opponents]
        if self._opponents and plan.seed is None:
            # A seed that nobody can guess stands in for a list of all the decks.
            plan.seed = secrets.randbits(256)
        shared = bool(self._opponents)
        rules = config.rules(
            self._ruleset, self._players, bots, anonymous=plan.anonymous, seed=plan.seed, shared_decks=shared
        )
        # The runner's thread has one connection to itself.
        with open_store(config.db, write=True) as theirs:
            untrusted = any(bot.untrusted for bot in bots)
            async with open_runner(
                rules, config.machines, self._display, theirs, untrusted=untrusted
            ) as runner:
                self._runner, runner.on_usage = runner, self._show
                await runner.enter(bots)
                if config.matches_each is None and not self._opponents:
                    self._adds_to_earlier = any((await self._standing(runner, runner.active))[1])
                left = await self._left_of_round(runner)
                while left := left or await (self._next_decks if self._opponents else self._next_round)(
                    runner
                ):
                    plan.round, plan.key, left = left, secrets.token_hex(16), []
                    await trio.to_thread.run_sync(plan.save, self._store)
                    self._forecast.expect(seats for _, seats in plan.round)
                    before = self._played, len(runner.benched)
                    await runner.play(plan.fixtures, self._count)
                    if (self._played, len(runner.benched)) == before and not runner.benched:
                        raise UserError("the server aborted every match. The lines above say why.")
                    if runner.crashes.total() == self._played > 0:
                        raise self._stop(f"{self._game} failed in every match. Try: fishpond games GAME")
        each = config.matches_each
        if extra := [
            name for name in runner.active if each and self._matches_of(name) > each and not self._opponents
        ]:
            self._display.say(f"To fill the last tables, {', '.join(extra)} played more than {each}.")

    def account_in(self, results: Results, where: str) -> None:
        if runner := self._runner:
            roles = dict.fromkeys((bot.name for bot in self._opponents), OPPONENT) | dict.fromkeys(
                runner.benched, BENCHED
            )
            by_version = {(name, bot.version): roles.get(name, "") for name, bot in runner.bots.items()}
            # If the store has failed, that is being told already.
            with suppress(StoreError):
                self._store.set_roles(self._game, self._players, by_version)
            results.benched += [
                Benched(name, runner.bots[name].version, where + why) for name, why in runner.benched.items()
            ]
            for entry in results.entries:
                entry.notes.extend(
                    note for note in runner.notes.get(entry.name, ()) if note not in entry.notes
                )

    def _stop(self, shortfall: str) -> _TooFew:
        self.shortfall = shortfall
        return _TooFew()

    def _count(self, record: Record) -> None:
        self._played += 1
        for seat, name in enumerate(record.names):
            self._plan.sat.setdefault(name, [0] * self._players)[seat] += 1
        self._forecast.add(record)
        self._show()

    def _show(self) -> None:
        total = max(self._total, self._played)
        cost = self._forecast.text(self._runner.usage) if self._runner and self._runner.usage else ""
        text = f"{self._game} for {self._players}: {self._played:,} of {total:,} matches{cost}"
        self._display.show(text, self._played, total)

    async def _left_of_round(self, runner: Runner) -> Round:
        """Of a run that was cut short. The bots' processes are new, so no deck has been met."""
        fixtures = self._plan.fixtures
        stored = await trio.to_thread.run_sync(self._store.records_among, [each.match for each in fixtures])
        left = [each for each in fixtures if each.match not in stored or not stored[each.match].was_played]
        self._total = self._played + len(fixtures) if self._config.matches_each else self._total
        for record in stored.values():
            if record.was_played:
                self._count(record)
        missing = {name for each in left for name in each.seats} - runner.bots.keys()
        await runner.enter(map(house_program, missing))
        return [(each.deck, tuple(each.seats)) for each in left]

    async def _next_round(self, runner: Runner) -> Round:
        config, players = self._config, self._players
        if len(runner.active) < players or not (tables := list(islice(self._tables, _LONGEST_ROUND))):
            if not self._to_go(runner.active) and (self._played or len(runner.active) >= players):
                return []
            await self._fill_table(runner)
            bots = runner.active
            self._dice.shuffle(bots)
            matches = self._to_go(bots)
            self._total = self._played + matches
            if self._adds_to_earlier:
                matches = min(matches, max(_FIRST_ROUND, self._played), _LONGEST_ROUND)
                lineups = self._by_weight(
                    bots, uncertainties(*await self._standing(runner, bots), players), matches
                )
            elif not self._played:
                lineups = in_groups(len(bots), players, matches, self._dice)
            elif config.matches_each:
                lineups = self._by_quota(bots, self._owed(bots))
            else:
                lineups = self._by_weight(bots, [1] * len(bots), matches)
            if self._plan.anonymous and (players == 2 or len(bots) <= GROUP):
                lineups = shuffled(lineups, self._dice)
            self._tables = (tuple([bots[bot] for bot in lineup]) for lineup in lineups)
            tables = list(islice(self._tables, _LONGEST_ROUND))
        return list(enumerate(tables, await self._first_deck(len(tables))))

    async def _next_decks(self, runner: Runner) -> Round:
        """All the entrants of a gauntlet go through the decks together."""
        plan, config, opponents = self._plan, self._config, [bot.name for bot in self._opponents]
        entrants = [name for name in runner.active if name not in opponents]
        if benched := runner.benched.keys() & opponents:
            tables = gauntlet_tables(
                [""], opponents, self._players, range(len(opponents) * self._players), None
            )
            if not any(benched.isdisjoint(seats) for _, seats in tables):
                raise self._stop(
                    "too few bots: every table of the gauntlet needs an opponent that was benched."
                )
        if not (entrants or plan.decks):
            raise self._stop("too few bots: the gauntlet has no entrant that can play. Add some with --bot.")
        if not plan.decks:
            plan.all_decks = config.matches_each or max(1, (config.matches or 0) // len(entrants))
            if not config.matches_each and (total := plan.all_decks * len(entrants)) != config.matches:
                self._display.say(f"So that all play the same decks, there are {total:,} matches.")
        each = plan.all_decks
        decks = range(plan.decks, min(each, plan.decks + max(1, _LONGEST_ROUND // max(1, len(entrants)))))
        if not (decks and entrants):
            if benched:
                self._display.say("An opponent was benched, so its matches with some entrants are missing.")
            return []
        self._total, plan.decks = self._played + (each - decks.start) * len(entrants), decks.stop
        first = await self._first_deck(len(decks)) - decks.start
        tables = gauntlet_tables(
            entrants, opponents, self._players, decks, self._dice if plan.anonymous else None
        )
        return [(first + deck, seats) for deck, seats in tables]

    async def _first_deck(self, count: int) -> int:
        """No two runs of a seed share a deck."""
        seed = self._plan.seed
        if seed is None or self._config.seed is None:
            return self._plan.decks - count
        return await trio.to_thread.run_sync(
            self._store.reserve_decks, seed, self._game, self._players, count
        )

    async def _fill_table(self, runner: Runner) -> None:
        while (missing := self._players - len(runner.active)) > 0:
            if not self._config.house or runner.benched.keys() & HOUSE_NAMES:
                raise self._stop(_too_few(len(runner.active), self._players))
            spare = house_names(self._ruleset.house_bots, runner.bots)
            await runner.enter(map(house_program, islice(spare, missing)))

    def _matches_of(self, name: str) -> int:
        return sum(self._plan.sat.get(name, ()))

    def _owed(self, bots: Sequence[str]) -> list[int]:
        return [max(0, (self._config.matches_each or 0) - self._matches_of(name)) for name in bots]

    def _to_go(self, bots: Sequence[str]) -> int:
        if self._config.matches_each is None:
            return (self._config.matches or 0) - self._played
        owed = self._owed(bots)
        return max([*owed, -(-sum(owed) // self._players)])

    def _by_weight(self, bots: Sequence[str], weights: Sequence[float], matches: int) -> Iterator[Lineup]:
        return self._by_quota(bots, share_out(weights, self._players, matches))

    def _by_quota(self, bots: Sequence[str], quotas: Sequence[int]) -> Iterator[Lineup]:
        sat = [list(self._plan.sat.get(name, [0] * self._players)) for name in bots]
        return by_quota(quotas, self._players, self._dice, sat)

    async def _standing(self, runner: Runner, bots: Sequence[str]) -> tuple[list[float], list[int]]:
        """Each bot's rating and matches in the store."""
        found = await trio.to_thread.run_sync(
            ladders, self._store, self._game, self._players, self._config.raw
        )
        rows = {(row.name.lower(), row.version): row for ladder in found for row in ladder.standings}
        theirs = [rows.get((name.lower(), runner.bots[name].version)) for name in bots]
        return [row.rating if row else 0 for row in theirs], [row.matches if row else 0 for row in theirs]


async def _compare(
    config: LadderConfig, programs: Sequence[Program], results: Results, display: Display
) -> None:
    """A bot that was benched would only fail again, at length."""
    benched, entries = {each.name for each in results.benched}, {each.name for each in results.entries}
    if entries - benched:
        able = [bot for bot in programs if bot.name not in benched]
        results.plays_like, results.not_compared = await plays_like(config, able, entries, display)
        for name in results.not_compared:
            display.say(f"{name} failed when it was put in the middle of a match, so it is not compared.")


def _mark(
    store: Store, outcome: Outcome, plan: Plan, programs: Sequence[Program], opponents: list[str]
) -> None:
    results = outcome.results
    played = played_since(store, outcome.ladders, plan.stored_before, results.raw)
    if opponents:
        due = plan.all_decks * len(results.kinds)
        results.opponents = opponents
        results.shares = list(shares(played, [bot.name for bot in programs], due))
    else:
        results.surprises = surprises(played, {entry.name for entry in results.entries})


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
    """In a long run, the server's task has done most of it. A long backlog is left to `fishpond luck`."""
    most = min(store.count_luck_due(), max(played, 0) + _OLDER_LUCK)
    catch_up(store, most, lambda done: display.show("Taking the luck out", done, most))
    if note := luck_reminder(store):
        display.say(note)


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
