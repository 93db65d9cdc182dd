"""The process behind `fishpond serve --http`. It is handed the listening socket and the channel."""

import os
import socket
import sys
from contextlib import suppress

import trio

from fishpond_protocol.errors import UserError

from ..logs import log_to_stderr
from ..system.children import lower_priority, shared_sockets
from .channel import Channel
from .http import open_web
from .live import Live

# Whenever the cores are busy, the server and its bots come first, unless there are only people to serve.
_NICENESS = 10


async def main(listening: socket.socket, channel: Channel) -> None:
    setup = await channel.receive()
    live = Live(channel, setup)
    async with open_web(os.fsdecode(setup["db"]), listening, live):
        if not live.offer.only_play:
            lower_priority(_NICENESS)
        with suppress(trio.BrokenResourceError):
            await live.follow()


if __name__ == "__main__":
    listening, channel = shared_sockets()
    try:
        with log_to_stderr():
            trio.run(main, listening, Channel(channel))
    except UserError as error:
        sys.exit(f"fishpond: {error}")
