"""What the standings of a large ladder cost, and what they cost the matches that are being played.

    python benchmarks/standings.py [--versions 500 5000] [--shapes arena mixed] [--keep FOLDER] [--json]

Each store has 200 matches for each version, and 100 names. In an `arena`, each name has one version at a
time, and half the matches are against a house bot. In `eras` none are. In `mixed`, any version meets any
other, so that nearly every match is a new pair: no real ladder is as costly.
"""

import argparse
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import msgpack
from rig import Bots, connect, cpu_seconds, encode, serve

from fishpond_protocol.game.record import ended_text
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader
from fishpond_server.store import open_store
from fishpond_server.store.luck import luck_batch

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.records import played

NAMES = 100
HOUSE = [("random", "1"), ("greedy", "1"), ("memory", "1"), ("shark", "1")]
FISHPOND = (sys.executable, "-m", "fishpond_clients")


def fill(db, versions, shape):
    dice, model, total = random.Random(1), played(0), 200 * versions
    each = versions // NAMES
    entrants = [[(f"bot-{name}", str(version)) for version in range(each)] for name in range(NAMES)]
    level = [dice.gauss(0, 80) for _ in range(NAMES)]
    truth = {bot: level[name] + dice.gauss(0, 30) for name in range(NAMES) for bot in entrants[name]}
    truth |= dict(zip(HOUSE, (0, -74, 39, 107), strict=True))

    def match(number):
        seats = []
        for name in dice.sample(range(NAMES), 2):
            now = min(each - 1, int(number / total * (each - 1) + (name + 1) / NAMES))
            seats.append(entrants[name][dice.randrange(each) if shape == "mixed" else now])
        if dice.random() < (0.5 if shape == "arena" else 0.002 if shape == "mixed" else 0):
            seats[dice.randrange(2)] = dice.choice(HOUSE)
        won = dice.random() < 1 / (1 + 10 ** ((truth[seats[1]] - truth[seats[0]]) / 400))
        names, their_versions = zip(*seats, strict=True)
        return model._replace(
            match=f"{number:020x}",
            ended=ended_text(datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=number)),
            names=names,
            versions=their_versions,
            places=(1, 2) if won else (2, 1),
        )

    with open_store(db, create=True) as store:
        for start in range(store.count(), total, 20_000):
            records = [match(number) for number in range(start, min(total, start + 20_000))]
            store.add(records, [(20, 20)] * len(records))
            # These records don't replay, so their luck is made up.
            lucks = [[0.9 * (record.places[1] - 1.5) + dice.gauss(0, 0.1)] for record in records]
            store.add_luck(luck_batch(store.luck_due(len(records)), 0, lucks))
        return len(store.counts()[0].pairs)


def children(pid):
    threads = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in threads for child in path.read_text().split()]


def peak_mib(pid):
    """Of a process and its children together."""
    own = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
    return own + sum(map(peak_mib, children(pid)))


class Asker:
    def __init__(self, port):
        self._socket, self._reader = connect(port, "asker"), FrameReader(SERVER_FRAME)
        self._socket.setblocking(False)

    def ask(self):
        self._socket.sendall(encode({"type": "standings"}))

    def answered(self):
        try:
            messages = list(map(msgpack.unpackb, self._reader.feed(self._socket.recv(1 << 20))))
        except BlockingIOError:
            return False
        assert all(message["type"] != "error" for message in messages), messages
        return any(message["type"] == "ladder" for message in messages)


def watch_play(bots, done):
    """Play until `done`, and describe the waits for turns and ends."""
    bots.delays, ends, seen = [], [time.perf_counter()], bots.ends

    def note_ends():
        nonlocal seen
        if bots.ends > seen:
            seen = bots.ends
            ends.append(time.perf_counter())
        return done()

    bots.play(note_ends)
    ends.append(time.perf_counter())
    gap = max(later - earlier for earlier, later in pairwise(ends))
    turn = statistics.quantiles(bots.delays, n=100)[98]
    waits = f"move to turn {turn * 1000:.1f} ms (99%), longest with no end {gap * 1000:.0f} ms"
    return f"{ends[-1] - ends[0]:.2f} s; {waits}"


def server(db):
    with serve("--db", db) as (pid, port):
        asker, began = Asker(port), time.perf_counter()
        asker.ask()
        while not asker.answered():
            time.sleep(0.005)
        took, cpu = time.perf_counter() - began, sum(map(cpu_seconds, children(pid)))
        print(f"  first answer of a server: {took:.2f} s ({cpu:.2f} s of CPU), {peak_mib(pid):.0f} MiB")
        bots = Bots()
        for name in ("a", "b"):
            # On another ladder, so that the one that is measured stays as it is.
            bots.add(connect(port, name, {"type": "queue", "game": "jambo", "concurrency": 8}))
        until = time.perf_counter() + 2
        print(f"  play alone:               {watch_play(bots, lambda: time.perf_counter() > until)}")
        asker.ask()
        print(f"  play and another answer:  {watch_play(bots, asker.answered)}; {peak_mib(pid):.0f} MiB")
        bots.close()


def pages(db):
    with subprocess.Popen([*FISHPOND, "web", "--db", db, "--port", "0"], stdout=subprocess.PIPE) as web:
        site = web.stdout.readline().split()[-1].decode()
        for path in ("/", "/?game=go-fish&players=2", "/bots/bot-1"):
            began = time.perf_counter()
            urllib.request.urlopen(site + path).read()
            print(f"  page {path}: {time.perf_counter() - began:.2f} s, {peak_mib(web.pid):.0f} MiB")
        web.send_signal(signal.SIGTERM)


def command(db, *flags):
    began = time.perf_counter()
    with subprocess.Popen([*FISHPOND, "standings", "--db", db, *flags], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    title = " ".join(("fishpond standings", *flags))
    print(f"  {title}: {time.perf_counter() - began:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--versions", type=int, nargs="+", default=[500, 5000])
    parser.add_argument("--shapes", nargs="+", choices=("arena", "eras", "mixed"), default=["arena", "mixed"])
    parser.add_argument("--keep", help="a folder to keep the stores in, so that they are filled only once")
    parser.add_argument("--json", action="store_true", help="also time the JSON, which has every row")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for shape in args.shapes:
            for versions in args.versions:
                db = os.path.abspath(f"{args.keep or folder}/{shape}-{versions}.db")
                # In another process, because a child's peak memory starts from its parent's.
                with ProcessPoolExecutor(1) as pool:
                    pairs = pool.submit(fill, db, versions, shape).result()
                print(f"{shape}: {versions:,} versions, {200 * versions:,} matches, {pairs:,} pairs")
                command(db)
                if args.json:
                    command(db, "--json")
                pages(db)
                server(db)


if __name__ == "__main__":
    main()
