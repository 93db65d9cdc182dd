"""What `fishpond ladder` costs: the default one beside another version's, and a class's memory (Linux)."""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from rig import path_of

from fishpond_server.process.reaper import descendants

LADDER = (sys.executable, "-m", "fishpond_clients", "ladder")
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
BOT = "def choose(turn):\n    return turn.random.choice(turn.legal)\n"


def timed(checkout: Path) -> tuple[float, float]:
    """Seconds on the clock and of CPU."""
    with tempfile.TemporaryDirectory() as folder:
        began, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        env = os.environ | {"PYTHONPATH": path_of(checkout)}
        subprocess.run([*LADDER, "--seed=1"], cwd=folder, env=env, check=True, **QUIET)
        return time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def compare(checkout: Path, rounds: int) -> None:
    here, costs = Path(__file__).parents[1], []
    for number in range(rounds):
        found = {each: timed(each) for each in (here, checkout)[:: 1 if number % 2 else -1]}
        costs.append((found[here], found[checkout]))
    for at, what in enumerate(("time", "CPU")):
        ratios = [ours[at] / theirs[at] for ours, theirs in costs]
        print(
            f"{what}: {median(ours[at] for ours, _ in costs):.1f} s, which is {median(ratios):.2f} times "
            f"its ({min(ratios):.2f} to {max(ratios):.2f})"
        )


def proportional_kib(pid: int) -> int:
    """A page that several processes share is divided among them."""
    with suppress(OSError):
        return sum(map(int, re.findall(r"(?m)^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())))
    return 0


def run_class(entrants: int, matches_each: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "entries").mkdir()
        for number in range(entrants):
            Path(folder, f"entries/s{number}.py").write_text(f"{BOT}# {number}\n")
        command = [*LADDER, "--bots=entries", "--no-house", f"--matches-each={matches_each}"]
        env, began, peaks = os.environ | {"FISHPOND_HOME": folder}, time.monotonic(), []
        with subprocess.Popen(command, cwd=folder, env=env, **QUIET) as ladder:
            while ladder.poll() is None:
                family = {ladder.pid, *descendants(ladder.pid)}
                peaks.append((sum(map(proportional_kib, family)) // 1024, len(family)))
                time.sleep(2)
    assert ladder.returncode == 0
    memory, processes = map(max, zip(*peaks, strict=True))
    print(f"{entrants} entrants: {memory:,} MiB, {processes} processes, {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="compare the default ladder")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--entrants", type=int, nargs="*", default=[30, 300])
    parser.add_argument("--matches-each", type=int, default=20)
    args = parser.parse_args()
    if args.against:
        compare(args.against, args.rounds)
    for entrants in () if args.against else args.entrants:
        run_class(entrants, args.matches_each)
