"""A client from its `hello` to its `bye`, which outlives any one connection, and the list of all such."""

from collections.abc import Callable, Mapping
from typing import Protocol

from fishpond_protocol.errors import PeerError
from fishpond_protocol.wire.codecs import Message

from .identity import Identity, LaunchToken
from .queue_entry import QueueEntry
from .resume import ResumeLog


class Peer(Protocol):
    """A connection, as its session sees it."""

    #: What limits are counted against; None for a trusted address.
    address: str | None

    def send(self, message: Message) -> None: ...

    def defer_reply(self) -> Callable[[Message], None]:
        """A function to send one answer later. The connection stays open for it."""

    def dismiss(self, error: PeerError | None) -> None:
        """Close, leaving the session to the caller."""


def _discard(message: Message) -> None:
    """A session with no connection is sent nothing. It is told everything again when it resumes."""


class Session:
    """Its matches are listed in `Matches`, and its tables in `Tables`."""

    def __init__(self, secret: str, identity: Identity) -> None:
        self.secret = secret
        self.identity = identity
        self.queue = QueueEntry(secret, identity)
        self.resume_log = ResumeLog()
        self.peer: Peer | None = None
        self.send: Callable[[Message], None] = _discard
        #: Of its latest connection.
        self.address: str | None = None
        self.live = False
        self.pace = self.queue.pace
        #: When it last resigned with a cause that says that its bot has failed.
        self.failed_at: float | None = None
        #: Turns that closed before it answered. So many stale moves are no fault of its own.
        self.late_moves_allowed = 0

    @property
    def has_failed(self) -> bool:
        return self.failed_at is not None and self.failed_at >= self.pace.moved_at

    def attach(self, peer: Peer, live: bool) -> None:
        self.peer, self.send, self.address, self.live = peer, peer.send, peer.address, live
        self.queue.connected = True

    def detach(self) -> None:
        self.peer, self.send = None, _discard
        self.queue.connected = False

    def send_done(self, table: str | None) -> None:
        self.resume_log.add_done(table)
        self.send({"type": "done", "table": table})


class Sessions:
    def __init__(self, house: Mapping[str, str]) -> None:
        self.house = house
        self.by_secret: dict[str, Session] = {}
        #: By lower-case name.
        self.by_name: dict[str, dict[Session, None]] = {}
        #: Starts the house bot of a name, if it is not running. None where there are no house bots.
        self.start_house_bot: Callable[[str], None] | None = None

    def add(self, session: Session) -> None:
        self.by_secret[session.secret] = session
        self.by_name.setdefault(session.identity.key, {})[session] = None

    def remove(self, session: Session) -> None:
        key = session.identity.key
        del self.by_secret[session.secret], self.by_name[key][session]
        if not self.by_name[key]:
            del self.by_name[key]

    def named(self, name: str) -> list[Session]:
        return list(self.by_name.get(name.lower(), ()))

    def connected(self, name: str) -> list[Session]:
        return [session for session in self.by_name.get(name.lower(), ()) if session.peer]

    def launched_with(self, token: LaunchToken) -> list[Session]:
        return [session for session in self.named(token.name) if session.identity.launch_token is token]
