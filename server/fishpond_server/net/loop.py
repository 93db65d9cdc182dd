"""Every socket, served by one loop: read what is ready, let the engine settle, write each outbox once."""

import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import cast

import trio

from fishpond_protocol.errors import PeerError
from fishpond_protocol.wire.frames import explain_stall
from fishpond_protocol.wire.states import State
from fishpond_protocol.wording import quote

from ..core.connection import Connection
from ..core.engine import Engine
from ..core.limits import TokenBucket, pop_older
from .admission import Admission, counted_address
from .clock import Clock
from .listener import Listener, prepare
from .poller import READABLE, WRITABLE, Poller, wait_for_any
from .tls import Tls
from .websocket import Handshake, WebSocket

# One client gets this much read at a time, so that a flood delays the others by a few milliseconds at most.
_READ = 1 << 14
# Sockets served between writes of the outboxes. More would let what they share fall out of the cache.
_READY = 64
# While sockets keep coming ready within _LULL seconds, they are served for up to _SLICE before Trio's other
# tasks are run. A pass through Trio's scheduler costs several times what a move does.
_LULL = 0.003
_SLICE = 0.012
# Seconds that a closed connection is kept, so that its last message is read before any reset.
_LINGER = 5.0
# Output allowed for each open match, on top of the limit: resuming sends each one's whole history.
_MATCH_OUTPUT = 1 << 16
# Seconds that a connection past a limit has to show which transport it is to be refused in.
_FIRST_BYTES = 0.5
# Seconds after which a WebSocket that answers no ping is lost. The pings stop TCP's keep-alive finding that.
_UNANSWERED = 120.0

log = logging.getLogger("fishpond")


class _Client:
    __slots__ = (
        "socket",
        "listener",
        "connection",
        "tls",
        "handshake",
        "websocket",
        "bare",
        "unsent",
        "interest",
        "reading",
    )

    def __init__(self, sock: socket.socket, listener: Listener, connection: Connection) -> None:
        self.socket = sock
        self.listener = listener
        self.connection = connection
        self.tls = Tls(listener.tls) if listener.tls else None
        self.handshake: Handshake | None = Handshake()
        self.websocket: WebSocket | None = None
        #: It has none of those three, as most have not. They are spared every test but this one.
        self.bare = False
        self.unsent: bytearray | None = None
        self.interest = 0
        self.reading = True

    @property
    def half_arrived(self) -> str | None:
        """What has begun to come, and is kept from the connection until it is whole."""
        if self.tls and self.tls.mid_record:
            return "a TLS record"
        return "a WebSocket message" if self.websocket and self.websocket.mid_message else None

    def wrap(self, data: bytes, last: bool) -> bytes:
        if self.websocket:
            data = self.websocket.write(data, last)
        return self.tls.encrypt(data, last) if self.tls else data


