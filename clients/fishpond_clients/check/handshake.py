"""Starting a bot against a port of our own, and taking it as far as `queue`."""

import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager

import trio

from fishpond_protocol.errors import PeerError
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.wire.messages import PROTOCOL
from fishpond_server.process import Process
from fishpond_server.projects import Program, launch

from .dialogue import Dialogue, Disconnected
from .faults import Fault, Silence
from .trace import Trace, line_for

HOST = "127.0.0.1"
# The seconds that a ladder gives a bot to start.
START_WAIT = 30
CREDENTIALS = "`hello` must carry FISHPOND_NAME as its `name` and FISHPOND_TOKEN as its `token`."


class Handshake:
    """With `strict`, a connection that lacks the token is turned away, since anyone could have made it."""

    def __init__(
        self, name: str, wait: float, *, trace: Trace | None = None, echo: bool = False, strict: bool = False
    ) -> None:
        self._name = name
        self._wait = wait
        self._trace = trace
        self._echo = echo
        self._strict = strict
        self._token = secrets.token_hex(16)
        self._dialogue: Dialogue | None = None
        self._fault: Fault | None = None

    def knows(self, dialogue: Dialogue) -> bool:
        """Whether the bot gave the name and token that it was started with."""
        token = (dialogue.hello["token"] or "").encode()
        right_name = dialogue.hello["name"].lower() == self._name.lower()
        return secrets.compare_digest(token, self._token.encode()) and (right_name or self._strict)

    @asynccontextmanager
    async def started(self, program: Program) -> AsyncIterator[Dialogue]:
        """A built bot that has queued. A Fault, here or in the block, gains what was sent and its stderr."""
        self._dialogue = self._fault = None
        # The process goes before its socket does, or it would complain of the closing.
        async with AsyncExitStack() as sockets:
            (listener,) = await trio.open_tcp_listeners(0, host=HOST)
            await sockets.enter_async_context(listener)
            port = listener.socket.getsockname()[1]

            def accept_on(confined: socket.socket) -> AbstractContextManager[object]:
                nonlocal listener
                listener = trio.SocketListener(trio.socket.from_stdlib_socket(confined.dup()))
                return listener.socket

            async with launch(
                program,
                port=port,
                name=self._name,
                token=self._token,
                echo=self._echo,
                accept_on=accept_on,
            ) as process:
                try:
                    dialogue = await self._await_hello(listener, process, sockets)
                    await self._await_queue(dialogue)
                    yield dialogue
                    return
                except Fault as raised:
                    fault = raised
                    # It may be about to say why by itself.
                    with trio.move_on_after(0.1):
                        await process.wait()
            # Only now, since a Python bot that is stuck says where as it is stopped.
            fault.sent = list(self._dialogue.sent) if self._dialogue else []
            fault.stderr = process.stderr_tail()
            raise fault

    async def _await_hello(
        self, listener: trio.SocketListener, process: Process, sockets: AsyncExitStack
    ) -> Dialogue:
        deadline = trio.current_time() + self._wait
        async with trio.open_nursery() as nursery:
            over = nursery.cancel_scope

            async def accept() -> None:
                while True:
                    stream = await sockets.enter_async_context(await listener.accept())
                    nursery.start_soon(
                        self._receive_hello, Dialogue(stream, process, self._trace), deadline, over
                    )

            nursery.start_soon(accept)
            with trio.move_on_at(deadline):
                await process.wait()
            # Let each connection come to its own verdict.
            await trio.sleep(0.1)
            over.cancel()
        if self._dialogue:
            return self._dialogue
        raise self._fault or self._never_connected(process)

    async def _receive_hello(self, dialogue: Dialogue, deadline: float, over: trio.CancelScope) -> None:
        try:
            hello = await dialogue.receive(deadline)
            if hello is None:
                raise Silence(
                    f"a connection, and then nothing for {self._wait:g} s",
                    "The bot speaks first, with `hello`. Does it wait for `welcome`, or forget to flush?",
                    "A whole bot",
                )
            if self._strict and not self.knows(dialogue):
                await dialogue.send(PeerError("bad_token", CREDENTIALS).message())
                raise Fault(line_for(hello), CREDENTIALS, "Names and tokens")
            self._dialogue = self._dialogue or dialogue
        except Fault as fault:
            self._fault = fault
            # A script may try the port before it starts the bot.
            if self._strict or (isinstance(fault, Disconnected) and not dialogue.spoke):
                await dialogue.stream.aclose()
                return
        over.cancel()

    async def _await_queue(self, dialogue: Dialogue) -> None:
        welcome = {"protocol": PROTOCOL, "name": dialogue.hello["name"], "session": secrets.token_hex(16)}
        await dialogue.send({"type": "welcome", **welcome, "games": tuple(GAMES), "supervised": True})
        deadline = trio.current_time() + self._wait
        cause = "After `hello`, a bot sends `queue`. Whoever started it decides what is played."
        while not dialogue.queue:
            message = await dialogue.receive(deadline)
            if message is None:
                raise Silence(f"nothing for {self._wait:g} s", cause, "A whole bot")
            if message["type"] in ("join", "move"):
                raise Fault(line_for(message), cause, "A whole bot")

    def _never_connected(self, process: Process) -> Fault:
        where = "It must connect by TCP to the host and port in FISHPOND_HOST and FISHPOND_PORT."
        if process.returncode is None:
            slow = f" If it is only slow to start, try --wait {START_WAIT}." * (self._wait < START_WAIT)
            return Silence(
                f"no connection in {self._wait:g} s", f"It never connects. {where}{slow}", "A whole bot"
            )
        cause = f"It never connects. {where}"
        if process.returncode:
            cause = (
                "It failed as it started: its stderr should say why. "
                "If it could not connect, is it using FISHPOND_HOST and FISHPOND_PORT?"
            )
        return Fault(f"no connection; the bot {process.ending}", cause, "A whole bot")
