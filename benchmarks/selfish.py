"""Selfish and unlucky bots beside honest ones, on real servers. Name the cases to run; the default is all.

slow     8 quick bots with no house, alone and then beside one that takes 4.5 s a move
silent   a bot under `fishpond bot` is suspended, as by a closed laptop, and then woken
staller  two equal bots at concurrency 1,000, of which one waits 4.5 s a move when it is behind
roller   a random bot plays 5 matches under each of 120 versions
"""

import heapq
import itertools
import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

import msgpack
from rig import encode

from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.command import FISHPOND, fishpond, serve


class Bots:
    """Random players in this process, each with a rule for how long it waits before it answers a turn."""

    def __init__(self, port):
        self.ends, self.done = Counter(), set()
        self._port, self._selector, self._due = port, selectors.DefaultSelector(), []
        self._dice, self._order = Random(0), itertools.count()

    def add(self, name, wait=lambda turn: 0, version=None, **queue):
        sock = socket.create_connection(("127.0.0.1", self._port))
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        hello = {"type": "hello", "protocol": 1, "name": name, "version": version}
        sock.sendall(encode(hello) + encode({"type": "queue", **queue}))
        self._selector.register(sock, selectors.EVENT_READ, (name, wait, FrameReader(SERVER_FRAME)))

    def play(self, seconds, until=lambda: False):
        """Returns how many matches each bot ended."""
        before, end = self.ends.copy(), time.monotonic() + seconds
        while (now := time.monotonic()) < end and not until():
            while self._due and self._due[0][0] <= now:
                *_, sock, move = heapq.heappop(self._due)
                with suppress(OSError):
                    sock.sendall(move)
            for key, _ in self._selector.select(
                max(0, min(self._due[0][0] - now, 0.05)) if self._due else 0.05
            ):
                self._read(key.fileobj, *key.data)
        return self.ends - before

    def _read(self, sock, name, wait, reader):
        data = b""
        with suppress(OSError):
            data = sock.recv(1 << 18)
        for message in map(msgpack.unpackb, reader.feed(data)):
            if message["type"] == "turn":
                move = {key: message[key] for key in ("match", "turn")}
                move = encode({"type": "move", **move, "move": self._dice.choice(message["legal"])})
                heapq.heappush(self._due, (time.monotonic() + wait(message), next(self._order), sock, move))
            elif message["type"] == "end":
                self.ends[name] += 1
            elif message["type"] == "done":
                self.done.add(name)
                data = b""
        if not data:
            self._selector.unregister(sock)
            sock.close()


@contextmanager
def server(*args):
    with tempfile.TemporaryDirectory() as folder, serve(folder, *args) as served:
        served.folder = folder
        yield served, Bots(served.port)


def leaderboard(served):
    (ladder,) = json.loads(fishpond("standings", "--json", cwd=served.folder).stdout)["ladders"]
    for row in ladder["leaderboard"]:
        about = f"{row['rating']:6.0f} ({row['low']:.0f} to {row['high']:.0f}), {row['matches']:,} matches"
        print(f"    {row['name']:8}{about}{', provisional' * row['provisional']}")


def slow():
    for concurrency, think in ((8, 0), (1000, 0.002)):
        with server("--no-house", "--game", "jambo") as (_, bots):
            for number in range(8):
                bots.add(f"quick{number}", lambda turn, think=think: think)
            alone = bots.play(10).total() / 10
            bots.add("slow", lambda turn: 4.5, concurrency=concurrency)
            beside = bots.play(150)
        matches, rate = beside.pop("slow", 0), beside.total() / 150
        print(f"  at concurrency {concurrency}: the quick keep {rate / alone:.0%} of their rate")
        print(f"    which was {alone / 2:.0f} matches a second; the slow one ended {matches} in 150 s")


def silent():
    def forfeits():
        listed = fishpond("matches", "laptop", "--forfeits", "--limit", 9999, "--json", cwd=served.folder)
        return len(json.loads(listed.stdout)["matches"])

    with server() as (served, _):
        env = os.environ | {"FISHPOND_HOME": served.folder}
        command = [*FISHPOND, "bot", "memory", "--name", "laptop", "--server", served.address]
        with subprocess.Popen(
            command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as relay:
            time.sleep(6)
            reaper = int(subprocess.check_output(["pgrep", "-P", str(relay.pid)]))
            bot = int(subprocess.check_output(["pgrep", "-P", str(reaper)]))
            os.kill(bot, signal.SIGSTOP)
            for seconds, more in ((8, 8), (30, 22), (50, 20)):
                time.sleep(more)
                print(f"  suspended for {seconds} s: {forfeits()} forfeits")
            os.kill(bot, signal.SIGCONT)
            time.sleep(5)
            relay.terminate()
        print(f"  awake for 5 s: {forfeits()} forfeits")
        leaderboard(served)


def staller():
    for honest_for, stop in ((0, signal.SIGTERM), (2, signal.SIGTERM), (2, signal.SIGKILL)):
        with server("--no-house") as (served, bots):
            stalls_at = time.monotonic() + honest_for

            def stall(turn, stalls_at=stalls_at):
                return 4.5 * (
                    turn["scores"][turn["seat"]] < max(turn["scores"]) and time.monotonic() > stalls_at
                )

            bots.add("staller", stall, concurrency=1000)
            bots.add("honest", concurrency=1000)
            bots.play(10)
            served.process.send_signal(stop)
            bots.play(30, lambda served=served: served.process.poll() is not None)
            print(f"  stalling after {honest_for} s, {stop.name} after 10 s:")
            leaderboard(served)


def roller():
    with server() as (served, bots):
        command = [
            *FISHPOND,
            "bot",
            "memory",
            "--name",
            "honest",
            "--server",
            served.address,
            "--matches",
            "3000",
        ]
        subprocess.run(
            command, env=os.environ | {"FISHPOND_HOME": served.folder}, capture_output=True, check=True
        )
        for version in range(120):
            bots.done.clear()
            bots.add("roller", version=str(version), matches=5, concurrency=5)
            bots.play(30, lambda: bots.done)
        leaderboard(served)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (slow, silent, staller, roller)}
    if not cases.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    for name in sys.argv[1:] or cases:
        print(name)
        cases[name]()
