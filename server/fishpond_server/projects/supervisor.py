"""Keeping one process of a bot running on a server of ours, and finding out why it stopped."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import trio

from fishpond_protocol.errors import UserError

from ..process import Process
from .launching import launch
from .program import Program

if TYPE_CHECKING:
    from ..server import Server


@dataclass(frozen=True)
class Supervision:
    #: Seconds for the bot to queue, and more that it gets unannounced because others are starting too.
    start_seconds: float
    start_grace: float = 0
    #: Seconds for a bot whose connection has closed to come back, or to exit and so tell why.
    lost_seconds: float = 1
    #: The folder for what it prints.
    logs: Path | None = None
    #: It can be invited like a house bot, whatever it queues for.
    invitable: bool = False
    #: Its matches are aborted when it stops, and not forfeited.
    blameless: bool = False
    #: When it stops it loses one match, and the next process plays the others.
    keeps_matches: bool = False
    #: Its moves may take any time.
    unclocked: bool = False


class Exit(NamedTuple):
    #: The rest of a sentence that begins with the bot's name.
    what: str
    stderr: str
    #: Whether it had queued, and whether it was stopped for taking too long to.
    queued: bool
    too_slow: bool = False
    #: Why it could not be started at all.
    error: UserError | None = None


class Supervisor:
    def __init__(self, server: "Server", program: Program, supervision: Supervision) -> None:
        #: Whether the bot is connected and queued now.
        self.queued = False
        #: The launch token, and the process if one is running.
        self.token = ""
        self.process: Process | None = None
        self._server = server
        self._program = program
        self._supervision = supervision
        self._scope = trio.CancelScope()
        self._greeted = self._has_queued = self._given_up = False
        self._stopped_for: str | None = None
        self._seconds_left = inf

    async def run(self, restart_after: Callable[[Exit], float | None]) -> None:
        """`restart_after` hears of each exit. It gives the seconds until a restart, or None for none."""
        server, program, supervision = self._server, self._program, self._supervision
        house, keeps_matches = program.house or supervision.invitable, supervision.keeps_matches
        while not server.closing:
            self.token = self.token or server.issue_token(
                program.name,
                program.version,
                house,
                self._changed,
                keeps_matches,
                remote=program.remote,
                unclocked=supervision.unclocked,
            )
            stopped = await self._run_once()
            self.process = None
            if server.closing:
                return
            if keeps_matches:
                server.await_restart(self.token)
            delay = None if self._given_up else restart_after(stopped)
            if delay is None or not keeps_matches:
                server.revoke_token(self.token, supervision.blameless)
                self.token = ""
            if delay is None:
                return
            await trio.sleep(delay)

    @property
    def paused(self) -> bool:
        return bool(self.process and self.process.paused)

    def pause(self) -> bool:
        """As `Process.pause`. The time that it is paused for does not count toward its time to start."""
        if self.process and not self.process.paused:
            self._seconds_left, self._scope.deadline = self._scope.deadline - trio.current_time(), inf
        return bool(self.process and self.process.pause())

    def resume(self) -> None:
        if self.process and self.paused:
            self.process.resume()
            if not self.queued:
                self._scope.deadline = trio.current_time() + min(
                    self._seconds_left, self._supervision.start_seconds
                )

    def give_up(self) -> None:
        """End the running process, and start no other. The bot forfeits whatever it has open."""
        self._given_up = True
        self.stop("was stopped")

    def stop(self, what: str) -> None:
        """End the running process. `what` is for its Exit."""
        self._stopped_for = what
        self._scope.cancel()

    async def _run_once(self) -> Exit:
        program, supervision = self._program, self._supervision
        self._greeted = self._has_queued = False
        self._stopped_for = None
        if self._given_up:
            return Exit("was stopped", "", False)
        try:
            with trio.move_on_after(supervision.start_seconds + supervision.start_grace) as self._scope:
                async with launch(
                    program,
                    port=self._server.local_port,
                    name=program.name,
                    token=self.token,
                    logs=supervision.logs,
                    accept_on=self._server.accepting_on,
                ) as self.process:
                    await self.process.wait()
                    self._stopped_for = self.process.ending
        except UserError as error:
            return Exit("could not be started", "", False, error=error)
        stderr = self.process.stderr_tail() if self.process else ""
        if self.process and self.process.breach:
            self._stopped_for = self.process.breach
        if self._stopped_for or self._has_queued:
            return Exit(self._stopped_for or "closed its connection", stderr, self._has_queued)
        step = "said `hello`, but sent no `queue`" if self._greeted else "never connected and said `hello`"
        return Exit(f"{step} in {supervision.start_seconds:g} seconds", stderr, False, too_slow=True)

    def _changed(self, queued: bool) -> None:
        if queued:
            self._scope.deadline = inf
        elif self.queued:
            self._scope.deadline = trio.current_time() + self._supervision.lost_seconds
        self.queued, self._greeted, self._has_queued = queued, True, self._has_queued or queued
