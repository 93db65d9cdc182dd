"""Feeding a bot what one seat of a stored match was sent."""

from typing import NamedTuple, Protocol

import trio

from fishpond_bots.kit.games import game_of
from fishpond_protocol.game.record import Move, Record
from fishpond_protocol.game.referee import messages_for
from fishpond_server.projects import Program
from fishpond_server.system.errors import describe_exit

from .faults import Fault
from .handshake import START_WAIT, Handshake
from .match_runner import answer_to, deadline_in, queued
from .trace import Trace


class Choice(NamedTuple):
    turn: int
    # None where the seat forfeited instead, or the match was stopped; and now, where the bot resigns.
    then: Move | None
    now: Move | None
    legal: bool
    seconds: float


class Listener(Protocol):
    def asked(self, turn: int | None) -> None:
        """The bot is about to be sent this turn, or with None the `end`."""

    def chose(self, choice: Choice) -> None: ...


async def rerun(
    program: Program,
    record: Record,
    seat: int,
    *,
    move_ms: int,
    trace: Trace | None,
    listener: Listener,
) -> None:
    """Whatever the built bot chooses, the match goes on as it went. Raises Fault."""
    forfeited_at = next((forfeit["turn"] for forfeit in record.forfeits if forfeit["seat"] == seat), None)
    handshake = Handshake(record.names[seat], START_WAIT, trace=trace, echo=True)
    async with handshake.started(program) as dialogue:
        await dialogue.send(queued(dialogue, (record.game, len(record.names))))
        for turn, message in messages_for(game_of(record), record, seat):
            if message["type"] != "start":
                listener.asked(turn if message["type"] == "turn" else None)
            await dialogue.send(message)
            if message["type"] == "turn":
                asked_at = trio.current_time()
                answer = await answer_to(dialogue, {record.match: message}, deadline_in(move_ms), move_ms)
                then = record.moves[turn] if turn < len(record.moves) and turn != forfeited_at else None
                now = answer.get("move")
                if now and record.digest:
                    now = next((move for move in message["legal"] if move[0] == now[0]), now)
                legal = now is None or now in message["legal"]
                listener.chose(Choice(turn, then, now, legal, trio.current_time() - asked_at))
        if status := await dialogue.finish(1):
            cause = "It crashed on the `end` or the `done`: its stderr should say where."
            raise Fault(f"nothing; the bot {describe_exit(status)}", cause, "Messages")
