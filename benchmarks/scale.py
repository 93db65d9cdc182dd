"""The server's memory for each idle connection, and over many matches as clients come and go (Linux)."""

import argparse
import itertools
import resource
from statistics import quantiles

from rig import Bots, connect, encode, resident_kib, serve


def idle(count: int) -> None:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, count + 1000), hard))
    with serve() as (pid, port):
        crowd = Bots()
        for name in ("ann", "bob"):
            crowd.add(connect(port, name, {"type": "queue", "concurrency": 64}))
        crowd.play_moves(200_000)
        before, sockets = resident_kib(pid), []
        for number in range(count):
            sockets.append(connect(port, f"idle{number}"))
            assert b"welcome" in sockets[-1].recv(4096)
            if number % 50 == 0:
                crowd.play_moves(100)
        crowd.delays = []
        crowd.play_moves(500_000)
        each = (resident_kib(pid) - before) / count
        for sock in sockets:
            with sock:
                sock.sendall(encode({"type": "ping"}))
                assert b"pong" in sock.recv(4096)
    cuts = quantiles(crowd.delays, n=100)
    print(f"{count:,} idle connections: {each:.1f} KiB each. Move to next turn, with 64 matches going on:")
    print(
        f"p50 {cuts[49] * 1000:.2f} ms, p99 {cuts[98] * 1000:.2f} ms, worst {max(crowd.delays) * 1000:.0f} ms"
    )
    print(f"forfeits: {crowd.forfeits}")


def season(matches: int) -> None:
    """Two bots stay. Others come, play ten matches, and drop their connections."""
    with serve() as (pid, port):
        crowd, visitors = Bots(), itertools.count()
        for name in ("ann", "bob"):
            crowd.add(connect(port, name, {"type": "queue", "concurrency": 32}))
        for tenth in range(1, 11):
            while crowd.ends < 2 * matches * tenth // 10:
                while len(crowd) < 10:
                    queue = {"type": "queue", "concurrency": 5, "matches": 10}
                    crowd.add(connect(port, f"visitor{next(visitors) % 500}", queue))
                crowd.play_moves(500)
            print(f"{crowd.ends // 2:>10,} matches: {resident_kib(pid) / 1024:.1f} MiB", flush=True)
        print(f"{next(visitors):,} visits, {crowd.forfeits} forfeits")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--idle", type=int, default=10_000, help="connections; 0 to skip")
    parser.add_argument("--matches", type=int, default=50_000, help="0 to skip")
    args = parser.parse_args()
    if args.idle:
        idle(args.idle)
    if args.matches:
        season(args.matches)
