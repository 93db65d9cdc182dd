"""A client's link to a server, which outlives any one connection."""

from collections.abc import Callable, Sequence
from random import random
from select import select
from time import monotonic, sleep

from fishpond_protocol.errors import PeerError, UserError, plain
from fishpond_protocol.frames import Message
from fishpond_protocol.messages import PROTOCOL

from .address import Address
from .errands import Errands
from .wire import TIMEOUT, Wire

# Seconds of silence before a ping, and again before giving up: with a clock running, and without.
HURRIED_SILENCE = 1.5
SILENCE = 10.0
_FIRST_DELAY = 0.05
_LONGEST_DELAY = 5.0


class Lost(UserError):
    """The server is gone, and the link has stopped trying. At once, if that server started this bot."""


class Refused(UserError):
    """The server sent a fatal error, whose code is `code`."""

    def __init__(self, error: Message) -> None:
        super().__init__(
            f"the server says: {plain(str(error.get('message')))} ({plain(str(error.get('code')))})"
        )
        self.code = error.get("code")


class Link:
    """Says `hello`, notices a dead connection, and comes back with back-off. For one thread.

    Its user sees one unbroken session, except that a match's `start` may come again, with the whole
    history after it. If the server was restarted, the open matches get an `aborted` end with no deck, and
    what remains of each `queue` and `join` is asked for again.
    """

    def __init__(
        self,
        address: Address,
        name: str,
        *,
        token: str | None = None,
        version: str | None = None,
        live: bool = False,
        patience: float | None = None,
        notify: Callable[[str], None] = lambda text: None,
    ) -> None:
        """Connect, or raise UserError. It tries for `patience` seconds to come back (None: for ever)."""
        self.address = address
        hello = {"type": "hello", "protocol": PROTOCOL, "name": name, "token": token, "version": version}
        self._hello = {
            key: value for key, value in {**hello, "live": live or None}.items() if value is not None
        }
        self._patience = patience
        self._notify = notify
        self._errands = Errands()
        self._wire: Wire | None = None
        self._news: list[Message] = []
        self._own_pings = 0
        self._pinged = False
        self._heard_at = self._lost_at = self._retry_at = self._delay = 0.0
        self.welcome: Message = {}
        for tries_left in (2, 1, 0):
            try:
                self._greet({})
                return
            except OSError as error:
                if not (tries_left and isinstance(error, ConnectionResetError | BrokenPipeError)):
                    raise Lost(f"can't reach a server at {address}: {_cause(error)}.") from None

    def __enter__(self) -> "Link":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def send(self, *messages: Message) -> None:
        """Never raises: a lost move is asked for again, and a lost `queue` or `join` is sent again."""
        note = self._errands.sending
        self._write([message if message.get("type") == "move" else note(message) for message in messages])

    def receive(self, timeout: float | None = None, others: Sequence[int] = ()) -> list[Message]:
        """The next messages; none if `timeout` passes, or a descriptor in `others` is readable, first.

        Raises Refused or Lost when the link is over.
        """
        until = float("inf") if timeout is None else monotonic() + timeout
        while not self._news:
            if self._wire is None:
                self._come_back(until, others)
            else:
                self._listen(self._wire, until, others)
            if not self._news and (monotonic() >= until or (others and select(others, [], [], 0)[0])):
                break
        news, self._news = self._news, []
        return news

    def close(self, bye: bool = True) -> None:
        """With `bye`, give up every seat at once, so that nobody waits for a return."""
        if bye and not self.welcome.get("supervised"):
            self._write([{"type": "bye"}])
        if self._wire is not None:
            self._wire.close()
            self._wire = None

    def _write(self, messages: Sequence[Message]) -> None:
        if self._wire is not None and messages:
            try:
                self._wire.send(messages)
            except TimeoutError as error:
                self._lose(_cause(error))
            except OSError:
                # Reading finds the break too, and first brings the error that may explain it.
                pass

    def _listen(self, wire: Wire, until: float, others: Sequence[int]) -> None:
        supervised = self.welcome.get("supervised")
        hurried = any(start.get("move_ms") for start in self._errands.open.values())
        due = self._heard_at + (3600 if supervised else HURRIED_SILENCE if hurried else SILENCE)
        try:
            messages = wire.receive(max(0.0, min(due, until) - monotonic()), others)
        except (OSError, PeerError) as error:
            self._lose(_cause(error))
            return
        if messages is not None:
            self._heard_at, self._pinged = monotonic(), False
            self._take(messages)
        elif monotonic() < due:
            return
        elif self._pinged:
            self._lose("the server went silent")
        else:
            self._heard_at, self._pinged = monotonic(), True
            self._own_pings += 1
            self._write([{"type": "ping"}])

    def _take(self, messages: list[Message]) -> None:
        for message in messages:
            kind = message.get("type")
            if kind == "turn":
                self._news.append(message)
            elif kind == "pong" and self._own_pings:
                self._own_pings -= 1
            elif kind == "error" and message.get("fatal"):
                if message.get("code") != "refused":
                    self.close(bye=False)
                    raise Refused(message)
                self._lose(plain(str(message.get("message"))).rstrip("."))
            elif (
                kind == "error"
                and message.get("code") == "not_found"
                and message.get("match") in self._errands.open
            ):
                self._news.append(self._errands.abandon(message["match"]))
            elif self._errands.heard(message):
                self._news.append(message)

    def _lose(self, cause: str) -> None:
        self.close(bye=False)
        now = monotonic()
        # A connection that broke soon after it was made keeps the back-off growing.
        self._delay = 0.0 if now > self._retry_at + 1 else max(_FIRST_DELAY, self._delay * 2)
        self._lost_at, self._retry_at = now, now + min(self._delay, 0.5)
        if not self.welcome.get("supervised"):
            self._notify(f"Lost the connection to {self.address}: {cause}. Reconnecting...")

    def _come_back(self, until: float, others: Sequence[int]) -> None:
        if self.welcome.get("supervised"):
            raise Lost(f"the server at {self.address} has closed.")
        wait = max(0.0, min(self._retry_at, until) - monotonic())
        if others:
            select(others, [], [], wait)
        else:
            sleep(wait)
        if monotonic() < self._retry_at:
            return
        try:
            self._return()
        except (OSError, Refused) as error:
            if isinstance(error, Refused) and error.code != "refused":
                raise
            if self._patience is not None and monotonic() > self._lost_at + self._patience:
                raise Lost(f"lost the server at {self.address}: {_cause(error)}.") from None
            self._delay = min(_LONGEST_DELAY, max(_FIRST_DELAY, self._delay * 2))
            # Spread out, so that a restarted server doesn't get everyone at once.
            self._retry_at = monotonic() + self._delay * (0.5 + random() / 2)

    def _return(self) -> None:
        try:
            self._greet({"resume": self.welcome["session"], "open": list(self._errands.open)})
            self._write(self._errands.after_resuming())
            self._notify("Connected again.")
        except Refused as error:
            if error.code != "bad_session":
                raise
            self._greet({})
            requests, self._news = self._errands.after_starting_afresh()
            self._write(requests)
            self._notify("Connected again. The server no longer knew this session, so play starts afresh.")

    def _greet(self, extra: Message) -> None:
        wire = Wire(self.address)
        try:
            wire.send([{**self._hello, **extra}])
            until = monotonic() + TIMEOUT
            messages: list[Message] = []
            while not any(message.get("type") == "welcome" for message in messages):
                for message in messages:
                    if message.get("type") == "error" and message.get("fatal"):
                        raise Refused(message)
                if monotonic() >= until:
                    raise TimeoutError("it did not answer `hello`")
                messages = wire.receive(max(0.0, until - monotonic())) or []
        except BaseException as error:
            wire.close()
            if isinstance(error, PeerError):
                raise UserError(f"{self.address} is not a fishpond server.") from None
            raise
        self.welcome = next(message for message in messages if message.get("type") == "welcome")
        self._wire, self._own_pings, self._pinged, self._heard_at = wire, 0, False, monotonic()
        self._take([message for message in messages if message is not self.welcome])


def _cause(error: Exception) -> str:
    text = (getattr(error, "strerror", None) or str(error) or "no reason given").rstrip(".")
    return text[0].lower() + text[1:]
