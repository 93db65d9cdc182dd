"""The process that works out standings and luck. It shares a socket with its parent."""

import gc
import os
import socket
import threading
from contextlib import suppress
from functools import cache
from queue import SimpleQueue

from fishpond_protocol.game.record import Record
from fishpond_protocol.wire.codecs import Message, decode_trusted, encode
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader

from ..store import Store, StoreError, open_store
from ..system.children import lower_priority, shared_sockets
from .luck import BATCH, next_batch, seat_luck
from .standings import ladder_message

# When the cores are busy the matches come first, and yet this process gets about a quarter of one.
_NICENESS = 5
# By ladder: the store's `changes`, and the answer that is right for it.
_ladders: dict[tuple[str, int], tuple[int, Message]] = {}


def listen(server: socket.socket, questions: "SimpleQueue[Message]") -> None:
    """Ends this process when the server is gone, even in the middle of a fit or a query."""
    reader = FrameReader(SERVER_FRAME)
    with suppress(OSError):
        while data := server.recv(1 << 16):
            for body in reader.feed(data):
                questions.put(decode_trusted(body))
    os._exit(0)


@cache
def store_at(db: bytes) -> Store:
    return open_store(os.fsdecode(db))


def answer(question: Message) -> Message:
    if question["for"] == "seat luck":
        return {"luck": seat_luck(list(map(Record._make, question["records"])), question["seats"])}
    store = store_at(question["db"])
    if question["for"] == "stored luck":
        more = store.count_luck_due() > BATCH
        return {"batch": next_batch(store), "more": more}
    ladder, changes = (question["game"], question["players"]), store.changes()
    if ladder not in _ladders or _ladders[ladder][0] != changes:
        _ladders[ladder] = changes, ladder_message(store, *ladder)
    return _ladders[ladder][1]


def main() -> None:
    lower_priority(_NICENESS)
    # Reading a million rows would set it off thousands of times.
    gc.disable()
    gc.freeze()
    (server,) = shared_sockets()
    questions: SimpleQueue[Message] = SimpleQueue()
    threading.Thread(target=listen, args=(server, questions), daemon=True).start()
    while True:
        try:
            reply = answer(questions.get())
        except StoreError as error:
            reply = {"error": ascii(str(error))}
        with suppress(OSError):
            server.sendall(encode(reply))
        gc.collect()


if __name__ == "__main__":
    main()
