"""Passing messages between a bot that has queued and its server."""

from collections.abc import Awaitable, Callable

import trio

from fishpond_protocol.errors import UserError, plain
from fishpond_protocol.frames import Message

from ..check.dialogue import Dialogue
from .seams import Seams
from .tally import Tally
from .uplink import Uplink

# Seconds between lines of progress, and for the bot to deal with its last `end`.
_PROGRESS = 5
_LAST_WORDS = 2
# The request decides what is played, so the bot's own `join` and `leave` are not passed on.
_PASSED_ON = ("move", "resign", "list", "standings", "watch", "unwatch")


class Relay:
    """`request` is the `queue` or `join` that stands in for the bot's own `queue`."""

    def __init__(
        self, dialogue: Dialogue, uplink: Uplink, request: Message, tally: Tally, say: Callable[[str], None]
    ) -> None:
        self.seams = Seams(bool(dialogue.hello["live"]))
        self._dialogue = dialogue
        self._uplink = uplink
        self._request = request
        self._tally = tally
        self._say = say
        self._accepted = self._done = self._stopping = False
        self._said_at = float("-inf")
        self._last_said = ""

    async def run(self) -> None:
        """Returns when the matches asked for are over. Raises the bot's Fault, or the server's UserError."""
        self._ask(again=False)
        failures: list[Exception] = []

        async def until_failure(work: Callable[[], Awaitable[None]]) -> None:
            try:
                await work()
            except Exception as error:
                failures.append(error)
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(until_failure, self._from_bot)
            nursery.start_soon(until_failure, self._from_server)
        if failures:
            raise failures[0]
        await self._dialogue.finish(_LAST_WORDS)

    def wind_down(self) -> bool:
        """Take no more matches. False if there is none worth finishing."""
        if self._request["type"] != "queue" or not self.seams:
            return False
        self._stopping = True
        self._request = {**self._request, "matches": 0, "invitable": False}
        self._ask(again=False)
        return True

    def _ask(self, again: bool) -> None:
        request, queue = self._request, self._dialogue.queue
        if request["type"] == "queue":
            own = {key: queue[key] for key in ("game", "players", "concurrency") if queue[key] is not None}
            self._uplink.send({**own, **request, "same_count": again})
        elif not again:
            self._uplink.send(request)

    async def _from_bot(self) -> None:
        while message := await self._dialogue.receive():
            if message["type"] == "move":
                self.seams.from_bot(message)
            if message["type"] in _PASSED_ON:
                self._uplink.send(message)
            elif message["type"] == "queue" and not (self._done or self._stopping):
                self._ask(again=True)

    async def _from_server(self) -> None:
        # As a guest, the bot may still have matches open when its own are done.
        while not self._done or self.seams:
            for_bot = []
            for message in await self._uplink.receive():
                for_bot += self._note(message)
                passed, again = self.seams.from_server(message)
                if passed and passed.get("type") != "done":
                    for_bot.append(passed)
                if again:
                    self._uplink.send(again)
            if for_bot:
                await self._dialogue.send(*for_bot)

    def _note(self, message: Message) -> list[Message]:
        """Keep the user informed. Returns anything more that the bot should be sent."""
        kind = message.get("type")
        if kind in ("queued", "table"):
            return self._note_seating(message)
        if kind == "end" and (start := self.seams.start_of(message["match"])):
            if why := self._tally.add(start["seat"], message):
                self._say(plain(f"Forfeited match {message['match']}: {why}."))
            if trio.current_time() > self._said_at + _PROGRESS:
                self._said_at = trio.current_time()
                self._say(f"So far, {self._tally}.")
        elif kind == "done":
            guest_only = self._request.get("invitable") and self._request.get("matches") == 0
            self._done = not guest_only
            if self._done and self._request.get("invitable"):
                self.wind_down()
        elif kind == "error" and message.get("code") != "stale_move":
            says = plain(f"the server says: {message.get('message')} ({message.get('code')})")
            if not self._accepted and message.get("code") != "paused":
                raise UserError(says)
            self._say_once(says[0].upper() + says[1:])
        return []

    def _note_seating(self, message: Message) -> list[Message]:
        first, self._accepted = not self._accepted, True
        game, players = message["game"], message["players"]
        if message["type"] == "queued":
            if first:
                guest_only = self._request.get("matches") == 0
                self._say(
                    plain(
                        "Waiting for invitations." if guest_only else f"Queued for {game}, {players} players."
                    )
                )
            return []
        names = message["names"]
        self._say_once(plain(f"At table {message['table']}, {len(names)} of {players}: {', '.join(names)}."))
        return [{"type": "queued", "game": game, "players": players, "concurrency": 1}] * first

    def _say_once(self, text: str) -> None:
        if text != self._last_said:
            self._last_said = text
            self._say(text)
