"""Shark's advice to a person, in the terminal or in a browser."""

from collections.abc import Sequence

from fishpond_protocol.game.record import Move
from fishpond_protocol.games.go_fish.board import Board
from fishpond_protocol.games.go_fish.events import Event
from fishpond_protocol.games.go_fish.narration import spoken

from ..kit.turn import Seat, Turn
from .house.shark.bot import advise


def hint(
    board: Board, history: Sequence[Event], legal: Sequence[Move], symbols: bool = True
) -> tuple[Move, str]:
    """For the seat whose view `board` is, on its turn: the move, and the words that give it and say why."""
    reasons = []

    def ask_shark(turn: Turn) -> Move:
        move, reason = advise(turn)
        reasons.append(reason)
        return move

    start = {"match": "", "game": board.game.name, "seat": board.you, "names": board.names}
    table = {key: getattr(board, key) for key in ("hands", "counts", "sets", "scores", "pond")}
    turn = {"turn": sum(event["type"] == "ask" for event in history), "events": history, "legal": legal}
    move = Seat(ask_shark, start).choose(table | turn)
    return move, f"Hint: {spoken(move, board, symbols)}{'' if board.game.blind else '.'} {reasons[0]}"
