"""What every answer has: its headers, its compression, and the page for an error."""

import json
import logging
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ..pages import render
from ..store import StoreError
from .live import ServerSilent
from .page_cache import Body, Overloaded

Endpoint = Callable[[Request], Awaitable[Response]]

HTML, JSON, TEXT = "text/html", "application/json", "text/plain"
#: It ends with `connect-src`, for a page to add to.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'; connect-src 'self'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}

log = logging.getLogger("fishpond")


class Responder:
    def __init__(self) -> None:
        #: Answers so far, by status.
        self.counts: Counter[int] = Counter()

    async def error(self, request: Request, error: Exception) -> Response:
        """An unforeseen error goes on to Hypercorn, which logs it."""
        status, text, headers = 500, "This page failed because of a bug. The server's log has more.", {}
        if isinstance(error, HTTPException):
            status, text, headers = error.status_code, error.detail, dict(error.headers or {})
            if text == HTTPStatus(status).phrase:
                text = (
                    "These pages can only be read." if status == 405 else "There is no page at this address."
                )
        elif isinstance(error, StoreError):
            # The store's own words name its files, so they stay in the log.
            log.warning("a page could not be made: %s", error)
            status, text = 503, "The store can't be read just now. The server's log says why."
        elif isinstance(error, Overloaded):
            status, text = 503, "Too many pages are being asked for, and matches come first. Try again soon."
        elif isinstance(error, ServerSilent):
            status, text = 503, "The game's server is not answering just now. Try again soon."
        if status == 503:
            headers["Retry-After"] = "10"
        if request.scope["path"].startswith(("/api/", "/play/")):
            return self.respond(json_text({"error": text}), JSON, status, headers)
        page = render("error.html", status=status, title=HTTPStatus(status).phrase.capitalize(), text=text)
        return self.respond(page, HTML, status, headers)

    def send(self, request: Request, body: Body, media_type: str) -> Response:
        headers = {"ETag": body.etag, "Vary": "Accept-Encoding"}
        if body.etag in request.headers.get("if-none-match", ""):
            return self.respond(b"", None, 304, headers)
        if re.search(r"\bgzip\b(?! *; *q=0(\.0*)? *(,|$))", request.headers.get("accept-encoding", "")):
            return self.respond(body.gzipped, media_type, 200, headers | {"Content-Encoding": "gzip"})
        return self.respond(body.data, media_type, 200, headers)

    def respond(
        self,
        data: str | bytes,
        media_type: str | None,
        status: int = 200,
        headers: dict[str, str] | None = None,
    ) -> Response:
        self.counts[status] += 1
        return Response(data, status, _HEADERS | (headers or {}), media_type)


def json_text(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)
