"""`fishpond duel`: two bots on the same decks, until the sequential test has its answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.deck import fresh_deal, seeded_deal
from fishpond_protocol.game.record import Record

from ..launch import build, require_sandbox, resolve, with_unique_names
from ..ratings.sequential import SequentialTest
from .batch import Batch, Display, clear_logs, open_batch, until_signal
from .config import LadderConfig
from .entrant import Entrant
from .intake import house_copies
from .matchmaker import Fixture

# Who fills the other seats of a larger table.
_OTHERS = "memory"
# What a forfeit costs in margin: as much as losing every book of go-fish.
_FORFEIT_MARGIN = 13


class Duel:
    """Of `settings.bots`, which are A and B, in the first of its games and table sizes."""

    def __init__(self, config: LadderConfig, by: str, elo: float, display: Display) -> None:
        self._config = config
        self._game, self._players = config.games[0], config.players[0]
        self._display = display
        self._measure = margin_of if by == "margin" else share_beaten
        # Face to face, what A gains B loses, so a difference between them shows twice over.
        self._weight = 0.5 if self._players == 2 else 1.0
        self.test = SequentialTest(elo, normalised=by == "margin", reach=self._weight)
        programs = (
            replace(resolve(text), named=False, confinement=config.confinement) for text in config.bots
        )
        self.a, self.b = with_unique_names(programs)
        #: The signal that cut it short.
        self.signal: int | None = None
        #: By name, in the matches that count.
        self.forfeits: Counter[str] = Counter()
        # Results wait here so that pairs count in the order dealt: short matches are no fair sample.
        self._results: dict[int, Record] = {}
        self._next = 0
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
            async with open_batch(None, self._game, self._players, config, say) as batch:
                a, b, *rest = batch.enter(programs)
                batch.on_tick = lambda: self._check(batch)
                await batch.wait_for_bots()
                self._check(batch)
                with self._playing:
                    await batch.play(self._fixtures(a, b, rest), self._count)
        self.signal = interruption.signal

    def _fixtures(self, a: Entrant, b: Entrant, others: Sequence[Entrant]) -> Iterator[Fixture]:
        """Match 2n has A, and match 2n + 1 has B, in the same seat with the same deal."""
        seed, game, players = self._config.seed, self._game, self._players
        for pair in range(self._config.matches // 2):
            deal = fresh_deal(players) if seed is None else seeded_deal(seed, game, players, pair)
            seat = pair % players
            for number, (bot, rival) in enumerate(((a, b), (b, a)), 2 * pair):
                rest = others or [rival]
                yield Fixture(number, (*rest[:seat], bot, *rest[seat:]), deal)

    def _count(self, fixture: Fixture, record: Record) -> None:
        results = self._results
        results[fixture.number] = record
        while self.test.verdict == "undecided" and self._next in results and self._next + 1 in results:
            with_a, with_b = results.pop(self._next), results.pop(self._next + 1)
            seat = self._next // 2 % self._players
            self._next += 2
            if with_a.rated and with_b.rated:
                self.test.add(
                    0.5 + self._weight * (self._measure(with_a, seat) - self._measure(with_b, seat))
                )
                for played in (with_a, with_b):
                    self.forfeits.update(played.names[forfeit["seat"]] for forfeit in played.forfeits)
        if self.test.verdict != "undecided":
            self._playing.cancel()

    def _check(self, batch: Batch) -> None:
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


def share_beaten(record: Record, seat: int) -> float:
    """Of the other seats, counting a shared place as half."""
    mine = record.places[seat]
    beaten = sum((mine < place) + (mine == place) / 2 for place in record.places) - 0.5
    return beaten / (len(record.places) - 1)


def margin_of(record: Record, seat: int) -> float:
    """A seat's points over the average of the others."""
    if any(forfeit["seat"] == seat for forfeit in record.forfeits):
        return -_FORFEIT_MARGIN
    if record.reason == "forfeit":
        return _FORFEIT_MARGIN
    mine = record.scores[seat]
    return mine - (sum(record.scores) - mine) / (len(record.scores) - 1)
