"""Answering each message that an admitted client may send, other than a move that is due."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from fishpond_protocol.errors import PeerError
from fishpond_protocol.game.record import MAX_PLAYERS
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wire.messages import LISTED
from fishpond_protocol.wording import quote

from .games import table_size
from .lobby import Lobby
from .match import Match
from .queue_entry import QueueRequest
from .session import Session
from .settings import ReadLadder
from .status import summary_of

_LADDER_FRESH = 1.0


class Handlers:
    """Each method is named for a message, and raises PeerError to refuse it."""

    def __init__(self, lobby: Lobby, read_ladder: ReadLadder | None) -> None:
        self._lobby = lobby
        self._read_ladder = read_ladder
        self._ladders: dict[tuple[str, int], tuple[float, Message]] = {}
        self._asking: dict[tuple[str, int], list[Callable[[Message], None]]] = {}

    def answer(self, session: Session, message: Message, now: float) -> None:
        method: Callable[[Session, Message, float], None] = getattr(self, f"_{message['type']}")
        method(session, message, now)

    def _ping(self, session: Session, message: Message, now: float) -> None:
        session.send({"type": "pong"})

    def _queue(self, session: Session, message: Message, now: float) -> None:
        lobby, identity = self._lobby, session.identity
        if not identity.sent_token and (session.address is not None or identity.token_digest):
            text = "To play rated matches here, a name needs its `token` in `hello`. The first one claims it."
            raise PeerError("needs_token", text)
        # On a private server, whoever started the bot decides what it plays, and how much.
        game, players = lobby.games.own, lobby.settings.players
        if not lobby.settings.private:
            game, players = self._ladder_of(message)
            if message["matches"] != 0 and game.name not in lobby.games.rated:
                text = f"This server does not rate {game.name}. Any table may have those rules: send `join`."
                raise PeerError("bad_message", text)
        concurrency = min(message["concurrency"] or 1, lobby.limits.concurrency)
        matches = None if lobby.settings.private else message["matches"]
        invitable = bool(message["invitable"]) or identity.house
        request = QueueRequest(game, players, concurrency, matches, invitable)
        lobby.queue(session, request, bool(message["same_count"]))
        if not message["same_count"]:
            lobby.explain_pause(session)

    def _join(self, session: Session, message: Message, now: float) -> None:
        if self._lobby.settings.isolated:
            # An invitation tells who is here, and a table's name can carry a deck from one bot to another.
            text = f"There are no tables here, because {self._why_isolated()}. Send `queue`."
            raise PeerError("bad_table", text, table=message["table"])
        self._lobby.tables.join(session, message, now)
        self._lobby.explain_pause(session)

    def _move(self, session: Session, message: Message, now: float) -> None:
        session.pace.answer_late(now)
        match = self._lobby.matches.of(session).get(message["match"])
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
        session.pace.answer_late(now)
        session.failed_at = now if message["why"] == "disconnect" else None
        match = self._lobby.matches.of(session).get(message["match"])
        if match is None or not match.forfeit(session, message["why"] or "resign"):
            text = f"You can't resign match {quote(message['match'])}: it is over for you, or not yours."
            raise PeerError("stale_move", text, match=message["match"][:64])

    def _leave(self, session: Session, message: Message, now: float) -> None:
        table = self._lobby.tables.of(session).get(message["table"])
        if table is None:
            raise PeerError(
                "not_found", f"You are not at table {quote(message['table'])}.", table=message["table"]
            )
        if table.match is not None:
            table.match.forfeit(session, "resign")
        self._lobby.tables.leave(session, table)

    def _bye(self, session: Session, message: Message, now: float) -> None:
        self._lobby.expel(session, "disconnect" if session.has_failed else "resign")

    def _list(self, session: Session, message: Message, now: float) -> None:
        lobby = self._lobby
        everyone: Iterable[Iterable[Session]] = lobby.sessions.by_name.values()
        matches: Iterable[Match] = lobby.matches.running.values()
        if lobby.settings.isolated:
            everyone = [[session]]
            matches = (match for match in lobby.matches.of(session).values() if not match.position.reason)
        queued = (
            {key: getattr(bot.identity, key) for key in ("name", "version", "house")}
            | {"invitable": bot.queue.request.invitable}
            for copies in everyone
            for bot in islice((copy for copy in copies if copy.queue.request and copy.peer), 1)
            if bot.queue.request
        )
        running = [_listed(match, session) for match in islice(matches, LISTED)]
        tables = [table.about() for table in islice(lobby.tables.by_name.values(), LISTED)]
        listing = {"type": "listing", "tables": tables, "bots": list(islice(queued, LISTED))}
        if message["names"] and not lobby.settings.isolated:
            listing["idle"] = [name for name in message["names"][:MAX_PLAYERS] if self._is_idle(name)]
        session.send(listing | {"running": running})

    def _is_idle(self, name: str) -> bool:
        return not all(map(self._lobby.tables.of, self._lobby.sessions.connected(name)))

    def _watch(self, session: Session, message: Message, now: float) -> None:
        lobby, name = self._lobby, message["name"]
        if lobby.settings.isolated:
            raise PeerError("not_found", f"No match can be watched here, because {self._why_isolated()}.")
        if (message["match"] is None) == (name is None):
            raise PeerError("bad_message", "`watch` needs either `match` or `name`.")
        if name is None:
            match = lobby.matches.running.get(message["match"])
            if match is None or session in match.sessions:
                why = "you have a seat in it" if match else "it is not running"
                text = f"You can't watch match {quote(message['match'])}: {why}."
                raise PeerError("not_found", text, match=None if match else message["match"][:64])
        elif name.lower() not in lobby.sessions.by_name:
            raise PeerError("not_found", f"Nobody called {quote(name)} is connected.")
        else:
            players = lobby.sessions.named(name)
            theirs = (match for player in players for match in reversed(lobby.matches.of(player).values()))
            match = next((m for m in theirs if not m.position.reason and session not in m.sessions), None)
        if match is None:
            lobby.matches.spectators.await_match_of(session, name.lower())
        else:
            lobby.matches.spectators.watch(session, match)

    def _unwatch(self, session: Session, message: Message, now: float) -> None:
        self._lobby.matches.spectators.unwatch(session)

    def _standings(self, session: Session, message: Message, now: float) -> None:
        game, players = self._ladder_of(message)
        key = game.name, players
        if self._read_ladder is None:
            raise PeerError("not_found", "This server keeps no standings.")
        if key in self._ladders and now < self._ladders[key][0] + _LADDER_FRESH:
            session.send(self._shown_to(session, self._ladders[key][1]))
            return

        def answered(ladder: Message | Exception) -> None:
            if isinstance(ladder, Exception):
                ladder = PeerError("paused", "The server can't read its store just now.").message()
            else:
                # House rules make too many ladders to keep them all.
                fresh = {key: kept for key, kept in self._ladders.items() if now < kept[0] + _LADDER_FRESH}
                self._ladders = fresh | {key: (now, ladder)}
            for reply in self._asking.pop(key):
                reply(ladder)

        if key not in self._asking:
            self._read_ladder(*key, answered)
        assert session.peer
        send = session.peer.defer_reply()
        self._asking.setdefault(key, []).append(lambda ladder: send(self._shown_to(session, ladder)))

    def _shown_to(self, session: Session, ladder: Message) -> Message:
        """On an anonymous server, every array of a `ladder` keeps only the asker's own rows."""
        if not self._lobby.settings.anonymous:
            return ladder
        return ladder | {
            key: [row for row in rows if row["name"].lower() == session.identity.key]
            for key, rows in ladder.items()
            if isinstance(rows, list | tuple)
        }

    def _why_isolated(self) -> str:
        return (
            "the bots are anonymous" if self._lobby.settings.anonymous else "decks are dealt more than once"
        )

    def _ladder_of(self, message: Message) -> tuple[Ruleset[Any], int]:
        game = self._lobby.games.find(message)
        return game, table_size(game, message, self._lobby.settings.players)


def _listed(match: Match, viewer: Session) -> Message:
    summary = summary_of(match)
    if match.referee.anonymous:
        summary = summary._replace(names=match.referee.names_for(match.sessions.index(viewer)))
    return {key: getattr(summary, key) for key in ("match", "game", "names", "turn", "table")}
