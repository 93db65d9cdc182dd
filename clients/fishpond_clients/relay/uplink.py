"""Driving the client session from a Trio task."""

import trio

from fishpond_bots.kit.client import Client
from fishpond_protocol.wire.codecs import Message


async def connect(client: Client) -> list[Message]:
    """Wait for the server's `welcome`, and return whatever came with it. Raises UserError."""
    news: list[Message] = []
    while not client.session.welcome:
        news += await _step(client)
    return news


async def receive(client: Client) -> list[Message]:
    """The next messages. Raises UserError when the session is over."""
    while not (news := await _step(client)):
        pass
    return news


async def _step(client: Client) -> list[Message]:
    if client.socket is None:
        await trio.sleep(client.wait_seconds())
        client.attach(await trio.to_thread.run_sync(client.dial, abandon_on_cancel=True))
        return []
    # Another task may fill the socket meanwhile, and the rest is written only by `poll`.
    with trio.move_on_after(min(client.wait_seconds(), 0.5)):
        await trio.lowlevel.wait_readable(client.socket)
    return client.poll()
