"""The server inside `fishpond play`, and the bots that it starts. The player is a client like any other."""

import logging
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from itertools import count
from queue import SimpleQueue
from typing import NamedTuple, Self, cast

import trio

from fishpond_bots.address import Address
from fishpond_bots.house import HOUSE_NAMES
from fishpond_protocol.deck import Deal, fresh_deal, seeded_deal
from fishpond_protocol.errors import UserError
from fishpond_server.house import open_house
from fishpond_server.launch import Process, Program, build, launch, resolve
from fishpond_server.launch.process import describe_exit
from fishpond_server.launch.program import free_name
from fishpond_server.lobby import Settings
from fishpond_server.server import Server, open_server
from fishpond_server.store import Store

from ..commands.one_bot import make_ready
from .arrival import usual_name
from .informal import NoLadder, OneEvening

# Seconds that an opponent may be without a connection, at its start or later.
CONNECT_WITHIN = 20.0
_SIOCGIFADDR = 0x8915

log = logging.getLogger("fishpond")


class Opponent(NamedTuple):
    #: The BOT as the user gave it.
    text: str
    program: Program


def introduce(name: str | None, bots: Sequence[str]) -> tuple[str, list[Opponent]]:
    """The player's name and the built opponents, with no name used twice. Raises UserError."""
    programs = {bot: resolve(bot) for bot in bots}
    for program in programs.values():
        if program.build:
            make_ready(program)
    taken = {name.lower()} if name else set()
    opponents = [
        Opponent(bot, replace(programs[bot], name=free_name(programs[bot].name, taken))) for bot in bots
    ]
    return name or free_name(usual_name(), taken), opponents


