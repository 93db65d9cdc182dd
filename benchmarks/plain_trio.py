"""A baseline for server.py: the same engine and store, with Trio tasks for each connection.

One task reads a connection and another writes it, since a slow reader must hold up nobody else.
"""

import secrets
from datetime import UTC, datetime
from random import Random, SystemRandom

import trio

from fishpond_bots.go_fish.house import HOUSE_NAMES
from fishpond_protocol.game.record import ended_text
from fishpond_server.core.engine import Engine
from fishpond_server.core.open_queue import OpenQueue
from fishpond_server.core.settings import Environment, Settings
from fishpond_server.net.clock import Clock
from fishpond_server.store import open_store
from fishpond_server.store.thread import StoreThread


class PlainServer:
    def __init__(self, jobs):
        self.jobs, self.clock, self.outboxes = jobs, Clock(), {}
        environment = Environment(
            self.clock.now, lambda: ended_text(datetime.now(UTC)), secrets.token_hex, SystemRandom(), jobs
        )
        self.engine = Engine(Settings(move_ms=600_000), environment, OpenQueue(Random(), HOUSE_NAMES))
        self.sleep, self.wake_at = trio.CancelScope(), 0.0

    def write(self, connection, data):
        self.outboxes[connection].send_nowait(data)

    def read_pending(self, connection):
        """No clock runs out in the benchmark."""

    def sweep(self, now):
        """No frame is slow in the benchmark."""

    def handle(self, action, *args):
        self.engine.lobby.now = self.clock.now()
        action(*args)
        self.engine.settle(self)
        if self.engine.wake_at < self.wake_at:
            self.sleep.cancel()

    async def attend(self, stream):
        async def write():
            async for data in outbox:
                await stream.send_all(data)

        connection = self.engine.connect("peer", None)
        self.outboxes[connection], outbox = trio.open_memory_channel(float("inf"))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(write)
            async for data in stream:
                self.handle(connection.receive, data)

    async def follow_store(self):
        while True:
            await trio.lowlevel.wait_readable(self.jobs.ready)
            self.handle(self.jobs.collect)

    async def keep_time(self):
        while True:
            self.wake_at = self.engine.wake_at
            with trio.move_on_after(max(0, self.wake_at - self.clock.now())) as self.sleep:
                await trio.sleep_forever()
            self.handle(int)


async def main():
    server = PlainServer(StoreThread(open_store("fishpond.db", create=True)))
    listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
    print(f"listening on 127.0.0.1:{listeners[0].socket.getsockname()[1]}", flush=True)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(server.follow_store)
        nursery.start_soon(server.keep_time)
        await trio.serve_listeners(server.attend, listeners)


if __name__ == "__main__":
    trio.run(main)
