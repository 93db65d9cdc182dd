"""Listening sockets, and the settings of those that they accept."""

import errno
import socket
import ssl
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from math import inf

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import quote

from .origins import Origins

_SIOCGIFADDR = 0x8915


@dataclass
class Listener:
    socket: socket.socket
    tls: ssl.SSLContext | None = None
    #: Admits only launch tokens.
    private: bool = False
    #: How many more connections it may have open. Past that, they are closed as they come.
    room: float = inf
    origins: Origins = field(default_factory=Origins)

    @property
    def port(self) -> int:
        return int(self.socket.getsockname()[1])


def listen(host: str, port: int) -> socket.socket:
    """Raises UserError."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        both = family == socket.AF_INET6 and host == "::"
        sock = socket.create_server(address, family=family, backlog=4096, dualstack_ipv6=both)
    except (socket.gaierror, UnicodeError):
        raise UserError(
            f"can't listen on {quote(host)}: that is not an address or a known host name."
        ) from None
    except OSError as error:
        why = {
            errno.EADDRINUSE: "the port is in use. Stop what has it, or pick another",
            errno.EADDRNOTAVAIL: "this machine has no such address. 0.0.0.0 means all that it has",
            errno.EACCES: (
                "only the administrator may use that port. Pick one above 1023"
                if port < 1024
                else "the system has reserved that port. Pick another"
            ),
        }.get(error.errno or 0, error.strerror)
        raise UserError(f"can't listen on {host}:{port}: {why}.") from None
    sock.setblocking(False)
    return sock


def url_of(host: str, listening: socket.socket, tls: bool) -> str:
    """Of the pages that are served on a socket."""
    return (
        f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{listening.getsockname()[1]}"
    )


def shared_url(host: str, listening: socket.socket, tls: bool) -> str | None:
    """The same as others on the network would write it; None if they can't reach it."""
    if ip_address(listening.getsockname()[0].partition("%")[0]).is_loopback:
        return None
    return url_of(shared_host(host), listening, tls)


def shared_host(host: str) -> str:
    return _own_address() if host in ("0.0.0.0", "::") else host


def _own_address() -> str:
    """Where others on the network can find this machine. On a Mac, its name is such an address."""
    if sys.platform == "linux":
        from fcntl import ioctl

        with socket.socket() as sock:
            for _, interface in socket.if_nameindex():
                with suppress(OSError):
                    address = socket.inet_ntoa(
                        ioctl(sock, _SIOCGIFADDR, interface.encode().ljust(40, b"\0"))[20:24]
                    )
                    if not (address.startswith("127.") or interface.startswith(("docker", "br-", "virbr"))):
                        return address
    return socket.gethostname()


def prepare(sock: socket.socket) -> None:
    """No waiting to fill packets, and a peer that has vanished is found in about two minutes."""
    sock.setblocking(False)
    with suppress(OSError):
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in (
            ("TCP_KEEPIDLE", 60),
            ("TCP_KEEPALIVE", 60),
            ("TCP_KEEPINTVL", 15),
            ("TCP_KEEPCNT", 4),
        ):
            if hasattr(socket, option):
                sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
