"""Seasons in a store, and on a running server."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

from fishpond_server.store import open_store
from fishpond_server.store.seasons import Season

from .pages import Answer, get

NOW = 1_767_225_600_000
SPRING = Season("spring", "go-fish", 2, 5000, 512, 16, 4096)
TOKEN = "the-token-of-this-name"


def accept(store, name, source=None, season="spring"):
    """Store an upload as if it had passed its check. Returns its id."""
    upload = store.add_upload(
        season, name, "bot.py", (source or name).encode(), NOW + len(store.uploads(season))
    )
    store.finish_check(store.claim_task([season]), True, "")
    return upload


def upload(site, name, data, file="bot.py", token=TOKEN, season="spring", **headers):
    path = f"/api/seasons/{season}/uploads?{urlencode({'name': name, 'file': file})}"
    headers = {"Authorization": f"Bearer {token}"} | {k.replace("_", "-"): v for k, v in headers.items()}
    with closing(HTTPConnection(site.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", path, data.encode() if isinstance(data, str) else data, headers)
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


def own_uploads(site, name, token=TOKEN, season="spring"):
    return get(site, f"/api/seasons/{season}/uploads?name={name}", Authorization=f"Bearer {token}")


def results(site, season="spring"):
    return json.loads(get(site, f"/api/seasons/{season}/standings").data)


def until(condition, seconds=200):
    """What `condition` returns, once that is true."""
    give_up = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < give_up, "it did not come to pass"
        time.sleep(0.2)
    return found


def stored(db, question):
    with open_store(db) as store:
        return question(store)
