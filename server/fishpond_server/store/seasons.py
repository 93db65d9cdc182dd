"""Seasons, and what was uploaded to them."""

import json
import re
import secrets
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from fishpond_bots.kit.games import game_named
from fishpond_protocol.errors import UserError
from fishpond_protocol.games.built_in import is_built_in
from fishpond_protocol.wording import counted, nearest, quote

from .database import Database, Row, now_ms
from .games import RatedGame, rate_game, rated_games
from .outcomes import season_key

SEASON_RULE = "1 to 32 lower-case letters, digits, '-' and '_'"
#: An upload's states.
WAITING, ACCEPTED, REJECTED = "waiting", "accepted", "rejected"
#: A name may upload this often in this many minutes.
BURST, BURST_MINUTES = 10, 10
# A name may fill this share of a season's storage, and always has room for BURST of the largest uploads.
_SHARE = 0.1
# An upload may unpack to this many times the largest, within that share.
_UNPACKED = 8
# Small enough that a backup's many rows at a time take little memory.
_PART_BYTES = 2**17


class Season(NamedTuple):
    name: str
    game: str
    players: int
    move_ms: int
    memory_mb: int
    upload_mb: int
    storage_mb: int
    #: In milliseconds since 1970, or 0; and as the organiser's clock will show it.
    closes: int = 0
    closes_text: str = ""
    #: JSON, which is empty until the final is called for: see Final.
    final_json: str = ""

    @property
    def final(self) -> "Final | None":
        return Final(**json.loads(self.final_json)) if self.final_json else None

    @property
    def unpacked_mb(self) -> int:
        """The most that one upload may unpack to."""
        return min(_UNPACKED * self.upload_mb, max(self.upload_mb, int(self.storage_mb * _SHARE)))

    @property
    def tie_matches(self) -> int:
        """In the knockout: so many that each of the two has every seat equally often."""
        return -(-self.final.matches_each // self.players) * self.players if self.final else 0

    @property
    def planned_matches(self) -> int:
        """Of the whole final, once its field is known."""
        if not ((final := self.final) and final.field):
            return 0
        seats, ties = len(final.field) * final.matches_each, min(final.knockout, len(final.field)) - 1
        return seats // min(self.players, len(final.field)) + max(ties, 0) * self.tie_matches

    def is_open(self, now: int) -> bool:
        return not (self.final_json or 0 < self.closes <= now)

    @property
    def state(self) -> str:
        if final := self.final:
            return "over" if final.over else "final"
        return "open" if self.is_open(now_ms()) else "closed"

    @property
    def state_text(self) -> str:
        until = f" until {self.closes_text}" if self.closes else ""
        texts = {"open": f"open{until}", "closed": f"closed at {self.closes_text}", "final": "in its final"}
        return texts.get(self.state, "over")


class Final(NamedTuple):
    """How far a season's final has come."""

    #: Random. The ids of its matches follow from it, so that none can be stored twice.
    key: str
    #: 0 until the field is known, if the organiser has not chosen.
    matches_each: int
    knockout: int
    #: The ids of the uploads that play; None while some are still to be checked.
    field: Sequence[str] | None = None
    #: Of the knockout: the names from the first seed down; each round's, two by two, with None for a bye.
    seeds: Sequence[str] = ()
    rounds: Sequence[Sequence[str | None]] = ()
    over: bool = False

    def as_json(self) -> str:
        return json.dumps(self._asdict())


class Upload(NamedTuple):
    id: str
    season: str
    name: str
    arrived: int
    file_name: str
    digest: str
    size: int
    state: str
    #: Why it is given no more matches; empty while it is.
    benched: str
    #: The batches in a row in which it failed, and the workers in a row that died while they had it.
    failures: int
    deaths: int
    #: That of its snapshot once it is accepted, and until then the start of its digest.
    version: str
    #: When its author last chose it to play, or 0.
    chosen: int = 0


class Refused(UserError):
    """An upload or a choice that is not taken. `why` is "closed", "rate", "storage" or "unfit"."""

    def __init__(self, why: str, text: str) -> None:
        super().__init__(text)
        self.why = why


def is_season_name(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(r"[a-z0-9_-]{1,32}", text))


class SeasonQueries:
    _db: Database

    def seasons(self) -> list[Season]:
        with self._db.transaction():
            rows = self._db.run("SELECT * FROM seasons ORDER BY name")
        return list(map(Season._make, rows))

    def season(self, name: str) -> Season:
        """Raises UserError if there is none of that name."""
        seasons = {season.name: season for season in self.seasons()}
        if name.lower() not in seasons:
            hint = nearest(name, list(seasons)) or " See fishpond season list."
            raise UserError(f"there is no season {quote(name)} in {self._db.label}.{hint}")
        return seasons[name.lower()]

    def add_season(self, season: Season) -> None:
        db = self._db
        with db.transaction(write=True):
            if db.run("SELECT 1 FROM seasons WHERE name = ?", [season.name]):
                raise UserError(f"{db.label} already has a season called {season.name}.")
            if not is_built_in(season.game) and (game := game_named(season.game)):
                rate_game(db, game.name, RatedGame(game.source.digest, game.rated_by_scores))
            db.insert("seasons", [season])
            note_change(db)

    def change_season(self, name: str, **columns: object) -> None:
        """Raises UserError once its final has been called for."""
        db, changes = self._db, ", ".join(f"{column} = ?" for column in columns)
        with db.transaction(write=True):
            if season_in(db, name).final_json:
                raise UserError(f"the final of {name} has begun, so the season can't be changed.")
            db.run(f"UPDATE seasons SET {changes} WHERE name = ?", [*columns.values(), name])
            note_change(db)

    def add_upload(self, season: str, name: str, file_name: str, data: bytes, arrived: int) -> str:
        """Store it, with the task of checking it. Returns its id, and raises Refused."""
        db, upload, digest = self._db, secrets.token_hex(8), sha256(data).hexdigest()
        with db.transaction(write=True):
            known = bool(db.run("SELECT 1 FROM upload_parts WHERE digest = ? LIMIT 1", [digest]))
            _check_limits(db, season_in(db, season), name, 0 if known else len(data), arrived)
            if not known:
                starts = enumerate(range(0, len(data), _PART_BYTES))
                db.insert(
                    "upload_parts", [(digest, part, data[at : at + _PART_BYTES]) for part, at in starts]
                )
            row = Upload(
                upload, season, name, arrived, file_name, digest, len(data), WAITING, "", 0, 0, digest[:10]
            )
            db.insert("uploads", [row])
            db.insert("upload_texts", [(upload, "", "", "")])
            db.insert("tasks", [(upload, season, "check", upload, "[]", arrived, "", 0, 0)])
            note_change(db)
        return upload

    def choose_upload(self, season: str, name: str, wanted: str) -> str:
        """Make an upload its name's last, given its id or version. Returns its id, and raises Refused."""
        db, own = self._db, self.uploads(season, name)[::-1]
        fit = [each for each in own if each.state == ACCEPTED and not each.benched]
        with db.transaction(write=True):
            # The clock is read under the lock, so that no choice is stored behind the final's back.
            if not (current := season_in(db, season)).is_open(now := now_ms()):
                raise Refused("closed", f"The season closed at {current.closes_text}.")
            for upload in (each for each in fit if wanted in (each.id, each.version)):
                db.run("UPDATE uploads SET chosen = ? WHERE id = ?", [now, upload.id])
                note_change(db)
                return upload.id
        states = [f"is {'benched' if e.benched else e.state}" for e in own if wanted in (e.id, e.version)]
        why = states[0] if states else f"is no upload of {name}"
        versions = ", ".join(dict.fromkeys(each.version for each in fit)) or "none"
        raise Refused("unfit", f"{quote(wanted)} {why}. The versions that can play, last first: {versions}.")

    def uploads(self, season: str, name: str | None = None) -> list[Upload]:
        """As last sent or chosen. A banned name has none, nor has a removed one from before its removal."""
        only, values = ("AND LOWER(uploads.name) = ?", [name.lower()]) if name else ("", [])
        with self._db.transaction():
            rows = self._db.run(
                f"""SELECT uploads.* FROM uploads LEFT JOIN names ON names.name = LOWER(uploads.name)
                WHERE season = ? {only} AND COALESCE(banned, 0) = 0 AND arrived > COALESCE(removed, 0)
                ORDER BY COALESCE(NULLIF(chosen, 0), arrived), id""",
                [season, *values],
            )
        return list(map(Upload._make, rows))

    def season_ladders(self, name: str, stage: str) -> list[tuple[str, int]]:
        """The game and table size of a stage's matches. An import brings matches without their season."""
        with self._db.transaction():
            rows = self._db.run("SELECT game, players FROM ladders WHERE matches > 0 ORDER BY id")
            others = rated_games(self._db)
        ladders = [
            (key.removesuffix(season_key("", name, stage)), players) for key, players in rows if "/" in key
        ]
        return [(game, players) for game, players in ladders if is_built_in(game) or game in others]

    def season_matches(self, season: Season, *stages: str) -> int:
        keys = [season_key(season.game, season.name, stage) for stage in stages]
        with self._db.transaction():
            return sum(
                count for (count,) in self._db.among("SELECT matches FROM ladders WHERE game IN", keys)
            )

    def final_progress(self, season: Season) -> tuple[str, int, int]:
        """In words, and the matches played and planned."""
        if not ((final := season.final) and final.field):
            waiting = sum(upload.state == WAITING for upload in self.uploads(season.name))
            return f"Waiting for the check of {counted(waiting, 'upload')}" if waiting else "Starting", 0, 1
        played, total = self.season_matches(season, "final", "knockout"), season.planned_matches
        stage = "Knockout" if final.rounds else "Round robin"
        return f"{stage}: {played:,} of {total:,} matches", played, total

    def upload_texts(self, upload: str) -> dict[str, str]:
        """For its author alone: its check's answer, the end of what it has printed, and its last failure."""
        with self._db.transaction():
            [row] = self._db.run("SELECT report, log, failure FROM upload_texts WHERE id = ?", [upload])
        return dict(zip(("report", "log", "failure"), row, strict=True))

    def upload_data(self, digest: str) -> bytes:
        db = self._db
        with db.transaction():
            parts = db.run("SELECT data FROM upload_parts WHERE digest = ? ORDER BY part", [digest])
        data = b"".join(part for (part,) in parts)
        if sha256(data).hexdigest() != digest:
            raise db.damaged("an upload does not match its checksum")
        return data


def entries_of(uploads: Sequence[Upload], final: Final | None = None) -> list[Upload]:
    """Each name's last accepted upload that is not benched, or else its last. A final keeps to its own."""
    if final and final.field is not None:
        return [upload for upload in uploads if upload.id in final.field]
    entries: dict[str, Upload] = {}
    for upload in (upload for upload in uploads if upload.state == ACCEPTED):
        if not upload.benched or entries.get(upload.name.lower(), upload).benched:
            entries[upload.name.lower()] = upload
    return list(entries.values())


def season_in(db: Database, name: str) -> Season:
    rows = db.run("SELECT * FROM seasons WHERE name = ?", [name])
    if not rows:
        raise UserError(f"there is no season {quote(name)} in {db.label}.")
    return Season._make(rows[0])


def note_change(db: Database) -> None:
    db.run("UPDATE fishpond SET changes = changes + 1")


def _check_limits(db: Database, season: Season, name: str, size: int, arrived: int) -> None:
    final = season.final
    if 0 < season.closes <= arrived or (final and final.field is not None):
        raise Refused("closed", f"The season closed at {season.closes_text}.")
    rows: list[Row] = db.run(
        "SELECT LOWER(name), arrived, digest, size FROM uploads WHERE season = ?", [season.name]
    )
    own = [row for row in rows if row[0] == name.lower()]
    recent = sorted(when for _, when, _, _ in own if when > arrived - BURST_MINUTES * 60_000)
    if len(recent) >= BURST:
        wait = (recent[-BURST] - arrived) // 1000 + BURST_MINUTES * 60 + 1
        rule = f"A name may upload {BURST} times in {BURST_MINUTES} minutes."
        raise Refused("rate", f"{rule} Try again in {wait} seconds.")
    share = max(season.storage_mb * _SHARE, season.upload_mb * BURST)
    for whose, theirs, most in (("This season's", rows, season.storage_mb), ("This name's", own, share)):
        if size and size + sum({row[2]: row[3] for row in theirs}.values()) > most * 2**20:
            raise Refused(
                "storage", f"{whose} uploads have filled their {most:,.0f} MiB. Ask the organiser for more."
            )
