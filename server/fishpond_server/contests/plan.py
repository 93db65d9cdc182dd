"""A run's plan, which is stored so that what is left of the run can be played later."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from fishpond_bots.kit.games import game_named, load_game, stored_game
from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import listed

from ..projects import Program, text_without_secrets
from ..ratings import Benched
from ..runner import Fixture, match_id
from ..store import Store, open_store
from .config import MOVE_MS, LadderConfig

_MAY_CHANGE = ("jobs", "cluster", "report", "sandbox")


@dataclass
class Plan:
    #: "ladder" or "duel". A store keeps the latest of each.
    kind: str
    config: LadderConfig
    #: Of the decks. It is None if each is dealt afresh.
    seed: int | None = None
    #: By name, the version of each bot. It is None until they are known.
    versions: dict[str, str] | None = None
    anonymous: bool = False
    #: By name, the digest of each game that is not built in.
    digests: dict[str, str] = field(default_factory=dict)
    #: The ids of its matches follow from this.
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    #: A duel's test.
    by: str = "wins"
    elo: float = 20
    #: Of a ladder: the matches in the store as it began, and how many of its games and sizes are over.
    stored_before: int = 0
    finished: int = 0
    #: Those that were benched in them.
    benched: list[Benched] = field(default_factory=list)
    #: Of the game under way: the round that is being played, each match as its deck and its bots by seat; and
    #: of the rounds before, how many matches each bot has had in each seat.
    round: list[tuple[int, tuple[str, ...]]] = field(default_factory=list)
    sat: dict[str, list[int]] = field(default_factory=dict)
    #: The decks that a gauntlet has dealt, and all that it has; a duel's last, and the most that it has had.
    decks: int = 0
    all_decks: int = 0

    @property
    def fixtures(self) -> list[Fixture]:
        return [Fixture(match_id(self.key, at), seats, deck) for at, (deck, seats) in enumerate(self.round)]

    def hold_to(self, programs: Iterable[Program]) -> None:
        """Raises UserError if they are not the bots that the run began with."""
        now = {program.name: program.version for program in programs}
        if self.versions is None:
            self.versions = now
        elif changed := sorted({name for name, _ in now.items() ^ self.versions.items()}):
            raise UserError(
                f"{listed(changed[:10])} {'have' if changed[1:] else 'has'} changed since the {self.kind} "
                "began, and two versions' results are not mixed. Undo the change, or leave out --resume."
            )

    def save(self, store: Store) -> None:
        """Without the store's address or a bot's key, either of which may be a secret."""
        bots, against = (
            tuple(map(text_without_secrets, each)) for each in (self.config.bots, self.config.against)
        )
        plan = replace(self, config=replace(self.config, bots=bots, against=against, db=""))
        plan.digests = {
            name: digest for name in self.config.games if (digest := game_named(name).source.digest)
        }
        store.save_plan(self.kind, msgspec.to_builtins(plan, enc_hook=lambda path: str(path.absolute())))

    @classmethod
    def load(cls, kind: str, db: str, **given: Any) -> Self:
        """`given` are settings of its config, which must be the plan's unless they only say where to play."""
        with open_store(db) as store:
            if not (stored := store.plan(kind)):
                raise UserError(f"{store.label} has no {kind} to resume.")
        plan = msgspec.convert(stored, cls, dec_hook=lambda _, text: Path(text))
        plan.config = replace(plan.config, db=db)
        for name, digest in plan.digests.items():
            game = game_named(name) if name in given.get("games", ()) else None
            if (game or load_game(stored_game(name, digest).source.spec)).source.digest != digest:
                raise UserError(
                    f"{name} has changed since the {kind} began. Undo the change, or leave out --resume."
                )
        usual: dict[str, object] = {
            "players": tuple(dict.fromkeys(players for _, players in plan.config.kinds))
        }
        usual |= {"move_ms": MOVE_MS} if plan.config.move_ms is None else {}
        for key, value in given.items():
            if key in _MAY_CHANGE:
                plan.config = replace(plan.config, **{key: value})
            elif value == usual.get(key):
                continue
            elif _comparable(value) != _comparable(getattr(plan.config, key, getattr(plan, key, None))):
                raise UserError(
                    f"the latest {kind} was set up with other `{key}`. With --resume, leave that out."
                )
            elif key in ("bots", "against"):
                # They may have their secret variables back.
                plan.config = replace(plan.config, **{key: value})
        return plan


def _comparable(value: object) -> object:
    if isinstance(value, tuple):
        return [text_without_secrets(str(each)) for each in value]
    return value.absolute() if isinstance(value, Path) else value
