"""An HTTP proxy that leads from a sandbox to the operator's registries, and nowhere else."""

import re
import socket
from base64 import b64encode
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import trio

_MOST_CONNECTIONS = 128
_HEAD_BYTES = 2**15
_REQUEST = re.compile(r"(CONNECT|GET|HEAD) ([!-~]+) HTTP/1\.[01]")
# All that a download needs. Other headers could make one request pass for two, or choose another site.
_HEADER = re.compile(r"(accept|accept-encoding|authorization|user-agent|range|if-[a-z-]+): [ -~]*", re.I)
_BROKEN = (OSError, trio.BrokenResourceError, trio.ClosedResourceError)


def address_of(url: str) -> tuple[str, int]:
    """Raises ValueError."""
    parts = urlsplit(url if "://" in url else f"https://{url}")
    return parts.hostname or "", parts.port or (80 if parts.scheme == "http" else 443)


class Proxy:
    def __init__(self, urls: Collection[str]) -> None:
        #: What went wrong, as sentences.
        self.troubles: dict[str, None] = {}
        #: Whether a registry could not be reached, which no bot can cause.
        self.cut_off = False
        self._allowed = set()
        for url in urls:
            with suppress(ValueError):
                self._allowed.add(address_of(url))

    async def serve(self, listening: socket.socket) -> None:
        """Until cancelled."""
        room = trio.Semaphore(_MOST_CONNECTIONS)

        async def answer(client: trio.SocketStream) -> None:
            async with client:
                with suppress(ValueError, *_BROKEN):
                    await self._answer(client)
            room.release()

        listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening.dup()))
        async with listener, trio.open_nursery() as nursery:
            while True:
                await room.acquire()
                nursery.start_soon(answer, await listener.accept())

    async def _answer(self, client: trio.SocketStream) -> None:
        first, *headers = await _read_head(client)
        if not (request := _REQUEST.fullmatch(first)):
            await _refuse(client, "405 Method Not Allowed")
            return
        method, target = request.groups()
        host, port = address_of(target)
        if (host, port) not in self._allowed:
            self._note(f"The sandbox refused {host[:200]}:{port}, which is not a registry of this machine.")
            await _refuse(client, "403 Forbidden")
            return
        try:
            server = await _open(method, target, list(filter(_HEADER.fullmatch, headers)))
        except (ValueError, *_BROKEN) as error:
            self._note(f"The registry {host}:{port} can't be reached: {error.__cause__ or error}.")
            self.cut_off = True
            await _refuse(client, "502 Bad Gateway")
            return
        async with server, trio.open_nursery() as nursery:
            if method == "CONNECT":
                nursery.start_soon(_pass_on, client, server, nursery.cancel_scope)
            opening = b"HTTP/1.1 200 OK\r\n\r\n" if method == "CONNECT" else b""
            await _pass_on(server, client, nursery.cancel_scope, opening)

    def _note(self, trouble: str) -> None:
        if len(self.troubles) < 5:
            self.troubles[trouble] = None


async def _open(method: str, target: str, headers: list[str]) -> trio.SocketStream:
    """A tunnel, or a stream on which the request has been sent. It goes through the operator's own proxy."""
    host, port = address_of(target)
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    onward = None if proxy_bypass(host) else getproxies().get("https" if method == "CONNECT" else "http")
    url = urlsplit(target)
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    if onward:
        via = urlsplit(onward if "://" in onward else f"http://{onward}")
        host, port = address_of(via.geturl())
        path = authority if method == "CONNECT" else f"http://{authority}{path}"
        if via.username:
            login = b64encode(unquote(f"{via.username}:{via.password or ''}").encode()).decode()
            headers = [*headers, f"Proxy-Authorization: Basic {login}"]
    server = await trio.open_tcp_stream(host, port)
    try:
        if onward or method != "CONNECT":
            lines = [f"{method} {path} HTTP/1.1", f"Host: {authority}", *headers, "Connection: close", "", ""]
            await server.send_all("\r\n".join(lines).encode())
        if onward and method == "CONNECT" and " 200" not in (status := (await _read_head(server))[0]):
            raise ValueError(f"this machine's proxy answered {status!r}")
    except BaseException:
        await trio.aclose_forcefully(server)
        raise
    return server


async def _read_head(stream: trio.SocketStream) -> list[str]:
    head = b""
    while b"\r\n\r\n" not in head:
        data = await stream.receive_some(4096)
        if not data or len(head) > _HEAD_BYTES:
            raise ValueError("no whole HTTP message came")
        head += data
    return head.partition(b"\r\n\r\n")[0].decode("latin-1").split("\r\n")


async def _refuse(client: trio.SocketStream, status: str) -> None:
    await client.send_all(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())


async def _pass_on(
    source: trio.SocketStream, target: trio.SocketStream, both: trio.CancelScope, opening: bytes = b""
) -> None:
    with suppress(*_BROKEN):
        await target.send_all(opening)
        async for data in source:
            await target.send_all(data)
    both.cancel()
