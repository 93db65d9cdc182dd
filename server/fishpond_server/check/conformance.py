"""The conformance test: run the trials, starting the bot again after each that it fails."""

from collections import deque
from collections.abc import Callable, Sequence
from statistics import median
from typing import NamedTuple

import trio

from ..launch import Program
from .dialogue import Dialogue
from .faults import Fault, Silence
from .greeting import CREDENTIALS, Greeting
from .referee import Referee, queued
from .trace import Trace
from .trials import Trial, trials

GREETING = "connects, says hello and queues"
# Each silence costs a whole wait, so the test stops after this many.
_MOST_SILENCES = 2


class Verdict(NamedTuple):
    failed: int
    untried: list[str]
    # Seconds for each move that was timed.
    times: list[float]
    # What is no failure, but is worth knowing.
    warnings: list[str]


async def check(
    program: Program,
    games: Sequence[str],
    *,
    wait: float,
    move_ms: int,
    trace: Trace | None,
    tell: Callable[[str, Fault | None], None],
) -> Verdict:
    """Test a built bot, and `tell` each trial's title and fault as soon as it is known."""
    greeting = Greeting(program.name, wait, trace=trace, echo=trace is not None)
    referee = Referee(program.name, move_ms)
    waiting = deque(trials(games))
    first = waiting[0].title
    passed: set[str] = set()
    faults: list[Fault] = []
    untried: list[str] = []
    warnings: list[str] = []

    def succeed(title: str) -> None:
        if title not in passed:
            passed.add(title)
            tell(title, None)

    while waiting:
        trial: Trial | None = None
        try:
            async with greeting.started(program) as dialogue:
                succeed(GREETING)
                await _settle(dialogue, games[0])
                while waiting:
                    trial = waiting.popleft()
                    if trial.needs and trial.needs not in passed:
                        untried.append(trial.title)
                        continue
                    await trial.script(referee, dialogue)
                    if not referee.moves:
                        raise Fault(
                            "only `resign`", "It never moves: it gives every match up.", "A whole bot"
                        )
                    warnings = _warnings(greeting, dialogue, referee)
                    succeed(trial.title)
        except Fault as fault:
            if trial and trial.cause and fault.guess:
                fault.cause, fault.section = trial.cause, trial.section
            faults.append(fault)
            tell(trial.title if trial else GREETING, fault)
            silences = sum(isinstance(fault, Silence) for fault in faults)
            if trial is None or first not in passed or silences >= _MOST_SILENCES:
                break
    return Verdict(len(faults), untried + [trial.title for trial in waiting], referee.times, warnings)


async def _settle(dialogue: Dialogue, game: str) -> None:
    """Answer `queue`, with pauses that keep these frames apart from the first match's."""
    await trio.sleep(0.02)
    await dialogue.send(queued(dialogue, (game, 2)))
    await trio.sleep(0.02)


def _warnings(greeting: Greeting, dialogue: Dialogue, referee: Referee) -> list[str]:
    warnings, times = [], referee.times
    if not greeting.knows(dialogue):
        warnings.append(f"`fishpond ladder` and `fishpond bot` will turn it away: {CREDENTIALS}")
    if dialogue.writes_apart and times and median(times) > 0.03:
        warnings.append(
            "It writes a frame's length and body apart, which can cost 40 ms a move. "
            "Write them in one call, or set TCP_NODELAY."
        )
    if referee.unfinished:
        warnings.append(
            f"To keep the test short, {referee.unfinished} of the games' matches were not played out. "
            "`fishpond ladder` will try its late play."
        )
    return warnings
