"""`/metrics`, in Prometheus's text format."""

from collections.abc import Iterator, Mapping
from time import process_time

from fishpond_protocol.game.record import FORFEIT_CAUSES, REASONS

from .live import Snapshot

MEDIA_TYPE = "text/plain; version=0.0.4"


def exposition(server: Snapshot | None, stored: int | None, responses: Mapping[int, int]) -> str:
    return "".join(_metrics(server, stored, responses))


def _metrics(server: Snapshot | None, stored: int | None, responses: Mapping[int, int]) -> Iterator[str]:
    works = stored is not None and not (server and server.status.store_trouble)
    yield _metric("fishpond_store_up", "1 while the store works, else 0.", int(works))
    if stored is not None:
        yield _metric("fishpond_matches_stored", "Matches in the store.", stored)
    if server:
        status = server.status
        endings = {f'reason="{reason}"': status.endings.get(reason, 0) for reason in REASONS}
        forfeits = {f'cause="{cause}"': status.forfeits.get(cause, 0) for cause in FORFEIT_CAUSES}
        yield _metric("fishpond_connections", "Open connections to the game's port.", status.connections)
        yield _metric("fishpond_sessions", "Sessions, with those that may yet resume.", status.sessions)
        yield _metric("fishpond_matches_running", "Matches being played.", status.running)
        yield _metric("fishpond_matches_unstored", "Matches over and not yet stored.", status.unstored)
        yield _metric("fishpond_matches_total", "Matches stored since the start.", endings)
        yield _metric("fishpond_moves_total", "Moves of those matches.", status.moves)
        yield _metric("fishpond_forfeits_total", "Forfeits in those matches.", forfeits)
    statuses = {f'code="{code}"': count for code, count in sorted(responses.items())}
    yield _metric("fishpond_http_responses_total", "Answers to web requests.", statuses)
    cpu_seconds = server.cpu_seconds if server else process_time()
    yield _metric("process_cpu_seconds_total", "Processor time used.", round(cpu_seconds, 3))


def _metric(name: str, meaning: str, values: float | Mapping[str, int]) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"
    lines = [f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"]
    if isinstance(values, Mapping):
        lines += [f"{name}{{{label}}} {value}" for label, value in values.items()]
    else:
        lines.append(f"{name} {values}")
    return "\n".join(lines) + "\n"
