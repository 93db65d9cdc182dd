"""The process that answers a server's `standings`. Its standard input is a socket to that server."""

import gc
import os
import socket
import threading
from contextlib import suppress
from queue import SimpleQueue

from fishpond_protocol.wire.codecs import Message, decode_trusted, encode
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader

from ..store import Store, StoreError, open_store
from .standings import ladder_message

# When the cores are busy the matches come first, and yet a fit gets about a quarter of one.
_NICENESS = 5


def listen(server: socket.socket, questions: "SimpleQueue[Message]") -> None:
    """Ends this process when the server is gone, even in the middle of a fit or a query."""
    reader = FrameReader(SERVER_FRAME)
    with suppress(OSError):
        while data := server.recv(1 << 16):
            for body in reader.feed(data):
                questions.put(decode_trusted(body))
    os._exit(0)


def main() -> None:
    os.nice(_NICENESS)
    # Reading a million rows would set it off thousands of times.
    gc.disable()
    server = socket.socket(fileno=0)
    questions: SimpleQueue[Message] = SimpleQueue()
    threading.Thread(target=listen, args=(server, questions), daemon=True).start()
    store: Store | None = None
    # By ladder: the store's `changes`, and the answer that is right for it.
    answers: dict[tuple[str, int], tuple[int, Message]] = {}
    while True:
        question = questions.get()
        ladder = question["game"], question["players"]
        try:
            store = store or open_store(os.fsdecode(question["db"]))
            changes = store.changes()
            if ladder not in answers or answers[ladder][0] != changes:
                answers[ladder] = changes, ladder_message(store, *ladder)
            answer = answers[ladder][1]
        except StoreError as error:
            answer = {"error": ascii(str(error))}
        with suppress(OSError):
            server.sendall(encode(answer))
        gc.collect()


if __name__ == "__main__":
    main()
