"""What a portable batch costs beyond its matches, here and through Dask, and what its results cost to keep.

The batches are of house bots in the sandbox. CPU time is that of this process and all under it; on Dask it
is not collected, and only the clock is shown.

usage: python -m benchmarks.batches [ROUNDS]
"""

import os
import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import trio
from fishpond_server.ladder.portable.plan import PackedBot, Plan, PlannedMatch
from fishpond_server.ladder.portable.playing import play_plan
from fishpond_server.ladder.portable.runners import open_runner

from fishpond_server.contests.schedule import round_robin
from fishpond_server.projects.program import Confinement
from fishpond_server.ratings.luck import catch_up
from fishpond_server.store import open_store
from tests.rig.cluster import cluster

SIZES = ((2, 1), (12, 6), (12, 400))


def cpu_seconds():
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


def plan_of(bots, matches):
    packed = [PackedBot(f"bot-{number}", "1", house="memory") for number in range(bots)]
    planned = [PlannedMatch(*each) for each in enumerate(round_robin(bots, 2, matches))]
    return Plan("go-fish", 2, 5000, packed, planned, Confinement(sandbox=True), seconds=600)


async def measure(address, rounds):
    """Returns the records of the last batch."""
    async with open_runner(address) as runner:
        for bots, matches in SIZES[: 1 if address else None]:
            taken = []
            for _ in range(rounds):
                began, used = time.perf_counter(), cpu_seconds()
                played = await runner.run(partial(play_plan, plan_of(bots, matches)), (), None)
                taken.append((time.perf_counter() - began, cpu_seconds() - used))
            clock, cpu = map(median, zip(*taken, strict=True))
            print(
                f"{'Dask' if address else 'here'}: {bots} bots, {matches} matches: {clock:.2f} s, "
                f"{cpu:.2f} s of CPU {'here' if address else 'in all'}   load {os.getloadavg()[0]:.1f}",
                flush=True,
            )
    return list(played.records.values())


def main(rounds=5):
    with tempfile.TemporaryDirectory() as folder:
        records = trio.run(measure, None, rounds)
        with open_store(f"{folder}/pond.db", create=True) as store:
            for job, call in (
                ("storing", partial(store.add, records)),
                ("luck", partial(catch_up, store, 999)),
            ):
                used = cpu_seconds()
                call()
                print(f"{job}: {(cpu_seconds() - used) / len(records) * 1000:.2f} ms of CPU a match")
        with cluster(Path(folder, "cluster"), workers=1) as dask:
            trio.run(measure, dask.address, rounds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
