"""Every socket, served by one loop: read what is ready, let the lobby work, write each outbox once."""

import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import takewhile

from fishpond_protocol.errors import PeerError
from fishpond_protocol.frames import explain_stall
from fishpond_protocol.states import State

from .clock import Clock
from .connection import Connection, Reception
from .crowd import Crowd, counted_address
from .listener import Listener, prepare
from .poller import READABLE, WRITABLE, Poller
from .tls import Tls

# One client gets this much read at a time, so that a flood delays the others by a few milliseconds at most.
_READ = 1 << 14
# Sockets served between writes of the outboxes. More would let what they share fall out of the cache.
_READY = 64
_SWEEP = 0.25
# Seconds that a closed connection is kept, so that its last words are read before any reset.
_LINGER = 5.0
# Output allowed for each open match, on top of the limit: resuming sends each one's whole history.
_MATCH_OUTPUT = 1 << 16

log = logging.getLogger("fishpond")


class _Client:
    __slots__ = ("socket", "connection", "tls", "unsent", "interest", "reading")

    def __init__(self, sock: socket.socket, connection: Connection, tls: Tls | None) -> None:
        self.socket = sock
        self.connection = connection
        self.tls = tls
        self.unsent: bytearray | None = None
        self.interest = 0
        self.reading = True


