"""What the pages know of their server, which they ask over a channel. Use it on the Trio loop only."""

import logging
import os
from dataclasses import dataclass, field
from typing import NamedTuple

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.codecs import Message

from ..net.tls import load_context
from ..server import RunningMatch, Status
from .channel import Channel, PlayOffer, UploadRules

_ASK_EVERY = 1.0
_ANSWER_WITHIN = 5.0

log = logging.getLogger("fishpond")


class ServerSilent(Exception):
    """The server has not answered in time."""


class Snapshot(NamedTuple):
    status: Status
    running: list[RunningMatch]
    #: Those that were asked about, as a spectator sees them; None for one that is stored or unknown.
    matches: dict[str, Message | None]
    cpu_seconds: float


@dataclass
class _Question:
    matches: set[str] = field(default_factory=set)
    wanted: trio.Event = field(default_factory=trio.Event)
    answered: trio.Event = field(default_factory=trio.Event)
    answer: Snapshot | None = None


class Live:
    """All who ask while a question is under way share the next, however many visitors there are."""

    def __init__(self, channel: Channel, setup: Message) -> None:
        """`setup` is the server's first message."""
        cert, key = (setup[name] and os.fsdecode(setup[name]) for name in ("cert", "key"))
        #: The game's port, and that of the pages.
        self.port: int = setup["port"]
        self.pages_port: int = setup["pages_port"]
        self.offer = PlayOffer(*setup["offer"])
        self.upload_rules = UploadRules(*setup["upload_rules"])
        #: Whether matches were being played at the last answer.
        self.busy = False
        self.tls = load_context(cert, key) if cert else None
        self._channel = channel
        self._cert, self._key = cert, key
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
            matches = list(question.matches)
            await self._channel.send({"matches": matches})
            answer = await self._channel.receive()
            status, running = Status(*answer["status"]), list(map(RunningMatch._make, answer["running"]))
            found = dict(zip(matches, answer["matches"], strict=True))
            question.answer = Snapshot(status, running, found, answer["cpu_seconds"])
            question.answered.set()
            self.busy = bool(status.running or status.unstored)
            if self._cert and answer["certificates"] != self._certificates:
                self._certificates = answer["certificates"]
                try:
                    self.tls = load_context(self._cert, self._key)
                except UserError as error:
                    log.error("the web pages keep the old certificate: %s", error)
            with trio.move_on_after(_ASK_EVERY):
                await self._next.wanted.wait()
