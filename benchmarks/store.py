"""What a match costs to store, empty and full, and how fast a full store answers.

    python benchmarks/store.py [--matches 1000000] [--bots 100] [--db KEEP.db]

The store is filled through `Store.add` with really played matches, under new ids and names. With --db
it is kept, and filled only once.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from fishpond_protocol.game.record import ended_text
from fishpond_server.ratings import standings
from fishpond_server.store import StoreError, open_store

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rig.records import played

PLAYED = [played(number) for number in range(500)]
DICE = random.Random(1)


def fresh(count, bots):
    names = ["random", *(f"bot-{number}" for number in range(1, bots))]
    ended = ended_text(datetime.now(UTC))
    return [
        DICE.choice(PLAYED)._replace(
            match=os.urandom(10).hex(), ended=ended, names=tuple(DICE.sample(names, 2)), versions=("1", "1")
        )
        for _ in range(count)
    ]


def cpu_per_match(store, batch, bots):
    # Long enough to take in the work that the store puts off, such as checkpoints.
    batches = [fresh(batch, bots) for _ in range(8192 // batch)]
    began = time.process_time()
    for records in batches:
        store.add(records)
    return (time.process_time() - began) / 8192 * 1e6


def seconds(call):
    times = []
    for _ in range(5):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def compare_costs(full, folder, bots):
    print("\nCPU to store a two-player match, in us (median of 5 interleaved rounds of 8,192)")
    print("  bots  batch  new store  full store  ratio")
    for playing in (4, bots):
        for batch in (16, 64):
            costs = []
            for turn in range(5):
                with open_store(f"{folder}/{playing}-{batch}-{turn}.db", create=True) as empty:
                    costs.append([cpu_per_match(store, batch, playing) for store in (empty, full)])
            new, old = map(statistics.median, zip(*costs, strict=True))
            print(f"  {playing:4}  {batch:5}  {new:9.1f}  {old:10.1f}  {old / new:5.2f}")


def time_answers(store, db):
    def command(*words):
        line = [sys.executable, "-m", "fishpond_clients", *words, "--db", db]
        return lambda: subprocess.run(line, check=True, capture_output=True)

    bot = store.versions("bot-1")[0]
    deep = store.matches("bot-1", limit=bot.total.matches * 9 // 10)
    print("\nAnswers, in ms (median of 5)")
    for title, call in {
        "fishpond standings": command("standings"),
        "fishpond standings --json": command("standings", "--json"),
        "fishpond matches bot-1 --losses": command("matches", "bot-1", "--losses"),
        "the standings, in process": lambda: standings.ladders(store),
        "a bot's versions": lambda: store.versions("bot-1"),
        "its newest 50 matches": lambda: store.matches("bot-1", limit=50),
        "50 of its losses, far back": lambda: store.matches(
            "bot-1", only="losses", before=deep.older, limit=50
        ),
        "its forfeits, of which it has none": lambda: store.matches("bot-1", only="forfeits", limit=50),
        "its rating over time": lambda: standings.history(store, bot),
        "a match by a prefix of its id": lambda: store.record(deep.matches[-1].record.match[:12]),
        "has anything changed": store.changes,
    }.items():
        print(f"  {title:36}{seconds(call) * 1000:9.2f}")


def time_putting_back(store, folder):
    """On a copy, with a new store made at its path as `names issue` would."""
    store.back_up(copy := f"{folder}/copy.db")
    with open_store(copy, write=True) as writer:
        os.unlink(copy)
        open_store(copy, create=True).close()
        began = time.perf_counter()
        with suppress(StoreError):
            writer.check()
        spent = time.perf_counter() - began
        print(f"\nA deleted store of {writer.count():,} matches is back in {spent:.2f} s")


def memory_with_new_names(folder):
    print("\nWith two new names in every match: the most that Python has held since the last line")
    with open_store(f"{folder}/names.db", create=True) as store:
        tracemalloc.start()
        for batch in range(1, 1001):
            names = [(f"a{batch}-{number}", f"b{batch}-{number}") for number in range(100)]
            store.add([record._replace(names=two) for record, two in zip(fresh(100, 2), names, strict=True)])
            if batch % 250 == 0:
                print(f"  {batch * 100:7,} matches: {tracemalloc.get_traced_memory()[1] / 2**20:5.1f} MiB")
                tracemalloc.reset_peak()
        tracemalloc.stop()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--matches", type=int, default=1_000_000)
    parser.add_argument("--bots", type=int, default=100)
    parser.add_argument("--db")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db = args.db or f"{folder}/full.db"
        with open_store(db, create=True) as store:
            while (missing := args.matches - store.count()) > 0:
                store.add(fresh(min(missing, 10_000), args.bots))
            size = f", {os.path.getsize(db) / store.count():.0f} bytes each" if os.path.exists(db) else ""
            print(f"{store.count():,} matches of {args.bots} bots{size}")
            time_answers(store, db)
            compare_costs(store, folder, args.bots)
            time_putting_back(store, folder)
        memory_with_new_names(folder)


if __name__ == "__main__":
    main()
