"""What the server benchmarks share: a real `fishpond serve`, its CPU time, and clients that cost little."""

import os
import re
import selectors
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgpack

from fishpond_protocol.wire.codecs import Message, encoder
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader

encode = encoder()
SERVE = (sys.executable, "-m", "fishpond_clients", "serve", "--port", "0", "--no-house")


def pin_to_one_core() -> None:
    """Processes started afterwards inherit it."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def path_of(checkout: Path) -> str:
    """The PYTHONPATH that runs a checkout's code."""
    return os.pathsep.join(
        str(checkout.absolute() / name) for name in ("protocol", "bots", "server", "clients")
    )


def cpu_seconds(pid: int) -> float:
    """User and system time of all a process's threads, from its POSIX CPU clock (Linux)."""
    return time.clock_gettime(~pid << 3 | 2)


def resident_kib(pid: int) -> int:
    found = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1])


@contextmanager
def serve(
    *args: str, command: Sequence[str] = SERVE, env: dict[str, str] | None = None
) -> Iterator[tuple[int, int]]:
    """A server with its default clock and an SQLite store on disk. Yields its process id and port."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*command, *args], cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as server,
    ):
        assert server.stdout
        try:
            yield server.pid, int(server.stdout.readline().rpartition(b":")[2])
        finally:
            server.kill()


def connect(port: int, name: str, *messages: Message) -> socket.socket:
    sock = socket.create_connection(("127.0.0.1", port))
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sock.sendall(b"".join(map(encode, [{"type": "hello", "protocol": 1, "name": name}, *messages])))
    return sock


def answer(turn: Message) -> bytes:
    legal = turn["legal"]
    move = legal[(turn["turn"] * 7 + turn["pond"]) % len(legal)]
    return encode({"type": "move", "match": turn["match"], "turn": turn["turn"], "move": move})


class Bots:
    """Any number of bots in this process. Each answers all the turns of one read with one write."""

    def __init__(self) -> None:
        self.moves = self.ends = self.forfeits = 0
        #: If a list, it collects the seconds from each move to the match's next turn.
        self.delays: list[float] | None = None
        #: If a number, it counts the asks in the events that come.
        self.asks: int | None = None
        self._moved_at: dict[str, float] = {}
        self._selector = selectors.DefaultSelector()

    def __len__(self) -> int:
        return len(self._selector.get_map())

    def add(self, sock: socket.socket) -> None:
        self._selector.register(sock, selectors.EVENT_READ, (sock, FrameReader(SERVER_FRAME)))

    def play(self, until: Callable[[], bool]) -> None:
        while not until():
            ready = self._selector.select(60)
            if not ready:
                raise TimeoutError("the server has stopped dealing")
            for key, _ in ready:
                self._read(*key.data)

    def play_moves(self, count: int) -> int:
        """Play at least `count` moves, and return how many it was."""
        before = self.moves
        self.play(lambda: self.moves >= before + count)
        return self.moves - before

    def close(self) -> None:
        for key in list(self._selector.get_map().values()):
            key.data[0].close()
        self._selector.close()

    def _read(self, sock: socket.socket, reader: FrameReader) -> None:
        data = sock.recv(1 << 18)
        read_at = time.perf_counter()
        turns, done = [], not data
        for message in map(msgpack.unpackb, reader.feed(data)):
            if self.asks is not None:
                self.asks += sum(event["type"] == "ask" for event in message.get("events", ()))
            if message["type"] == "turn":
                turns.append(message)
            elif message["type"] == "end":
                self.ends += 1
                self.forfeits += len(message["forfeits"])
                self._moved_at.pop(message["match"], None)
            elif message["type"] == "done":
                done = True
            elif message["type"] == "error":
                raise RuntimeError(message["message"])
        if turns:
            moves = b"".join(map(answer, turns))
            sent_at = time.perf_counter()
            sock.sendall(moves)
            self.moves += len(turns)
            for turn in turns if self.delays is not None else ():
                if turn["match"] in self._moved_at:
                    self.delays.append(read_at - self._moved_at[turn["match"]])
                self._moved_at[turn["match"]] = sent_at
        if done:
            self._selector.unregister(sock)
            sock.close()
