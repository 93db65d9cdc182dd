"""Answering each message that an admitted client may send, other than a move that is due."""

from collections.abc import Callable
from itertools import islice

from fishpond_protocol.errors import PeerError, quote
from fishpond_protocol.frames import Message

from .clerk import Clerk
from .lobby import Lobby
from .session import Session, Wish
from .store import Store

# The most entries in each list of a `listing` or a `ladder`.
LISTED = 200
_LADDER_FRESH = 1.0


class Desk:
    """Each method is named for a message, and raises PeerError to refuse it."""

    def __init__(self, lobby: Lobby, clerk: Clerk | None) -> None:
        self._lobby = lobby
        self._clerk = clerk
        self._ladders: dict[tuple[str, int], tuple[float, Message]] = {}
        self._asking: dict[tuple[str, int], list[Session]] = {}

    def answer(self, session: Session, message: Message, now: float) -> None:
        method: Callable[[Session, Message, float], None] = getattr(self, f"_{message['type']}")
        method(session, message, now)

    def _ping(self, session: Session, message: Message, now: float) -> None:
        session.send({"type": "pong"})

    def _queue(self, session: Session, message: Message, now: float) -> None:
        lobby = self._lobby
        if not session.proven and (session.address is not None or session.token_digest):
            text = "To play rated matches here, a name needs its `token` in `hello`. The first one claims it."
            raise PeerError("needs_token", text)
        game, players = lobby.matchmaker.ladder_for(session, *self._ladder_of(message))
        concurrency = min(message["concurrency"] or 1, lobby.limits.concurrency)
        # On a private server, whoever started the bot decides how much it plays.
        matches = None if lobby.settings.private else message["matches"]
        invitable = bool(message["invitable"]) or session.house
        session.queue(Wish(game, players, concurrency, matches, invitable), bool(message["same_count"]))
        if not invitable:
            for table in [table for table in session.tables.values() if session in table.guests]:
                lobby.tables.leave(session, table)
        lobby.changed(session)
        if not message["same_count"]:
            lobby.tell_pause(session)

    def _join(self, session: Session, message: Message, now: float) -> None:
        self._lobby.tables.join(session, message)
        self._lobby.tell_pause(session)

    def _move(self, session: Session, message: Message, now: float) -> None:
        match = session.matches.get(message["match"])
        if match is None or match.position.reason:
            why = f"you have no running match {quote(message['match'])}"
        elif match.position.forfeited(match.sessions.index(session)):
            why = "you have forfeited this match"
        elif match.mover is session:
            why = f"turn {match.turn} is open, not turn {message['turn']}"
        else:
            why = "it is not your turn"
        text = (
            f"The move is ignored: {why}. Copy `match` and `turn` from a `turn` message, and answer it once."
        )
        raise PeerError("stale_move", text, match=message["match"][:64])

    def _resign(self, session: Session, message: Message, now: float) -> None:
        match = session.matches.get(message["match"])
        if match is None or not match.forfeit(session, "resign"):
            text = f"You can't resign match {quote(message['match'])}: it is over for you, or not yours."
            raise PeerError("stale_move", text, match=message["match"][:64])

    def _leave(self, session: Session, message: Message, now: float) -> None:
        table = session.tables.get(message["table"])
        if table is None:
            raise PeerError(
                "not_found", f"You are not at table {quote(message['table'])}.", table=message["table"]
            )
        if table.match is not None:
            table.match.forfeit(session, "resign")
        self._lobby.tables.leave(session, table)

    def _bye(self, session: Session, message: Message, now: float) -> None:
        self._lobby.expel(session, "resign")

    def _list(self, session: Session, message: Message, now: float) -> None:
        lobby = self._lobby
        queued = (
            {"name": bot.name, "version": bot.version, "house": bot.house, "invitable": bot.wish.invitable}
            for copies in lobby.by_name.values()
            for bot in islice((copy for copy in copies if copy.wish and copy.connection), 1)
            if bot.wish
        )
        running = [
            {
                "match": match.id,
                "game": match.position.game.name,
                "names": match.names,
                "turn": match.turn,
                "table": match.table_name,
            }
            for match in islice(lobby.running.values(), LISTED)
        ]
        tables = [table.about() for table in islice(lobby.tables.by_name.values(), LISTED)]
        session.send(
            {"type": "listing", "tables": tables, "bots": list(islice(queued, LISTED)), "running": running}
        )

    def _watch(self, session: Session, message: Message, now: float) -> None:
        lobby, name = self._lobby, message["name"]
        if (message["match"] is None) == (name is None):
            raise PeerError("bad_message", "`watch` needs either `match` or `name`.")
        if name is None:
            match = lobby.running.get(message["match"])
            if match is None or session in match.sessions:
                why = "you have a seat in it" if match else "it is not running"
                text = f"You can't watch match {quote(message['match'])}: {why}."
                raise PeerError("not_found", text, match=None if match else message["match"][:64])
        elif name.lower() not in lobby.by_name:
            raise PeerError("not_found", f"Nobody called {quote(name)} is connected.")
        else:
            theirs = (
                match for player in lobby.by_name[name.lower()] for match in reversed(player.matches.values())
            )
            match = next((m for m in theirs if not m.position.reason and session not in m.sessions), None)
        if match is None:
            lobby.gallery.await_match_of(session, name.lower())
        else:
            lobby.gallery.watch(session, match)

    def _unwatch(self, session: Session, message: Message, now: float) -> None:
        self._lobby.gallery.unwatch(session)

    def _standings(self, session: Session, message: Message, now: float) -> None:
        key = self._ladder_of(message)
        if self._clerk is None:
            raise PeerError("not_found", "This server keeps no standings.")
        if key in self._ladders and now < self._ladders[key][0] + _LADDER_FRESH:
            session.send(self._ladders[key][1])
            return

        def answered(ladder: Message | Exception) -> None:
            if isinstance(ladder, Exception):
                ladder = PeerError("paused", "The server can't read its store just now.").message()
            else:
                self._ladders[key] = now, ladder
            for asker in self._asking.pop(key):
                asker.send(ladder)

        if key not in self._asking:
            self._clerk.submit(lambda store: _read_ladder(store, *key), answered)
        self._asking.setdefault(key, []).append(session)

    def _ladder_of(self, message: Message) -> tuple[str, int]:
        settings = self._lobby.settings
        return message["game"] or settings.game, message["players"] or settings.players


def _read_ladder(store: Store, game: str, players: int) -> Message:
    # Imported here because a server that is never asked needs no numpy.
    from .standings import ladders

    message: Message = {"type": "ladder", "game": game, "players": players, "matches": 0, "rows": []}
    for ladder in ladders(store, game, players):
        found = ladder.as_json()
        message["matches"] = found["matches"]
        message["rows"] = [
            {key: row[key] for key in ("name", "version", "latest", "matches")}
            | {key: round(row[key]) for key in ("rating", "low", "high")}
            for row in found["standings"][:LISTED]
        ]
    return message
