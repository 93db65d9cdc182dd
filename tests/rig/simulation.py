"""A whole server with no socket, thread or clock: the test says what arrives and when."""

import itertools
import random

import msgpack

from fishpond_bots.kit.games import game_named
from fishpond_bots.kit.house import HOUSE_NAMES
from fishpond_protocol.game.deal import seeded_deal
from fishpond_protocol.games.built_in import GAMES, built_in
from fishpond_protocol.wire.frames import SERVER_FRAME, FrameReader
from fishpond_server.core.engine import Engine
from fishpond_server.core.games import Games
from fishpond_server.core.limits import Limits
from fishpond_server.core.open_queue import OpenQueue
from fishpond_server.core.settings import Environment, Settings
from fishpond_server.store import StoreError
from tests.rig.client import frame, move_for

ENDED = "2026-01-01T00:00:00.000Z"


class FakeStore:
    """Stands in for the store and its thread. While `held`, jobs wait; while `broken`, they fail."""

    def __init__(self):
        self.records, self.tokens, self.revoked, self.jobs = {}, {}, [], []
        self.held = self.broken = False

    def submit(self, job, then):
        self.jobs.append((job, then))

    def work(self):
        while self.jobs and not self.held:
            job, then = self.jobs.pop(0)
            then(StoreError("the disk is full.") if self.broken else job(self))

    def add(self, records, made, still_open):
        self.records |= {record.match: record for record in records}
        return len(records)

    def check(self):
        """It fails like any other job."""

    def admit(self, name, token, may_claim):
        if name.lower() in self.tokens:
            return "known" if self.tokens[name.lower()] == token else "wrong_token"
        if token and may_claim:
            self.tokens[name.lower()] = token
        return "unclaimed" if not token else "claimed" if may_claim else "may_not_claim"

    def revocations(self, after):
        return self.revoked[after:]

    def read_ladder(self, game, players, then):
        self.submit(
            lambda store: {"type": "ladder", "game": game, "players": players, "matches": 0, "rows": []}, then
        )


class Simulation:
    def __init__(self, move_ms=5000, seed=0, settings=None, **limits):
        self.store = FakeStore()
        deals = itertools.count()
        settings = Settings(
            move_ms=move_ms,
            limits=Limits(**limits),
            deal=lambda *kind: seeded_deal(0, *kind, next(deals)),
            **settings or {},
        )
        ids = random.Random(0)
        environment = Environment(
            lambda: self.lobby.now,
            lambda: ENDED,
            lambda size: ids.randbytes(size).hex(),
            ids,
            Games(GAMES, built_in, game_named(settings.game)),
            self.store,
            self.store.read_ladder,
        )
        self.engine = Engine(
            settings, environment._replace(house=HOUSE_NAMES), OpenQueue(random.Random(seed), HOUSE_NAMES)
        )
        self.lobby, self.login = self.engine.lobby, self.engine.login
        self.peers, self.house_bots = {}, []

    def connect(self, name=None, address=None, **hello):
        peer = Peer(self, self.engine.connect("peer", address))
        self.peers[peer.connection] = peer
        if name:
            peer.hello = {"protocol": 1, "name": name, **hello}
            peer.send("hello", **peer.hello)
        return peer

    def house(self, *names):
        """Start house bots, which play whenever anyone does. Any other starts when it is needed."""
        wanted = self.house_bots
        self.lobby.sessions.start_house_bot = lambda name: name in wanted or wanted.append(name)
        wanted += names
        self.settle()

    def table(self, *names, **settings):
        peers = [self.connect(name) for name in names]
        for peer in peers:
            peer.send("join", **{"table": "t", "players": len(names), **settings})
        return peers

    def wait(self, seconds):
        self.lobby.now += seconds
        self.settle()

    def write(self, connection, data):
        self.peers[connection].hear(data)

    def read_pending(self, connection):
        """What a peer writes is read at once."""

    def sweep(self, now):
        """No frame is ever slow to arrive."""

    def settle(self):
        """The server's own settling step, with the store's jobs between, until nothing more is due."""
        lobby = self.lobby
        self.engine.settle(self)
        while lobby.step_at <= lobby.now or (self.store.jobs and not self.store.held):
            self.store.work()
            self.engine.settle(self)
        for name in self.house_bots:
            if name not in lobby.sessions.by_name:
                self.connect(name, token=self.login.issue(name, "1", house=True)).send("queue")

    def play(self, until=lambda: False, rounds=100_000):
        """Everyone answers their turns, 1 ms a round, until nothing more happens."""
        quiet = 0
        for _ in range(rounds):
            moved = [peer.move() for peer in list(self.peers.values()) if peer.turns and not until()]
            quiet = 0 if moved else quiet + 1
            if until() or quiet > 3:
                return
            self.wait(0.001 if moved else 0.4)


class Peer:
    def __init__(self, sim, connection):
        self.sim, self.connection = sim, connection
        self.seen, self.turns, self._read = [], {}, 0

    def hear(self, data):
        for message in map(msgpack.unpackb, FrameReader(SERVER_FRAME).feed(data)):
            self.seen.append(message)
            if message["type"] == "turn":
                self.turns[message["match"]] = message
            elif message["type"] == "end":
                self.turns.pop(message["match"], None)

    def write(self, data):
        self.connection.receive(data)
        self.sim.settle()

    def send(self, type, **fields):
        self.write(frame({"type": type, **fields}))

    def move(self, move=None):
        turns, self.turns = self.turns, {}
        self.write(b"".join(frame(move_for(turn, move)) for turn in turns.values()))

    def cut(self):
        self.turns = {}
        self.connection.lose()
        self.sim.settle()

    def resume(self, **hello):
        hello = {**self.hello, "resume": self.last("welcome")["session"], **hello}
        return self.sim.connect(hello.pop("name"), self.connection.address, **hello)

    def all(self, type):
        return [message for message in self.seen if message["type"] == type]

    def last(self, type):
        return self.all(type)[-1]

    def news(self):
        """The types of the messages since the last call, with an error's code in place of its type."""
        fresh, self._read = self.seen[self._read :], len(self.seen)
        return [message.get("code", message["type"]) for message in fresh]

    def history(self, match):
        return [event for m in self.seen if m.get("match") == match for event in m.get("events", ())]
