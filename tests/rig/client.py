"""A raw client, written from the protocol alone."""

import socket

import msgpack


def frame(message):
    body = msgpack.packb(message)
    return len(body).to_bytes(4, "big") + body


def move_for(turn, move=None):
    """The answer to a `turn`: by default a legal move that varies, so that matches don't stall."""
    legal = turn["legal"]
    move = move or legal[(turn["turn"] * 7 + turn.get("pond", 0)) % len(legal)]
    return {"type": "move", "match": turn["match"], "turn": turn["turn"], "move": move}


class Client:
    """With a `name` it says hello and reads `welcome`. `seen` is every message that it has read."""

    def __init__(self, port, name=None, tls=None, **hello):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")
        self._file = self.socket.makefile("rb")
        self.seen = []
        if name:
            self.send("hello", protocol=1, name=name, **hello)
            self.welcome = self.expect("welcome")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self._file.close()
        self.socket.close()

    def send(self, type, **fields):
        self.socket.sendall(frame({"type": type, **fields}))

    def receive(self):
        """The next message, or None when the server has closed the connection."""
        header = self._file.read(4)
        if not header:
            return None
        self.seen.append(msgpack.unpackb(self._file.read(int.from_bytes(header, "big"))))
        return self.seen[-1]

    def expect(self, type, **fields):
        """The very next message, which must have this type and these fields."""
        message = self.receive()
        assert message and {key: message.get(key) for key in ("type", *fields)} == {"type": type, **fields}, (
            message
        )
        return message

    def until(self, type, play=False):
        """Read up to a message of this type, answering any turns on the way if `play`."""
        while (message := self.receive()) and message["type"] != type:
            if play and message["type"] == "turn":
                self.send(**move_for(message))
        assert message, f"closed before any {type}: {self.seen[-3:]}"
        return message

    def all(self, type):
        return [message for message in self.seen if message["type"] == type]
