"""What a ladder or a duel plays, and the file that can say so."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
from msgspec import Meta

from fishpond_bots.kit.games import game_named, load_game
from fishpond_bots.kit.tokens import own_secret
from fishpond_protocol.errors import BadRules, UserError
from fishpond_protocol.game.record import MAX_PLAYERS, MIN_PLAYERS
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.games.built_in import DEFAULT_GAME
from fishpond_protocol.wording import plain

from ..process import cores
from ..projects import ENTRY_FOLDER, LOG_FOLDER, START_SECONDS, Confinement, Program
from ..runner import Machines, Rules
from ..system.files import respelled
from ..system.text import read_settings

MAX_BOTS = 1000
MOVE_MS = 5000

_Count = Annotated[int, Meta(ge=1, le=2**31 - 1)]
_Size = Annotated[int, Meta(ge=MIN_PLAYERS, le=MAX_PLAYERS)]


@dataclass(frozen=True)
class LadderConfig:
    bots: tuple[str, ...] = ()
    # Where the paths in `bots` start.
    base: Path = Path()
    # A folder or an archive.
    bots_folder: Path | None = None
    roster: Path | None = None
    roster_column: str | None = None
    report: Path | None = None
    house: bool = True
    # The opponents of a gauntlet, and where their paths start.
    against: tuple[str, ...] = ()
    against_base: Path = Path()
    # With None, it is so if a stranger's bot plays.
    anonymous: bool | None = None
    # The names of games that are loaded. With no `players`, each has its usual table.
    games: tuple[str, ...] = (DEFAULT_GAME,)
    players: tuple[int, ...] = ()
    # For each game and table size. `matches_each` goes before `matches`. With neither, the bots decide.
    matches: int | None = None
    matches_each: int | None = None
    # With None it is the usual clock, from which a bot that waits on a service is exempt.
    move_ms: int | None = None
    start_seconds: int = START_SECONDS
    seed: int | None = None
    jobs: int = field(default_factory=cores)
    db: str = "fishpond.db"
    # Results are taken as played, with the luck left in.
    raw: bool = False
    sandbox: bool | None = None
    memory_mb: int | None = None
    cluster: str | None = None
    # The ladder file, which may hold the seed and the store's password.
    file: Path | None = None

    @property
    def kinds(self) -> list[tuple[Ruleset[Any], int]]:
        """Each game and table size. Raises UserError if a game does not seat so many."""
        games = list(map(game_named, self.games))
        kinds = [(game, players) for game in games for players in self.players or game.table_sizes[:1]]
        for game, players in kinds:
            game.require_seats(players)
        return kinds

    @property
    def largest_table(self) -> int:
        return max(players for _, players in self.kinds)

    @property
    def confinement(self) -> Confinement:
        store = [Path(self.db + end) for end in ("", "-wal", "-shm", "-journal") if "://" not in self.db]
        others = (self.logs, self.entries, self.bots_folder, self.roster, self.report, self.file)
        private = tuple(path.absolute() for path in (*store, *others) if path)
        found = re.search(r"://[^:/]*:([^@]+)@|[?&]password=([^&]+)", self.db)
        secrets = [unquote(found[1] or found[2])] if found else []
        return Confinement(
            self.sandbox, self.memory_mb, private, (*secrets, *[str(self.seed)] * (self.seed is not None))
        )

    @property
    def clock(self) -> int:
        return MOVE_MS if self.move_ms is None else self.move_ms

    def rules(self, game: Ruleset[Any], players: int, bots: Iterable[Program], **more: Any) -> Rules:
        return Rules(
            game.source,
            players,
            self.clock,
            start_seconds=self.start_seconds,
            clock_for_all=self.move_ms is not None,
            strangers=any(bot.stranger for bot in bots),
            **more,
        )

    @property
    def machines(self) -> Machines:
        return Machines(self.jobs, self.logs, self.cluster)

    @property
    def logs(self) -> Path:
        """The folder for what the bots print."""
        return Path(LOG_FOLDER) if "://" in self.db else Path(self.db).parent / LOG_FOLDER

    @property
    def entries(self) -> Path:
        """The folder in which what was handed in is unpacked."""
        return self.logs.with_name(ENTRY_FOLDER)

    def seed_for_strangers(self) -> int | None:
        """A bot could try every short seed, so one is mixed with a secret of the user's."""
        if self.seed is None or abs(self.seed) >= 2**64:
            return self.seed
        return 2**127 | int.from_bytes(sha256(f"{own_secret()}/{self.seed}".encode()).digest()[:16])


class LadderFile(msgspec.Struct):
    bots: str | list[str] | None = None
    bots_folder: str | None = None
    roster: str | None = None
    roster_column: str | None = None
    report: str | None = None
    house: bool | None = None
    against: str | list[str] | None = None
    anonymous: bool | None = None
    games: str | list[str] | None = None
    players: _Size | list[_Size] | None = None
    matches: _Count | None = None
    matches_each: _Count | None = None
    move_ms: Annotated[int, Meta(ge=0, le=2**31 - 1)] | None = None
    start_seconds: _Count | None = None
    seed: int | None = None
    jobs: Annotated[int, Meta(ge=1, le=1024)] | None = None
    db: str | None = None
    raw: bool | None = None
    sandbox: bool | None = None
    memory_mb: Annotated[int, Meta(ge=32, le=2**24)] | None = None


def read_ladder_file(path: Path) -> LadderConfig:
    """Raises UserError naming the key that is wrong."""
    given = msgspec.structs.asdict(read_settings(path, LadderFile))
    keys: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    where = plain(str(path))
    if {"matches", "matches_each"} <= keys.keys():
        raise UserError(f"{where}: give `matches` or `matches_each`, not both.")
    for key, value in keys.items():
        if value in ("", []) and key != "bots":
            raise UserError(f"{where}: `{key}` is empty. Give it a value, or leave it out.")
        if key in ("bots", "against", "games", "players"):
            keys[key] = tuple(value) if isinstance(value, list) else (value,)
        elif key in ("bots_folder", "roster", "report") or (key == "db" and "://" not in value):
            found = path.parent / os.path.expanduser(value)
            found = found if value.isascii() else respelled(found)
            keys[key] = str(found) if key == "db" else found
    for key in keys.keys() & {"games", "players"}:
        try:
            keys[key] = tuple(
                dict.fromkeys(
                    load_game(each, path.parent).name if key == "games" else each for each in keys[key]
                )
            )
        except BadRules as error:
            raise UserError(f"{where}: `games` is wrong: {error}") from None
    return LadderConfig(base=path.parent, against_base=path.parent, file=path, **keys)
