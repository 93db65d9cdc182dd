"""Named tables: unrated matches among whoever joins or is invited."""

from collections import Counter
from collections.abc import Callable
from math import inf
from typing import Any

from fishpond_protocol.errors import PeerError
from fishpond_protocol.game.record import Record
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.game.values import MAX_INTEGER
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wording import quote

from .games import Games, table_size
from .match import Match
from .matches import Matches
from .matchmaking import Matchmaker
from .queue_entry import QueueEntry
from .session import Session, Sessions
from .settings import Settings


class Table:
    def __init__(self, name: str, game: Ruleset[Any], players: int, matches: int, move_ms: int) -> None:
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
        #: Those who have lost their connection, and when each loses the seat at the latest.
        self.away: dict[Session, float] = {}
        self.match: Match | None = None
        self.played = 0
        self.begun = False
        self.closing = False

    def about(self) -> Message:
        names = [session.identity.name for session in self.seated]
        settings = {"matches": self.matches, "move_ms": self.move_ms or None}
        return {
            "table": self.name,
            "game": self.game.name,
            "players": self.players,
            "names": names,
            **settings,
        }

    def presence(self, session: Session, now: float) -> Message:
        until = self.away.get(session)
        time_ms = None if until is None else min(MAX_INTEGER, max(0, round(1000 * (until - now))))
        about = {"name": session.identity.name, "connected": until is None, "time_ms": time_ms}
        return {"type": "presence", "table": self.name, **about}

    def tell_of(self, session: Session, now: float) -> None:
        """That it has lost its connection, or is back."""
        for member in self.members:
            if member.live and member is not session:
                member.send(self.presence(session, now))

    def tell_who_is_away(self, member: Session, now: float) -> None:
        for session in self.away:
            if member.live and member is not session:
                member.send(self.presence(session, now))

    @property
    def members(self) -> list[Session]:
        return [session for session in self.seated if session not in self.guests]


