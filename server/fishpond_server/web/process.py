"""Running a server's pages in a process of their own, and answering what they ask of the server.

That process is told only what a spectator may see of a running match.
"""

import logging
import os
import socket
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from time import process_time, thread_time

import trio

from fishpond_protocol.errors import UserError

from ..launch.command import describe_exit
from ..launch.supervisor import BackOff
from ..server import Server
from ..system.children import start_module
from .channel import Channel, PlayOffer, UploadRules

# The longest running matches, which are the likeliest to last until someone has clicked.
_LISTED = 8
# The server rests this long after each answer, and many times as long as the answer took.
_LEAST_REST = 0.005
_REST = 20
# The process asks every second. Silent for this long, it is started again.
_SILENCE = 30.0

log = logging.getLogger("fishpond")


class WebProcess:
    """The server keeps the listening socket, so visitors wait in its queue while the process restarts."""

    def __init__(
        self,
        server: Server,
        host: str,
        listening: socket.socket,
        db: str,
        offer: PlayOffer,
        cert: str | None = None,
        key: str | None = None,
    ) -> None:
        self._certificates = 0
        self._server = server
        self._address = host, listening.getsockname()[1]
        self._listening = listening
        self._setup = {
            "db": os.fsencode(db),
            "cert": cert and os.fsencode(cert),
            "key": key and os.fsencode(key),
            "port": server.port,
            "pages_port": self._address[1],
            "offer": offer,
        }
        self._started = trio.Event()
        server.allow_own_pages(*self._address)

    def renew_certificate(self) -> None:
        """The server has loaded it again, and it may have other names."""
        self._certificates += 1
        self._server.allow_own_pages(*self._address)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Enters once the pages answer. Raises UserError if they can't be started."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_running)
            await self._started.wait()
            yield
            nursery.cancel_scope.cancel()

    async def _keep_running(self) -> None:
        back_off = BackOff()
        while True:
            try:
                what = await self._run_once()
            except OSError as error:
                what = f"could not be started: {error.strerror}"
            if not self._started.is_set():
                raise UserError(f"the process for the web pages {what}.")
            log.warning("restarting the web pages: their process %s", what)
            await trio.sleep(back_off.next())

    async def _run_once(self) -> str:
        ours, theirs = socket.socketpair()
        async with aclosing(Channel(ours)) as channel:
            with theirs:
                # Ctrl-C leaves the pages up while matches finish.
                process = start_module(str(__package__), self._listening, theirs)
            try:
                with suppress(trio.BrokenResourceError), trio.move_on_after(_SILENCE) as silence:
                    await channel.send(self._setup | {"upload_rules": self._upload_rules()})
                    while True:
                        await self._answer(channel)
                        silence.deadline = trio.current_time() + _SILENCE
                with trio.move_on_after(1):
                    return describe_exit(await trio.to_thread.run_sync(process.wait, abandon_on_cancel=True))
                return "stopped answering"
            finally:
                process.kill()
                with trio.CancelScope(shield=True):
                    await trio.to_thread.run_sync(process.wait)

    def _upload_rules(self) -> UploadRules:
        origins, limits = self._server.origins.as_plain(), self._server.limits
        return UploadRules(origins, limits.new_names, limits.failed_tokens, bool(limits.trust_loopback))

    async def _answer(self, channel: Channel) -> None:
        server, question = self._server, await channel.receive()
        self._started.set()
        began = thread_time()
        answer = {
            "status": server.status(),
            "running": server.running(_LISTED),
            "matches": [server.spectate(match) for match in question["matches"]],
            "certificates": self._certificates,
            "cpu_seconds": process_time(),
        }
        spent = thread_time() - began
        await channel.send(answer)
        await trio.sleep(_LEAST_REST + _REST * spent)
