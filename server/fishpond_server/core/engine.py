"""A whole server but for its sockets: it makes connections, and after each round of reads it settles."""

from typing import Protocol

from .connection import Connection
from .handlers import Handlers
from .lobby import Lobby
from .login import Login
from .matchmaking import Matchmaker
from .settings import Environment, Settings

# Seconds between looks at whatever has waited too long.
_SWEEP = 0.25


class Transport(Protocol):
    def write(self, connection: Connection, data: bytes) -> None:
        """Send bytes. Also called, perhaps with none, when the connection has closed."""

    def read_pending(self, connection: object) -> None:
        """Feed the connection all that has arrived for it."""

    def sweep(self, now: float) -> None:
        """Time out the connections that have stalled."""


class Engine:
    def __init__(self, settings: Settings, environment: Environment, matchmaker: Matchmaker) -> None:
        self.lobby = Lobby(settings, environment, matchmaker)
        self.login = Login(self.lobby, environment)
        self._handlers = Handlers(self.lobby, environment.read_ladder)
        self._clock = environment.clock
        self._written: list[Connection] = []
        self._sweep_at = 0.0

    def connect(self, label: str, address: str | None, private: bool = False) -> Connection:
        return Connection(self.lobby, self.login, self._handlers, self._written, label, address, private)

    @property
    def wake_at(self) -> float:
        """When to settle, even if nothing has been read."""
        return min(self._sweep_at, self.lobby.step_at, self.lobby.matches.overdue_at)

    def settle(self, transport: Transport) -> None:
        """Do what has come due, write the outboxes, and only then start the clocks of the turns in them."""
        lobby = self.lobby
        matches, now = lobby.matches, lobby.now
        if now >= matches.overdue_at:
            for match in matches.overdue(now):
                # Nobody loses on time while a move waits unread.
                if match.mover and match.mover.peer:
                    transport.read_pending(match.mover.peer)
                match.time_out(now)
        if now >= self._sweep_at:
            self._sweep_at = (now // _SWEEP + 1) * _SWEEP
            transport.sweep(now)
            lobby.expire_sessions(now)
            self.login.follow_operator(now)
            lobby.recorder.check_store(now)
        if now >= lobby.step_at:
            lobby.step(now)
        # Writing can close a connection, and so add to the list.
        for connection in self._written:
            data = b"".join(connection.outbox)
            connection.outbox.clear()
            transport.write(connection, data)
        self._written.clear()
        if matches.asked:
            matches.start_clocks(self._clock())