class Network:
    def __init__(self, reception: Reception, clock: Clock) -> None:
        self._reception = reception
        self._lobby = reception.lobby
        self._limits = reception.lobby.limits
        self._clock = clock
        self._poller = Poller()
        # By descriptor: a client, or what to call when it is readable.
        self._owners: dict[int, _Client | Callable[[], None]] = {}
        self._crowd = Crowd(self._limits)
        self._clients: dict[Connection, _Client] = {}
        self._resting: list[Listener] = []
        # Since when each has been yet to say hello, in the middle of a frame, or closed; oldest first.
        self._greeting: dict[_Client, float] = {}
        self._mid_frame: dict[_Client, float] = {}
        self._closing: dict[_Client, float] = {}
        self._sweep_at = 0.0

    def __len__(self) -> int:
        return len(self._clients)

    def fileno(self) -> int:
        """Readable whenever any socket is ready."""
        return self._poller.fileno()

    def listen(self, listener: Listener) -> None:
        self.attend(listener.socket, partial(self._accept, listener))

    def attend(self, sock: socket.socket, when_readable: Callable[[], None]) -> None:
        self._owners[sock.fileno()] = when_readable
        self._poller.register(sock.fileno(), READABLE)

    @property
    def wake_at(self) -> float:
        return min(self._sweep_at, self._lobby.step_at, self._lobby.flag_at)

    @property
    def flushed(self) -> bool:
        return not any(client.unsent for client in self._clients.values())

    def turn(self, timeout: float) -> bool:
        """Serve whatever is ready within `timeout` seconds. False if nothing was."""
        ready = self._poller.poll(timeout, _READY)
        for fd, events in ready:
            owner = self._owners.get(fd)
            if isinstance(owner, _Client):
                if events & WRITABLE:
                    self._reception.now = self._clock.now()
                    self._write(owner, b"")
                if events != WRITABLE:
                    self._read(owner)
            elif owner:
                self._reception.now = self._clock.now()
                owner()
        if not ready:
            self._reception.now = self._clock.now()
        self._settle()
        return bool(ready)

    def settle(self) -> None:
        self._reception.now = self._clock.now()
        self._settle()

    def _settle(self) -> None:
        """Do what has come due, write the outboxes, and only then start the clocks of the turns in them."""
        lobby, reception = self._lobby, self._reception
        now = reception.now
        if now >= lobby.flag_at:
            self._flag(now)
        if now >= self._sweep_at:
            self._sweep(now)
        if now >= lobby.step_at:
            lobby.step(now)
        # Writing can close a connection, and so add to the list.
        for connection in reception.written:
            if client := self._clients.get(connection):
                data = b"".join(connection.outbox)
                connection.outbox.clear()
                self._write(client, data)
        reception.written.clear()
        if lobby.asked:
            lobby.start_clocks(self._clock.now())

    def dismiss_all(self, error: PeerError) -> None:
        """Bots that the server started are only hung up on: for them it is the normal end."""
        for connection in self._clients:
            connection.dismiss(None if connection.session and connection.session.ticket else error)

    def close(self) -> None:
        for client in self._clients.values():
            client.socket.close()
        self._poller.close()

    def _accept(self, listener: Listener) -> None:
        for _ in range(64):
            try:
                sock, (host, port, *_) = listener.socket.accept()
            except (BlockingIOError, ConnectionError):
                return
            except OSError as error:
                log.warning("can't accept a connection: %s", error.strerror)
                self._poller.unregister(listener.socket.fileno())
                self._resting.append(listener)
                return
            prepare(sock)
            address = counted_address(host, listener.private or bool(self._limits.trust_loopback))
            connection = Connection(self._reception, f"{host}:{port}", address, listener.private)
            client = self._clients[connection] = _Client(
                sock, connection, Tls(listener.tls) if listener.tls else None
            )
            self._owners[sock.fileno()] = client
            self._watch(client)
            self._greeting[client] = self._reception.now
            if not listener.private and (crowded_out := self._crowd.enter(connection)):
                self._drop(self._clients[crowded_out])
            if connection.refusal and not client.tls:
                connection.fail(connection.refusal)

    def _read(self, client: _Client) -> bool:
        """Whether there may be more."""
        connection = client.connection
        try:
            data = client.socket.recv(_READ)
            more = len(data) == _READ
            self._reception.now = now = self._clock.now()
            if not data:
                client.reading = False
                connection.end_of_stream()
                self._write(client, b"")
                return False
            if client in self._closing:
                return False
            if client.tls:
                data = self._decrypt(client, client.tls, data)
        except BlockingIOError:
            return False
        except OSError:
            self._drop(client)
            return False
        frames = connection.frames
        connection.receive(data)
        if connection.reader.mid_frame:
            if connection.frames != frames:
                self._mid_frame.pop(client, None)
            self._mid_frame.setdefault(client, now)
        elif self._mid_frame:
            self._mid_frame.pop(client, None)
        return more

    def _decrypt(self, client: _Client, tls: Tls, data: bytes) -> bytes:
        if not tls.begun and data[0] != 0x16:
            client.tls = None
            text = "This port speaks TLS. Connect with TLS: for fishpond's own clients, tls://HOST:PORT."
            client.connection.fail(PeerError("bad_frame", text))
            return b""
        try:
            return tls.decrypt(data)
        finally:
            self._write(client, b"")

    def _write(self, client: _Client, data: bytes) -> None:
        connection = client.connection
        closed = connection.session is None and connection.closed and not connection.outbox
        if client.tls:
            data = client.tls.encrypt(data, closed)
        try:
            if client.unsent:
                client.unsent += data
                del client.unsent[: client.socket.send(client.unsent)]
            elif data and (sent := client.socket.send(data)) < len(data):
                client.unsent = bytearray(data[sent:])
            elif not closed and client.reading:
                return
        except BlockingIOError:
            client.unsent = client.unsent or bytearray(data)
        except OSError:
            self._drop(client)
            return
        if closed:
            self._wind_down(client)
        elif client.unsent and connection.session:
            most = self._limits.output_bytes
            if len(client.unsent) > most + _MATCH_OUTPUT * len(connection.session.matches):
                connection.fail(PeerError("refused", f"Over {most} bytes were waiting for you to read them."))
        self._watch(client)

    def _wind_down(self, client: _Client) -> None:
        self._closing.setdefault(client, self._reception.now)
        if client.unsent:
            return
        if client.reading:
            with suppress(OSError):
                client.socket.shutdown(socket.SHUT_WR)
        else:
            self._drop(client)

    def _watch(self, client: _Client) -> None:
        interest = READABLE * client.reading | WRITABLE * bool(client.unsent)
        if interest != client.interest and client.connection in self._clients:
            if client.interest:
                self._poller.unregister(client.socket.fileno())
            if interest:
                self._poller.register(client.socket.fileno(), interest)
            client.interest = interest

    def _drop(self, client: _Client) -> None:
        connection = client.connection
        if self._clients.pop(connection, None) is None:
            return
        for waiting in (self._greeting, self._mid_frame, self._closing):
            waiting.pop(client, None)
        self._crowd.leave(connection)
        if client.interest:
            self._poller.unregister(client.socket.fileno())
        del self._owners[client.socket.fileno()]
        client.socket.close()
        connection.lose()

    def _flag(self, now: float) -> None:
        for match in self._lobby.overdue(now):
            connection = match.mover and match.mover.connection
            if connection and (client := self._clients.get(connection)):
                # Nobody is flagged while a move waits unread. The bound is more than a socket can hold.
                for _ in range(1024):
                    if not (client.reading and self._read(client)):
                        break
            self._lobby.flag(match, now)

    def _sweep(self, now: float) -> None:
        self._sweep_at = now + _SWEEP
        limits = self._limits
        for client in [client for client in self._greeting if client.connection.session]:
            del self._greeting[client]
            # Half a frame may have come with the `hello`, and been held back.
            if client.connection.reader.mid_frame:
                self._mid_frame.setdefault(client, now)
        for client in _since(self._greeting, now - limits.hello_s):
            if client.connection.state is State.ADMITTING:
                self._time_out(client, "The server's store is not answering. Try again shortly.")
            else:
                self._time_out(client, f"No whole `hello` came within {limits.hello_s:g} seconds.")
        for client in _since(self._mid_frame, now - limits.frame_s):
            self._time_out(client, f"A frame was begun, and not finished within {limits.frame_s:g} seconds.")
        for client in _since(self._closing, now - _LINGER):
            self._drop(client)
        while self._resting:
            self.listen(self._resting.pop())
        self._lobby.sweep(now)

    def _time_out(self, client: _Client, text: str) -> None:
        if held := client.connection.reader.held:
            client.connection.fail(PeerError("bad_frame", f"{text} {explain_stall(held)}"))
        else:
            client.connection.fail(PeerError("refused", text))


def _since(waiting: dict[_Client, float], time: float) -> list[_Client]:
    """Take out those that have been waiting since `time`."""
    late = list(takewhile(lambda client: waiting[client] <= time, waiting))
    for client in late:
        del waiting[client]
    return late
