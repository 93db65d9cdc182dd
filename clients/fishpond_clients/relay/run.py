"""One run of a bot on a server, from its start to the last match, a failure or a signal."""

from collections.abc import AsyncIterator, Callable
from functools import partial

import trio

from fishpond_bots.kit.address import Address
from fishpond_bots.kit.client import Client
from fishpond_protocol.wire.codecs import Message
from fishpond_server.projects import Program
from fishpond_server.system.signals import STOP

from ..check.faults import Fault
from ..check.handshake import START_WAIT, Handshake
from ..check.trace import Trace
from . import uplink
from .relay import Relay, Results, first_to_finish


class RelayRun:
    """After a signal, open matches get `grace` seconds to finish, since leaving one is a rated loss."""

    def __init__(
        self,
        program: Program,
        request: Message,
        say: Callable[[str], None],
        grace: float,
        trace: Trace | None,
    ) -> None:
        self.results = Results()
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
        return self._relay.open_matches if self._relay else 0

    async def run(self, address: Address, token: str) -> None:
        """Raises the bot's Fault, or UserError if the server can't be reached or refuses."""
        with trio.open_signal_receiver(*STOP) as signals:
            await first_to_finish(partial(self._handle_signals, signals), partial(self._play, address, token))

    async def _play(self, address: Address, token: str) -> None:
        name, version = self._program.name, self._program.version
        handshake = Handshake(name, START_WAIT, trace=self._trace, echo=True, strict=True)
        async with handshake.started(self._program) as dialogue:
            live = bool(dialogue.hello["live"])
            with Client(address, name, token=token, version=version, live=live, notify=self._say) as client:
                early = await uplink.connect(client)
                self._say(f"Connected to {address} as {name}, version {version}.")
                self._relay = Relay(dialogue, client, self._request, self.results, self._say)
                try:
                    await self._relay.run(early)
                except Fault:
                    client.session.fail(next(iter(client.session.matches.ids), ""))
                    raise

    async def _handle_signals(self, signals: AsyncIterator[int]) -> None:
        self.signal = await anext(signals)
        if self._relay and self._relay.wind_down():
            self._say(f"Finishing the open matches ({self.open_matches}). Ctrl-C again forfeits them.")
            with trio.move_on_after(self._grace):
                await anext(signals)
