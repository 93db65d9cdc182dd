"""Taking an upload to a season, and showing an author their own: who may, how often and how much."""

import logging
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import IO, Any, TypeVar
from urllib.parse import unquote

import trio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_protocol.wire.names import NAME_RULE, TOKEN_RULE, is_name, is_token
from fishpond_protocol.wording import quote

from ..net import counted_address
from ..pages import own_replay, own_uploads
from ..server import WindowCounter
from ..store import Refused, Season, Store, now_ms, open_store
from . import query
from .live import Setup

T = TypeVar("T")

_RECEIVE_SECONDS, _PAUSE = 900, 0.5
_STATUSES = {"closed": 409, "rate": 429, "storage": 507, "unfit": 400}
_KEPT_OUT = {
    "wrong_token": "The name {} is claimed, and this is not its token. Use its token, or pick another name.",
    "banned": "The operator has banned the name {}.",
    "closed": "Registration is closed, and {} has no token. Ask the operator for a name and a token.",
}

log = logging.getLogger("fishpond")


class Uploads:
    """The token goes in a header and never in a cookie, so no browser adds it to another site's request."""

    def __init__(self, setup: Setup) -> None:
        self._db = setup.db
        self._store: Store | None = None
        self._thread = trio.CapacityLimiter(1)
        self._rules = setup.limits
        self._origins = setup.origins
        self._failures = WindowCounter(60)
        self._new_names = WindowCounter(3600)

    async def in_store(self, job: Callable[[Store], T]) -> T:
        """Apart from the page cache's thread, so that no upload waits for a large ladder's fit."""

        def work() -> T:
            self._store = self._store or open_store(self._db, write=True)
            return job(self._store)

        return await trio.to_thread.run_sync(work, limiter=self._thread)

    async def take(self, request: Request, season: Season) -> tuple[int, dict[str, Any]]:
        """The status and the answer. `claimed` says that this request has given the name its token."""
        parts = request.stream()
        try:
            name, token = self._credentials(request)
            file_name = _file_name(request)
            await self._admit(request, name, token, may_claim=False)
            _check_open(season, now_ms())
        except HTTPException:
            await _discard(parts, season)
            raise
        # On disk, so that there is no room which a stalled upload could keep from the others.
        with tempfile.TemporaryFile() as file:
            await _receive(request, parts, season, file)
            arrived, size = now_ms(), file.tell()
            if not size:
                raise HTTPException(400, f"{file_name} is empty.")
            _check_open(season, arrived)
            claimed = await self._admit(request, name, token, may_claim=True) == "claimed"
            file.seek(0)
            try:
                upload = await self.in_store(
                    lambda store: store.add_upload(season.name, name, file_name, file.read(), arrived)
                )
            except Refused as refusal:
                return _STATUSES[refusal.why], {"error": str(refusal), "claimed": claimed}
        log.info("%s: %s has uploaded %s, of %d bytes", season.name, name, quote(file_name), size)
        return 202, {"id": upload, "claimed": claimed}

    async def choose(self, request: Request, season: Season) -> dict[str, Any]:
        name, wanted = await self._author(request), request.query_params["choose"].strip().lower()
        try:
            upload = await self.in_store(lambda store: store.choose_upload(season.name, name, wanted))
        except Refused as refusal:
            raise HTTPException(_STATUSES[refusal.why], str(refusal)) from None
        log.info("%s: %s has chosen its upload %s", season.name, name, upload)
        return {"id": upload}

    async def show(self, request: Request, season: Season) -> dict[str, Any]:
        only = query.text(request, "id", "[0-9a-f]{1,64}", "an upload's id")
        name = await self._author(request)
        if match := query.text(request, "match", "[A-Za-z0-9._-]{1,64}", "a match's id"):
            with suppress(ValueError):
                if page := await self.in_store(lambda store: own_replay(store, season, name, match)):
                    return {"page": page}
            raise HTTPException(
                404, f"There is no replay of {name} in a match {quote(match)} of this season."
            )
        return await self.in_store(lambda store: own_uploads(store, season, name, only))

    async def _author(self, request: Request) -> str:
        """The name, if it is claimed and this is its token."""
        name, token = self._credentials(request)
        if await self._admit(request, name, token, may_claim=False) != "known":
            raise HTTPException(404, f"Nobody has claimed the name {quote(name)} here.")
        return name

    def _credentials(self, request: Request) -> tuple[str, str]:
        if not self._origins.admits(request.headers.get("origin"), request.scope["server"][0]):
            raise HTTPException(
                403,
                "This server takes uploads only from its own pages. If this is one of them, the organiser "
                f"has to start it with --allow-origin {query.site(request)}. Or use fishpond submit.",
            )
        name = query.text(request, "name", "(?s).*", NAME_RULE) or ""
        scheme, _, token = unquote(request.headers.get("authorization", "")).partition(" ")
        if not is_name(name):
            raise HTTPException(400, f"A name is {NAME_RULE}, not {quote(name)}.")
        if name.lower() in HOUSE_NAMES:
            raise HTTPException(403, f"The name {quote(name)} is taken by a house bot. Pick another.")
        if scheme.lower() != "bearer" or not is_token(token):
            text = f"The name's token is needed. A token is {TOKEN_RULE}."
            raise HTTPException(401, text, {"WWW-Authenticate": "Bearer"})
        return name, token

    async def _admit(self, request: Request, name: str, token: str, may_claim: bool) -> str:
        """By the rules and limits of `hello`. Each is counted first, so a burst can't outrun it."""
        rules, now = self._rules, trio.current_time()
        address = counted_address(request.scope["client"][0], bool(rules.trust_loopback))
        tries = address, name.lower()
        if address and self._failures.count(tries, now) >= rules.failed_tokens:
            text = f"That is {rules.failed_tokens} wrong tokens for this name. Try again in a minute."
            raise HTTPException(429, text)
        self._failures.add(tries, now)
        self._new_names.add(address, now)
        allowed = may_claim and (not address or self._new_names.count(address, now) <= rules.new_names)
        verdict = ""
        try:
            verdict = await self.in_store(lambda store: store.admit(name, token, allowed))
        finally:
            self._failures.add(tries, now, -(verdict != "wrong_token"))
            self._new_names.add(address, now, -(verdict != "claimed"))
        if verdict in _KEPT_OUT:
            raise HTTPException(403, _KEPT_OUT[verdict].format(quote(name)))
        if verdict == "may_not_claim" and may_claim:
            raise HTTPException(429, f"One address may claim {rules.new_names} new names an hour.")
        return verdict


