"""Which web pages may open a WebSocket or upload a bot. A browser lets any site try."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import quote

_USUAL_PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int


def parse_origin(url: str) -> Origin:
    """Of an address as a person gives it, with any path. Raises UserError."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in _USUAL_PORTS and parts.hostname and not {"*", " ", "@"} & set(parts.netloc):
            host = _spelt_plainly(parts.hostname.encode("idna").decode())
            return Origin(parts.scheme, host, parts.port or _USUAL_PORTS[parts.scheme])
    raise UserError(f"{quote(url)} is not the address of one site, such as https://pond.example.org.")


class Origins:
    """The request's own `Host` proves nothing: another site can point its name at this machine."""

    def __init__(self) -> None:
        self.allowed: set[Origin] = set()
        self._pages: tuple[str, int] | None = None
        self._names: set[str] = set()

    def add_pages(self, scheme: str, port: int, names: Iterable[str]) -> None:
        """The server's own, by any of `names`, the machine's name, or the address that a client reached."""
        machine = socket.gethostname()
        self._pages = scheme, port
        self._names = set(map(_spelt_plainly, (*names, machine, f"{machine.partition('.')[0]}.local")))

    def admits(self, header: str | None, reached: str) -> bool:
        """`reached` is the address of our end of the connection."""
        if header is None:
            return True
        try:
            origin = parse_origin(header)
        except UserError:
            return False
        ours = {_spelt_plainly(reached), *self._names}
        if ip_address(_spelt_plainly(reached)).is_loopback:
            ours.add("localhost")
        return origin in self.allowed or ((origin.scheme, origin.port) == self._pages and origin.host in ours)


def _spelt_plainly(host: str) -> str:
    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return host.lower().removesuffix(".")
    return str(getattr(address, "ipv4_mapped", None) or address)
