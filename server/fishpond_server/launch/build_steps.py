"""One step of making a bot ready: the time that it may take, and the error that tells how it failed."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain

from .command import Process
from .output import Tail

BUILD_SECONDS = 900


class Step:
    def __init__(self) -> None:
        #: For the command's output.
        self.output = Tail()
        self.sinks = [self.output.write]
        self.failure: str | None = f"did not finish in {BUILD_SECONDS // 60} minutes"

    async def succeeded(self, process: Process) -> bool:
        self.failure = process.ending if await process.wait() or process.breach else None
        return self.failure is None


@contextmanager
def build_step(what: str, words: Sequence[str], advice: str = "") -> Iterator[Step]:
    """The block runs a command and awaits `succeeded`. Raises UserError unless it has."""
    step = Step()
    with trio.move_on_after(BUILD_SECONDS) as time_allowed:
        yield step
    if step.failure or time_allowed.cancelled_caught:
        said = "".join(f"\n  {line}" for line in step.output.text(60).splitlines())
        advice = advice and f"\nIf the cause is a missing or old tool, and not the code:{advice}"
        failure = step.failure or "took too long"
        raise UserError(f"{what} failed: `{plain(shlex.join(words))}` {failure}.{said}{advice}")