def _check_open(season: Season, now: int) -> None:
    if not season.is_open(now):
        raise HTTPException(409, f"The season closed at {season.closes_text}.")


async def _receive(request: Request, parts: AsyncIterator[bytes], season: Season, file: IO[bytes]) -> None:
    most, length = season.upload_mb * 2**20, request.headers.get("content-length", "")
    too_large = HTTPException(
        413, f"An upload may have at most {most:,} bytes, which is {season.upload_mb:,} MiB."
    )
    if length.isdecimal() and (len(length) > 18 or int(length) > most):
        raise too_large
    try:
        with trio.fail_after(_RECEIVE_SECONDS):
            async for part in parts:
                if file.tell() + len(part) > most:
                    raise too_large
                file.write(part)
    except (ClientDisconnect, trio.TooSlowError):
        raise HTTPException(400, "The upload was cut short.") from None
    except OSError as error:
        raise HTTPException(507, f"The server can't take it: {error.strerror}.") from None


async def _discard(parts: AsyncIterator[bytes], season: Season) -> None:
    """For as long as it keeps coming, since a client that is still sending would not hear a refusal."""
    left = season.upload_mb * 2**20
    with suppress(ClientDisconnect), trio.move_on_after(_PAUSE) as waiting:
        async for part in parts:
            waiting.deadline = trio.current_time() + _PAUSE
            if (left := left - len(part)) < 0:
                return


def _file_name(request: Request) -> str:
    """Its ending tells what kind of file it is. It may come with its folders, which are dropped."""
    rule = "a file's name of up to 200 bytes, such as bot.zip"
    given = query.text(request, "file", "(?s).*", rule) or ""
    name = given.replace("\\", "/").rpartition("/")[2].strip()
    if not name.strip(".") or not name.isprintable() or len(name.encode()) > 200:
        raise query.bad("file", rule, given)
    return name
