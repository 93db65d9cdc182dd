"""The page of one match: stored, running, or as a file that needs no server."""

from fishpond_protocol.games import GAMES
from fishpond_protocol.record import Record

from .render import render
from .story import Story, stored_story


def page_for_file(record: Record, seat: int | None = None) -> str:
    """The whole viewer as one HTML file, opening on a seat's view. It holds every view, whichever that is."""
    return stored_page(record, alone=True, view="all" if seat is None else str(seat))


def stored_page(record: Record, alone: bool = False, view: str = "all") -> str:
    return render(
        "match.html",
        story=stored_story(record),
        game=GAMES[record.game],
        names=record.names,
        versions=record.versions,
        record=record,
        table=None,
        view=view,
        alone=alone,
    )


def running_page(so_far: Record, story: Story, table: str | None) -> str:
    """The template is not given the record, which holds the deck."""
    return render(
        "match.html",
        story=story,
        game=GAMES[so_far.game],
        names=so_far.names,
        versions=so_far.versions,
        record=None,
        table=table,
        view="spectator",
    )
