"""Matches a second of `fishpond ladder` with two bots that sleep 5 ms a move: --jobs 2 against --jobs 1.

The time is the whole command's, start-up included. The target is 1.8 times.

usage: python benchmarks/jobs.py [MATCHES] [ROUNDS]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

SLEEPER = """
import time

def choose(turn):
    time.sleep(0.005)
    return turn.random.choice(turn.legal)
"""


def matches_a_second(jobs, matches):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sleeper.py").write_text(SLEEPER)
        command = [sys.executable, "-m", "fishpond_clients", "ladder", "--no-house", "--seed=1"]
        command += ["--bot=a=sleeper.py", "--bot=b=sleeper.py", f"--matches={matches}", f"--jobs={jobs}"]
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        return matches / (time.perf_counter() - began)


def main(matches=80, rounds=3):
    ratios = []
    for _ in range(rounds):
        one, two = matches_a_second(1, matches), matches_a_second(2, matches)
        ratios.append(two / one)
        print(f"--jobs 1: {one:.2f} matches/s   --jobs 2: {two:.2f} matches/s   {two / one:.2f}x", flush=True)
    print(f"median of {rounds} rounds of {matches} matches: {median(ratios):.2f}x (target: 1.8)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
