"""A loopback proxy that loses a connection at a chosen frame, as a real network would."""

import socket
import threading
from contextlib import suppress

import msgpack


class Proxy:
    """`cut(direction, message)` is asked about each frame, "up" to the server or "down" from it.

    If it says "close", that frame is lost and both sides are closed. If it says "silence", that frame and
    all after it are lost, and neither side is told.
    """

    def __init__(self, port, cut):
        self._target, self._cut = port, cut
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        _hang_up(self._listener, *self._sockets)
        for sock in (self._listener, *self._sockets):
            sock.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(("127.0.0.1", self._target))
                self._sockets += [near, far]
                silent = threading.Event()
                for way in ((near, far, "up", silent), (far, near, "down", silent)):
                    way[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, sink, direction, silent):
        with suppress(OSError), source.makefile("rb") as stream:
            while not silent.is_set() and (header := stream.read(4)):
                body = stream.read(int.from_bytes(header, "big"))
                verdict = None if silent.is_set() else self._cut(direction, msgpack.unpackb(body))
                if verdict == "close":
                    break
                if verdict == "silence":
                    silent.set()
                if not silent.is_set():
                    sink.sendall(header + body)
        if not silent.is_set():
            _hang_up(source, sink)


def _hang_up(*sockets):
    for sock in sockets:
        with suppress(OSError):
            sock.shutdown(socket.SHUT_RDWR)
