"""The page of one match: stored, running, or as a file that needs no server."""

from fishpond_protocol.game.record import Record
from fishpond_protocol.game.variants import GAMES
from fishpond_protocol.wire.codecs import Message

from .render import render
from .viewer_data import running_data, stored_data


def page_for_file(record: Record, seat: int | None = None) -> str:
    """The whole viewer as one HTML file, opening on a seat's view. It holds every view, whichever that is."""
    return stored_page(record, alone=True, view="all" if seat is None else str(seat))


def stored_page(record: Record, alone: bool = False, view: str = "all") -> str:
    return render(
        "match.html",
        story=stored_data(record),
        game=GAMES[record.game],
        names=record.names,
        versions=record.versions,
        record=record,
        table=None,
        view=view,
        alone=alone,
    )


def running_page(match: Message) -> str:
    about = {key: match[key] for key in ("names", "versions", "table")}
    game = GAMES[match["game"]]
    return render("match.html", story=running_data(match), game=game, record=None, view="spectator", **about)
