"""What the pages know of their server, which they ask over a channel. Use it on the Trio loop only."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.ruleset import Source
from fishpond_protocol.wire.codecs import Message

from ..net import Origins, load_context
from ..server import Limits, RunningMatch, Status
from ..system.child import Channel

_ASK_EVERY = 1.0
_ANSWER_WITHIN = 5.0

log = logging.getLogger("fishpond")


class ServerSilent(Exception):
    """The server has not answered in time."""


class PlayOffer(NamedTuple):
    """What the page for playing offers, and what its form begins with."""

    house: bool
    game: Source
    players: int = 2
    move_ms: int = 0
    #: The server exists for one group of friends: the page is the home page, and lists the open tables.
    only_play: bool = False
    #: Who fills the other seats, by name.
    against: Sequence[str] = ()
    table: str | None = None
    name: str | None = None
    #: The seats left over are for friends, and not for the easiest house bot.
    friends: bool = False
    #: Where others find the pages; None if they can't.
    shared_at: str | None = None


class Setup(NamedTuple):
    """What the pages are told of their server as they start. An upload is held to what a `hello` is."""

    db: str
    offer: PlayOffer
    cert: str | None
    key: str | None
    #: The game's port, and that of the pages.
    port: int
    pages_port: int
    origins: Origins
    limits: Limits


class Snapshot(NamedTuple):
    status: Status
    running: list[RunningMatch]
    #: Those that were asked about, as a spectator sees them; None for one that is stored or unknown.
    matches: dict[str, Message | None]
    cpu_seconds: float
    #: How often the server has loaded its certificate again.
    certificates: int


@dataclass
class _Question:
    matches: set[str] = field(default_factory=set)
    wanted: trio.Event = field(default_factory=trio.Event)
    answered: trio.Event = field(default_factory=trio.Event)
    answer: Snapshot | None = None


class Live:
    """All who ask while a question is under way share the next, however many visitors there are."""

    def __init__(self, channel: Channel, setup: Setup) -> None:
        self.setup, self.offer, self.port, self.pages_port = setup, setup.offer, setup.port, setup.pages_port
        #: Whether matches were being played at the last answer.
        self.busy = False
        self.tls = load_context(setup.cert, setup.key) if setup.cert else None
        self._channel = channel
        self._certificates = 0
        self._next = _Question()

    def address(self, host: str) -> str:
        """What to give `--server`."""
        return f"{'tls://' if self.tls else ''}{host}:{self.port}"

    async def ask(self, *matches: str) -> Snapshot:
        """The server as it is after this call began. Raises ServerSilent."""
        question = self._next
        question.matches.update(matches)
        question.wanted.set()
        with trio.move_on_after(_ANSWER_WITHIN):
            await question.answered.wait()
        if question.answer is None:
            raise ServerSilent
        return question.answer

    async def follow(self) -> None:
        """Raises trio.BrokenResourceError when the server is gone."""
        while True:
            question, self._next = self._next, _Question()
            await self._channel.send(question.matches)
            question.answer = answer = await self._channel.receive()
            question.answered.set()
            self.busy = bool(answer.status.running or answer.status.unstored)
            if self.setup.cert and answer.certificates != self._certificates:
                self._certificates = answer.certificates
                try:
                    self.tls = load_context(self.setup.cert, self.setup.key)
                except UserError as error:
                    log.error("the web pages keep the old certificate: %s", error)
            with trio.move_on_after(_ASK_EVERY):
                await self._next.wanted.wait()
