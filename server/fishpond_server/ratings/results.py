"""The account of one run: who took part, what became of each, and which rows of the standings are theirs."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..store import Bot, Store
from .marks import Share, Surprise
from .standings import Ladder

SHARE_KEYS = ("share", "share_low", "share_high")
_NAMED = 10


class Benched(NamedTuple):
    name: str
    version: str | None
    reason: str


class Entry(NamedTuple):
    name: str
    version: str | None
    #: Its files, as they were handed in.
    source: list[str]
    #: Whose it is, as far as the download or the roster tells.
    students: list[str]
    #: What was chosen for it, in sentences.
    notes: list[str]
    #: The entries that have the same code.
    identical_to: list[str]
    #: Where a stranger's bot is unpacked, which any command takes as a BOT.
    path: str | None = None


class Enrolled(NamedTuple):
    """A row of the roster."""

    student: str
    cells: list[str]
    #: The name of the student's entry, or else why there is none.
    name: str | None
    reason: str | None


@dataclass
class Results:
    benched: list[Benched] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    roster_columns: list[str] = field(default_factory=list)
    roster: list[Enrolled] = field(default_factory=list)
    #: Each game and table size.
    kinds: list[tuple[str, int]] = field(default_factory=list)
    #: The game, table size, lower-case name and version of each row; None for all that the store has.
    rows: list[tuple[str, int, str, str | None]] | None = None
    #: The matches in the store when the run ended.
    stored: int = 0
    #: Whether the ratings take the results as played, with the luck left in.
    raw: bool = False
    #: In a gauntlet, and the bots that they were taken from.
    shares: list[Share] = field(default_factory=list)
    opponents: list[str] = field(default_factory=list)
    #: In a class, for the organiser alone. By entry, each bot that it plays like, with `same` and `turns`.
    plays_like: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    #: Those that failed at most of the turns that were put to them.
    not_compared: list[str] = field(default_factory=list)
    surprises: list[Surprise] = field(default_factory=list)

    @property
    def absent(self) -> list[Enrolled]:
        return [student for student in self.roster if student.name is None]

    @property
    def identical(self) -> list[list[str]]:
        """Each group of entries with the same code."""
        groups = (sorted([entry.name, *entry.identical_to]) for entry in self.entries if entry.identical_to)
        return list({names[0]: names for names in groups}.values())

    def likeness(self, name: str) -> str:
        """For people. A large class may have a hundred untouched starters."""
        if name in self.not_compared:
            return "not compared: it failed when it was put in the middle of a match"
        alike = self.plays_like.get(name, {})
        named = [f"{other} ({its['same']} of {its['turns']} turns)" for other, its in alike.items()]
        return "; ".join(named[:_NAMED] + [f"and {len(named) - _NAMED} more"] * (len(named) > _NAMED))

    def share_of(self, name: str, version: str | None) -> Share | None:
        theirs = (each for each in self.shares if each.version == version)
        return next((each for each in theirs if each.name.lower() == name.lower()), None)

    def share_keys(self, name: str, version: str | None) -> dict[str, float | None]:
        """For the JSON and the CSV of a gauntlet."""
        share = self.share_of(name, version)
        return (
            dict(zip(SHARE_KEYS, share[2:] if share else [None] * 3, strict=True)) if self.opponents else {}
        )

    def ladders(self, store: Store, game: str | None = None, players: int | None = None) -> list[Ladder]:
        """The bots of other runs are left out as removed ones are: their results still count."""
        rows = None if self.rows is None else set(self.rows)

        def shown(bot: Bot) -> Bot:
            in_run = rows is None or (bot.game, bot.players, bot.name.lower(), bot.version) in rows
            return bot if in_run else replace(bot, removed=True)

        kinds = [kind for kind in self.kinds if game in (None, kind[0]) and players in (None, kind[1])]
        counts = (each for kind in kinds for each in store.counts(*kind))
        entries = {entry.name.lower() for entry in self.entries if rows is not None}
        ranked = (
            Ladder(each._replace(bots=list(map(shown, each.bots))), self.raw, entries) for each in counts
        )
        return [ladder for ladder in ranked if ladder.standings]

    def as_stored(self) -> dict[str, Any]:
        return vars(self) | {key: [row._asdict() for row in getattr(self, key)] for key in _ROW_TYPES}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        """What a later version has added is left out."""
        known = vars(cls()) | {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        for key, kind in _ROW_TYPES.items():
            known[key] = [
                kind(**{name: row[name] for name in kind._fields if name in row}) for row in known[key]
            ]
        for key in ("kinds", "rows"):
            known[key] = known[key] and list(map(tuple, known[key]))
        return cls(**known)


_ROW_TYPES: dict[str, Any] = {
    "benched": Benched,
    "entries": Entry,
    "roster": Enrolled,
    "shares": Share,
    "surprises": Surprise,
}


@dataclass
class Outcome:
    # Where the bots' output is, if they printed any.
    logs: Path | None = None
    ladders: list[Ladder] = field(default_factory=list)
    results: Results = field(default_factory=Results)
    # The bots that were started, and so have a log of this run or none.
    ran: list[str] = field(default_factory=list)
    # The clock for a move, or 0.
    move_ms: int = 0
    # Why it ended early: a signal, or a message.
    signal: int | None = None
    shortfall: str | None = None
