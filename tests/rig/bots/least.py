"""The least that a bot can be: it sends three messages, and understands one."""

import os
import socket

import msgpack

connection = socket.create_connection((os.environ["FISHPOND_HOST"], int(os.environ["FISHPOND_PORT"])))
incoming = connection.makefile("rb")


def send(**message):
    body = msgpack.packb(message)
    connection.sendall(len(body).to_bytes(4, "big") + body)


send(type="hello", protocol=1, name="minnow")
send(type="queue")
while header := incoming.read(4):
    message = msgpack.unpackb(incoming.read(int.from_bytes(header, "big")))
    if message["type"] == "turn":
        send(type="move", match=message["match"], turn=message["turn"], move=message["legal"][0])
