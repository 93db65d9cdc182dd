"""The page of one match: stored, running, or as a file that needs no server."""

from fishpond_bots.kit.games import game_of
from fishpond_protocol.game.record import Record
from fishpond_protocol.games.built_in import built_in
from fishpond_protocol.wire.codecs import Message

from .chances import review_data
from .templating import render
from .viewer_data import running_data, stored_data


def page_for_file(record: Record, seat: int | None = None) -> str:
    """The whole viewer as one HTML file, opening on a seat's view.

    It holds every view's cards, whichever that is. Made for a seat, it has no other's review or notes.
    """
    viewers = [None, *range(len(record.names))] if seat is None else [seat]
    reviews = {_view_of(viewer): review_data(record, viewer) for viewer in viewers}
    return stored_page(record, seat, alone=True, view=_view_of(seat), reviews=reviews)


def stored_page(record: Record, notes_of: int | None = None, **options: object) -> str:
    """Served, it has no review in it: the script asks for that of the view that is chosen."""
    return render(
        "match.html",
        story=stored_data(record, notes_of),
        game=record.game,
        rules_text=game_of(record).rules,
        names=record.names,
        versions=record.versions,
        record=record,
        **{"view": "all", "reviews": {}} | options,
    )


def running_page(match: Message) -> str:
    about = {key: match[key] for key in ("game", "names", "versions", "table")}
    rules = match.get("rules_text") or built_in(match["game"]).rules
    return render(
        "match.html", story=running_data(match), rules_text=rules, record=None, view="spectator", **about
    )


def _view_of(seat: int | None) -> str:
    return "all" if seat is None else str(seat)
