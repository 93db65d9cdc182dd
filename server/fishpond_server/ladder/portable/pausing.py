"""While one bot thinks, pausing the others on its core, so that none can use up its time."""

import os
import signal
import sys
from contextlib import suppress

import trio

from ...launch.reaper import descendants
from ..batch import Batch
from ..entrant import Entrant

# Seconds that a move must have taken before the others are paused, and between looks while they are.
_THINKING = 0.02
_PAUSED = 0.002


async def pause_others(batch: Batch) -> None:
    """Until it is cancelled. A bot is never paused while it is to move, or while a match of its goes on."""
    before = batch.open_turns()
    while sys.platform == "linux":
        await trio.sleep(_THINKING)
        turns = batch.open_turns()
        stalled = turns.keys() & before.keys()
        needed = {bot for turn, table in turns.items() for bot in (table[:1] if turn in stalled else table)}
        others = [bot for bot in batch.active if bot not in needed] if stalled else []
        pids = [pid for bot in others for pid in _processes_of(bot)]
        try:
            _send(pids, stop=True)
            while pids and _can_wait(batch.open_turns(), stalled, others):
                await trio.sleep(_PAUSED)
        finally:
            _send(pids, stop=False)
        before = batch.open_turns()


def _can_wait(
    turns: dict[tuple[str, int], list[Entrant]], stalled: set[tuple[str, int]], paused: list[Entrant]
) -> bool:
    return stalled <= turns.keys() and not any(table[0] in paused for table in turns.values())


def _processes_of(bot: Entrant) -> list[int]:
    """Not of a copy that is starting, which has a time limit of its own."""
    running = (copy.process for copy in bot.copies if copy.queued)
    return [
        pid
        for process in running
        if process and process.returncode is None
        for pid in descendants(process.pid)
    ]


def _send(pids: list[int], stop: bool) -> None:
    if sys.platform == "linux":
        for pid in pids:
            with suppress(OSError):
                os.kill(pid, signal.SIGSTOP if stop else signal.SIGCONT)