class Host(logging.Handler):
    """Runs in a thread of its own while it is entered. It handles the server's warnings, as `notices`."""

    def __init__(
        self, store: Store, name: str, opponents: Sequence[Opponent], public: Address | None, seed: int | None
    ) -> None:
        """With a `public` address friends may join, so there may be no `seed`: it gives the decks away."""
        assert public is None or seed is None
        super().__init__(logging.WARNING)
        #: The pass that lets `name` in, whoever has claimed that name in the store.
        self.token = ""
        self._store = store
        self._player = name
        self._opponents = opponents
        self._public = public
        self._seed = seed
        self._deals = count()
        self._notices: SimpleQueue[str] = SimpleQueue()
        self._launched: set[str] = set()
        self._failures: list[str] = []
        self._opened: Future[tuple[Server, trio.Nursery, trio.lowlevel.TrioToken]] = Future()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="server", daemon=True)

    def __enter__(self) -> Self:
        """Raises UserError if it can't listen. The opponents are starting, and `gather` waits for them."""
        log.addHandler(self)
        self._thread.start()
        try:
            self._server, self._nursery, self._trio = self._opened.result()
            trio.from_thread.run_sync(self._start_opponents, trio_token=self._trio)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join()
        log.removeHandler(self)

    @property
    def address(self) -> Address:
        return Address("127.0.0.1", self._server.local_port)

    @property
    def address_for_friends(self) -> Address:
        assert self._public
        everywhere = self._public.host in ("0.0.0.0", "::")
        return Address(_own_address() if everywhere else self._public.host, self._server.port)

    def gather(self) -> None:
        """Wait until every opponent can be invited, restarting any that has stopped. Raises UserError."""
        if failure := trio.from_thread.run(self._gather, trio_token=self._trio):
            raise UserError(failure)

    def finish(self) -> None:
        """Let those who are still at the table play the match out, if there are friends among them."""
        if trio.from_thread.run_sync(self._friends_playing, trio_token=self._trio):
            print("Serving until your friends finish their match. Ctrl-C stops it.", file=sys.stderr)
        trio.from_thread.run(self._finish, trio_token=self._trio)

    def notices(self) -> Iterator[str]:
        while not self._notices.empty():
            yield self._notices.get()

    def emit(self, record: logging.LogRecord) -> None:
        self._notices.put(self.format(record))

    def _serve(self) -> None:
        try:
            trio.run(self._main)
        except BaseException as error:
            if self._opened.done():
                raise
            self._opened.set_exception(error)

    async def _main(self) -> None:
        settings = Settings(move_ms=0, private=not self._public, deal=self._deal)
        host, port = self._public[:2] if self._public else ("127.0.0.1", 0)
        taken = [self._player, *(bot.program.name for bot in self._opponents)]
        store = cast(Store, OneEvening(self._store, taken))
        async with (
            open_server(store, settings, NoLadder(), host, port) as server,
            trio.open_nursery() as nursery,
        ):
            # The house aborts what is running as it closes, so nobody forfeits by being stopped.
            async with open_house(server, ()):
                self.token = server.door.issue(self._player, None).token
                self._opened.set_result((server, nursery, trio.lowlevel.current_trio_token()))
                await trio.to_thread.run_sync(self._stop.wait, abandon_on_cancel=True)
            nursery.cancel_scope.cancel()

    def _deal(self, game: str, players: int) -> Deal:
        if self._seed is None:
            return fresh_deal(players)
        return seeded_deal(self._seed, game, players, next(self._deals))

    def _start_opponents(self, again: bool = False) -> None:
        for opponent in self._opponents:
            name = opponent.program.name
            if name.lower() in HOUSE_NAMES and self._server.lobby.summon:
                self._server.lobby.summon(name.lower())
            elif name not in self._launched:
                self._launched.add(name)
                self._nursery.start_soon(self._run_opponent, opponent, again)

    async def _gather(self) -> str | None:
        if self._server.lobby.endings:
            self._failures.clear()
            self._start_opponents(again=True)
        house_due = trio.current_time() + 3 * CONNECT_WITHIN
        while not (self._failures or self._stop.is_set()):
            missing = {bot.program.name for bot in self._opponents if not self._is_here(bot.program)}
            if not missing:
                break
            if missing - self._launched and trio.current_time() > house_due:
                return "\n".join(["the house bots did not start.", *self.notices()])
            await trio.sleep(0.01)
        return self._failures[0] if self._failures else None

    def _is_here(self, program: Program) -> bool:
        sessions = self._server.lobby.by_name.get(program.name.lower(), ())
        return any(session.ticket and session.connection and session.wish for session in sessions)

    async def _run_opponent(self, opponent: Opponent, again: bool) -> None:
        server, program, name = self._server, opponent.program, opponent.program.name
        secrets = [] if self._seed is None else [str(self._seed)]
        ticket = None
        try:
            if again:
                # Its author may have mended it, and then it is another version.
                program = replace(resolve(opponent.text), name=name)
                await build(program)
            # As one of the house, it can be invited whatever it queues for.
            ticket = server.door.issue(name, program.version, house=True)
            async with launch(
                program,
                host="127.0.0.1",
                port=server.local_port,
                name=name,
                token=ticket.token,
                secrets=secrets,
            ) as process:
                failure = f"{name} {await self._downfall(program, process)}."
            if printed := process.stderr_tail():
                failure += f" The last that it printed:\n{printed}"
        except UserError as error:
            failure = str(error)
        self._failures.append(failure)
        self._notices.put(failure)
        self._launched.discard(name)
        if ticket:
            server.door.revoke(ticket)
            server.settle()

    async def _downfall(self, program: Program, process: Process) -> str:
        """With no clock, nothing else would end the wait for a bot that has gone."""
        seen, ever = trio.current_time(), False
        while trio.current_time() < seen + CONNECT_WITHIN:
            with trio.move_on_after(0.2):
                return describe_exit(await process.wait())
            if self._is_here(program):
                seen, ever = trio.current_time(), True
        if ever:
            return f"lost its connection, and was not back within {CONNECT_WITHIN:g} seconds"
        return f"did not connect and send `queue` within {CONNECT_WITHIN:g} seconds (try fishpond check)"

    def _friends_playing(self) -> bool:
        return any(
            not session.ticket and session.connection and not match.position.forfeited(seat)
            for match in self._server.lobby.running.values()
            for seat, session in enumerate(match.sessions)
        )

    async def _finish(self) -> None:
        await self._server.wait_until(lambda: self._stop.is_set() or not self._friends_playing())
        await self._server.finish(1)


def _own_address() -> str:
    """Where others on the network can find this machine. On a Mac, its name is such an address."""
    if sys.platform == "linux":
        from fcntl import ioctl

        with socket.socket() as sock:
            for _, interface in socket.if_nameindex():
                with suppress(OSError):
                    address = socket.inet_ntoa(
                        ioctl(sock, _SIOCGIFADDR, interface.encode().ljust(40, b"\0"))[20:24]
                    )
                    if not (address.startswith("127.") or interface.startswith(("docker", "br-", "virbr"))):
                        return address
    return socket.gethostname()
