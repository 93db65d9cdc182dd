"""Named tables: unrated matches among whoever joins or is invited."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from fishpond_bots.house import HOUSE_NAMES, HOUSE_VERSIONS
from fishpond_protocol.errors import PeerError, quote
from fishpond_protocol.frames import Message
from fishpond_protocol.record import Record

from .session import Session

if TYPE_CHECKING:
    from .lobby import Lobby
    from .match import Match


class Table:
    def __init__(self, name: str, game: str, players: int, matches: int, move_ms: int) -> None:
        self.name = name
        self.game = game
        self.players = players
        self.matches = matches
        self.move_ms = move_ms
        #: Everyone seated, in the order they came, and those of them who were invited.
        self.seated: list[Session] = []
        self.guests: set[Session] = set()
        #: House bots that have a seat kept for them while they start.
        self.expected: list[str] = []
        self.match: Match | None = None
        self.played = 0
        self.begun = False
        self.closing = False

    def about(self) -> Message:
        names = [session.name for session in self.seated]
        settings = {"matches": self.matches, "move_ms": self.move_ms or None}
        return {"table": self.name, "game": self.game, "players": self.players, "names": names, **settings}

    @property
    def hosts(self) -> list[Session]:
        return [session for session in self.seated if session not in self.guests]


class Tables:
    def __init__(self, lobby: Lobby) -> None:
        self._lobby = lobby
        self.by_name: dict[str, Table] = {}
        # Tables that may be able to start a match, each with the guests that it has a promise from.
        self._ready: dict[Table, list[Session]] = {}

    def join(self, session: Session, request: Message) -> None:
        """Raises PeerError, changing nothing. Joining a table twice only sends any new invitations."""
        table = self.by_name.get(request["table"]) or self._new(request)
        for setting in ("game", "players", "matches", "move_ms"):
            if request[setting] not in (None, getattr(table, setting)):
                text = f"has `{setting}` {quote(getattr(table, setting))}, not {quote(request[setting])}"
                raise _refusal(table, "bad_table", f"{text}. Leave the setting out, or pick another table.")
        # Someone who lost the connection and came back with a new session gets their seat, not a second.
        ghosts = [s for s in table.hosts if s.key == session.key and s.connection is None and not table.begun]
        guests = self._guests(table, session, request["invite"] or ())
        wanted = len(guests) + (session not in table.seated)
        free = 0 if table.begun else table.players - len(table.seated) - len(table.expected) + len(ghosts)
        if wanted > free:
            text = (
                f"has {free} free seat{'s' * (free != 1)}, and this needs {wanted}." if free else "is full."
            )
            raise _refusal(table, "bad_table", text)
        if session not in table.seated:
            if sum(session not in t.guests for t in session.tables.values()) >= (
                most := self._lobby.limits.session_tables
            ):
                raise _refusal(table, "over_limit", f"is one too many: a session may sit at {most} tables.")
            self._seat(table, session)
            session.dones.pop(table.name, None)
        table.guests.discard(session)
        self.by_name[table.name] = table
        for ghost in ghosts:
            self._unseat(table, ghost)
            ghost.tell_done(table.name)
        for guest in guests:
            if isinstance(guest, Session):
                self._seat(table, guest, invited=True)
            else:
                table.expected.append(guest)
                assert self._lobby.summon
                self._lobby.summon(guest)
        self._changed(table)

    def leave(self, session: Session, table: Table) -> None:
        """Once play has begun, that closes the table, after the match in hand."""
        if table.match is not None:
            table.closing = True
        elif table.begun or table.hosts == [session]:
            self._close(table)
        else:
            if session not in table.guests:
                session.tell_done(table.name)
            self._unseat(table, session)
            self._changed(table)

    def arrived(self, session: Session) -> None:
        for table in session.tables.values():
            self._ready.setdefault(table, [])
        if session.house:
            for table in self.by_name.values():
                if session.key in table.expected:
                    table.expected.remove(session.key)
                    self._seat(table, session, invited=True)
                    self._changed(table)

    def finished(self, table: Table, record: Record) -> None:
        table.match = None
        table.played += record.reason != "aborted"
        if table.closing or table.played == table.matches:
            self._close(table)
        else:
            self._ready[table] = []

    def deal(self) -> None:
        lobby = self._lobby
        for table in list(self._ready):
            if not lobby.can_deal:
                return
            self._release(table)
            if (
                table.match
                or len(table.seated) < table.players
                or not all(s.connection for s in table.seated)
            ):
                continue
            guests = [guest for guest in table.guests if not guest.house]
            if any(guest.wish and guest.playing >= guest.wish.concurrency for guest in guests):
                self._ready[table] = guests
                for guest in guests:
                    guest.promised += 1
                    lobby.matchmaker.update(guest)
                continue
            first = table.played % table.players
            deal = lobby.settings.deal(table.game, table.players)
            table.begun = True
            seats = table.seated[first:] + table.seated[:first]
            table.match = lobby.start_match(table.game, seats, deal, table.move_ms, table)
            for guest in guests:
                lobby.matchmaker.update(guest)

    def _new(self, request: Message) -> Table:
        settings, most = self._lobby.settings, self._lobby.limits.tables
        move_ms = settings.move_ms if request["move_ms"] is None else request["move_ms"]
        game, players = request["game"] or settings.game, request["players"] or settings.players
        table = Table(request["table"], game, players, request["matches"] or 1, move_ms)
        if request["matches"] == 0:
            raise PeerError("bad_message", "In `join`, `matches` must be 1 or more.", table=table.name)
        if len(self.by_name) >= most:
            raise _refusal(
                table, "over_limit", f"can't be made: the server is at its limit of {most} tables."
            )
        return table

    def _guests(self, table: Table, host: Session, names: tuple[str, ...]) -> list[Session | str]:
        """Who must be added for `names` to be seated: sessions, and the names of house bots to start."""
        lobby = self._lobby
        if len(names) >= table.players:
            raise _refusal(
                table, "bad_table", f"seats {table.players}, too few for you and {len(names)} guests."
            )
        here = [*(guest.key for guest in table.guests), *table.expected]
        unmatched = Counter(HOUSE_NAMES.get(key, key) for key in here)
        guests: list[Session | str] = []
        for name in map(str.lower, names):
            bot = HOUSE_NAMES.get(name, name)
            if unmatched[bot]:
                unmatched[bot] -= 1
            elif name in HOUSE_NAMES and lobby.summon:
                copy = next(
                    key for key in (name, *HOUSE_NAMES) if HOUSE_NAMES[key] == bot and key not in here
                )
                here.append(copy)
                guests.append(next((s for s in lobby.by_name.get(copy, ()) if s.connection), copy))
            else:
                taken = [host, *table.seated, *guests]
                copies = [s for s in lobby.by_name.get(name, ()) if s.connection and s not in taken]
                willing = [s for s in copies if s.wish and s.wish.invitable]
                if not willing:
                    house = f"the house bots ({', '.join(HOUSE_VERSIONS)}) and " if lobby.summon else ""
                    text = (
                        f"can't have {quote(name)}. You may invite {house}bots that queued with `invitable`."
                    )
                    raise _refusal(table, "not_found", text)
                guests.append(min(willing, key=lambda guest: guest.playing))
        return guests

    def _seat(self, table: Table, session: Session, invited: bool = False) -> None:
        table.seated.append(session)
        session.tables[table.name] = table
        if invited:
            table.guests.add(session)

    def _unseat(self, table: Table, session: Session) -> None:
        table.seated.remove(session)
        table.guests.discard(session)
        del session.tables[table.name]

    def _changed(self, table: Table) -> None:
        for host in table.hosts:
            host.send({"type": "table", **table.about()})
        self._ready.setdefault(table, [])
        self._lobby.stir()

    def _release(self, table: Table) -> None:
        for guest in self._ready.pop(table, ()):
            guest.promised -= 1
            self._lobby.matchmaker.update(guest)

    def _close(self, table: Table) -> None:
        self._release(table)
        self._lobby.stir()
        for host in table.hosts:
            host.tell_done(table.name)
        for session in list(table.seated):
            self._unseat(table, session)
        del self.by_name[table.name]


def _refusal(table: Table, code: str, text: str) -> PeerError:
    return PeerError(code, f"Table {quote(table.name, 72)} {text}", table=table.name)
