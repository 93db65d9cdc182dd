"""A seat's match in words, for any game. A Turn loads this when it is first asked for any."""

from collections.abc import Sequence

from fishpond_protocol.game.record import Move
from fishpond_protocol.game.telling import seat_names, sentences_for
from fishpond_protocol.game.typed_moves import menu, parse_listed
from fishpond_protocol.games.go_fish import move_parser
from fishpond_protocol.games.go_fish.board import empty_board
from fishpond_protocol.games.go_fish.events import Event
from fishpond_protocol.games.go_fish.narration import describe_board, narrate
from fishpond_protocol.games.go_fish.ruleset import go_fish
from fishpond_protocol.wire.codecs import Message


class ListedWords:
    """Of a game that says all of it itself."""

    def __init__(self, start: Message) -> None:
        self.rules: str = start["text"]

    def story(self, history: Sequence[Event]) -> list[str]:
        return sentences_for(history)

    def table(self, turn: Message) -> str:
        return str(turn["text"])

    def moves(self, turn: Message) -> list[str]:
        return menu(turn["legal"])

    def parse(self, text: str, turn: Message) -> Move:
        return parse_listed(text, turn["legal"])


class GoFishWords:
    def __init__(self, start: Message) -> None:
        game, you = go_fish(start["game"]), start["seat"]
        self.rules = game.rules
        self._board = empty_board(game.variant, seat_names(start["names"], you, "{}#{}"), you)

    def story(self, history: Sequence[Event]) -> list[str]:
        return [" ".join(step.sentences) for step in narrate(self._board, history, symbols=False)]

    def table(self, turn: Message) -> str:
        return "\n".join(describe_board(self._board.as_in(turn), symbols=False))

    def moves(self, turn: Message) -> list[str]:
        return [move_parser.example(self._board.as_in(turn), [move]) for move in turn["legal"]]

    def parse(self, text: str, turn: Message) -> Move:
        return move_parser.parse_move(text, self._board.as_in(turn), turn["legal"], symbols=False)
