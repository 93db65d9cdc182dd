"""Keeping a bot's processes running, and noticing when that is no use."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import trio

from fishpond_protocol.errors import UserError

from ..launch import Process, Program, launch
from ..launch.process import describe_exit
from ..server import Server
from ..session import Pass
from .entrant import Entrant

# Seconds for a bot whose connection has closed to come back, or to exit and so tell why.
LOST_SECONDS = 1.0
_FIRST_BACK_OFF = 0.05


@dataclass(frozen=True)
class Terms:
    """What every bot of a run is started with."""

    start_seconds: float
    logs: Path
    secrets: Collection[str]
    say: Callable[[str], None]


@dataclass(eq=False)
class _Copy:
    ticket: Pass
    started_at: float
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    process: Process | None = None
    # When it was last seen in the queue; None until it has been.
    queued_at: float | None = None
    # What it did, if it was stopped for that.
    offence: str | None = None

    def stop(self, offence: str) -> None:
        self.offence = offence
        self.scope.cancel()


class Supervisor:
    """Of one entrant. `check` is called many times a second."""

    def __init__(self, entrant: Entrant, server: Server, nursery: trio.Nursery, terms: Terms) -> None:
        self.entrant = entrant
        #: The fault with the bot's last lines of stderr, once it is benched.
        self.reason: str | None = None
        self._server = server
        self._nursery = nursery
        self._terms = terms
        self._copies: list[_Copy] = []
        self._wanted = 0
        self._may_copy = True
        self._last_words = ""
        self._add_copy()

    @property
    def running(self) -> bool:
        return bool(self._copies)

    def check(self, now: float, crowd: float) -> None:
        """`crowd` is the extra seconds allowed for starting, since other bots share the cores."""
        entrant = self.entrant
        for copy in self._copies:
            session = next((session for session in entrant.sessions if session.ticket is copy.ticket), None)
            if session is not None:
                copy.queued_at = now
                if session is entrant.hung:
                    copy.stop("stopped moving")
            elif copy.queued_at is not None and now > copy.queued_at + LOST_SECONDS:
                copy.stop("closed its connection")
            elif copy.queued_at is None and now > copy.started_at + self._terms.start_seconds + crowd:
                self._give_up_on(copy)
        if entrant.wants_copy:
            entrant.wants_copy = False
            if self._may_copy and self._wanted == len(entrant.sessions):
                self._add_copy()
        if entrant.fault and self.reason is None:
            self._bench(entrant.fault)

    def _add_copy(self) -> None:
        self._wanted += 1
        self._nursery.start_soon(self._keep_running, self._wanted > 1)

    def _give_up_on(self, copy: _Copy) -> None:
        greeted = any(session.ticket is copy.ticket for session in self._server.lobby.sessions.values())
        step = "said `hello`, but sent no `queue`" if greeted else "never connected and said `hello`"
        copy.stop(f"{step} in {self._terms.start_seconds:g} seconds")
        if self._wanted == 1:
            self.entrant.bench(f"it {copy.offence}. `fishpond check` can say what is wrong.")

    def _bench(self, fault: str) -> None:
        words = [copy.process.stderr_tail() for copy in self._copies if copy.process]
        last = next(filter(None, words), self._last_words)
        self.reason = f"{fault}\nIts last stderr:\n{last}" if last else fault
        self._terms.say(f"{self.entrant.name} is benched: {fault.splitlines()[0]}")
        for copy in self._copies:
            copy.scope.cancel()

    async def _keep_running(self, spare: bool) -> None:
        entrant, server = self.entrant, self._server
        while not (entrant.fault or server.lobby.closing):
            program = entrant.program
            copy = _Copy(server.door.issue(program.name, program.version, program.house), trio.current_time())
            self._copies.append(copy)
            try:
                offence = await self._run(copy)
            except UserError as error:
                offence = "could not be started"
                entrant.bench(str(error))
            finally:
                self._copies.remove(copy)
            if server.lobby.closing:
                return
            self._last_words = (copy.process and copy.process.stderr_tail()) or self._last_words
            sessions = [
                s for s in server.lobby.by_name.get(program.name.lower(), ()) if s.ticket is copy.ticket
            ]
            played = copy.queued_at is not None or any(session.wish for session in sessions)
            server.door.revoke(copy.ticket)
            if spare and not played:
                # It may hold a lock or a port, and so run only once. That is no fault.
                self._may_copy = False
                self._wanted -= 1
                self._terms.say(f"A further copy of {entrant.name} {offence}, so it gets no more.")
            elif entrant.hung not in sessions:
                entrant.strike(
                    f"it keeps failing: last time it {offence}{'' if played else ' before it queued'}."
                )
            server.settle()
            if (spare and not played) or entrant.fault:
                return
            self._terms.say(f"{entrant.name} {offence}, and is being restarted.")
            await trio.sleep(_FIRST_BACK_OFF * 2**entrant.strikes)

    async def _run(self, copy: _Copy) -> str:
        """Until it exits or is stopped. Returns what happened."""
        program, terms = self.entrant.program, self._terms
        with copy.scope:
            async with launch(
                program,
                host="127.0.0.1",
                port=self._server.local_port,
                name=program.name,
                token=copy.ticket.token,
                log=log_path(terms.logs, program.name),
                secrets=terms.secrets,
            ) as copy.process:
                return describe_exit(await copy.process.wait())
        return copy.offence or "was stopped"


def log_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.log"


def clear_logs(folder: Path, programs: Iterable[Program]) -> None:
    """A log tells of the latest run alone."""
    for program in programs:
        with suppress(OSError):
            log_path(folder, program.name).unlink()
