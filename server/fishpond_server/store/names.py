"""Who may use which name. Of a token, only its salted SHA-256 is kept."""

import hmac
import secrets
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from fishpond_protocol.errors import UserError
from fishpond_protocol.wording import nearest

from .database import Database, now_ms
from .tallies import time_text


class Registration(NamedTuple):
    name: str
    # When its token was set; None if it has none.
    claimed: str | None
    banned: bool


class Names:
    _db: Database

    def admit(self, name: str, token: str | None, may_claim: bool) -> str:
        """What to make of a `hello`.

        Let in: "unclaimed" (a free name, and no token), "known" (the right token) and "claimed" (by this
        call). Keep out: "wrong_token" (or none), "banned", "closed" (registration is, and the name has no
        token) and "may_not_claim".
        """
        # Most calls only read, and so work while another writer has the lock or the disk is full.
        with self._db.transaction():
            verdict = self._judge(name, token, may_claim)
        if verdict == "claimed" and token is not None:
            with self._db.transaction(write=True):
                verdict = self._judge(name, token, may_claim)
                if verdict == "claimed":
                    self._set_token(name, token)
        return verdict

    def revocations(self, after: int) -> list[tuple[int, str, str]]:
        """Serial, lower-case name and "banned", "reset" or "removed", for each serial above `after`."""
        with self._db.transaction():
            return self._db.run(
                "SELECT serial, name, why FROM revocations WHERE serial > ? ORDER BY serial", [after]
            )

    def registrations(self) -> list[Registration]:
        """The names that have a token or a ban."""
        with self._db.transaction():
            rows = self._db.run(
                "SELECT spelling, claimed, banned FROM names WHERE claimed > 0 OR banned > 0 ORDER BY name"
            )
        return [Registration(name, time_text(when) if when else None, bool(ban)) for name, when, ban in rows]

    def is_closed(self) -> bool:
        with self._db.transaction():
            return self._closed()

    def set_closed(self, closed: bool) -> None:
        """While registration is closed, only names that have a token are let in."""
        with self._db.transaction(write=True):
            self._db.run("UPDATE fishpond SET closed = ?", [int(closed)])

    def issue(self, names: Sequence[str]) -> list[str]:
        """A token for each name. Like the calls below, it does all or, raising UserError, nothing."""
        with self._db.transaction(write=True):
            for name in names:
                _, digest, banned = self._entry(name)
                if banned:
                    raise UserError(f"{name} is banned. Lift that first: fishpond names unban {name}")
                if digest:
                    raise UserError(f"{name} already has a token. To replace it: fishpond names reset {name}")
            return [self._set_token(name, _new_token()) for name in names]

    def reset(self, names: Sequence[str]) -> list[str]:
        """A new token for each name, in place of its old one."""
        with self._db.transaction(write=True):
            for name in names:
                if not self._entry(name)[1]:
                    hint = self._hint(name) or f" To give it one: fishpond names issue {name}"
                    raise UserError(f"{name} has no token to reset.{hint}")
                self._revoke(name, "reset")
            return [self._set_token(name, _new_token()) for name in names]

    def ban(self, names: Sequence[str]) -> None:
        """Keep names out, whether or not they have been seen. They keep their tokens and their standings."""
        with self._db.transaction(write=True):
            for name in names:
                self._update(name, banned=1)
                self._revoke(name, "banned")

    def unban(self, names: Sequence[str]) -> None:
        with self._db.transaction(write=True):
            for name in names:
                if not self._entry(name)[2]:
                    raise UserError(f"{name} is not banned.{self._hint(name)}")
                self._update(name, banned=0)

    def remove(self, names: Sequence[str]) -> None:
        """Forget names' tokens, and leave them out of the standings until they play again.

        Their matches stay, and still count for their opponents. So does a ban.
        """
        with self._db.transaction(write=True):
            for name in names:
                played = self._db.run("SELECT 1 FROM bots WHERE name = ? LIMIT 1", [name.lower()])
                if not (played or any(self._entry(name))):
                    raise UserError(f"{name} has no token and no matches.{self._hint(name)}")
                self._update(name, salt=b"", digest=b"", claimed=0, removed=now_ms())
                self._revoke(name, "removed")
            self._db.run("UPDATE fishpond SET changes = changes + 1")

    def _judge(self, name: str, token: str | None, may_claim: bool) -> str:
        salt, digest, banned = self._entry(name)
        if banned:
            return "banned"
        if digest:
            right = token is not None and hmac.compare_digest(_digest(salt, token), digest)
            return "known" if right else "wrong_token"
        if self._closed():
            return "closed"
        if token is None:
            return "unclaimed"
        return "claimed" if may_claim else "may_not_claim"

    def _entry(self, name: str) -> tuple[bytes, bytes, int]:
        rows = self._db.run("SELECT salt, digest, banned FROM names WHERE name = ?", [name.lower()])
        return rows[0] if rows else (b"", b"", 0)

    def _closed(self) -> bool:
        return bool(self._db.run("SELECT closed FROM fishpond")[0][0])

    def _set_token(self, name: str, token: str) -> str:
        salt = secrets.token_bytes(16)
        self._update(name, salt=salt, digest=_digest(salt, token), claimed=now_ms())
        return token

    def _update(self, name: str, **columns: object) -> None:
        self._db.insert("names", [(name.lower(), name, b"", b"", 0, 0, 0)], "ON CONFLICT DO NOTHING")
        changes = ", ".join(f"{column} = ?" for column in columns)
        self._db.run(f"UPDATE names SET {changes} WHERE name = ?", [*columns.values(), name.lower()])

    def _revoke(self, name: str, why: str) -> None:
        # Serials follow the clock, so that they still grow after an older backup is restored.
        [(last,)] = self._db.run("SELECT COALESCE(MAX(serial), 0) FROM revocations")
        self._db.insert("revocations", [(max(last + 1, now_ms()), name.lower(), why)])

    def _hint(self, name: str) -> str:
        known = self._db.run("SELECT name FROM names UNION SELECT name FROM bots")
        return nearest(name, [other for (other,) in known if other != name.lower()])


def _digest(salt: bytes, token: str) -> bytes:
    return sha256(salt + token.encode(errors="surrogatepass")).digest()


def _new_token() -> str:
    # Hex, so that it never starts with a dash or needs quoting.
    return secrets.token_hex(20)
