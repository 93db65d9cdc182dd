import socket
from contextlib import asynccontextmanager

import pytest
import trio

from fishpond_server.sandbox import registries
from fishpond_server.sandbox.proxy import Proxy
from tests.rig.folders import write

ANSWER = b"HTTP/1.1 200 OK\r\n\r\n"


@pytest.fixture(autouse=True)
def no_proxy_of_the_machine(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


async def service(nursery):
    """Its address, and a list of what it has been sent."""
    heard = []

    async def answer(stream):
        heard.append(await stream.receive_some())
        await stream.send_all(ANSWER)

    (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
    nursery.start_soon(trio.serve_listeners, answer, [listener])
    return f"127.0.0.1:{listener.socket.getsockname()[1]}", heard


@asynccontextmanager
async def connected(proxy):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(proxy.serve, listening)
            async with await trio.open_tcp_stream(*listening.getsockname()) as stream:
                yield stream
            nursery.cancel_scope.cancel()


async def ask(proxy, request):
    async with connected(proxy) as stream:
        await stream.send_all(f"{request}\r\n\r\n".encode())
        return b"".join([data async for data in stream])


async def test_a_download_reaches_the_registry_as_one_plain_request(nursery):
    registry, heard = await service(nursery)
    request = f"GET http://{registry}/a?b HTTP/1.1\r\nHost: other\r\nAccept: */*\r\nContent-Length: 5"
    assert await ask(Proxy([f"http://{registry}/simple"]), request) == ANSWER
    assert heard == [
        f"GET /a?b HTTP/1.1\r\nHost: {registry}\r\nAccept: */*\r\nConnection: close\r\n\r\n".encode()
    ]


async def test_a_tunnel_reaches_the_registry(nursery):
    registry, heard = await service(nursery)
    async with connected(Proxy([f"https://{registry}"])) as stream:
        await stream.send_all(f"CONNECT {registry} HTTP/1.1\r\n\r\n".encode())
        assert await stream.receive_some() == ANSWER
        await stream.send_all(b"\x16hello")
        assert await stream.receive_some() == ANSWER
    assert heard == [b"\x16hello"]


async def test_nothing_else_is_reached(nursery):
    (registry, uploads), (other, heard) = await service(nursery), await service(nursery)
    proxy = Proxy([f"http://{registry}"])
    for target in (f"CONNECT {other}", f"GET http://{other}/", f"GET http://{registry}@{other}/"):
        assert (await ask(proxy, f"{target} HTTP/1.1")).startswith(b"HTTP/1.1 403")
    assert (await ask(proxy, f"PUT http://{registry}/ HTTP/1.1")).startswith(b"HTTP/1.1 405")
    assert await ask(proxy, "GET http://127.0.0.1:no-port/ HTTP/1.1") == b""
    assert heard == uploads == []
    assert list(proxy.troubles) == [f"The sandbox refused {other}, which is not a registry of this machine."]


async def test_the_operators_own_proxy_is_used(nursery, monkeypatch):
    (registry, direct), (onward, heard) = await service(nursery), await service(nursery)
    monkeypatch.setenv("https_proxy", f"http://me:pw@{onward}")
    assert await ask(Proxy([f"https://{registry}"]), f"CONNECT {registry} HTTP/1.1") == ANSWER
    assert direct == [] and heard[0].startswith(f"CONNECT {registry} ".encode())
    assert b"Proxy-Authorization: Basic bWU6cHc=" in heard[0]


def test_mirrors_are_read_from_the_operators_settings_without_their_logins(tmp_path, monkeypatch):
    mirror = "<mirror><mirrorOf>central</mirrorOf><url>https://me:pw@maven.example/all</url></mirror>"
    cargo = '[source]\ncrates-io.replace-with = "m"\nm.registry = "sparse+https://crates.example/index/"'
    settings = f'<settings xmlns="urn:maven"><mirrors>{mirror}</mirrors></settings>'
    monkeypatch.setenv(
        "HOME", str(write(tmp_path, {".m2/settings.xml": settings, ".cargo/config.toml": cargo}))
    )
    monkeypatch.delenv("CARGO_HOME", raising=False)
    assert (registries.maven(), registries.cargo()) == (
        "https://maven.example/all",
        "https://crates.example/index/",
    )
