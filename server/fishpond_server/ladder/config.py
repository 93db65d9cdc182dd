"""What a ladder plays, and the file that can say so."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fishpond_protocol.game.variants import GAMES, MAX_PLAYERS, MIN_PLAYERS
from fishpond_protocol.wording import nearest, quote

from ..launch.confinement import MAX_MEMORY_MB, MIN_MEMORY_MB, Confinement
from ..launch.toml_file import Keys, on_disk, read_keys

MAX_JOBS = 1024
MAX_BOTS = 1000
LOG_FOLDER = "fishpond-logs"
ENTRY_FOLDER = "fishpond-entries"
FILE_KEYS = (
    "bots",
    "bots_folder",
    "roster",
    "report",
    "house",
    "against",
    "anonymous",
    "games",
    "players",
    "matches",
    "matches_each",
    "move_ms",
    "start_seconds",
    "seed",
    "jobs",
    "db",
    "raw",
    "sandbox",
    "memory_mb",
)


def cores() -> int:
    """The cores that this process may keep busy, which in a container are fewer than the machine's."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return count
    return max(1, min(count, quota // period))


@dataclass(frozen=True)
class LadderConfig:
    bots: tuple[str, ...] = ()
    # Where the paths in `bots` start.
    base: Path = Path()
    # A folder or an archive.
    bots_folder: Path | None = None
    roster: Path | None = None
    report: Path | None = None
    house: bool = True
    # The opponents of a gauntlet, and where their paths start.
    against: tuple[str, ...] = ()
    against_base: Path = Path()
    anonymous: bool = False
    games: tuple[str, ...] = ("go-fish",)
    players: tuple[int, ...] = (2,)
    # For each game and table size. `matches_each` goes before `matches`.
    matches: int = 2000
    matches_each: int | None = None
    move_ms: int = 5000
    # Bots are promised 30 seconds, and the interpreter that runs them needs some too.
    start_seconds: int = 35
    seed: int | None = None
    jobs: int = field(default_factory=cores)
    db: str = "fishpond.db"
    # Results are taken as played, with the luck left in.
    raw: bool = False
    sandbox: bool = False
    memory_mb: int | None = None
    # The address of the Dask scheduler that plays the matches, if this machine does not.
    cluster: str | None = None
    # The ladder file, which may hold the seed and the store's password.
    file: Path | None = None

    @property
    def confinement(self) -> Confinement:
        store = [
            Path(self.db + suffix) for suffix in ("", "-wal", "-shm", "-journal") if "://" not in self.db
        ]
        others = (self.logs, self.entries, self.bots_folder, self.roster, self.report, self.file)
        private = filter(None, (*store, *others))
        return Confinement(self.sandbox, self.memory_mb, tuple(path.absolute() for path in private))

    @property
    def logs(self) -> Path:
        """The folder for what the bots print."""
        return Path(LOG_FOLDER) if "://" in self.db else Path(self.db).parent / LOG_FOLDER

    @property
    def entries(self) -> Path:
        """The folder in which what was handed in is unpacked."""
        return self.logs.with_name(ENTRY_FOLDER)

    @property
    def secrets(self) -> list[str]:
        """What no bot may find in its environment."""
        found = re.search(r"://[^:/]*:([^@]+)@|[?&]password=([^&]+)", self.db)
        password = [unquote(found[1] or found[2])] if found else []
        return password if self.seed is None else [*password, str(self.seed)]


def read_ladder_file(path: Path) -> LadderConfig:
    """Raises UserError naming the key that is wrong."""
    keys = read_keys(path, FILE_KEYS)
    if {"matches", "matches_each"} <= keys.values.keys():
        keys.refuse("give `matches` or `matches_each`, not both.")
    paths, db = {key: keys.text(key) for key in ("bots_folder", "roster", "report")}, keys.text("db")
    for key in (*paths, "against", "db", "games", "players"):
        if keys.values.get(key) in ("", []):
            keys.refuse(f"`{key}` is empty. Give it a value, or leave it out.")
    found: dict[str, Any] = {
        "bots": keys.texts("bots"),
        **{key: text and _beside(path, text) for key, text in paths.items()},
        "house": keys.flag("house"),
        "against": keys.texts("against"),
        "against_base": path.parent,
        "anonymous": keys.flag("anonymous"),
        "games": _games(keys) or None,
        "players": _sizes(keys) or None,
        "matches": keys.whole("matches", 1),
        "matches_each": keys.whole("matches_each", 1),
        "move_ms": keys.whole("move_ms", 0),
        "start_seconds": keys.whole("start_seconds", 1),
        "seed": keys.whole("seed", -(2**63), 2**63 - 1),
        "jobs": keys.whole("jobs", 1, MAX_JOBS),
        "raw": keys.flag("raw"),
        "sandbox": keys.flag("sandbox"),
        "memory_mb": keys.whole("memory_mb", MIN_MEMORY_MB, MAX_MEMORY_MB),
        "file": path,
        "db": db and (db if "://" in db else str(_beside(path, db))),
    }
    return LadderConfig(base=path.parent, **{key: value for key, value in found.items() if value is not None})


def _beside(file: Path, path: str) -> Path:
    return on_disk(file.parent / os.path.expanduser(path))


def _games(keys: Keys) -> tuple[str, ...]:
    games = [game.strip().lower() for game in keys.texts("games")]
    for game in games:
        if game not in GAMES:
            keys.refuse(
                f"in `games`, there is no game {quote(game)}.{nearest(game, list(GAMES))} "
                f"The games are {', '.join(GAMES)}."
            )
    return tuple(dict.fromkeys(games))


def _sizes(keys: Keys) -> tuple[int, ...]:
    for size in keys.several("players"):
        if type(size) is not int or not MIN_PLAYERS <= size <= MAX_PLAYERS:
            keys.wrong("players", f"a number from {MIN_PLAYERS} to {MAX_PLAYERS}, or an array of such", size)
    return tuple(dict.fromkeys(keys.several("players")))
