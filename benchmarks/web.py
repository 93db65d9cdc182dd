"""How fast the pages of a full store load, and what loading them costs the matches being played.

    python benchmarks/web.py [--matches 1000000] [--bots 100] [--seconds 6] [--db KEEP.db]

The store is filled as in store.py. With --db it is kept, and filled only once.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles

from rig import Bots, connect, encode
from store import fresh

from fishpond_server.store import open_store

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.command import serve

MOVE_MS = 250


def load(connection, path):
    """The seconds that a page took; None if the server refused it as too busy."""
    began = time.perf_counter()
    connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
    response = connection.getresponse()
    response.read()
    assert response.status in (200, 503), (path, response.status)
    return time.perf_counter() - began if response.status == 200 else None


def sample_pages(store, bots):
    """By kind, addresses of different pages."""
    names = [f"bot-{number}" for number in range(1, bots)]
    far = store.matches(names[0], limit=store.versions(names[0])[0].total.matches * 9 // 10)
    matches = [listed.record.match for listed in far.matches]
    return {
        "the standings": ["/"],
        "one whole ladder": ["/?game=go-fish&players=2"],
        "/api/standings": ["/api/standings"],
        "a bot": [f"/bots/{name}" for name in names],
        "then its losses, far back": [f"/bots/{name}?only=losses&before={far.older}" for name in names],
        "a replay": [f"/matches/{match}" for match in matches],
        "/api/matches/ID": [f"/api/matches/{match}" for match in matches],
    }


def time_pages(address, pages):
    print(f"\n{'Pages, in ms (median of up to 9 of a kind)':44}{'first time':>11}{'again':>8}")
    with closing(HTTPConnection(address)) as connection:
        for kind, paths in pages.items():
            times = [(load(connection, path), load(connection, path)) for path in paths[:9]]
            first, again = (median(column) * 1000 for column in zip(*times, strict=True))
            print(f"  {kind:42}{first:11.1f}{again:8.1f}")


def browse(address, visitors, pause, kinds, until):
    """Each visitor loads a page of a random kind, and pauses. Returns how long each page took."""

    def visit(number):
        dice, times = random.Random(number), []
        time.sleep(dice.random() * pause)
        with closing(HTTPConnection(address, timeout=60)) as connection:
            while time.time() < until:
                times.append(load(connection, dice.choice(dice.choice(kinds))))
                time.sleep(pause)
        return times

    with ThreadPoolExecutor(visitors or 1) as threads:
        return [took for times in threads.map(visit, range(visitors)) for took in times]


def time_moves(served, address, pages, seconds, at_once):
    audiences = {
        "nobody": (0, 0, []),
        "40 on the standings, every 2 s": (40, 2, [["/?update="]]),
        "8 crawling every page, no pause": (8, 0, list(pages.values())),
        "32 reloading one page, no pause": (32, 0, [["/"]]),
    }
    print(f"\nFrom a move to the next turn, with {at_once} running and a clock of {MOVE_MS} ms")
    print(f"  {'':33}{'p50 ms':>8}{'p99 ms':>8}{'most':>7}{'moves/s':>9}{'forfeits':>10}", end="")
    print(f"{'pages/s':>9}{'page p50 ms':>13}{'refused':>9}")
    for title, audience in audiences.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(time.time)
            until = time.time() + seconds
            browsing = pool.apply_async(browse, (address, *audience, until))
            crowd = Bots()
            crowd.delays = []
            # Named tables would be unrated, and it is rated matches that put pages out of date.
            queue = {"type": "queue", "concurrency": at_once}
            players = [connect(served.port, name, queue) for name in ("ann", "bob")]
            for player in players:
                crowd.add(player)
            crowd.play(lambda until=until: time.time() > until)
            delays, moves, crowd.delays = crowd.delays, crowd.moves, None
            for player in players:
                player.sendall(encode({"type": "queue", "matches": 0}))
            crowd.play(lambda players=players: all(player.fileno() < 0 for player in players))
            loads = browsing.get()
        cuts, loaded = quantiles(delays, n=100), [took for took in loads if took is not None]
        print(
            f"  {title:33}{cuts[49] * 1000:8.2f}{cuts[98] * 1000:8.2f}{max(delays) * 1000:7.0f}"
            f"{moves / seconds:9,.0f}{crowd.forfeits:10}{len(loaded) / seconds:9.0f}"
            f"{median(loaded or [0]) * 1000:13.0f}{len(loads) - len(loaded):9}"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--matches", type=int, default=1_000_000)
    parser.add_argument("--bots", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=6, help="for each audience")
    parser.add_argument("--db")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db = str(Path(args.db).absolute()) if args.db else f"{folder}/full.db"
        with open_store(db, create=True) as store:
            while (missing := args.matches - store.count()) > 0:
                store.add(fresh(min(missing, 10_000), args.bots))
            print(f"{store.count():,} matches of {args.bots} bots")
            pages = sample_pages(store, args.bots)
        with serve(folder, "--no-house", "--http", 0, "--db", db, "--move-ms", MOVE_MS) as served:
            address = served.web.removeprefix("http://")
            time_pages(address, pages)
            for at_once in (1, 64):
                time_moves(served, address, pages, args.seconds, at_once)


if __name__ == "__main__":
    main()
