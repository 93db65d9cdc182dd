"""`fishpond ladder --against`: every entrant plays the same decks, in the same seats, against the same bots.

`end` shows the deck, so no process may get a deck twice. An entrant plays each deck in one seat only, and
has processes of the opponents to itself: one for each seat, started for it and ended after it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from secrets import randbits

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.deck import resalted, seeded_deal
from fishpond_protocol.game.record import Record

from ..launch import Program, build, resolve, with_unique_names
from ..launch.program import free_name
from ..store import Store
from .batch import Display, Say, show_matches
from .config import LadderConfig
from .entrant import Entrant
from .intake import enter
from .matchmaker import Fixture
from .portable.cluster_batch import AnyBatch
from .results import Results
from .schedule import Lineup, against, shuffled

MAX_OPPONENTS = 32


async def enter_gauntlet(
    config: LadderConfig, say: Say
) -> tuple[list[Program], list[list[Program]], Results]:
    """As `enter`, and between its two results, each opponent under a name for each seat that it may need."""
    if len(config.against) > MAX_OPPONENTS:
        raise UserError(f"a gauntlet takes at most {MAX_OPPONENTS} opponents, not {len(config.against):,}.")
    opponents = with_unique_names(
        resolve(text, config.against_base, config.confinement) for text in config.against
    )
    has_entrants = bool(config.bots or config.bots_folder)
    if not (has_entrants or config.house):
        raise UserError("the gauntlet has no entrants. Add some with --bot or --bots, or let the house in.")
    for opponent in opponents:
        await build(opponent, config.secrets, say)
    entrants, results = await enter(replace(config, house=not has_entrants), say)
    if not has_entrants:
        entrants = [bot for bot in entrants if all(bot.name != other.name for other in opponents)]

    taken = {bot.name.lower() for bot in entrants} | {bot.name.lower() for bot in results.benched}
    clashing = [opponent for opponent in opponents if opponent.name.lower() in taken]
    taken |= {opponent.name.lower() for opponent in opponents}
    named = []
    for opponent in opponents:
        names = [] if opponent in clashing else [opponent.name]
        while len(names) < _seats_each(len(opponents), max(config.players)):
            names.append(free_name(opponent.name, taken))
        if opponent in clashing:
            say(f"An entrant is called {opponent.name}, so the opponent of that name plays as {names[0]}.")
        named.append([replace(opponent, name=name) for name in names])
    return entrants, named, results


class Gauntlet:
    """Its matches of one game at one table size. `--jobs` entrants play at a time."""

    def __init__(
        self,
        batch: AnyBatch,
        store: Store,
        game: str,
        players: int,
        config: LadderConfig,
        display: Display,
        opponents: Sequence[Sequence[Program]],
    ) -> None:
        self._batch = batch
        self._store = store
        self._game = game
        self._players = players
        self._config = config
        self._display = display
        # The opponents take turns in this list, so that each gets as many seats as any other.
        seats = range(_seats_each(len(opponents), players))
        self._opponents = [named[seat] for seat in seats for named in opponents]
        self._first_names = {seat.name: named[0].name for named in opponents for seat in named}
        # The first names of the opponents that have been benched, for any entrant.
        self._benched: set[str] = set()
        # A seed that nobody can guess stands in for a list of all the decks.
        self._seed = randbits(256) if config.seed is None else config.seed
        self._first_deck = self._decks = 0
        self._played = self._total = 0

    async def play(self, programs: Sequence[Program]) -> str | None:
        """Returns why it fell short, if it did."""
        batch, config, game, players = self._batch, self._config, self._game, self._players
        batch.enter(programs)
        batch.on_tick = lambda: batch.show_starting(self._display)
        await batch.wait_for_bots()
        entrants = batch.active
        if not entrants:
            return "too few bots: the gauntlet has no entrant that can play. Add some with --bot."
        self._decks = config.matches_each or max(1, config.matches // len(entrants))
        self._total = self._decks * len(entrants)
        if config.matches_each is None and self._total != config.matches:
            self._display.say(f"So that all play the same decks, there are {self._total:,} matches.")
        if config.seed is not None:
            self._first_deck = await trio.to_thread.run_sync(
                self._store.reserve_decks, config.seed, game, players, self._decks
            )
        batch.on_tick = lambda: show_matches(self._display, game, players, self._played, self._total)
        waiting = iter(entrants)

        async def play_next_entrants() -> None:
            for entrant in waiting:
                await self._play_entrant(entrant)

        async with trio.open_nursery() as nursery:
            # A cluster takes as much as it has room for.
            for _ in range(len(entrants) if config.cluster else min(config.jobs, len(entrants))):
                nursery.start_soon(play_next_entrants)
        if not self._can_play():
            return "too few bots: every table of the gauntlet needs an opponent that was benched."
        if self._benched:
            self._display.say("An opponent was benched, so the entrants have not all played the same decks.")
        return None

    async def _play_entrant(self, entrant: Entrant) -> None:
        batch = self._batch
        dealt: set[int] = set()

        def count(fixture: Fixture, record: Record) -> None:
            # Not even an aborted match is dealt again: its `end` has shown the deck.
            dealt.add(fixture.number)
            self._played += record.rated

        needed = not entrant.fault and self._can_play()
        opponents = batch.enter([bot for bot in self._opponents if needed and self._may_play(bot)])
        bots = [entrant, *opponents]
        await batch.wait_for_bots(bots)
        while True:
            self._benched.update(self._first_names[bot.name] for bot in opponents if bot.fault)
            if entrant.fault or not any(self._fixtures(bots, dealt)):
                break
            await batch.play(self._fixtures(bots, dealt), count, bots)
        self._total -= self._decks - len(dealt)
        await batch.dismiss(bots)

    def _fixtures(self, bots: Sequence[Entrant], dealt: set[int]) -> Iterator[Fixture]:
        """Those that the first of `bots` has still to play against the others."""
        by_name = {bot.name: bot for bot in bots}
        order = [bots[0].program, *self._opponents]
        for number, lineup in enumerate(self._lineups(), self._first_deck):
            table = [order[bot] for bot in lineup]
            if number not in dealt and all(map(self._may_play, table)):
                deal = resalted(seeded_deal(self._seed, self._game, self._players, number))
                yield Fixture(number, tuple([by_name[bot.name] for bot in table]), deal)

    def _lineups(self) -> Iterator[Lineup]:
        """The same every time."""
        lineups = against(len(self._opponents), self._players, self._decks)
        if self._config.anonymous:
            return shuffled(lineups, Random(f"{self._seed}/{self._game}/{self._players}/{self._first_deck}"))
        return lineups

    def _may_play(self, bot: Program) -> bool:
        return self._first_names.get(bot.name) not in self._benched

    def _can_play(self) -> bool:
        """Whether any table is left that has no benched opponent."""
        opponents = self._opponents
        lineups = against(len(opponents), self._players, min(self._decks, len(opponents) * self._players))
        return any(all(self._may_play(opponents[bot - 1]) for bot in lineup if bot) for lineup in lineups)


def _seats_each(opponents: int, players: int) -> int:
    return -(-(players - 1) // opponents)
