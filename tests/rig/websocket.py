"""The raw client over a WebSocket, by another library than the server's."""

import json
import socket

import msgpack
from websockets.exceptions import ConnectionClosedOK
from websockets.sync.client import connect

from .client import Client

UPGRADE = (
    b"GET /any/path?at=all HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


def masked(first, payload):
    return bytes([first, 0x80 | len(payload)]) + bytes(4) + payload


class WebSocketClient(Client):
    """It sends no pings of its own. `authority` is what it calls the server, which is always on loopback."""

    def __init__(self, port, name=None, tls=None, binary=False, origin=None, authority="localhost", **hello):
        sock = socket.create_connection(("127.0.0.1", port))
        url = f"{'wss' if tls else 'ws'}://{authority}:{port}/socket"
        self.socket = connect(url, sock=sock, ssl=tls, origin=origin, ping_interval=None, open_timeout=60)
        self.socket = self.socket.__enter__()
        self.seen, self._binary = [], binary
        if name:
            self.send("hello", protocol=1, name=name, **hello)
            self.welcome = self.expect("welcome")

    def close(self):
        self.socket.close()

    def send(self, type, **fields):
        self.socket.send((msgpack.packb if self._binary else json.dumps)({"type": type, **fields}))

    def receive(self):
        try:
            data = self.socket.recv(60)
        except ConnectionClosedOK:
            return None
        assert isinstance(data, bytes) == self._binary
        self.seen.append(msgpack.unpackb(data) if self._binary else json.loads(data))
        return self.seen[-1]
