"""What must hold for any bytes. The fuzzer in fuzz/ and the seeded test both drive these."""

import logging
import random

import msgpack

from fishpond_protocol.errors import ERROR_CODES, PeerError
from fishpond_protocol.games.go_fish.replay import replay
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.wire.codecs import decode
from fishpond_protocol.wire.frames import CLIENT_FRAME, FrameReader
from fishpond_protocol.wire.messages import CLIENT_MESSAGES, SERVER_MESSAGES, validate
from tests.rig.client import frame
from tests.rig.simulation import Simulation

ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    2.0,
    2.5,
    7,
    2**31,
    2**63,
    "",
    "A",
    "t",
    "\x1b",
    b"t",
    [],
    [1],
    [[1]],
    {},
    {"a": {}},
]
ODD += [msgpack.ExtType(1, b"x"), msgpack.Timestamp(1), float("inf"), "x" * 200]


def fuzz_decoder(data):
    """Bytes are a message, or a PeerError that can be sent, whether they come whole or in two parts."""
    outcomes = []
    for parts in ([data, b""], [data[:3], data[3:], b""]):
        reader, bodies = FrameReader(CLIENT_FRAME), []
        try:
            for part in parts:
                bodies += reader.feed(part)
        except PeerError as error:
            bodies.append(error.code)
        outcomes.append(bodies)
    assert outcomes[0] == outcomes[1]
    try:
        validate(decode(data))
    except PeerError as error:
        assert str(error).isprintable() and len(frame(error.message())) < 1000


class BugHandler(logging.Handler):
    """The server survives its own bugs and logs them, so the log is where they show."""

    def emit(self, record):
        if record.exc_info:
            raise SystemExit(f"the server hit a bug: {self.format(record)}")


def fuzz_sessions(data):
    """The bytes choose what four clients, the clock and the store do. The server must stay whole."""
    log, alarm = logging.getLogger("fishpond"), BugHandler()
    log.addHandler(alarm)
    try:
        Scenario(data).run()
    finally:
        log.removeHandler(alarm)


def seed_corpus(count):
    """Inputs that get deep quickly: valid messages with a few bytes changed, and long stories."""
    dice = random.Random(0)
    scenario = Scenario(dice.randbytes(100 * count))
    for _ in range(count):
        body = bytearray(msgpack.packb(scenario.message(scenario.peers[0])))
        for _ in range(dice.randrange(3)):
            body[dice.randrange(len(body))] = dice.randrange(256)
        yield bytes(body), dice.randbytes(500)


class Scenario:
    def __init__(self, data):
        self.choices = list(reversed(data))
        self.sim = Simulation(matches=6, tables=2, lost_sessions=3, concurrency=3)
        self.sim.house("random")
        self.peers = [self.sim.connect(name) for name in ("ann", "bob", "cat", "Ann")]

    def pick(self, options):
        return options[(self.choices.pop() if self.choices else 0) % len(options)]

    def message(self, peer):
        kind = self.pick([*CLIENT_MESSAGES, *["queue", "join"] * 4])
        matches = [start["match"] for other in self.peers for start in other.all("start")[-2:]] or ["none"]
        sensible = {
            "name": ["ann", "bob", "random"],
            "game": list(GAMES),
            "players": [2, 2, 3],
            "concurrency": [1, 2, 9],
            "matches": [0, 1, 2],
            "table": ["t", "u", "v"],
            "move_ms": [0, 1000],
            "invite": [["random"], ["bob"], ["ann", "cat"], ["greedy", "greedy"]],
            "match": matches,
            "turn": [0, 1, 2],
            "move": [[0, "A"], [1, "2"], [1, "2C"]],
        }
        message = {"type": kind}
        for entry in CLIENT_MESSAGES[kind]:
            if entry[-1] != "?" or self.pick([True, False]):
                options = sensible.get(entry.rstrip("?"), [True, False])
                message[entry.rstrip("?")] = self.pick(options if self.pick(range(16)) else ODD)
        return message

    def step(self):
        sim, index = self.sim, self.pick(range(4))
        peer = self.peers[index]
        match self.pick(["send"] * 8 + ["play"] * 3 + ["cut", "resume", "wait", "store", "junk"]):
            case _ if peer.connection.closed and not (peer.all("welcome") and self.pick([0, 1, 1])):
                self.peers[index] = sim.connect(peer.hello["name"], live=self.pick([True, False]))
            case action if peer.all("welcome") and (action == "resume" or peer.connection.closed):
                self.peers[index] = peer.resume(open=[start["match"] for start in peer.all("start")[-3:]])
            case "send":
                peer.write(frame(self.message(peer)))
            case "play":
                sim.play(rounds=self.pick([1, 5, 40]))
            case "cut":
                peer.cut()
            case "wait":
                sim.wait(self.pick([0.5, 6, 31, 301]))
            case "store":
                sim.store.held, sim.store.broken = self.pick([(0, 0), (0, 0), (1, 0), (0, 1)])
            case "junk":
                peer.write(bytes(self.pick(range(256)) for _ in range(self.pick(range(8)))))

    def run(self):
        sim, lobby = self.sim, self.sim.lobby
        while self.choices:
            self.step()
            for session in lobby.sessions.by_secret.values():
                assert 0 <= session.queue.playing <= len(
                    lobby.matches.of(session)
                ) and 0 <= session.queue.reserved <= len(lobby.tables.of(session))
        sim.store.held = sim.store.broken = False
        sim.wait(2), sim.wait(2)
        lobby.sessions.start_house_bot, sim.house_bots = None, ()
        for peer in list(sim.peers.values()):
            peer.cut()
        for _ in range(3):
            sim.wait(301)
        assert not (
            lobby.matches.running
            or lobby.sessions.by_secret
            or lobby.sessions.by_name
            or lobby.tables.by_name
            or lobby.matches.unstored
        )
        for record in sim.store.records.values():
            assert replay(record).reason != "aborted"
        for peer in sim.peers.values():
            for message in peer.seen:
                assert {"type", *(key.rstrip("?") for key in SERVER_MESSAGES[message["type"]])} >= set(
                    message
                )
                assert message["type"] != "end" or message["match"] in sim.store.records
                assert message["type"] != "error" or message["fatal"] >= ERROR_CODES[message["code"]]
            assert not any(message.get("fatal") for message in peer.seen[:-1])
