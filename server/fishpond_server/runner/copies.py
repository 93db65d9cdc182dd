"""The processes of one entrant: when to start another copy, restart one, or bench the bot."""

from collections.abc import Callable
from functools import partial

import trio

from fishpond_protocol.errors import UserError

from ..projects import Exit, Supervision, Supervisor
from ..server import Server
from ..system.errors import HostError
from .entrant import Entrant

_FIRST_BACK_OFF = 0.05
_EXIT_WAIT = 0.5
_HUNG = "stopped moving"


class Copies:
    """`check` is called many times a second."""

    def __init__(
        self,
        entrant: Entrant,
        server: Server,
        nursery: trio.Nursery,
        supervision: Supervision,
        say: Callable[[str], None],
    ) -> None:
        self._entrant = entrant
        self._server = server
        self._nursery = nursery
        self._supervision = supervision
        self._say = say
        self._copies = entrant.copies
        self._may_copy = True
        self._leaving = False
        self._last_stderr = ""
        self._host_error: UserError | None = None
        self._add_copy()

    @property
    def starting(self) -> bool:
        return any(copy.process and not copy.queued and not self._leaving for copy in self._copies)

    def check(self) -> str | None:
        """Returns why the bot is benched, if it is. Raises UserError if its machine or service fails."""
        entrant = self._entrant
        if self._host_error:
            raise self._host_error
        for copy in self._copies:
            if copy.token == entrant.hung:
                copy.stop(_HUNG)
        wanted, entrant.wanted_copies = entrant.wanted_copies, 0
        if self._may_copy and len(self._copies) == len(entrant.entries):
            for _ in range(wanted - len(self._copies)):
                self._add_copy()
        if not entrant.fault:
            return None
        reason = self.with_stderr(entrant.fault)
        for copy in self._copies:
            copy.give_up()
        return reason

    def with_stderr(self, fault: str) -> str:
        tails = (copy.process.stderr_tail() for copy in self._copies if copy.process)
        last = next(filter(None, tails), self._last_stderr)
        return f"{fault}\nIts last stderr:\n{last}" if last else fault

    def leave(self) -> None:
        """It has no match open. It gets a moment to read its last `end` and exit by itself."""

        async def end_soon() -> None:
            with trio.move_on_after(_EXIT_WAIT):
                await self._server.wait_until(lambda: not self._copies)
            for copy in self._copies:
                copy.give_up()

        if not self._leaving:
            self._leaving, self._may_copy = True, False
            for copy in self._copies:
                copy.resume()
                if not (self._server.closing or copy.queued):
                    copy.give_up()
                elif not self._server.closing:
                    self._server.dismiss(copy.token)
            self._nursery.start_soon(end_soon)

    def _add_copy(self) -> None:
        copy, spare = Supervisor(self._server, self._entrant.program, self._supervision), bool(self._copies)
        self._copies.append(copy)

        async def run() -> None:
            await copy.run(partial(self._restart_after, copy, spare))
            self._copies.remove(copy)

        self._nursery.start_soon(run)

    def _restart_after(self, copy: Supervisor, spare: bool, stopped: Exit) -> float | None:
        entrant, what = self._entrant, stopped.what
        entrant.exited(copy.token)
        self._last_stderr = stopped.stderr or self._last_stderr
        if isinstance(stopped.error, HostError):
            self._host_error = stopped.error
        elif entrant.program.remote and not (self._leaving or self._host_error):
            why = "".join(stopped.stderr.splitlines()[-1:]) or f"it {what}."
            self._host_error = UserError(
                f"the run has stopped, because {entrant.name} can't move: {why}\n"
                "No match is lost by that, and the same command with --resume plays what is left."
            )
        if self._leaving or self._host_error:
            return None
        if stopped.error:
            entrant.bench(str(stopped.error))
        elif spare and not stopped.queued and not entrant.fault:
            # It may hold a lock or a port, and so run only once. That is no fault.
            self._may_copy = False
            self._say(f"A further copy of {entrant.name} {what}, so it gets no more.")
            return None
        elif stopped.too_slow and len(self._copies) == 1:
            entrant.bench(f"it {what}. `fishpond check` can say what is wrong.")
        elif what != _HUNG:
            entrant.strike(
                f"it keeps failing: last time it {what}{'' if stopped.queued else ' before it queued'}."
            )
        if entrant.fault:
            return None
        self._say(f"{entrant.name} {what}, and is being restarted.")
        return _FIRST_BACK_OFF * 2**entrant.strikes
