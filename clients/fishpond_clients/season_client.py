"""Talking to a season's site, for `fishpond submit`."""

import json
import re
import ssl
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote as escape
from urllib.parse import urlencode, urlsplit

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import plain, quote

_SECONDS = 60
_LONGEST_ANSWER = 2**22


class NoAnswer(UserError):
    """Asking again later may work."""


class SeasonClient:
    """It follows no redirect, so a token goes only to the host that was named."""

    def __init__(self, url: str, ca: str | None) -> None:
        try:
            parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
            self._port, found = parts.port, re.fullmatch(r"([!-~]*)/seasons/([\w-]+)/?", parts.path, re.A)
            if not (found and parts.hostname and parts.scheme in ("http", "https")):
                raise ValueError
            self.host = parts.hostname
            self.host.encode("idna")
        except ValueError:
            example = "http://pond.example.org:8080/seasons/spring"
            raise UserError(f"{quote(url, 100)} is not a season's page, such as {example}.") from None
        self.site = plain(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
        self.page = f"{self.site}{parts.path}"
        self._path = f"{found[1]}/api/seasons/{found[2]}"
        try:
            self._tls = ssl.create_default_context(cafile=ca) if parts.scheme == "https" else None
        except OSError as error:
            raise UserError(f"can't read a certificate from {plain(ca or '')}: {error.strerror}.") from None

    def about(self) -> dict[str, Any]:
        return self._ask("", {}, "upload_mb")

    def upload(self, name: str, token: str, file_name: str, data: bytes) -> dict[str, Any]:
        return self._ask(f"/uploads?{urlencode({'name': name, 'file': file_name})}", _auth(token), "id", data)

    def choose(self, name: str, token: str, version: str) -> dict[str, Any]:
        return self._ask(f"/uploads?{urlencode({'name': name, 'choose': version})}", _auth(token), "id", b"")

    def progress(self, name: str, token: str, upload: str) -> dict[str, Any]:
        answer = self._ask(f"/uploads?{urlencode({'name': name, 'id': upload})}", _auth(token), "uploads")
        if not answer["uploads"]:
            raise UserError(f"{self.site} no longer has the upload. Send it again.")
        return dict(answer["uploads"][0])

    def _ask(self, path: str, headers: dict[str, str], key: str, body: bytes | None = None) -> dict[str, Any]:
        """An answer that has `key`. Raises UserError."""
        try:
            with closing(self._connection()) as connection:
                connection.request("GET" if body is None else "POST", self._path + path, body, headers)
                response = connection.getresponse()
                data = response.read(_LONGEST_ANSWER)
        except ssl.SSLCertVerificationError as error:
            why = f"{error.verify_message.rstrip('.')}. If it is the organiser's own, pass a copy with --ca."
            raise UserError(f"the certificate of {self.site} is not trusted: {why}") from None
        except (OSError, HTTPException) as error:
            why = plain(getattr(error, "strerror", None) or str(error) or type(error).__name__)[:100]
            raise NoAnswer(
                f"no answer from {self.site}: {why}. Is that where the season's page is?"
            ) from None
        try:
            answer = dict(json.loads(data))
        except (ValueError, TypeError, RecursionError):
            answer = {}
        if key in answer:
            return answer
        moved = f" It points to {plain(to)}." if (to := response.headers["Location"]) else ""
        text = (
            answer.get("error") or f"{self.site} answered {response.status}, and not as fishpond does.{moved}"
        )
        raise (NoAnswer if response.status in (502, 503, 504) else UserError)(plain(str(text)))

    def _connection(self) -> HTTPConnection:
        if self._tls:
            return HTTPSConnection(self.host, self._port or 443, timeout=_SECONDS, context=self._tls)
        return HTTPConnection(self.host, self._port or 80, timeout=_SECONDS)


def _auth(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {escape(token)}"}