class Tables:
    def __init__(
        self,
        settings: Settings,
        games: Games,
        sessions: Sessions,
        matches: Matches,
        matchmaker: Matchmaker,
        wake: Callable[[], None],
    ) -> None:
        self.by_name: dict[str, Table] = {}
        self._settings = settings
        self._games = games
        self._sessions = sessions
        self._matches = matches
        self._matchmaker = matchmaker
        self._wake = wake
        self._by_session: dict[Session, dict[str, Table]] = {}
        # Tables that may be able to start a match, each with the guests that keep room for it.
        self._ready: dict[Table, list[QueueEntry]] = {}

    def of(self, session: Session) -> dict[str, Table]:
        return self._by_session.get(session, {})

    def join(self, session: Session, request: Message, now: float) -> None:
        """Raises PeerError, changing nothing. Joining a table twice only sends any new invitations."""
        table = self.by_name.get(request["table"]) or self._new(request)
        has = vars(table) | {"game": table.game.name}
        wants = request | {"game": request["game"] and self._games.find(request).name}
        for setting in ("game", "players", "matches", "move_ms"):
            if wants[setting] not in (None, has[setting]):
                text = f"has `{setting}` {quote(has[setting])}, not {quote(wants[setting])}"
                raise _refusal(table, "bad_table", f"{text}. Leave the setting out, or pick another table.")
        same_name = [other for other in table.seated if other.identity.key == session.identity.key]
        # Someone who lost the connection and came back with a new session gets their seat, not a second.
        lost = [member for member in table.members if member in same_name and member.peer is None]
        if table.begun or request["distinct"]:
            lost = []
        guests = self._guests(table, session, request["invite"] or ())
        wanted = len(guests) + (session not in table.seated)
        free = 0 if table.begun else table.players - len(table.seated) - len(table.expected) + len(lost)
        if wanted > free:
            text = (
                f"has {free} free seat{'s' * (free != 1)}, and this needs {wanted}." if free else "is full."
            )
            raise _refusal(table, "bad_table", text)
        if session not in table.seated:
            if same_name and request["distinct"]:
                raise _refusal(table, "name_taken", f"has a {quote(session.identity.name)} already.")
            most = self._settings.limits.session_tables
            if sum(session not in other.guests for other in self.of(session).values()) >= most:
                raise _refusal(table, "over_limit", f"is one too many: a session may sit at {most} tables.")
            self._seat(table, session)
            session.resume_log.dones.pop(table.name, None)
        table.guests.discard(session)
        self.by_name[table.name] = table
        for earlier in lost:
            self._unseat(table, earlier)
            earlier.send_done(table.name)
        for guest in guests:
            if isinstance(guest, Session):
                self._seat(table, guest, invited=True)
            else:
                table.expected.append(guest)
                assert self._sessions.start_house_bot
                self._sessions.start_house_bot(guest)
        self._changed(table)
        table.tell_who_is_away(session, now)

    def leave(self, session: Session, table: Table) -> None:
        """Once play has begun, that closes the table, after the match in hand."""
        if table.match is not None:
            table.closing = True
        elif table.begun or table.members == [session]:
            self._close(table)
        else:
            if session not in table.guests:
                session.send_done(table.name)
            self._unseat(table, session)
            self._changed(table)

    def lost(self, session: Session, now: float) -> None:
        limits = self._settings.limits
        for table in self.of(session).values():
            timed = table.match and table.move_ms
            table.away[session] = now + min(limits.resume_s, limits.lost_seat_s if timed else inf)
            table.tell_of(session, now)

    def arrived(self, session: Session, now: float) -> None:
        for table in self.of(session).values():
            self._ready.setdefault(table, [])
            if table.away.pop(session, None) is not None:
                table.tell_of(session, now)
            if session not in table.guests:
                table.tell_who_is_away(session, now)
        if session.identity.house:
            for table in self.by_name.values():
                if session.identity.key in table.expected:
                    table.expected.remove(session.identity.key)
                    self._seat(table, session, invited=True)
                    self._changed(table)

    def finished(self, name: str, record: Record) -> None:
        table = self.by_name[name]
        table.match = None
        table.played += record.was_played
        if table.closing or table.played == table.matches:
            self._close(table)
        else:
            self._ready[table] = []

    def start_matches(self) -> None:
        for table in list(self._ready):
            if not self._matches.can_start:
                return
            self._release(table)
            if table.match or sum(bool(session.peer) for session in table.seated) < table.players:
                continue
            guests = [guest.queue for guest in table.guests if not guest.identity.house]
            if any(guest.request and guest.playing >= guest.request.concurrency for guest in guests):
                self._ready[table] = guests
                for guest in guests:
                    guest.reserved += 1
            else:
                first = table.played % table.players
                seats = table.seated[first:] + table.seated[:first]
                deal = self._settings.deal(table.game, table.players)
                table.begun = True
                table.match = self._matches.start(table.game, seats, deal, table.move_ms, table.name)
                for guest in guests:
                    guest.start_match(table.match.id, as_guest=True)
            for guest in guests:
                self._matchmaker.update(guest)

    def _new(self, request: Message) -> Table:
        settings, most = self._settings, self._settings.limits.tables
        move_ms = settings.move_ms if request["move_ms"] is None else request["move_ms"]
        game = self._games.find(request)
        players = table_size(game, request, settings.players)
        table = Table(request["table"], game, players, request["matches"] or 1, move_ms)
        if request["existing"]:
            raise _refusal(table, "not_found", "is not open.")
        if request["matches"] == 0:
            raise PeerError("bad_message", "In `join`, `matches` must be 1 or more.", table=table.name)
        if len(self.by_name) >= most:
            raise _refusal(
                table, "over_limit", f"can't be made: the server is at its limit of {most} tables."
            )
        return table

    def _guests(self, table: Table, inviter: Session, names: tuple[str, ...]) -> list[Session | str]:
        """Who must be added for `names` to be seated: sessions, and the names of house bots to start."""
        sessions, house = self._sessions, self._sessions.house
        if len(names) >= table.players:
            raise _refusal(
                table, "bad_table", f"seats {table.players}, too few for you and {len(names)} guests."
            )
        here = [*(guest.identity.key for guest in table.guests), *table.expected]
        unmatched = Counter(house.get(key, key) for key in here)
        guests: list[Session | str] = []
        for name in map(str.lower, names):
            bot = house.get(name, name)
            if unmatched[bot]:
                unmatched[bot] -= 1
            elif name in house and sessions.start_house_bot and bot in table.game.house_bots:
                copy = next(key for key in (name, *house) if house[key] == bot and key not in here)
                here.append(copy)
                guests.append(next(iter(sessions.connected(copy)), copy))
            else:
                taken = [inviter, *table.seated, *guests]
                copies = [s for s in sessions.connected(name) if s not in taken]
                willing = [copy for copy in copies if self._may_be_invited(copy, table.game)]
                if not willing:
                    bots = ", ".join(table.game.house_bots)
                    ours = f"the house bots ({bots}) and " if sessions.start_house_bot else ""
                    how = "`invitable`" + " for these very rules" * (table.game.name not in self._games.usual)
                    text = f"can't have {quote(name)}. You may invite {ours}bots that queued with {how}."
                    raise _refusal(table, "not_found", text)
                guests.append(min(willing, key=lambda guest: guest.queue.playing))
        return guests

    def _may_be_invited(self, session: Session, game: Ruleset[Any]) -> bool:
        """A bot may know nothing of other rules, unless it named them or this server's owner entered it."""
        request, identity = session.queue.request, session.identity
        if not (request and request.invitable):
            return False
        if bot := self._sessions.house.get(identity.key):
            return bot in game.house_bots
        return game.name in (*self._games.usual, request.game.name) or identity.launch_token is not None

    def _seat(self, table: Table, session: Session, invited: bool = False) -> None:
        table.seated.append(session)
        self._by_session.setdefault(session, {})[table.name] = table
        if invited:
            table.guests.add(session)

    def _unseat(self, table: Table, session: Session) -> None:
        table.seated.remove(session)
        table.away.pop(session, None)
        table.guests.discard(session)
        del self._by_session[session][table.name]
        if not self._by_session[session]:
            del self._by_session[session]

    def _changed(self, table: Table) -> None:
        for member in table.members:
            member.send({"type": "table", **table.about()})
        self._ready.setdefault(table, [])
        self._wake()

    def _release(self, table: Table) -> None:
        for guest in self._ready.pop(table, ()):
            guest.reserved -= 1
            self._matchmaker.update(guest)

    def _close(self, table: Table) -> None:
        self._release(table)
        self._wake()
        for member in table.members:
            member.send_done(table.name)
        for session in list(table.seated):
            self._unseat(table, session)
        del self.by_name[table.name]


def _refusal(table: Table, code: str, text: str) -> PeerError:
    return PeerError(code, f"Table {quote(table.name, 72)} {text}", table=table.name)
