"""One run of a bot on a server, from its start to the last match, a failure or a signal."""

import signal
from collections.abc import AsyncIterator, Callable

import trio

from fishpond_bots.address import Address
from fishpond_bots.link import Link
from fishpond_protocol.frames import Message

from ..check.greeting import START_WAIT, Greeting
from ..check.trace import Trace
from ..launch import Program
from .relay import Relay
from .tally import Tally
from .uplink import Uplink


class Outing:
    """After a signal, open matches get `grace` seconds to finish, since leaving one is a rated loss."""

    def __init__(
        self,
        program: Program,
        request: Message,
        say: Callable[[str], None],
        grace: float,
        trace: Trace | None,
    ) -> None:
        self.tally = Tally()
        #: The signal that stopped it, if one did.
        self.signal: int | None = None
        self._program = program
        self._request = request
        self._say = say
        self._grace = grace
        self._trace = trace
        self._relay: Relay | None = None

    @property
    def open_matches(self) -> int:
        return len(self._relay.seams) if self._relay else 0

    async def run(self, address: Address, token: str) -> None:
        """Raises the bot's Fault, or UserError if the server can't be reached or refuses."""
        failure: Exception | None = None
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._heed, signals, nursery.cancel_scope)
                try:
                    await self._play(address, token)
                except Exception as error:
                    # Raised outside the nursery, which would wrap it in a group.
                    failure = error
                nursery.cancel_scope.cancel()
        if failure:
            raise failure

    async def _play(self, address: Address, token: str) -> None:
        name, version = self._program.name, self._program.version
        greeting = Greeting(name, START_WAIT, trace=self._trace, echo=True, strict=True)
        async with greeting.started(self._program) as dialogue:

            def connect() -> Link:
                live = bool(dialogue.hello["live"])
                link = Link(address, name, token=token, version=version, live=live, notify=self._say)
                self._say(f"Connected to {address} as {name}, version {version}.")
                return link

            async with Uplink(connect) as uplink:
                self._relay = Relay(dialogue, uplink, self._request, self.tally, self._say)
                await self._relay.run()

    async def _heed(self, signals: AsyncIterator[int], everything: trio.CancelScope) -> None:
        self.signal = await anext(signals)
        if self._relay and self._relay.wind_down():
            self._say(f"Finishing the open matches ({self.open_matches}). Ctrl-C again forfeits them.")
            with trio.move_on_after(self._grace):
                await anext(signals)
        everything.cancel()
