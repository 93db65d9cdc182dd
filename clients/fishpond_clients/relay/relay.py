"""Passing messages between a bot that has queued and its server."""

from collections import Counter
from collections.abc import Awaitable, Callable

import trio

from fishpond_bots.kit.client import Client
from fishpond_protocol.wire.client import Refused
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wording import counted, plain

from ..check.dialogue import Dialogue
from . import uplink


class Results:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, seat: int, end: Message) -> str | None:
        """Count a match. Returns why the seat forfeited it, if it did."""
        why = next((forfeit["why"] for forfeit in end["forfeits"] if forfeit["seat"] == seat), None)
        if end["reason"] == "aborted":
            self._counts["aborted"] += 1
            return None
        places = end["places"]
        self._counts["lost" if places[seat] > 1 else "won" if places.count(1) == 1 else "tied"] += 1
        self._counts["forfeited"] += why is not None
        return why

    def __bool__(self) -> bool:
        return bool(self._counts)

    def __str__(self) -> str:
        won, tied, lost, forfeited, aborted = map(
            self._counts.__getitem__, ("won", "tied", "lost", "forfeited", "aborted")
        )
        played = won + tied + lost
        return (
            f"{counted(played, 'match')}: {won:,} won, {tied:,} tied, {lost:,} lost"
            + f" ({forfeited:,} by forfeit)" * (forfeited > 0)
            + f"; {aborted:,} more stopped by the server" * (aborted > 0)
        )


# Seconds between lines of progress, and for the bot to deal with its last `end`.
_PROGRESS = 5
_EXIT_WAIT = 2
# The request decides what is played, so the bot's own `join` and `leave` are not passed on.
_PASSED_ON = ("move", "resign", "list", "standings", "watch", "unwatch")


async def first_to_finish(*jobs: Callable[[], Awaitable[None]]) -> None:
    """Run jobs until one returns or fails. Its exception is raised as it is, and not in a group."""
    failures: list[Exception] = []

    async def run(job: Callable[[], Awaitable[None]]) -> None:
        try:
            await job()
        except Exception as error:
            failures.append(error)
        nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        for job in jobs:
            nursery.start_soon(run, job)
    if failures:
        raise failures[0]


class Relay:
    """`request` is the `queue` or `join` that stands in for the bot's own `queue`."""

    def __init__(
        self,
        dialogue: Dialogue,
        client: Client,
        request: Message,
        results: Results,
        say: Callable[[str], None],
    ) -> None:
        # The seat that the bot has in each open match.
        self._seats: dict[str, int] = {}
        self._dialogue = dialogue
        self._client = client
        self._request = request
        self._results = results
        self._say = say
        self._accepted = self._done = self._stopping = False
        self._said_at = float("-inf")
        self._last_said = ""

    @property
    def open_matches(self) -> int:
        return len(self._seats)

    async def run(self, early: list[Message]) -> None:
        """Returns when the matches asked for are over. Raises the bot's Fault, or the server's UserError."""
        self._ask(again=False)
        await self._pass_on(early)
        await first_to_finish(self._from_bot, self._from_server)
        await self._dialogue.finish(_EXIT_WAIT)

    def wind_down(self) -> bool:
        """Take no more matches. False if there is none worth finishing."""
        if self._request["type"] != "queue" or not self._seats:
            return False
        self._stopping = True
        self._request = {**self._request, "matches": 0, "invitable": False}
        self._ask(again=False)
        return True

    def _ask(self, again: bool) -> None:
        request, queue = self._request, self._dialogue.queue
        if request["type"] == "queue":
            own = {key: queue[key] for key in ("game", "players", "concurrency") if queue[key] is not None}
            self._client.send({**own, **request, "same_count": again})
        elif not again:
            self._client.send(request)

    async def _from_bot(self) -> None:
        while message := await self._dialogue.receive():
            if message["type"] in _PASSED_ON:
                self._client.send({key: value for key, value in message.items() if value is not None})
            elif message["type"] == "queue" and not (self._done or self._stopping):
                self._ask(again=True)

    async def _from_server(self) -> None:
        # As a guest, the bot may still have matches open when its own are done.
        while not self._done or self._seats:
            await self._pass_on(await uplink.receive(self._client))

    async def _pass_on(self, news: list[Message]) -> None:
        for_bot = []
        for message in news:
            for_bot += self._note(message)
            if message.get("type") != "done":
                for_bot.append(message)
        if for_bot:
            await self._dialogue.send(*for_bot)

    def _note(self, message: Message) -> list[Message]:
        """Keep the user informed. Returns anything more that the bot should be sent."""
        kind = message.get("type")
        if kind in ("queued", "table"):
            return self._note_seating(message)
        if kind == "start":
            self._seats[message["match"]] = message["seat"]
        elif kind == "end" and message["match"] in self._seats:
            if why := self._results.add(self._seats.pop(message["match"]), message):
                self._say(plain(f"Forfeited match {message['match']}: {why}."))
            if trio.current_time() > self._said_at + _PROGRESS:
                self._said_at = trio.current_time()
                self._say(f"So far, {self._results}.")
        elif kind == "done":
            guest_only = self._request.get("invitable") and self._request.get("matches") == 0
            self._done = not guest_only
            if self._done and self._request.get("invitable"):
                self.wind_down()
        elif kind == "error" and message.get("code") != "stale_move":
            says = str(Refused(message))
            if not self._accepted and message.get("code") != "paused":
                raise Refused(message)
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
