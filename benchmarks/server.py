"""CPU per decision, of the server and of a kit bot, as ratios to a floor measured in the same run (Linux).

The floor is a blocking socket that packs one real `turn`, sends it and unpacks the `move`, playing no game.
Everything is pinned to one core, and each figure is the median of seven interleaved rounds.
"""

import argparse
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random
from statistics import median, quantiles
from typing import Any

import msgpack
from rig import Bots, connect, cpu_seconds, path_of, pin_to_one_core, serve

from fishpond_protocol import Position
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.view import turn_for
from fishpond_protocol.wire.codecs import Message, encode

# Rounds of other cases, and of other processes, pass while a case's matches wait. The clock is on, but long.
CLOCK = ("--move-ms", "600000")
Measure = Callable[[int], float]


def typical_turn() -> Message:
    """The turn of median size in a hundred random two-player matches."""
    turns, dice = [], Random(0)
    for number in range(100):
        position, told = Position("go-fish", 2, seeded_deal(0, "go-fish", 2, number).deck), [0, 0]
        while not position.reason:
            turns.append(turn_for(position, "0123456789abcdef0123", told[position.seat], 5000))
            told[position.seat] = len(position.events)
            position.play(dice.choice(position.legal()))
    return sorted(turns, key=lambda turn: len(encode(turn)))[len(turns) // 2]


@contextmanager
def floor() -> Iterator[Measure]:
    turn, pack = typical_turn(), msgpack.Packer().pack
    with socket.create_server(("127.0.0.1", 0)) as listener:
        if (child := os.fork()) == 0:
            bots, sock = Bots(), socket.create_connection(listener.getsockname())
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            bots.add(sock)
            bots.play(lambda: sock.fileno() < 0)
            os._exit(0)
        sock, _ = listener.accept()
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def measure(decisions: int) -> float:
        before = time.process_time()
        for _ in range(decisions):
            body = pack(turn)
            sock.sendall(len(body).to_bytes(4, "big") + body)
            msgpack.unpackb(sock.recv(4096)[4:])
        return (time.process_time() - before) / decisions

    with sock:
        yield measure
    os.waitpid(child, 0)


@contextmanager
def playing(connections: int, concurrency: int, **options: Any) -> Iterator[tuple[int, Bots]]:
    with serve(*CLOCK, **options) as (pid, port):
        bots = Bots()
        for number in range(connections):
            bots.add(connect(port, f"bot{number}", {"type": "queue", "concurrency": concurrency}))
        yield pid, bots
        bots.close()


@contextmanager
def server(connections: int, concurrency: int, **options: Any) -> Iterator[Measure]:
    with playing(connections, concurrency, **options) as (pid, bots):

        def measure(decisions: int) -> float:
            before = cpu_seconds(pid)
            made = bots.play_moves(decisions)
            return (cpu_seconds(pid) - before) / made

        yield measure


@contextmanager
def kit_bot() -> Iterator[Measure]:
    """The house's `random`, against a bot that counts the asks that it hears of."""
    with serve(*CLOCK) as (_, port):
        env = os.environ | {"FISHPOND_PORT": str(port), "FISHPOND_NAME": "kit", "FISHPOND_TOKEN": "k" * 16}
        with subprocess.Popen([sys.executable, "-m", "fishpond_bots", "random"], env=env) as bot:
            bots = Bots()
            bots.asks = 0
            bots.add(connect(port, "other", {"type": "queue", "concurrency": 64}))

            def measure(decisions: int) -> float:
                before, theirs = cpu_seconds(bot.pid), bots.asks - bots.moves
                bots.play_moves(decisions)
                return (cpu_seconds(bot.pid) - before) / (bots.asks - bots.moves - theirs)

            try:
                yield measure
            finally:
                bot.kill()


CASES = {
    "floor": floor,
    "server, 64 matches at once": lambda: server(2, 64),
    "server, one match at a time": lambda: server(2, 1),
    "server, 100 connections": lambda: server(100, 1),
    "server, 1,000 connections": lambda: server(1000, 1),
    "kit bot, 64 matches at once": kit_bot,
}


def compare(checkout: Path, decisions: int, rounds: int) -> None:
    """Each round has fresh processes, since one may be lucky in its memory layout, and they take turns."""
    for title, concurrency in (("64 matches at once", 64), ("one match at a time", 1)):
        ratios = []
        for _ in range(rounds):
            with (
                server(2, concurrency) as ours,
                server(2, concurrency, env=os.environ | {"PYTHONPATH": path_of(checkout)}) as theirs,
            ):
                costs = [(ours(decisions // 10), theirs(decisions // 10)) for _ in range(40)][20:]
            ratios.append(sum(mine for mine, _ in costs) / sum(other for _, other in costs))
        print(
            f"{title}: {median(ratios):.3f} times its CPU a decision ({min(ratios):.3f} to {max(ratios):.3f})"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=30_000, help="in each round of each case")
    parser.add_argument("--only", default="", help="run the cases whose names hold this, and the floor")
    parser.add_argument(
        "--against", type=Path, metavar="CHECKOUT", help="compare the server with another version's"
    )
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    pin_to_one_core()
    if args.against:
        compare(args.against, args.decisions, args.rounds)
        return
    with ExitStack() as stack:
        cases = {
            n: stack.enter_context(case()) for n, case in CASES.items() if args.only in n or n == "floor"
        }
        # The first round warms up, and is not counted.
        rounds = [
            {name: measure(args.decisions) for name, measure in cases.items()} for _ in range(args.rounds + 1)
        ][1:]
    print(f"{'':34}{'us a decision':>14}{'times the floor':>17}{'range':>14}")
    for name in cases:
        ratios = [found[name] / found["floor"] for found in rounds]
        cost = median(found[name] for found in rounds) * 1e6
        spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
        print(f"{name:34}{cost:14.1f}{median(ratios):17.2f}{spread:>14}")
    if args.only:
        return
    growth = median(found["server, 1,000 connections"] / found["server, 100 connections"] for found in rounds)
    print(f"1,000 connections against 100: {growth:.2f} times")
    for connections, concurrency in ((2, 1), (2, 64), (1000, 1)):
        with playing(connections, concurrency) as (_, bots):
            bots.play_moves(args.decisions // 2)
            bots.delays = []
            bots.play_moves(args.decisions * 2)
        cuts = quantiles(bots.delays, n=100)
        print(
            f"move to next turn, {connections * concurrency // 2} matches on {connections} connections: "
            f"p50 {cuts[49] * 1000:.2f} ms, p99 {cuts[98] * 1000:.2f} ms"
        )


if __name__ == "__main__":
    main()
