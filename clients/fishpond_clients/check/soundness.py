"""Testing a game for its author's usual mistakes, by playing it at random."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from random import Random
from threading import Event, Thread
from time import monotonic
from typing import Any, NamedTuple

import trio

from fishpond_bots.kit.games import load_source
from fishpond_protocol.game.authored import MOST_MOVES, crash_of
from fishpond_protocol.game.deal import seeded_deal
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.referee import Referee
from fishpond_protocol.game.replay import steps
from fishpond_protocol.game.ruleset import Ruleset, Source
from fishpond_protocol.wording import counted
from fishpond_server.system.child import call_in_child

# For each table size: the most matches, and the seconds after which no more are begun.
_MATCHES, _SECONDS = 300, 1.5
# So many are played again, at each size.
_AGAIN = 10
# Seconds after which one move is taken to be stuck in the game's own code.
_STUCK = 5
_UNREPEATABLE = (
    "With the same deal and the same moves, a match went another way, so it could not be replayed. "
    "Take all chance from `chance`, and none from `random` or the clock. Keep nothing from one match to "
    "the next, as in a list that belongs to the class or the module. Sort a set before going through it."
)


class Finding(NamedTuple):
    title: str
    fault: str = ""


def sample_match(
    game: Ruleset[Any], players: int, number: int = 0, moved: Callable[[], None] = lambda: None
) -> Referee:
    """Played at random to its end."""
    deal, dice = seeded_deal(0, game, players, number), Random(number)
    position = game.open(players, deal.deck)
    while not position.reason:
        position.play(dice.choice(position.legal()))
        moved()
    return Referee(game, "sample", position, deal, [f"seat-{seat}" for seat in range(players)])


def record_of(referee: Referee) -> Record:
    return referee.record("", [None] * len(referee.names), [0] * len(referee.names))


def find_faults(game: Ruleset[Any]) -> Iterator[Finding]:
    """It stops at the first fault."""
    kept: list[tuple[Record, object]] = []
    for players in game.table_sizes:
        until, records = monotonic() + _SECONDS, list[Record]()
        while len(records) < _MATCHES and (monotonic() < until or len(records) < 3):
            try:
                with _interrupted_after(_STUCK) as moved:
                    referee = sample_match(game, players, len(records), moved)
            except _Stuck as stuck:
                where = crash_of(stuck).text.partition("\n")[2]
                yield Finding(
                    f"{players} players",
                    f"A match never ends. One move has taken over {_STUCK} seconds, and is at:\n{where}",
                )
                return
            records.append(record := record_of(referee))
            if fault := _fault_in(referee):
                yield Finding(f"{players} players, in random match {len(records)}", fault)
                return
            if len(records) <= _AGAIN:
                kept.append((record, _shown(referee)))
        lengths = [len(record.moves) for record in records]
        played = f"{counted(len(records), 'random match')}, of {min(lengths):,} to {max(lengths):,} moves"
        yield Finding(f"{players} players: {played}")
    # Another process has another order of sets, and none of what earlier matches left behind.
    again = trio.run(call_in_child, partial(_shown_again, game.source, [record for record, _ in kept][::-1]))
    same = again[::-1] == [shown for _, shown in kept]
    yield Finding("the same deal and moves give the same match", "" if same else _UNREPEATABLE)


def _fault_in(referee: Referee) -> str:
    position = referee.position
    if position.crash:
        return f"After {counted(len(position.moves), 'move')}: {position.crash.text}"
    if len(position.moves) < MOST_MOVES:
        return ""
    last = ", ".join(text for _, text in position.moves[-6:])
    return (
        f"A match never ends: it was stopped after {MOST_MOVES:,} moves. The last were: {last}. "
        "Set `seat` to None when it is over, and when nobody can get any further."
    )


def _shown(referee: Referee) -> object:
    return [referee.end(seat, 0) for seat in range(len(referee.names))], referee.position.moves


async def _shown_again(source: Source, records: Sequence[Record]) -> list[object]:
    game, shown = load_source(source), list[object]()
    for record in records:
        try:
            *_, position = steps(game, record)
            shown.append(_shown(Referee.of_record(game, record, position)))
        except ValueError:
            shown.append(None)
    return shown


class _Stuck(BaseException):
    """No handler of the game's or the referee's catches it."""


@contextmanager
def _interrupted_after(seconds: float) -> Iterator[Callable[[], None]]:
    """Gives a function that starts the count again."""
    alive, over, stuck = Event(), Event(), Event()

    def watch() -> None:
        while not over.wait(seconds):
            if not alive.is_set():
                stuck.set()
                return signal.raise_signal(signal.SIGINT)
            alive.clear()

    Thread(target=watch, daemon=True).start()
    try:
        yield alive.set
    except KeyboardInterrupt as interruption:
        if not stuck.is_set():
            raise
        raise _Stuck().with_traceback(interruption.__traceback__) from None
    finally:
        over.set()
