"""`fishpond duel`: two bots on the same decks, until the sequential test has its answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.deck import fresh_deal, resalted, seeded_deal
from fishpond_protocol.game.record import Record
from fishpond_protocol.wire.codecs import Message

from ..launch import build, require_sandbox, resolve, with_unique_names
from ..ratings.paired import Luck, PairScorer
from ..ratings.worker import Worker, answer_to
from .batch import Display, clear_logs, until_signal
from .config import LadderConfig
from .entrant import Entrant
from .intake import house_copies
from .matchmaker import Fixture
from .portable.cluster_batch import AnyBatch, open_any_batch

# Who fills the other seats of a larger table.
_OTHERS = "memory"
# The most pairs whose luck is asked for at once.
_PAIRS_AT_ONCE = 200
_COUNT_EVERY = 0.05


class Duel:
    """Of `settings.bots`, which are A and B, in the first of its games and table sizes."""

    def __init__(self, config: LadderConfig, by: str, elo: float, display: Display) -> None:
        self._config = config
        self._game, self._players = config.games[0], config.players[0]
        self._display = display
        self._scorer = PairScorer(self._players, by)
        self.test = self._scorer.new_test(elo)
        programs = (replace(resolve(text, None, config.confinement), named=False) for text in config.bots)
        self.a, self.b = with_unique_names(programs)
        #: The signal that cut it short.
        self.signal: int | None = None
        #: By name, in the matches that count.
        self.forfeits: Counter[str] = Counter()
        # Results wait here so that pairs count in the order dealt: short matches are no fair sample.
        self._results: dict[int, Record] = {}
        self._next = 0
        # Pairs that are over and not yet counted, each with the seat of A and B.
        self._finished: list[tuple[Record, Record, int]] = []
        self._all_played = False
        self._playing = trio.CancelScope()

    async def play(self) -> None:
        """Raises UserError if a bot can't be built, or is benched."""
        config, say = self._config, self._display.say
        others = islice(house_copies([self.a.name, self.b.name], [_OTHERS]), self._players - 1)
        programs = [self.a, self.b, *(others if self._players > 2 else ())]
        clear_logs(config.logs, programs)
        async with until_signal() as interruption:
            await require_sandbox(config.confinement)
            for program in programs:
                await build(program, config.secrets, say)
            async with open_any_batch(None, self._game, self._players, config, say) as batch:
                a, b, *rest = batch.enter(programs)
                batch.on_tick = lambda: self._check(batch)
                await batch.wait_for_bots()
                self._check(batch)
                with self._playing, closing(Worker("the luck")) as worker:
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(self._count_pairs, worker)
                        await batch.play(self._fixtures(a, b, rest), self._note)
                        self._all_played = True
        self.signal = interruption.signal

    def _fixtures(self, a: Entrant, b: Entrant, others: Sequence[Entrant]) -> Iterator[Fixture]:
        """Match 2n has A, and match 2n + 1 has B, in the same seat with the same deal."""
        seed, game, players = self._config.seed, self._game, self._players
        for pair in range(self._config.matches // 2):
            deal = fresh_deal(players) if seed is None else seeded_deal(seed, game, players, pair)
            seat = pair % players
            for number, (bot, rival) in enumerate(((a, b), (b, a)), 2 * pair):
                rest = others or [rival]
                yield Fixture(number, (*rest[:seat], bot, *rest[seat:]), resalted(deal))

    def _note(self, fixture: Fixture, record: Record) -> None:
        results = self._results
        results[fixture.number] = record
        while self._next in results and self._next + 1 in results:
            with_a, with_b = results.pop(self._next), results.pop(self._next + 1)
            if with_a.rated and with_b.rated:
                self._finished.append((with_a, with_b, self._next // 2 % self._players))
            self._next += 2

    async def _count_pairs(self, worker: Worker) -> None:
        while self._finished or not self._all_played:
            await trio.sleep(0 if len(self._finished) > _PAIRS_AT_ONCE else _COUNT_EVERY)
            pairs, self._finished = self._finished[:_PAIRS_AT_ONCE], self._finished[_PAIRS_AT_ONCE:]
            lucks = iter(await self._luck_of(pairs, worker))
            for with_a, with_b, seat in pairs:
                self.test.add(self._scorer.score(seat, (with_a, next(lucks)), (with_b, next(lucks))))
                for played in (with_a, with_b):
                    self.forfeits.update(played.names[forfeit["seat"]] for forfeit in played.forfeits)
                if self.test.verdict != "undecided":
                    self._playing.cancel()
                    return

    async def _luck_of(self, pairs: Sequence[tuple[Record, Record, int]], worker: Worker) -> Sequence[Luck]:
        """For each match, that of the seat of A or B."""
        if self._config.raw or not pairs:
            return [(0, 0)] * 2 * len(pairs)
        question = {
            "for": "seat luck",
            "records": [record for *records, _ in pairs for record in records],
            "seats": [seat for *records, seat in pairs for _ in records],
        }
        try:
            answer: Message = await answer_to(partial(worker.ask, question))
        except OSError as error:
            raise UserError(f"the process that takes the luck out failed ({error}). Try --raw.") from None
        lucks: Sequence[Luck] = answer["luck"]
        return lucks

    def _check(self, batch: AnyBatch) -> None:
        test = self.test
        if benched := batch.benched:
            raise UserError(f"no verdict, because {benched[0].name} was benched: {benched[0].reason}")
        if test.pairs:
            elo, low, high = test.estimate()
            text = f"{2 * test.pairs:,} matches: {elo:+.0f} Elo ({low:+.0f} to {high:+.0f})"
            total = min(self._config.matches // 2, test.pairs + test.pairs_to_go())
            self._display.show(text, test.pairs, total)
        else:
            self._display.show(f"Waiting for {', '.join(batch.starting) or 'the first results'}", 0, 1)
