"""Answering `hello`: launch tokens, names and their tokens, and resumed sessions."""

import logging
from collections.abc import Callable
from hashlib import sha256
from hmac import compare_digest
from typing import Protocol

from fishpond_protocol.errors import PeerError
from fishpond_protocol.game.referee import Referee
from fishpond_protocol.game.replay import steps
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wire.messages import PROTOCOL
from fishpond_protocol.wording import plain, quote

from .identity import Identity, LaunchToken
from .limits import TokenBucket, WindowCounter
from .lobby import Lobby
from .session import Peer, Session
from .settings import Environment, StoreJobs

log = logging.getLogger("fishpond")

_POLL_SECONDS = 1.0
_REVOKED = {
    "banned": ("banned", "The operator has banned this name."),
    "reset": ("bad_token", "The operator has reset this name's token. Ask them for the new one."),
    "removed": ("bad_token", "The operator has removed this name."),
}


class Caller(Peer, Protocol):
    """A connection that has said `hello`."""

    label: str
    private: bool

    @property
    def closed(self) -> bool: ...

    def admit(self, session: Session) -> None: ...

    def fail(self, error: PeerError) -> None: ...


class Login:
    def __init__(self, lobby: Lobby, environment: Environment) -> None:
        self._lobby = lobby
        self._store = environment.store
        self._random_hex = environment.random_hex
        self._limits = lobby.limits
        # By the digest of their token: looking that up takes no time that depends on the token itself.
        self._launch_tokens: dict[bytes, LaunchToken] = {}
        self._new_names = WindowCounter(3600)
        self._versions = WindowCounter(3600)
        self._failures = WindowCounter(60)
        self._revocation = 0
        self._polling = False
        self._poll_at = 0.0

    def issue(
        self,
        name: str,
        version: str | None,
        house: bool,
        on_change: Callable[[bool], None] = lambda queued: None,
        restarts: bool = False,
        **kind: bool,
    ) -> str:
        """A launch token, for a bot that is about to be started."""
        token = LaunchToken(self._random_hex(16), name, version, house, on_change, restarts, **kind)
        self._launch_tokens[_digest(token.secret)] = token
        return token.secret

    def sessions_of(self, secret: str) -> list[Session]:
        return self._lobby.sessions.launched_with(self._launch_tokens[_digest(secret)])

    def revoke(self, secret: str, abort: bool = False) -> None:
        """The bot has exited. It forfeits its matches at once, unless they are to be aborted."""
        for session in self._lobby.sessions.launched_with(self._launch_tokens.pop(_digest(secret))):
            for match in list(self._lobby.matches.of(session).values()) if abort else ():
                match.abort()
            self._lobby.expel(session)

    def greet(self, connection: Caller, hello: Message, now: float) -> None:
        """Raises PeerError, or now or later calls the connection's `admit` or `fail`."""
        name, digest = hello["name"], _digest(hello["token"])
        token = self._launch_tokens.get(digest)
        if hello["resume"] is not None:
            self._resume(connection, hello, now)
        elif self._lobby.matches.closing:
            raise PeerError("refused", "The server is shutting down.")
        elif token is not None:
            if name.lower() != token.name.lower():
                raise PeerError(
                    "bad_name", f"Say `hello` with the name in FISHPOND_NAME: {quote(token.name)}."
                )
            self._welcome(connection, self._new_session(token.name, token.version, digest, token), hello)
        elif self._lobby.settings.private or connection.private or self._store is None:
            raise PeerError(
                "bad_token", "This server admits only its own bots: send FISHPOND_TOKEN as `token`."
            )
        elif name.lower() in self._lobby.sessions.house:
            raise PeerError("bad_token", f"The name {quote(name)} is taken by a house bot. Pick another.")
        else:
            self._look_up(self._store, connection, hello, now)

    def follow_operator(self, now: float) -> None:
        """Act on what the operator has done to names since the last look."""
        wanted = self._lobby.sessions.by_secret and not self._lobby.settings.private
        if self._store and wanted and now >= self._poll_at and not self._polling:
            self._poll_at = now + _POLL_SECONDS
            self._read_revocations(self._store)

    def _new_session(
        self, name: str, version: str | None, digest: bytes, token: LaunchToken | None = None
    ) -> Session:
        return Session(self._random_hex(16), Identity(name, version, digest, token))

    def _read_revocations(self, store: StoreJobs) -> None:
        self._polling = True
        after = self._revocation
        store.submit(lambda store: store.revocations(after), self._revoked)

    def _look_up(self, store: StoreJobs, connection: Caller, hello: Message, now: float) -> None:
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
                session = self._new_session(name, hello["version"] or None, _digest(hello["token"]))
                self._welcome(connection, session, hello)

        # The operator's changes up to now are in the verdict, and must not be applied to this session again.
        self._read_revocations(store)
        store.submit(lambda store: store.admit(name, hello["token"], may_claim), answered)

    def _check(self, verdict: str | Exception, connection: Caller, hello: Message, now: float) -> None:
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
            log.info("the name %s is claimed from %s", name, connection.label)
            for earlier in self._lobby.sessions.named(name):
                earlier.identity.token_digest = earlier.identity.token_digest or _digest(hello["token"])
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

    def _resume(self, connection: Caller, hello: Message, now: float) -> None:
        session = self._lobby.sessions.by_secret.get(hello["resume"])
        if session is None or session.identity.key != hello["name"].lower():
            text = "That session has expired, or is not this name's. Say `hello` again without `resume`."
            raise PeerError("bad_session", text)
        if session.identity.token_digest:
            self._check_failures(connection.address, session.identity.name, now)
            if not compare_digest(session.identity.token_digest, _digest(hello["token"])):
                self._wrong_token(connection.address, hello, now)
        resumes = session.resume_log
        resumes.bucket = resumes.bucket or TokenBucket(self._limits.message_rate, now)
        cost = 1 + len(self._lobby.matches.of(session)) / 4 + len(hello["open"] or ())
        if not resumes.bucket.spend(cost, now):
            raise PeerError("refused", "This session is being resumed too often. Try again in a few seconds.")
        if session.peer is not None:
            session.peer.dismiss(PeerError("replaced", "Another connection has resumed this session."))
        self._lobby.matches.spectators.unwatch(session)
        self._welcome(connection, session, hello, now)

    def _welcome(
        self, connection: Caller, session: Session, hello: Message, resumed_at: float | None = None
    ) -> None:
        if connection.closed:
            return
        session.attach(connection, bool(hello["live"]))
        name, version = session.identity.name, session.identity.version
        who = f"{name} (version {plain(version)})" if version else name
        log.info("%s %s from %s", who, "arrives" if resumed_at is None else "resumes", connection.label)
        supervised = session.identity.launch_token is not None
        about = {"session": session.secret, "games": self._lobby.games.rated, "supervised": supervised}
        session.send({"type": "welcome", "protocol": PROTOCOL, "name": name, **about})
        if resumed_at is not None:
            _resend(self._lobby, session, hello["open"] or (), resumed_at)
        self._lobby.arrive(session)
        connection.admit(session)

    def _revoked(self, revocations: list[tuple[int, str, str]] | Exception) -> None:
        self._polling = False
        if isinstance(revocations, Exception):
            return
        for serial, name, what in revocations:
            if serial > self._revocation:
                self._revocation = serial
                for session in self._lobby.sessions.named(name):
                    if session.identity.launch_token is None:
                        log.info("%s is sent away: the operator has %s the name", session.identity.name, what)
                        self._lobby.expel(session, error=PeerError(*_REVOKED[what]))


def _resend(lobby: Lobby, session: Session, believed_open: tuple[str, ...], now: float) -> None:
    """Everything that a resumed session may have missed."""
    for table in lobby.tables.of(session).values():
        if session not in table.guests:
            session.send({"type": "table", **table.about()})
    for match_id in dict.fromkeys(believed_open):
        if ended := session.resume_log.ended.get(match_id):
            game = lobby.games.find({"game": ended.record.game})
            *_, position = steps(game, ended.record)
            referee = Referee.of_record(game, ended.record, position, ended.table, lobby.settings.anonymous)
            session.send(referee.start(ended.seat))
            session.send(referee.end(ended.seat))
        elif match_id not in lobby.matches.of(session):
            text = f"This session has no match {quote(match_id)} that is running or lately over."
            session.send(PeerError("not_found", text, match=match_id[:64]).message())
    for match in lobby.matches.of(session).values():
        match.resend(session, now)
    for name in session.resume_log.dones:
        session.send({"type": "done", "table": name})


def _digest(token: str | None) -> bytes:
    return sha256(token.encode()).digest() if token else b""
