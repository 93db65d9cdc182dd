"""Seconds until a class of entries with nothing to install is playing, with and without --sandbox.

The class is a Canvas download of lone files, files with a helper, zips with a nested folder, and notebooks.
The time is from the start of `fishpond ladder` to its first stored match, and play begins only when every
entry has queued. The CPU time is that of the whole command, with a match for each entry. The target is a
minute for 200 entries.

usage: python benchmarks/intake.py [ENTRIES]
"""

import csv
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_server.store import open_store


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def handed_in(number):
    bot = f"def choose(turn):\n    return turn.legal[{number} % len(turn.legal)]\n"
    helped = {"bot.py": f"import helper\n{bot}", "helper.py": "HALF = 0.5\n"}
    return [
        {"bot.py": bot},
        helped,
        {"work.zip": zipped({f"My Work/{name}": text for name, text in helped.items()})},
        {"bot.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": bot}]})},
    ][number % 4]


def has_played(db):
    with suppress(UserError), open_store(db) as store:
        return store.count() > 0
    return False


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(entries, *flags):
    files = {
        f"student{number}_{1000 + number}_{10 * number + at + 1}_{name}": content
        for number in range(entries)
        for at, (name, content) in enumerate(handed_in(number).items())
    }
    command = [sys.executable, "-m", "fishpond_clients", "ladder", "--bots=submissions.zip", "--no-house"]
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile("w+") as table:
        folder = Path(name)
        (folder / "submissions.zip").write_bytes(zipped(files))
        began, used = time.perf_counter(), cpu_seconds()
        with subprocess.Popen(
            [*command, "--matches-each=1", "--csv", *flags],
            cwd=folder,
            stdout=table,
            stderr=subprocess.DEVNULL,
        ) as ladder:
            while ladder.poll() is None and not has_played(folder / "fishpond.db"):
                time.sleep(0.1)
            seconds = time.perf_counter() - began
        table.seek(0)
        ranked = sum(bool(row["rank"]) and not row["benched"] for row in csv.DictReader(table))
    if ranked != entries:
        sys.exit(f"only {ranked} of {entries} entries were ranked")
    print(
        f"{entries} entries, {'with' if flags else 'without'} --sandbox: playing after {seconds:.1f} s; "
        f"{cpu_seconds() - used:.1f} s of CPU in all; load {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def main(entries=200):
    measure(entries)
    measure(entries, "--sandbox")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
