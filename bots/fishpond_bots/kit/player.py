"""Playing a Python bot on a server."""

import os
import random
import sys
from time import perf_counter
from typing import NoReturn

from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import USAGE, Move
from fishpond_protocol.wire.client import Lost, Refused
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wire.frames import PORT

from .address import Address, parse_address
from .client import Client
from .concurrency import ConcurrencyEstimate
from .turn import Bot, Seat, Turn

# Moves are sent together, but none waits for others longer than this many seconds.
_HOLD = 0.002
# The last player that `run` made, for the process that started the bot's file.
_player: "_Player | None" = None


def run(
    bot: Bot,
    *,
    server: str | None = None,
    name: str | None = None,
    version: str | None = None,
    ca: str | None = None,
    game: str | None = None,
    players: int | None = None,
    table: str | None = None,
    matches: int | None = None,
) -> None:
    """Play `bot` on the ladder of `server` ("HOST:PORT" or "tls://HOST:PORT"), or at a named `table`.

    The server and name default to FISHPOND_HOST, FISHPOND_PORT and FISHPOND_NAME. It returns after
    `matches` matches, and outlasts lost connections. If the bot fails or the server refuses it, this
    prints why and raises SystemExit.
    """
    global _player
    env = os.environ
    script = os.path.splitext(os.path.basename(sys.argv[0]))[0]
    name = name or env.get("FISHPOND_NAME") or script
    settings = {"game": game, "players": players, "matches": matches, "table": table}
    request = {key: value for key, value in settings.items() if value is not None}
    host = env.get("FISHPOND_HOST", "127.0.0.1")
    try:
        address = parse_address(server or f"[{host}]:{env.get('FISHPOND_PORT', PORT)}", ca)
        client = Client(address, name, token=_token(address, name), version=version, notify=_say).start()
        try:
            _player = _Player(bot, client, {"type": "join" if table else "queue", **request})
            _player.play()
        except Lost:
            # Only a server that started this bot is given up on, and it has nothing more to play.
            pass
        finally:
            client.close()
    except UserError as error:
        _say(str(error))
        raise SystemExit(2) from None


def has_played() -> bool:
    return _player is not None


def is_stalled() -> bool:
    """Whether the bot has been busy with what it last read for over half the clock."""
    return _player is not None and _player.is_stalled()


def _token(address: Address, name: str) -> str:
    if token := os.environ.get("FISHPOND_TOKEN"):
        return token
    from .tokens import token_for

    return token_for(address, name)


def _said_of(turn: Turn) -> Message:
    from fishpond_protocol.game.notes import shortened

    usage = {key: max(0, int(count)) for key, count in turn.usage.items() if key in USAGE}
    return {"note": None if turn.note is None else shortened(str(turn.note)), "usage": usage or None}


def _say(text: str) -> None:
    print(f"fishpond: {text}", file=sys.stderr, flush=True)


