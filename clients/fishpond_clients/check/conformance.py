"""The conformance test: run the trials, starting the bot again after each that it fails."""

from collections import deque
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any, NamedTuple

import trio

from fishpond_protocol.game.ruleset import Ruleset
from fishpond_server.projects import Program, notes_of

from .dialogue import Dialogue
from .faults import Fault, Silence
from .handshake import CREDENTIALS, Handshake
from .match_runner import MatchRunner, queued
from .trace import Trace
from .trials import Trial, trials

HANDSHAKE = "connects, says hello and queues"
# Each silence costs a whole wait, so the test stops after this many.
_MOST_SILENCES = 2


class Report(NamedTuple):
    failed: int
    untried: list[str]
    # Seconds for each move that was timed.
    times: list[float]
    # What is no failure, but is worth knowing.
    warnings: list[str]


async def check(
    program: Program,
    games: Sequence[Ruleset[Any]],
    *,
    wait: float,
    move_ms: int,
    trace: Trace | None,
    tell: Callable[[str, Fault | None], None],
) -> Report:
    """Test a built bot, and `tell` each trial's title and fault as soon as it is known."""
    handshake = Handshake(program.name, wait, trace=trace, echo=trace is not None)
    runner = MatchRunner(program.name, move_ms)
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
            async with handshake.started(program) as dialogue:
                succeed(HANDSHAKE)
                await _answer_queue(dialogue, games[0])
                while waiting:
                    trial = waiting.popleft()
                    if trial.needs and trial.needs not in passed:
                        untried.append(trial.title)
                        continue
                    await trial.script(runner, dialogue)
                    if not runner.moves:
                        raise Fault(
                            "only `resign`", "It never moves: it gives every match up.", "A whole bot"
                        )
                    warnings = _warnings(handshake, dialogue, runner)
                    succeed(trial.title)
        except Fault as fault:
            if trial and trial.cause and fault.guess:
                fault.cause, fault.section = trial.cause, trial.section
            faults.append(fault)
            tell(trial.title if trial else HANDSHAKE, fault)
            silences = sum(isinstance(fault, Silence) for fault in faults)
            if trial is None or first not in passed or silences >= _MOST_SILENCES:
                break
    return Report(len(faults), untried + [trial.title for trial in waiting], runner.times, warnings)


async def _answer_queue(dialogue: Dialogue, game: Ruleset[Any]) -> None:
    """Answer `queue`, with pauses that keep these frames apart from the first match's."""
    await trio.sleep(0.02)
    await dialogue.send(queued(dialogue, (game.name, game.table_sizes[0])))
    await trio.sleep(0.02)


def _warnings(handshake: Handshake, dialogue: Dialogue, runner: MatchRunner) -> list[str]:
    warnings, times = [], runner.times
    if not handshake.knows(dialogue):
        warnings.append(f"`fishpond ladder` and `fishpond bot` will turn it away: {CREDENTIALS}")
    if dialogue.writes_apart and times and median(times) > 0.03:
        warnings.append(
            "It writes a frame's length and body apart, which can cost 40 ms a move. "
            "Write them in one call, or set TCP_NODELAY."
        )
    warnings += notes_of(dialogue.process)
    if runner.unfinished:
        warnings.append(
            f"To keep the test short, {runner.unfinished} of the games' matches were not played out. "
            "`fishpond ladder` will try its late play."
        )
    return warnings
