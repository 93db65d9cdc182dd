"""Answering `hello`: passes, names and their tokens, and resumed sessions."""

from __future__ import annotations

import logging
import secrets
from hashlib import sha256
from typing import TYPE_CHECKING

from fishpond_bots.house import HOUSE_NAMES
from fishpond_protocol.errors import PeerError, plain, quote
from fishpond_protocol.frames import Message
from fishpond_protocol.games import GAMES
from fishpond_protocol.messages import PROTOCOL
from fishpond_protocol.record import replay, start_for
from fishpond_protocol.view import end_for

from .clerk import Clerk
from .limits import Allowance, Tally
from .lobby import Lobby
from .session import Pass, Session

if TYPE_CHECKING:
    from .connection import Connection

log = logging.getLogger("fishpond")

_REVOKED = {
    "banned": ("banned", "The operator has banned this name."),
    "reset": ("bad_token", "The operator has reset this name's token. Ask them for the new one."),
    "removed": ("bad_token", "The operator has removed this name."),
}


class Door:
    def __init__(self, lobby: Lobby, clerk: Clerk | None) -> None:
        self._lobby = lobby
        self._clerk = clerk
        self._limits = lobby.limits
        # By the digest of their token: looking that up takes no time that depends on the token itself.
        self._passes: dict[bytes, Pass] = {}
        self._new_names = Tally(3600)
        self._versions = Tally(3600)
        self._failures = Tally(60)
        self._revocation = 0
        self._polling = False

    def issue(self, name: str, version: str | None, house: bool = False) -> Pass:
        """A pass for a bot that is about to be started. Its sessions have it as their `ticket`."""
        ticket = Pass(name, version, house, secrets.token_hex(16))
        self._passes[_digest(ticket.token)] = ticket
        return ticket

    def revoke(self, ticket: Pass) -> None:
        """The bot has exited: its sessions forfeit their seats at once."""
        self._passes.pop(_digest(ticket.token), None)
        for session in list(self._lobby.by_name.get(ticket.name.lower(), ())):
            if session.ticket is ticket:
                self._lobby.expel(session)

    def greet(self, connection: Connection, hello: Message, now: float) -> None:
        """Raises PeerError, or now or later calls the connection's `admit` or `fail`."""
        name, digest = hello["name"], _digest(hello["token"])
        ticket = self._passes.get(digest)
        if hello["resume"] is not None:
            self._resume(connection, hello, now)
        elif self._lobby.closing:
            raise PeerError("refused", "The server is shutting down.")
        elif ticket is not None:
            if name.lower() != ticket.name.lower():
                raise PeerError("bad_name", f"Say `hello` with the name in FISHPOND_NAME, not {quote(name)}.")
            self._welcome(connection, Session(ticket.name, ticket.version, ticket, digest), hello)
        elif self._lobby.settings.private or connection.private or self._clerk is None:
            raise PeerError(
                "bad_token", "This server admits only its own bots: send FISHPOND_TOKEN as `token`."
            )
        elif name.lower() in HOUSE_NAMES:
            raise PeerError("bad_token", f"The name {quote(name)} is taken by a house bot. Pick another.")
        else:
            self._look_up(self._clerk, connection, hello, now)

    def poll(self) -> None:
        """Act on what the operator has done to names since the last look."""
        if self._clerk and not self._polling and not self._lobby.settings.private:
            self._read_revocations(self._clerk)

    def _read_revocations(self, clerk: Clerk) -> None:
        self._polling = True
        after = self._revocation
        clerk.submit(lambda store: store.revocations(after), self._revoked)

    def _look_up(self, clerk: Clerk, connection: Connection, hello: Message, now: float) -> None:
        name, address = hello["name"], connection.address
        self._check_failures(address, name, now)
        # Counted before the answer, and given back after, so that a burst of hellos can't outrun the count.
        self._new_names.add(address, now)
        may_claim = address is None or self._new_names.count(address, now) <= self._limits.new_names

        def answered(verdict: str | Exception) -> None:
            if verdict != "claimed":
                self._new_names.add(address, now, -1)
            try:
                self._check(verdict, connection, hello, now)
            except PeerError as error:
                connection.fail(error)
            else:
                session = Session(name, hello["version"] or None, None, _digest(hello["token"]))
                self._welcome(connection, session, hello)

        # The operator's changes up to now are in the verdict, and must not be applied to this session again.
        self._read_revocations(clerk)
        clerk.submit(lambda store: store.admit(name, hello["token"], may_claim), answered)

    def _check(self, verdict: str | Exception, connection: Connection, hello: Message, now: float) -> None:
        name, address = hello["name"], connection.address
        if isinstance(verdict, Exception):
            log.error("can't look up the name %s: %s", name, verdict)
            raise PeerError("refused", "The server can't read its store just now. Try again shortly.")
        self._check_failures(address, name, now)
        if verdict == "wrong_token":
            self._wrong_token(address, hello, now)
        if verdict == "banned":
            raise PeerError(*_REVOKED["banned"])
        if verdict == "closed":
            raise PeerError("bad_token", "Registration is closed. Ask the operator for a name and a token.")
        if verdict == "may_not_claim":
            most = self._limits.new_names
            raise PeerError("refused", f"One address may claim {most} new names an hour. Try again later.")
        if verdict == "claimed":
            log.info("the name %s is claimed from %s", name, connection.peer)
            for earlier in self._lobby.by_name.get(name.lower(), ()):
                earlier.token_digest = earlier.token_digest or _digest(hello["token"])
        version = name.lower(), hello["version"]
        if address is not None and hello["version"] and not self._versions.count(version, now):
            if self._versions.count(name.lower(), now) >= (most := self._limits.new_versions):
                raise PeerError("refused", f"One name may bring {most} versions an hour. Try again later.")
            self._versions.add(version, now)
            self._versions.add(name.lower(), now)

    def _check_failures(self, address: str | None, name: str, now: float) -> None:
        most = self._limits.failed_tokens
        if address is not None and self._failures.count((address, name.lower()), now) >= most:
            raise PeerError("refused", f"That is {most} wrong tokens for this name. Try again in a minute.")

    def _wrong_token(self, address: str | None, hello: Message, now: float) -> None:
        if address is not None:
            self._failures.add((address, hello["name"].lower()), now)
        sent = "this is not its token" if hello["token"] else "no token was sent"
        raise PeerError(
            "bad_token",
            f"The name {quote(hello['name'])} is claimed, and {sent}. Use its token, or pick another name.",
        )

    def _resume(self, connection: Connection, hello: Message, now: float) -> None:
        session = self._lobby.sessions.get(hello["resume"])
        if session is None or session.key != hello["name"].lower():
            text = "That session has expired, or is not this name's. Say `hello` again without `resume`."
            raise PeerError("bad_session", text)
        if session.token_digest:
            self._check_failures(connection.address, session.name, now)
            if not secrets.compare_digest(session.token_digest, _digest(hello["token"])):
                self._wrong_token(connection.address, hello, now)
        session.resumes = session.resumes or Allowance(self._limits.message_rate, now)
        if not session.resumes.spend(1 + len(session.matches) / 4 + len(hello["open"] or ()), now):
            raise PeerError("refused", "This session is being resumed too often. Try again in a few seconds.")
        if session.connection is not None:
            session.connection.dismiss(PeerError("replaced", "Another connection has resumed this session."))
        self._lobby.gallery.unwatch(session)
        self._welcome(connection, session, hello, now)

    def _welcome(
        self, connection: Connection, session: Session, hello: Message, resumed_at: float | None = None
    ) -> None:
        if connection.closed:
            return
        session.attach(connection)
        session.live = bool(hello["live"])
        version = f" (version {plain(session.version)})" if session.version else ""
        log.info(
            "%s%s %s from %s", session.name, version, "resumes" if resumed_at else "arrives", connection.peer
        )
        about = {"session": session.secret, "games": list(GAMES), "supervised": session.ticket is not None}
        session.send({"type": "welcome", "protocol": PROTOCOL, "name": session.name, **about})
        if resumed_at is not None:
            _retell(session, hello["open"] or (), resumed_at)
        self._lobby.arrive(session)
        connection.admit(session)

    def _revoked(self, revocations: list[tuple[int, str, str]] | Exception) -> None:
        self._polling = False
        if isinstance(revocations, Exception):
            return
        for serial, name, what in revocations:
            if serial > self._revocation:
                self._revocation = serial
                for session in list(self._lobby.by_name.get(name, ())):
                    if session.ticket is None:
                        log.info("%s is sent away: the operator has %s the name", session.name, what)
                        self._lobby.expel(session, error=PeerError(*_REVOKED[what]))


def _retell(session: Session, believed_open: tuple[str, ...], now: float) -> None:
    """Everything that a resumed session may have missed."""
    for table in session.tables.values():
        if session not in table.guests:
            session.send({"type": "table", **table.about()})
    for match_id in dict.fromkeys(believed_open):
        if ended := session.ended.get(match_id):
            session.send(start_for(ended.record, ended.seat, ended.table))
            session.send(end_for(replay(ended.record), ended.seat, match_id, ended.record.salt))
        elif match_id not in session.matches:
            text = f"This session has no match {quote(match_id)} that is running or lately over."
            session.send(PeerError("not_found", text, match=match_id[:64]).message())
    for match in session.matches.values():
        match.retell(session, now)
    for name in session.dones:
        session.send({"type": "done", "table": name})


def _digest(token: str | None) -> bytes:
    return sha256(token.encode()).digest() if token else b""
