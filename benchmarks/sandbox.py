"""Matches a second of `fishpond ladder` with the house bots: with --sandbox against without.

The time is the whole command's, start-up and the sandbox's self-test included. The two take turns.
CPU time is that of fishpond and every process under it, and varies less on a busy machine. The target is a
cost of at most 15%.

usage: python benchmarks/sandbox.py [MATCHES] [ROUNDS]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from statistics import median


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(matches, *flags):
    """By the clock, and of CPU."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "fishpond_clients",
            "ladder",
            "--seed=1",
            f"--matches={matches}",
            *flags,
        ]
        began, used = time.perf_counter(), cpu_seconds()
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        return time.perf_counter() - began, cpu_seconds() - used


def main(matches=2000, rounds=7):
    costs, cpu_costs = [], []
    for number in range(rounds):
        order = [(), ("--sandbox",)][:: 1 if number % 2 else -1]
        taken = {bool(flags): seconds(matches, *flags) for flags in order}
        (free, free_cpu), (confined, confined_cpu) = taken[False], taken[True]
        costs.append(1 - free / confined)
        cpu_costs.append(1 - free_cpu / confined_cpu)
        print(
            f"without: {matches / free:.0f} matches/s, {free_cpu:.1f} s of CPU   "
            f"with: {matches / confined:.0f} matches/s, {confined_cpu:.1f} s of CPU   "
            f"load {os.getloadavg()[0]:.1f}",
            flush=True,
        )
    print(
        f"median of {rounds} rounds of {matches} matches: the sandbox costs {median(costs):.1%} of the speed "
        f"(target: 15%), and {median(cpu_costs):.1%} by CPU time"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
