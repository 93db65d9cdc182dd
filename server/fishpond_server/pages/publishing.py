"""`season publish`: the results and some replays, as pages that need no server."""

import os
from collections.abc import Sequence
from pathlib import Path

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

from ..ratings import SeasonResults
from ..store import Store
from ..system.files import head
from .match_page import page_for_file
from .season_pages import Replay, chosen_replays, season_json, season_page
from .templating import rules_in

INDEX, DATA, REPLAYS = "index.html", "results.json", "replays"
# Near the start of the index. A folder whose index lacks it is somebody else's, and is never written to.
_MARK = b'<meta name="generator" content="fishpond season">'


def publish(store: Store, results: SeasonResults, folder: Path, matches: Sequence[str]) -> int:
    """`matches` are replays to add to those that it chooses. Returns how many there are. Raises UserError."""
    name, index = results.season.name, folder / INDEX
    if _MARK not in head(index, 1024):
        for path in filter(os.path.lexists, (index, folder / DATA, folder / REPLAYS)):
            raise UserError(f"{plain(str(path))} is not a published season's. Choose another folder.")
    replays = {}
    for record in map(store.record, matches):
        if record.season != name:
            raise UserError(f"the match {quote(record.match)} was not played in {name}.")
        replays[record.match] = Replay("The organiser's choice", record)
    replays = {each.record.match: each for each in chosen_replays(store, results)} | replays
    files = {f"{REPLAYS}/{match}.html": page_for_file(each.record) for match, each in replays.items()}
    files[DATA] = season_json(results)
    page = season_page(
        results,
        rules_in(store, results.season.game),
        list(replays.values()),
        lambda match: f"{REPLAYS}/{match}.html",
        alone=True,
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        index.write_bytes(page.encode(errors="replace"))
        (folder / REPLAYS).mkdir(exist_ok=True)
        for earlier in (folder / REPLAYS).glob("*.html"):
            earlier.unlink()
        for file, text in files.items():
            (folder / file).write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise UserError(f"can't publish to {plain(str(folder))}: {error.strerror}.") from None
    return len(replays)