class Loop:
    def __init__(self, engine: Engine, clock: Clock) -> None:
        self._engine = engine
        self._lobby = engine.lobby
        self._limits = engine.lobby.limits
        self._clock = clock
        self._poller = Poller()
        # By descriptor: a client, or what to call when it is readable.
        self._owners: dict[int, _Client | Callable[[], None]] = {}
        self._admission = Admission(self._limits)
        self._clients: dict[Connection, _Client] = {}
        self._paused_listeners: list[Listener] = []
        # Since when each has been yet to say hello, in the middle of a frame, or closed; oldest first.
        self._greeting: dict[_Client, float] = {}
        self._mid_frame: dict[_Client, float] = {}
        self._closing: dict[_Client, float] = {}
        self._closed = False
        # Since when each has been past a limit and silent; and when each WebSocket was last pinged.
        self._refused: dict[_Client, float] = {}
        self._pinged: dict[_Client, float] = {}
        self._sleep = trio.CancelScope()

    def __len__(self) -> int:
        return len(self._clients)

    def listen(self, listener: Listener) -> None:
        # A bot that was slow to start may bring its sandbox's listener after the end.
        if not self._closed:
            self.register(listener.socket, partial(self._accept, listener))

    def stop_listening(self, listener: Listener) -> None:
        if listener in self._paused_listeners:
            self._paused_listeners.remove(listener)
        elif self._owners.pop(listener.socket.fileno(), None):
            self._poller.unregister(listener.socket.fileno())

    def register(self, sock: socket.socket, when_readable: Callable[[], None]) -> None:
        self._owners[sock.fileno()] = when_readable
        self._poller.register(sock.fileno(), READABLE)

    # Ctrl-C goes to the main task, never into the middle of a move.
    @trio.lowlevel.enable_ki_protection
    async def run(self) -> None:
        clock, lobby = self._clock, self._lobby
        busy = False
        while True:
            if busy:
                # There is nothing to wait for, and setting a wait up is most of the cost of a pass.
                await trio.lowlevel.checkpoint()
            else:
                wait = max(0.0, self._engine.wake_at - clock.now())
                clock.plan_to_wait(wait)
                with trio.move_on_after(wait) as self._sleep:
                    await wait_for_any(self._poller)
            now = clock.now()
            clock.plan_to_wait(0)
            until = perf_counter() + _SLICE
            busy = self.poll(0)
            while busy and perf_counter() < until:
                busy = self.poll(_LULL if lobby.step_at > now else 0)

    @property
    def flushed(self) -> bool:
        return not any(client.unsent for client in self._clients.values())

    def poll(self, timeout: float) -> bool:
        """Serve whatever is ready within `timeout` seconds. False if nothing was."""
        ready = self._poller.poll(timeout, _READY)
        for fd, events in ready:
            owner = self._owners.get(fd)
            if isinstance(owner, _Client):
                if events & WRITABLE:
                    self._lobby.now = self._clock.now()
                    self.write(owner.connection, b"")
                if events != WRITABLE:
                    self._read(owner)
            elif owner:
                self._lobby.now = self._clock.now()
                owner()
        if not ready:
            self._lobby.now = self._clock.now()
        self._engine.settle(self)
        return bool(ready)

    @trio.lowlevel.enable_ki_protection
    def settle(self) -> None:
        """After another task has changed the lobby."""
        self._lobby.now = self._clock.now()
        self._lobby.wake()
        self._engine.settle(self)
        self._sleep.cancel()

    def read_pending(self, connection: object) -> None:
        client = self._clients.get(cast(Connection, connection))
        # The bound is more than a socket can hold.
        for _ in range(1024):
            if not (client and client.reading and self._read(client)):
                break

    def dismiss_all(self, error: PeerError) -> None:
        """Bots that the server started are only hung up on: for them it is the normal end."""
        for connection in self._clients:
            launched = connection.session and connection.session.identity.launch_token
            connection.dismiss(None if launched else error)

    def close(self) -> None:
        self._closed = True
        self._poller.close()
        for client in self._clients.values():
            client.socket.close()
        self._owners.clear()

    def _accept(self, listener: Listener) -> None:
        for _ in range(64):
            try:
                sock, (host, port, *_) = listener.socket.accept()
            except (BlockingIOError, ConnectionError):
                return
            except OSError as error:
                log.warning("can't accept a connection: %s", error.strerror)
                self._poller.unregister(listener.socket.fileno())
                del self._owners[listener.socket.fileno()]
                self._paused_listeners.append(listener)
                return
            if not listener.room:
                sock.close()
                continue
            listener.room -= 1
            prepare(sock)
            address = counted_address(host, listener.private or bool(self._limits.trust_loopback))
            connection = self._engine.connect(f"{host}:{port}", address, listener.private)
            client = self._clients[connection] = _Client(sock, listener, connection)
            self._owners[sock.fileno()] = client
            self._watch(client)
            self._greeting[client] = self._lobby.now
            if not listener.private and (oldest := self._admission.enter(connection)):
                self._drop(self._clients[oldest])
            if connection.refusal and not client.tls:
                self._refused[client] = self._lobby.now

    def _read(self, client: _Client) -> bool:
        """Whether there may be more."""
        connection = client.connection
        try:
            data = client.socket.recv(_READ)
            more = len(data) == _READ
            self._lobby.now = now = self._clock.now()
            if not data:
                return self._end_of_stream(client)
            if client in self._closing:
                return False
            frames = connection.frames
            if client.bare:
                connection.receive(data)
            elif not self._unwrap(client, data, now):
                return self._end_of_stream(client)
        except BlockingIOError:
            return False
        except OSError:
            self._drop(client)
            return False
        except Exception:
            # The core catches its own. This is for the parsers of HTTP and WebSocket, which strangers feed.
            log.exception("dropping the connection from %s because of a bug in the server", connection.label)
            self._drop(client)
            return False
        if connection.reader.mid_frame or (not client.bare and client.half_arrived):
            if connection.frames != frames:
                self._mid_frame.pop(client, None)
            self._mid_frame.setdefault(client, now)
        elif self._mid_frame:
            self._mid_frame.pop(client, None)
        return more

    def _end_of_stream(self, client: _Client) -> bool:
        client.reading = False
        self._give_up_handshake(client)
        self._mid_frame.pop(client, None)
        client.connection.end_of_stream()
        self.write(client.connection, b"")
        return False

    def _unwrap(self, client: _Client, data: bytes, now: float) -> bool:
        """Pass a read on through TLS and the WebSocket. False if it ends either. Raises OSError."""
        connection = client.connection
        if client.tls:
            data = self._decrypt(client, client.tls, data)
        if client.handshake:
            data = self._choose_transport(client, client.handshake, data, now)
        websocket = client.websocket
        if not websocket:
            connection.receive(data)
        elif not connection.closed:
            connection.receive(websocket.read(data, now))
            if websocket.fault:
                connection.fail(websocket.fault)
            self.write(connection, b"")
        return not ((client.tls and client.tls.ended) or (websocket and websocket.ended))

    def _choose_transport(self, client: _Client, handshake: Handshake, data: bytes, now: float) -> bytes:
        """What has come for that transport, once it is known."""
        handshake.held += data
        if handshake.undecided:
            return b""
        client.handshake = None
        client.websocket = websocket = handshake.upgrade(TokenBucket(self._limits.message_rate, now))
        if not websocket:
            client.bare = not client.tls
        elif client.listener.origins.admits(websocket.origin, client.socket.getsockname()[0]):
            websocket.accept()
            self._refused.pop(client, None)
            self._pinged[client] = now
        else:
            why = f"Pages of {quote(websocket.origin, 100)} may not connect without --allow-origin."
            log.info("refusing a WebSocket from %s: %s", client.connection.label, why)
            websocket.forbid(f"{why} A bot should send no Origin.")
            client.connection.dismiss(None)
        return handshake.held

    def _decrypt(self, client: _Client, tls: Tls, data: bytes) -> bytes:
        if not tls.begun and data[0] != 0x16:
            client.tls = None
            text = "This port speaks TLS. Connect with TLS: for fishpond's own clients, tls://HOST:PORT."
            client.connection.fail(PeerError("bad_frame", text))
            return b""
        try:
            return tls.decrypt(data)
        finally:
            self.write(client.connection, b"")

    def write(self, connection: Connection, data: bytes) -> None:
        if (client := self._clients.get(connection)) is None:
            return
        closed = (
            connection.session is None
            and connection.closed
            and not (connection.outbox or connection.deferred)
        )
        if not client.bare:
            data = client.wrap(data, closed)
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
            # Reading finds the break too, and first brings what the client sent before it.
            client.unsent = None
            if closed or not client.reading:
                self._drop(client)
                return
        if closed:
            self._wind_down(client)
        elif client.unsent and connection.session:
            most = self._limits.output_bytes
            if len(client.unsent) > most + _MATCH_OUTPUT * len(self._lobby.matches.of(connection.session)):
                connection.fail(PeerError("refused", f"Over {most} bytes were waiting for you to read them."))
        self._watch(client)

    def _wind_down(self, client: _Client) -> None:
        self._closing.setdefault(client, self._lobby.now)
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
        for waiting in (self._greeting, self._mid_frame, self._closing, self._refused, self._pinged):
            waiting.pop(client, None)
        self._admission.leave(connection)
        client.listener.room += 1
        if client.interest:
            self._poller.unregister(client.socket.fileno())
        del self._owners[client.socket.fileno()]
        client.socket.close()
        connection.lose()

    def sweep(self, now: float) -> None:
        limits = self._limits
        for client in [client for client in self._greeting if client.connection.session]:
            del self._greeting[client]
            # Half a frame may have come with the `hello`, and been held back.
            if client.connection.reader.mid_frame:
                self._mid_frame.setdefault(client, now)
        for client in pop_older(self._greeting, now - limits.hello_s):
            if client.connection.state is State.ADMITTING:
                self._time_out(client, "The server's store is not answering. Try again shortly.")
            else:
                self._time_out(client, f"No whole `hello` came within {limits.hello_s:g} seconds.")
        for client in pop_older(self._mid_frame, now - limits.frame_s):
            self._time_out(client, f"A frame was begun, and not finished within {limits.frame_s:g} seconds.")
        for client in pop_older(self._refused, now - _FIRST_BYTES):
            assert client.connection.refusal
            client.connection.fail(client.connection.refusal)
        for client in pop_older(self._pinged, now - limits.ping_s):
            self._ping(client, now)
        for client in pop_older(self._closing, now - _LINGER):
            self._drop(client)
        while self._paused_listeners:
            self.listen(self._paused_listeners.pop())

    def _ping(self, client: _Client, now: float) -> None:
        """Proxies close a socket that has been quiet for a minute."""
        assert client.websocket
        if now > client.websocket.heard_at + self._limits.ping_s + _UNANSWERED:
            client.connection.fail(PeerError("refused", "No WebSocket ping was answered for two minutes."))
        else:
            self._pinged[client] = now
            client.websocket.ping()
            self.write(client.connection, b"")

    def _give_up_handshake(self, client: _Client) -> None:
        """Half a request is answered as any other HTTP is."""
        handshake, client.handshake = client.handshake, None
        if handshake:
            client.connection.receive(handshake.held)

    def _time_out(self, client: _Client, text: str) -> None:
        self._give_up_handshake(client)
        if held := client.connection.reader.held:
            client.connection.fail(PeerError("bad_frame", f"{text} {explain_stall(held)}"))
        elif part := client.half_arrived:
            client.connection.fail(PeerError("bad_frame", f"{text} Only part of {part} came."))
        else:
            client.connection.fail(PeerError("refused", text))
