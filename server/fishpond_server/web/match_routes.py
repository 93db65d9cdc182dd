"""The addresses of one match, stored or running."""

import json
import re
from collections.abc import Callable
from typing import NoReturn

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fishpond_bots.kit.games import game_of
from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.replay import replay
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wording import quote

from ..pages import read_segment, review_data, running_data, running_page, stored_data, stored_page
from ..store import StoreError, line_of
from . import query
from .live import Live
from .page_cache import Body, PageCache
from .responses import HTML, JSON, Responder, json_text


class MatchRoutes:
    def __init__(self, cache: PageCache, live: Live | None, responder: Responder) -> None:
        self._cache = cache
        self._live = live
        self._responder = responder
        self.routes = [
            Route("/matches/{id}", self._match),
            Route("/matches/{id}/story", self._story),
            Route("/matches/{id}/review", self._review),
            Route("/api/matches/{id}", self._match_json),
        ]

    async def _match(self, request: Request) -> Response:
        move = int(query.text(request, "move", "[0-9]{1,9}", "a whole number") or 0)
        seat = query.text(request, "seat", "[0-5]|spectator|all", "a seat's number from 0, spectator or all")

        def check(players: int, moves: int) -> None:
            if move > moves:
                raise query.bad("move", f"from 0 to {moves} in this match", move)
            _seat_number(seat, players)

        if move or seat:
            # The page is the same for all of them, and so is made once.
            sizes = await self._about(
                request,
                "sizes",
                _sizes,
                lambda match: json_text([len(match["names"]), len(running_data(match)["steps"]) - 1]),
            )
            check(*json.loads(sizes.data))
        return self._responder.send(
            request, await self._about(request, "page", stored_page, running_page), HTML
        )

    async def _story(self, request: Request) -> Response:
        body = await self._about(
            request,
            "story",
            lambda record: json_text(stored_data(record)),
            lambda match: json_text(running_data(match)),
        )
        return self._responder.send(request, body, JSON)

    async def _review(self, request: Request) -> Response:
        seat = query.text(request, "seat", "[0-5]|all", "a seat's number from 0, or all")

        def review(record: Record) -> str:
            return json_text(review_data(record, _seat_number(seat, len(record.names))))

        body = await self._about(request, f"review {seat}", review, _no_review)
        return self._responder.send(request, body, JSON)

    async def _match_json(self, request: Request) -> Response:
        body = await self._about(request, "json", line_of, _running_json)
        return self._responder.send(request, body, JSON)

    async def _about(
        self,
        request: Request,
        form: str,
        stored: Callable[[Record], str],
        running: Callable[[Message], str],
    ) -> Body:
        """One form of a match, made from its record, or until it has one from a spectator's view."""
        wanted = read_segment(request.path_params["id"])
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,64}", wanted):
            raise _no_match(wanted)
        match = (await self._live.ask(wanted)).matches[wanted] if self._live else None
        if match is None:
            return await self._cache.page(
                (form, wanted), lambda: stored(self._record(wanted, form != "json"))
            )
        key = ("running", form, wanted, len(match["events"]), match["over"])
        return await self._cache.page(key, lambda: running(match), live=True)

    def _record(self, wanted: str, replayed: bool) -> Record:
        try:
            record = self._cache.store.record(wanted)
        except StoreError:
            raise
        except UserError:
            raise _no_match(wanted) from None
        try:
            if not record.digest:
                game_of(record)
            elif replayed:
                replay(game_of(record), record)
        except ValueError:
            # The cause may name the server's files.
            why = (
                "its game is not at hand here, or does not repeat it"
                if record.digest
                else "its game needs a later version of fishpond"
            )
            raise HTTPException(404, f"This match of {quote(record.game)} can't be shown: {why}.") from None
        return self._cache.store.with_notes(record, for_public=True)


def _seat_number(seat: str | None, players: int) -> int | None:
    if not (seat and seat.isdigit()):
        return None
    if int(seat) >= players:
        raise query.bad("seat", f"from 0 to {players - 1} in this match", int(seat))
    return int(seat)


def _no_review(match: Message) -> NoReturn:
    raise HTTPException(404, "A match has no review until it is over and stored.")


def _sizes(record: Record) -> str:
    return json_text([len(record.names), len(record.moves)])


def _running_json(match: Message) -> str:
    return json_text(
        {"running": True}
        | {key: match[key] for key in match if key not in ("type", "versions", "over", "rules_text")}
    )


def _no_match(wanted: str) -> HTTPException:
    hint = "Give the whole id, or enough of its start to fit one stored match."
    return HTTPException(404, f"There is no match {quote(wanted)}. {hint}")
