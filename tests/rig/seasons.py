"""Seasons in a store, and on a running server."""

import json
import subprocess
from contextlib import contextmanager
from hashlib import sha256
from urllib.parse import urlencode

from fishpond_server.store import open_store
from fishpond_server.store.seasons import Season

from .command import FISHPOND
from .pages import get
from .processes import until

NOW = 1_767_225_600_000
SPRING = Season("spring", "go-fish", 2, 5000, 512, 16, 4096)
TOKEN = "the-token-of-this-name"


def accept(store, name, source=None, season="spring"):
    """Store an upload as if it had passed its check. Returns its id."""
    upload = store.add_upload(
        season, name, "bot.py", (source or name).encode(), NOW + len(store.uploads(season))
    )
    store.finish_check(store.claim_task([season]), sha256((source or name).encode()).hexdigest()[:10], "")
    return upload


def upload(site, name, data, file="bot.py", token=TOKEN, season="spring", **headers):
    path = f"/api/seasons/{season}/uploads?{urlencode({'name': name, 'file': file})}"
    body = data.encode() if isinstance(data, str) else data
    return get(site, path, "POST", body, Authorization=f"Bearer {token}", **headers)


def own_uploads(site, name, token=TOKEN, season="spring"):
    return get(site, f"/api/seasons/{season}/uploads?name={name}", Authorization=f"Bearer {token}")


def results(site, season="spring"):
    return json.loads(get(site, f"/api/seasons/{season}/standings").data)


def eventually(condition, seconds=200):
    """What `condition` returns, once that is true. It looks seldom, since a look opens a store or a page."""
    return until(condition, seconds, every=0.2)


def stored(db, question):
    with open_store(db) as store:
        return question(store)


@contextmanager
def started(folder, *args):
    """A command in the background, which is killed when the block ends."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*FISHPOND, *map(str, args)], cwd=folder, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def bots_under(process):
    """The ids of the reapers, one for each running bot or build, among a process's descendants."""
    listing = subprocess.run(["ps", "-eww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
    rows = [line.split(None, 2) for line in listing.splitlines()]
    family = {str(process.pid)}
    while more := {pid for pid, parent, *_ in rows if parent in family} - family:
        family |= more
    return [int(pid) for pid, _, *words in rows if pid in family and "reaper.py" in "".join(words)]
