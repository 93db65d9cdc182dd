"""`fishpond duel`: two bots on the same decks, until the sequential test has its answer."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from itertools import islice

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Record

from ..projects import house_names, house_program, resolve, with_unique_names
from ..ratings import Luck, PairScorer, catch_up, seat_luck
from ..runner import Display, Fixture, Runner, match_id, open_runner
from ..store import open_store
from ..system.child import Caller
from ..system.signals import until_signal
from .entries import build_all, require_able, settle
from .forecast import Forecast
from .plan import Plan

# The most pairs whose luck is asked for at once, and that are dealt at once.
_PAIRS_AT_ONCE, _DEALT_AT_ONCE = 200, 2500
_COUNT_EVERY = 0.05
# Pairs in a row from the first in which the game crashes, before the duel gives up.
_MOST_CRASHES = 50

_Pair = tuple[Record, Record, int]


class Duel:
    """Of the plan's two bots, A and B, in the first of its games and table sizes.

    Match 2n has A, and match 2n + 1 has B, in the same seat with deck n.
    """

    def __init__(self, plan: Plan, display: Display, *, extend: bool = False) -> None:
        """With `extend`, a duel that has used up its matches gets as many again."""
        self._extend = extend
        self._plan, self._display, config = plan, display, plan.config
        self._game, self._players = config.kinds[0]
        least, most = self._game.score_range or (0, 0)
        if plan.by == "margin" and least == most:
            raise UserError(f"--by margin needs the game's `score_range`, and {self._game.name} has none.")
        self._scorer = PairScorer(self._players, plan.by, most - least)
        self.test = self._scorer.new_test(plan.elo)
        programs = (
            replace(resolve(text, config.base, config.confinement), named=False) for text in config.bots
        )
        self.a, self.b = with_unique_names(programs)
        require_able([self.a, self.b], config)
        #: The signal that cut it short.
        self.signal: int | None = None
        #: By name, in the matches that count.
        self.forfeits: Counter[str] = Counter()
        # By id. Results wait here so that pairs count in the order dealt: short matches are no fair sample.
        self._results: dict[str, Record] = {}
        self._counted = 0

    async def play(self) -> None:
        """What is left of it. Raises UserError if a bot can't be built, or is benched."""
        plan, config, say = self._plan, self._plan.config, self._display.say
        async with until_signal() as interruption, aclosing(Caller()) as luck:
            self.a, self.b = a, b = await build_all([self.a, self.b], say)
            say(f"{a.name} (version {a.version}) against {b.name} (version {b.version})")
            if a.version == b.version and not (a.house or b.house):
                say("Their versions are the same. Is your edit unsaved, or already committed?")
            is_new = plan.versions is None
            settle(plan, [a, b], say)
            matches = plan.config.matches or 0
            plan.decks = matches // 2 if is_new else plan.decks
            plan.seed = secrets.randbits(256) if plan.seed is None else plan.seed
            with open_store(config.db, create=True) as store:
                if not is_new:
                    ids = [match_id(plan.key, number) for number in range(plan.all_decks * 2)]
                    self._results = await trio.to_thread.run_sync(store.records_among, ids)
                    while await self._count_pairs(luck):
                        pass
                if self.test.verdict == "undecided":
                    plan.decks += matches // 2 * (self._extend and self._counted == plan.decks)
                    plan.all_decks = max(plan.all_decks, plan.decks)
                    plan.save(store)
                    how = {"anonymous": plan.anonymous, "seed": plan.seed, "shared_decks": True}
                    rules = config.rules(self._game, self._players, [a, b], **how)
                    untrusted = a.untrusted or b.untrusted
                    async with open_runner(
                        rules, config.machines, self._display, store, untrusted=untrusted, rated=False
                    ) as runner:
                        await self._play_with(runner, luck)
                    # They are not rated. This keeps them from being counted as waiting for their luck.
                    catch_up(store, 2 * self._counted + len(self._results))
        self.signal = interruption.signal

    async def _play_with(self, runner: Runner, luck: Caller) -> None:
        taken = [self.a.name, self.b.name]
        others = list(
            islice(house_names([self._game.stand_in], taken), self._players - 1 if self._players > 2 else 0)
        )
        await runner.enter([self.a, self.b, *map(house_program, others)])
        fixtures, test = self._fixtures(others), self.test

        forecast = Forecast()

        def show() -> None:
            elo, low, high = test.running_estimate()
            text = f"{2 * test.pairs:,} matches: {elo:+.0f} Elo ({low:+.0f} to {high:+.0f})"
            total = min(self._plan.decks, test.pairs + test.pairs_to_go())
            if runner.usage:
                forecast.expect([taken] * (2 * (total - test.pairs) - len(self._results)))
                text += forecast.text(runner.usage)
            self._display.show(text, test.pairs, total)

        def keep(record: Record) -> None:
            self._results[record.match] = record
            forecast.add(record)

        runner.on_usage = show

        async def play_all() -> None:
            while not runner.benched and (some := list(islice(fixtures, 2 * _DEALT_AT_ONCE))):
                await runner.play(some, keep)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(play_all)
            while test.verdict == "undecided" and not runner.benched:
                if not test.pairs and self._counted >= _MOST_CRASHES:
                    raise UserError(f"{self._game.name} failed in every pair. Try: fishpond games GAME")
                playing = bool(nursery.child_tasks)
                if await self._count_pairs(luck):
                    show()
                elif not playing:
                    break
                else:
                    await trio.sleep(_COUNT_EVERY)
            nursery.cancel_scope.cancel()
        for name, reason in runner.benched.items() if test.verdict == "undecided" else ():
            raise UserError(f"no verdict, because {name} was benched: {reason}")

    def _fixtures(self, others: Sequence[str]) -> Iterator[Fixture]:
        """Those that are not played, the gaps first."""
        played, sides = set(self._results), ((self.a.name, self.b.name), (self.b.name, self.a.name))
        for pair in range(self._counted, self._plan.decks):
            seat = pair % self._players
            for number, (bot, rival) in enumerate(sides, 2 * pair):
                rest = others or [rival]
                if (match := match_id(self._plan.key, number)) not in played:
                    yield Fixture(match, (*rest[:seat], bot, *rest[seat:]), pair)

    async def _count_pairs(self, luck: Caller) -> bool:
        """Some of the next pairs that are over, until there is a verdict. False if there were none."""
        pairs: list[_Pair] = []
        for pair in range(self._counted, self._counted + _PAIRS_AT_ONCE * (self.test.verdict == "undecided")):
            with_a, with_b = (self._results.get(match_id(self._plan.key, 2 * pair + side)) for side in (0, 1))
            if not (with_a and with_b):
                break
            pairs.append((with_a, with_b, pair % self._players))
        lucks = iter(await self._luck_of(pairs, luck))
        for with_a, with_b, seat in pairs:
            if self.test.verdict == "undecided":
                self._counted += 1
                both = (with_a, next(lucks)), (with_b, next(lucks))
                if with_a.crash is None and with_b.crash is None:
                    self.test.add(self._scorer.score(seat, *both))
                for played in (with_a, with_b):
                    del self._results[played.match]
                    self.forfeits.update(played.names[forfeit["seat"]] for forfeit in played.forfeits)
        return bool(pairs)

    async def _luck_of(self, pairs: Sequence[_Pair], luck: Caller) -> Sequence[Luck]:
        """For each match, that of the seat of A or B. It is worked out in a child, to hold up no move."""
        if self._plan.config.raw or self._game.source.digest or not pairs:
            return [(0, 0)] * 2 * len(pairs)
        records, seats = zip(*((record, pair[2]) for pair in pairs for record in pair[:2]), strict=True)
        try:
            return await luck.call(partial(trio.to_thread.run_sync, seat_luck, records, seats))
        except UserError as error:
            raise UserError(f"the luck can't be taken out: {error}. Try --raw.") from None
