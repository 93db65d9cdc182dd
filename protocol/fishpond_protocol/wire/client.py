"""A client's session, with no I/O: it says `hello`, notices a dead connection, and resumes.

Whoever drives it connects at `wake_at`, writes what is in `outgoing`, passes what it reads to `receive`,
and closes the socket whenever `connected` turns false.
"""

from collections.abc import Callable
from random import random

from ..errors import PeerError, UserError
from ..wording import plain
from .codecs import Message, decode_trusted, encoder
from .frames import SERVER_FRAME, FrameReader
from .messages import PROTOCOL
from .open_matches import OpenMatches
from .requests import Requests

# Seconds for a server to answer `hello`.
TIMEOUT = 10.0
# Seconds of silence before a ping, and again before giving up: with a clock running, and without.
HURRIED_SILENCE = 1.5
SILENCE = 10.0
_FIRST_DELAY = 0.05
_LONGEST_DELAY = 5.0


class Lost(UserError):
    """The server is gone, and the session has stopped trying. At once, if that server started this bot."""


class Refused(UserError):
    """The server sent an error, whose code is `code`."""

    def __init__(self, error: Message) -> None:
        super().__init__(plain(f"the server says: {error.get('message')} ({error.get('code')})"))
        self.code = error.get("code")


class ClientSession:
    """Its user sees one unbroken session, in which each `start`, event and `turn` comes once.

    If the server was restarted, the open matches get an `aborted` end with no deck, and what remains of
    each `queue` and `join` is asked for again.
    """

    def __init__(
        self,
        server: str,
        name: str,
        *,
        token: str | None = None,
        version: str | None = None,
        live: bool = False,
        patience: float | None = None,
        notify: Callable[[str], None] = lambda text: None,
    ) -> None:
        """It tries for `patience` seconds to come back (None: for ever), and tells `notify` how that goes."""
        self.connected = False
        self.outgoing = bytearray()
        #: The server's latest `welcome`.
        self.welcome: Message = {}
        #: Why the session is over. The driver raises it, once the messages that came before are delivered.
        self.failure: UserError | None = None
        self.matches = OpenMatches(live)
        optional = {"token": token, "version": version, "live": live or None}
        self._hello = {"type": "hello", "protocol": PROTOCOL, "name": name}
        self._hello |= {key: value for key, value in optional.items() if value is not None}
        self._server = server
        self._patience = patience
        self._notify = notify
        self._requests = Requests()
        self._encode = encoder()
        self._reader = FrameReader(SERVER_FRAME)
        self._welcomed = self._resumable = self._pinged = False
        self._own_pings = 0
        self._first_tries = 3
        self._heard_at = self._lost_at = self._retry_at = self._delay = 0.0

    @property
    def wake_at(self) -> float:
        """When to connect, or if there is a connection, to call `check_silence`."""
        if not self.connected:
            return self._retry_at
        if not self._welcomed:
            return self._heard_at + TIMEOUT
        if self.welcome.get("supervised"):
            return self._heard_at + 3600
        return self._heard_at + (HURRIED_SILENCE if self.matches.timed else SILENCE)

    def open(self, now: float) -> None:
        """A connection has been made."""
        self.connected, self._pinged, self._own_pings, self._heard_at = True, False, 0, now
        self._reader = FrameReader(SERVER_FRAME)
        resume = {"resume": self.welcome["session"], "open": self.matches.ids} if self._resumable else {}
        self.outgoing[:] = self._encode(self._hello | resume)

    def send(self, *messages: Message) -> None:
        """A lost `move`, `resign`, `queue`, `join`, `leave` or `watch` is sent again. Others are not."""
        for message in messages:
            self.matches.sending(message)
            if message.get("type") != "move":
                message = self._requests.sending(message)
            if self._welcomed:
                self.outgoing += self._encode(message)

    def close(self) -> None:
        """Give up every seat at once, so that nobody waits for a return."""
        if not self.welcome.get("supervised"):
            self.send({"type": "bye"})

    def fail(self, match: str) -> None:
        """Say that the bot has failed, and in which match. `close` must follow."""
        self.send({"type": "resign", "match": match, "why": "disconnect"})

    def receive(self, data: bytes, now: float) -> list[Message]:
        """The messages for the session's user, from the bytes of one read."""
        news: list[Message] = []
        if self._welcomed:
            self._heard_at, self._pinged = now, False
        try:
            for body in self._reader.feed(data):
                message = decode_trusted(body)
                if message.get("type") == "turn" or self._is_news(message, news, now):
                    for_user, for_server = self.matches.receive(message)
                    if for_user:
                        news.append(for_user)
                    if for_server:
                        self.outgoing += self._encode(for_server)
                elif not self.connected:
                    break
        except PeerError as error:
            if not self._welcomed:
                self.failure = UserError(f"{self._server} is not a fishpond server.")
            self.lose(error, now)
        return news

    def check_silence(self, now: float) -> None:
        if not self.connected or now < self.wake_at:
            return
        if self._pinged or not self._welcomed:
            self.lose(
                TimeoutError("the server went silent" if self._pinged else "it did not answer `hello`"), now
            )
        else:
            self._heard_at, self._pinged = now, True
            self._own_pings += 1
            self.send({"type": "ping"})

    def lose(self, error: Exception, now: float) -> None:
        """The connection has broken, or could not be made."""
        was_open = self._welcomed
        self.connected = self._welcomed = False
        self.outgoing.clear()
        text = plain(getattr(error, "strerror", None) or str(error) or "no reason given").rstrip(".")
        cause = text[0].lower() + text[1:]
        if self.failure:
            return
        if not self.welcome:
            self._first_tries -= 1
            if not (self._first_tries and isinstance(error, ConnectionResetError | BrokenPipeError)):
                unreached = Lost(f"can't reach a server at {self._server}: {cause}.")
                self.failure = error if isinstance(error, Refused) else unreached
        elif self.welcome.get("supervised"):
            self.failure = Lost(f"the server at {self._server} has closed.")
        elif was_open:
            # A connection that broke soon after it was made keeps the back-off growing.
            self._delay = 0.0 if now > self._retry_at + 1 else max(_FIRST_DELAY, self._delay * 2)
            self._lost_at, self._retry_at = now, now + min(self._delay, 0.5)
            self._notify(f"Lost the connection to {self._server}: {cause}. Reconnecting...")
        elif self._patience is not None and now > self._lost_at + self._patience:
            self.failure = Lost(f"lost the server at {self._server}: {cause}.")
        else:
            self._delay = min(_LONGEST_DELAY, max(_FIRST_DELAY, self._delay * 2))
            # Spread out, so that a restarted server doesn't get everyone at once.
            self._retry_at = now + self._delay * (0.5 + random() / 2)

    def _is_news(self, message: Message, news: list[Message], now: float) -> bool:
        """False for a message that is the session's own business, or that only repeats an earlier one."""
        kind, code = message.get("type"), message.get("code")
        if kind == "welcome":
            news += self._greeted(message, now)
        elif kind == "pong" and self._own_pings:
            self._own_pings -= 1
        elif kind == "error" and code == "bad_session" and self._resumable:
            self.connected = self._resumable = False
        elif kind == "error" and message.get("fatal"):
            self.failure = None if code == "refused" else Refused(message)
            self.lose(Refused(message), now)
        else:
            return self._requests.receive(message, self.matches.start_of(message.get("match")))
        return False

    def _greeted(self, welcome: Message, now: float) -> list[Message]:
        first, resumed = not self.welcome, self._resumable
        self.welcome, self._welcomed, self._resumable, self._heard_at = welcome, True, True, now
        news: list[Message] = []
        if resumed:
            again = self._requests.after_resuming()
        else:
            again, dones = self._requests.after_starting_afresh()
            news = [*map(self.matches.abandon, self.matches.ids), *dones]
        for message in (*again, *self.matches.after_reconnecting()):
            self.outgoing += self._encode(message)
        if not first:
            afresh = " The server no longer knew this session, so play starts afresh." * (not resumed)
            self._notify(f"Connected again.{afresh}")
        return news