class _Player:
    def __init__(self, bot: Bot, client: Client, request: Message) -> None:
        self._bot = bot
        self._client = client
        self._request = request
        self._seats: dict[str, Seat] = {}
        self._estimate = ConcurrencyEstimate()
        self._concurrency = 1
        self._unsent: list[Message] = []
        # Matches taken over from a process that died. One may kill this process too, and the server can only
        # tell which if no move is held back.
        self._inherited: set[str] = set()
        self._finished_any = False
        self._accepted = self._done = False
        self._busy_since: float | None = None

    def play(self) -> None:
        self._client.send(self._request)
        while not self._done:
            self._answer(self._client.receive())
            self._busy_since = None

    def is_stalled(self) -> bool:
        patience = min(self._estimate.clock, 5) / 2
        return self._busy_since is not None and perf_counter() - self._busy_since > patience

    def _answer(self, messages: list[Message]) -> None:
        moves, slowest = self._unsent, 0.0
        self._busy_since = read_at = sent_at = last = perf_counter()
        for message in messages:
            if message.get("type") != "turn":
                self._receive(message)
            elif seat := self._seats.get(message["match"]):
                time_ms = message.get("time_ms")
                if time_ms and last - read_at >= 0.001:
                    time_ms = max(0, time_ms - int((last - read_at) * 1000))
                try:
                    move = seat.choose(message, time_ms)
                except (Exception, SystemExit) as error:
                    self._fail(seat.turn, f"at turn {message['turn']}", error)
                if type(move) is not tuple or move not in message["legal"] or type(move[0]) is not int:
                    move = self._for_wire(move, seat)
                moves.append(
                    {"type": "move", "match": message["match"], "turn": message["turn"], "move": move}
                )
                if seat.turn.note is not None or seat.turn._usage:
                    moves[-1] |= _said_of(seat.turn)
            now = perf_counter()
            if now - last > slowest:
                slowest = now - last
            last = now
            if now - sent_at > _HOLD or self._inherited:
                self._send(now - sent_at, slowest)
                sent_at = now
        self._send(last - sent_at, slowest)

    def _send(self, seconds: float, slowest: float) -> None:
        self._estimate.add_timings(seconds, len(self._unsent), slowest)
        if seconds > _HOLD:
            self._adjust_concurrency()
        self._client.send(*self._unsent)
        self._unsent.clear()

    def _adjust_concurrency(self) -> None:
        if self._request["type"] == "queue" and self._estimate.concurrency != self._concurrency:
            self._concurrency = self._estimate.concurrency
            self._client.send({**self._request, "concurrency": self._concurrency, "same_count": True})

    def _receive(self, message: Message) -> None:
        kind = message.get("type")
        if kind == "start":
            if self._seats and not self._finished_any:
                self._inherited.update(self._seats, [message["match"]])
            if message.get("move_ms"):
                self._estimate.clock = min(self._estimate.clock, message["move_ms"] / 1000)
            # Most authors roll these dice, and not the turn's. Seeded, they too can be rolled again.
            for dice in filter(None, (random, sys.modules.get("numpy.random"))):
                dice.seed((message.get("seed") or 0) + 2**31)
            try:
                self._seats[message["match"]] = Seat(self._bot, message)
            except Exception as error:
                self._fail(Turn(message), "at the start", error)
        elif kind == "events" and message["match"] in self._seats:
            self._seats[message["match"]].receive(message)
        elif kind == "end" and (seat := self._seats.pop(message["match"], None)):
            try:
                seat.end(message)
            except Exception as error:
                self._fail(seat.turn, "at the end", error)
            self._finished_any = True
            self._inherited.discard(message["match"])
            self._estimate.finished_match()
            self._adjust_concurrency()
        elif kind in ("queued", "table"):
            self._accepted = True
        elif kind == "done":
            self._done = True
        elif kind == "error" and message.get("code") not in ("stale_move", "illegal_move"):
            if not self._accepted and message.get("code") != "paused":
                raise Refused(message)
            _say(str(Refused(message)))

    def _for_wire(self, move: object, seat: Seat) -> Move:
        """Forgive a list, or a numpy integer, where a tuple with an int is due."""
        turn, legal = seat.turn, seat.turn.legal
        if isinstance(move, list | tuple) and tuple(move) in legal:
            return legal[legal.index(tuple(move))]
        _say(f"in match {turn.match}, `choose` returned {move!r:.80}, which is not in turn.legal: {legal}")
        # The server refuses it, and asks again as it would any bot.
        match move:
            case (int(number), str(what)) if number in range(2**31) and what.isascii():
                return int(number), what[:20]
        # In other games a move is judged by its number alone.
        return -1 if "text" in turn._start else legal[0][0], f"{move!a:.20}"

    def _fail(self, turn: Turn, when: str, error: BaseException) -> NoReturn:
        self._client.send(*self._unsent)
        self._client.session.fail(turn.match)
        if isinstance(error, SystemExit):
            raise error
        _say(f"your bot failed in match {turn.match} ({turn.game}, seat {turn.seat}) {when}:")
        print_own_traceback(error)
        raise SystemExit(1)


def print_own_traceback(error: BaseException) -> None:
    """Print a traceback from the author's first frame on, without the kit's frames that led there."""
    import traceback

    frames = error.__traceback__
    while frames and is_kit_file(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    sys.stdout.flush()
    traceback.print_exception(type(error), error, frames)


def is_kit_file(path: str) -> bool:
    """Whether a file is one of those that start a bot and call it."""
    return os.path.dirname(path) in (here := os.path.dirname(__file__), os.path.dirname(here))
