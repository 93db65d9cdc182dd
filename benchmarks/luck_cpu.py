"""The CPU that `fishpond ladder` takes to reach the release's width of interval, for shark against memory.

    python benchmarks/luck_cpu.py RELEASE [MATCHES]

RELEASE is the `fishpond` command of an installed release. It plays MATCHES (default 4,000), and this tree
plays more and more until its interval is as narrow. CPU is that of the command and all its descendants.
Both play shark's version 1.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

VERSION_1 = Path(__file__).resolve().with_name("shark_v1.py")


def run(fishpond, bot, matches):
    """The gap in Elo, the width of its interval, and seconds of CPU."""
    command = [*fishpond, "ladder", "--no-house", f"--bot={bot}", "--bot=memory", f"--matches={matches}"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*command, "--json"], cwd=folder, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    # With no anchor, each of the two is half the gap from zero.
    shark = json.loads(done.stdout)["ladders"][0]["standings"][0]
    gap, width = 2 * shark["rating"], 2 * (shark["high"] - shark["low"])
    cpu = sum(after[:2]) - sum(before[:2])
    print(f"{matches:>7,} matches: gap {gap:.0f}, width {width:.1f}, {cpu:.1f} s of CPU", flush=True)
    return gap, width, cpu


def main(release, matches=4000):
    print("The release:")
    _, wanted, cpu = run([release], "shark", int(matches))
    print("This tree:")
    ours = int(matches) // 16
    while (found := run([sys.executable, "-m", "fishpond_clients"], VERSION_1, ours))[1] > wanted:
        ours = round(ours * 1.05 * (found[1] / wanted) ** 2)
    print(f"{found[2] / cpu:.2f} of the release's CPU (target: 0.25)")


if __name__ == "__main__":
    main(*sys.argv[1:])
