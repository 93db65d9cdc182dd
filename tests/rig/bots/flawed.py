"""A bot with the one flaw that its argument names. With NOTES set, it writes there all it is sent."""

import json
import os
import socket
import sys
import time

import msgpack

flaw = sys.argv[1]
KNOWN = ("welcome", "queued", "table", "start", "turn", "events", "end", "done", "pong")


def as_bin(value):
    return value.encode() if isinstance(value, str) else value


def send(**message):
    if flaw == "bin-keys":
        message = {as_bin(key): value for key, value in message.items()}
    if flaw == "bin-values":
        message = {key: as_bin(value) for key, value in message.items()}
    if flaw == "capital-keys":
        message = {key.title(): value for key, value in message.items()}
    body = json.dumps(message).encode() if "json" in flaw else msgpack.packb(message)
    if flaw == "array":
        body = msgpack.packb(list(message.values()))
    if flaw == "whole-buffer":
        body += bytes(100)
    header = {
        "no-length": b"",
        "bare-json": b"",
        "little-endian": len(body).to_bytes(4, "little"),
        "short-length": len(body).to_bytes(2, "big"),
        "text-length": b"%04d" % len(body),
        "counts-itself": (len(body) + 4).to_bytes(4, "big"),
        "long-length": (len(body) + 900).to_bytes(4, "big"),
    }.get(flaw, len(body).to_bytes(4, "big"))
    connection.sendall(header + body)


def messages():
    held = b""
    while data := connection.recv(2**20):
        held += data
        if flaw == "whole-reads" and len(held) < 4:
            sys.exit("short read")
        count = 0
        while len(held) >= (end := 4 + int.from_bytes(held[:4], "big")):
            if flaw == "small-buffer" and end > 2**16:
                sys.exit("too long")
            yield msgpack.unpackb(held[4:end])
            held, count = held[end:], count + 1
            # Not at the first frame, or a busy machine could make it fail any trial.
            if flaw == "drops-frames" and count == 12:
                held = b""


def answer(turn):
    match, number, move = turn["match"], turn["turn"], turn["legal"][turn["turn"] % len(turn["legal"])]
    if flaw == "one-match":
        match = list(games)[-1]
    if flaw == "ranks-only":
        move = [move[0], move[1][0]]
    if flaw == "two-seats":
        move = [1 - turn["seat"], move[1]]
    if flaw == "needs-clock":
        turn["time_ms"] / 10
    if flaw == "crashes":
        raise RuntimeError("a hook in the gills")
    if flaw == "resigns":
        send(type="resign", match=match)
    elif flaw == "omits-zero" and not number:
        send(type="move", match=match, move=move)
    elif flaw != "never-moves":
        for _ in range(1 + (flaw == "moves-twice")):
            move = [turn["seat"], "A"] if flaw == "illegal" else move
            send(type="move", match=match, turn=number + (flaw == "wrong-turn"), move=move)


if flaw == "fails-at-once":
    sys.exit("no bait")
if flaw == "never-connects":
    time.sleep(100)
address = os.environ["FISHPOND_HOST"], int(os.environ["FISHPOND_PORT"])
if flaw == "tries-the-port":
    socket.create_connection(address).close()
connection = socket.create_connection(address)
name, token = os.environ["FISHPOND_NAME"], os.environ["FISHPOND_TOKEN"]
if flaw == "after-a-stranger":
    stranger = connection
    send(type="hello", protocol=1, name=name, token="x" * 32)
    print("the stranger got", msgpack.unpackb(stranger.recv(1000)[4:])["code"], file=sys.stderr)
    connection = socket.create_connection(address)
connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
if flaw not in ("waits-for-welcome", "queues-first"):
    send(type="hello", protocol=1, name=name, token=token, live=flaw == "live")
if flaw not in ("waits-for-welcome", "never-queues"):
    send(type="queue", concurrency=4)
games, moved = {}, set()
for message in messages():
    kind = message["type"]
    if "NOTES" in os.environ:
        with open(os.environ["NOTES"], "a") as notes:
            print(json.dumps(message), file=notes)
    assert flaw != "knows-all-messages" or kind in KNOWN
    assert flaw != "knows-all-keys" or kind != "turn" or "bait" not in message
    for event in message.get("events", ()):
        assert flaw != "knows-all-events" or "seat" in event
    if kind == "start":
        games[message["match"]] = message["game"]
        if flaw == "live":
            send(type="ping")
    elif kind == "events":
        print("the pond has", message["pond"], "cards")
    elif kind == "turn":
        moved.add(message["match"])
        answer(message)
    elif kind == "end":
        assert flaw != "needs-a-turn" or message["match"] in moved
        if flaw == "plays-once":
            break
    elif kind == "done":
        break
