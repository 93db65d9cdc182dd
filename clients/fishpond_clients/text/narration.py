"""Passing the narration of a match to the console, a move at a time, at a pace that can be followed."""

from collections import deque
from collections.abc import Callable
from textwrap import wrap
from time import monotonic
from typing import NamedTuple

from fishpond_bots.kit.games import stored_game
from fishpond_protocol.game.telling import describe_result, seat_names, sentences_for
from fishpond_protocol.game.typed_moves import menu
from fishpond_protocol.games.built_in import DEFAULT_GAME, built_in, is_built_in, title_of
from fishpond_protocol.games.go_fish.board import Board, empty_board
from fishpond_protocol.games.go_fish.events import Event
from fishpond_protocol.games.go_fish.narration import ask_text, narrate
from fishpond_protocol.games.go_fish.variants import read_game
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wording import counted, listed, plain

from . import help
from .console.interface import Console, Line, Seating, Tone
from .deal_check import fault_in_deal


class _Update(NamedTuple):
    """Words, the table after them, and how long they stay before the next, in paces."""

    lines: list[Line]
    table: Board | Seating | None = None
    pause: float = 0.0
    #: The result of a match.
    last: bool = False


class Narration:
    """Hears messages as fast as they come, and passes them to the console when `advance` finds them due."""

    def __init__(self, console: Console, pace: float, replay: Callable[[str], str]) -> None:
        """`pace` is seconds a move. `replay` says how to see a match again, given its id."""
        self.pace = pace if console.full else 0.0
        #: The latest match: its `start`, its events, and the table after them, however little has been told.
        self.start: Message = {}
        self.history: list[Event] = []
        self.board: Board | None = None
        #: In a game that is told in text there is no board, but the seat's text and any moves, as last shown.
        self.table_lines: list[str] = []
        #: When the clock of the seat to move runs out.
        self.deadline: float | None = None
        #: The `table` message, until a match starts, and whether it waits for more than our own guests.
        self.table: Message | None = None
        self.needs_people = False
        #: What has been told of the latest match.
        self.told: list[str] = []
        self._console = console
        self._replay = replay
        self._updates: deque[_Update] = deque()
        self._next_at = 0.0
        self._turn = -1

    @property
    def caught_up(self) -> bool:
        return not self._updates

    @property
    def in_text(self) -> bool:
        return "text" in self.start

    @property
    def game(self) -> str:
        return str((self.table or self.start).get("game", DEFAULT_GAME))

    def rules(self) -> list[str]:
        if is_built_in(self.game):
            return help.rules(built_in(self.game).title, built_in(self.game).rules)
        return help.rules(self.game, self.start.get("text", "Its rules come with the first match."))

    def advance(self) -> float | None:
        """Tell what is due. Returns the seconds until more is, or None if all is told."""
        while self._updates:
            if (wait := self._next_at - monotonic()) > 0:
                return wait
            self._next_at = monotonic() + self._show_next() * self.pace
        return None

    def catch_up(self) -> None:
        while self._updates:
            self._show_next()
        self._next_at = 0.0

    def remark(self, text: str, tone: Tone = "aside") -> None:
        self._updates.append(_Update([Line(text, tone)]))

    def wait(self, table: Message, expected: int) -> None:
        if table == self.table:
            return
        self.table, self.needs_people = table, expected < table["players"]
        names, players = tuple(table["names"]), table["players"]
        if self.needs_people and len(names) < players:
            text = (
                f"Seated at table {table['table']} ({table['game']}, {_clock(table)}): {', '.join(names)}. "
                f"Waiting for {players - len(names)} more."
            )
            seating = Seating(title_of(self.game), names, players)
            self._updates.append(_Update([Line(text)], seating))

    def presence(self, message: Message) -> None:
        name, seconds = plain(message["name"]), round((message["time_ms"] or 0) / 1000)
        kept = counted(seconds, "second") if seconds < 90 else counted(round(seconds / 60), "minute")
        away = f"{name} has lost the connection. Their seat is kept for up to {kept}."
        self.remark(f"{name} is back." if message["connected"] else away)

    def begin(self, start: Message) -> None:
        self.start, self.history, self.told, self._turn, self.table = start, [], [], -1, None
        self.board, self.table_lines = None if self.in_text else board_for(start), []
        you, names = start.get("seat"), _names_in(start)
        others = [name for seat, name in enumerate(names) if seat != you]
        if you is None:
            text = f"{listed(others)} play {start['game']}, in match {start['match']}."
        else:
            clock = f", with {_clock(start)}" if start.get("move_ms") else ""
            text = f"You play {start['game']} against {listed(others)}{clock}."
        seats = tuple(f"Seat {seat} is {'you' if seat == you else name}." for seat, name in enumerate(names))
        lines = [Line(text), *[Line(" ".join(seats))] * self.in_text]
        self._updates.append(_Update(lines, self.board or Seating(start["game"], seats, len(seats))))

    def tell(self, message: Message) -> None:
        """Take in a `turn` or an `events`, or the events of an `end`."""
        if message["match"] != self.start.get("match"):
            return
        if self.board:
            self._tell_at(self.board, message)
        else:
            self._tell_in_text(message)
        clock = self.start.get("move_ms")
        if message.get("time_ms") is not None:
            self.deadline = monotonic() + message["time_ms"] / 1000
        elif message.get("turn") != self._turn:
            self.deadline = monotonic() + clock / 1000 if clock and "turn" in message and self.board else None
        self._turn = message.get("turn", -1)

    def _tell_in_text(self, message: Message) -> None:
        self.history += message["events"]
        for sentence in sentences_for(message["events"]):
            self._updates.append(_Update(list(map(Line, sentence.splitlines())), pause=0.5))
        self.table_lines = message.get("text", "").expandtabs().strip("\n").splitlines()
        if "legal" in message:
            moves = "   ".join(move.replace(" ", "\0") for move in menu(message["legal"]))
            self.table_lines += (line.replace("\0", " ") for line in wrap(f"Your moves: {moves}", 78))
        if message["type"] != "events":
            self._updates.append(_Update([Line(line, "you") for line in self.table_lines]))

    def _tell_at(self, board: Board, message: Message) -> None:
        steps = narrate(board, message["events"], self._console.symbols)
        for step in steps:
            opening = not self.history and step.events[0]["type"] == "deal"
            lines = (_opening if opening else _lines)(
                list(zip(step.events, step.sentences, strict=True)), board
            )
            self.history += step.events
            board = step.board.as_in(message) if step is steps[-1] else step.board
            self._updates.append(_Update(lines, board, min(2.0, 0.5 + 0.5 * len(lines))))
        self.board = board.as_in(message)
        if message["events"] and not steps:
            self._updates.append(_Update([], self.board))

    def end(self, end: Message) -> None:
        if end["match"] != self.start.get("match"):
            return
        self.tell(end)
        board, aborted = self.board, end["reason"] == "aborted"
        names, scores, places, you = (
            _names_in(self.start),
            end["scores"],
            end["places"],
            self.start.get("seat"),
        )
        won = you is not None and places[you] == 1 and not aborted
        lines = [Line(describe_result(names, scores, places, end["reason"], you), "good" if won else "set")]
        if not aborted and (board or any(scores)):
            order = sorted(range(len(names)), key=lambda seat: places[seat])
            each = (f"{'you' if seat == you else names[seat]} {scores[seat]}" for seat in order)
            lines.append(Line(f"Scores: {', '.join(each)}."))
        # A server that was restarted has no deck to show, and did not store the match.
        if end["deck"]:
            fault = fault_in_deal(self.start, self.history, end)
            checked = Line("The deal matched its commitment.", "aside")
            lines.append(Line(f"WARNING: {fault}.", "bad") if fault else checked)
            lines.append(Line(self._replay(end["match"]), "aside"))
        self.board, self.deadline = (
            board and board._replace(mover=None, places=() if aborted else places),
            None,
        )
        self._updates.append(_Update(lines, self.board, last=True))

    def _show_next(self) -> float:
        update = self._updates.popleft()
        for line in update.lines:
            self._console.say(line)
            self.told.append(line.text)
        if update.table:
            self._console.show(update.table)
        if update.last:
            self._console.keep([line.text for line in update.lines])
        return update.pause


def board_for(start: Message) -> Board:
    """Before the deal, from a `start` or a `watching`. Raises UserError for a later version's rules."""
    return empty_board(read_game(stored_game(start["game"], None).name), _names_in(start), start.get("seat"))


def _names_in(start: Message) -> tuple[str, ...]:
    """A name must be one word, to be typed."""
    return seat_names(start["names"], start.get("seat"), "{}#{}")


def _opening(told: list[tuple[Event, str]], board: Board) -> list[Line]:
    """The deal in brief: told in full, six hands and their pairs would fill the screen."""
    lines = [Line(f"Everyone is dealt {counted(board.game.hand_size(len(board.names)), 'card')}.")]
    rest, won = told[len(board.names) :], dict[str, list[str]]()
    while rest and (event := rest[0][0])["type"] == "set":
        name = "you" if event["seat"] == board.you else board.names[event["seat"]]
        won.setdefault(name, []).append(ask_text(event["cards"][0][0]))
        del rest[0]
    if won:
        fate = "go to the next player" if board.game.blind else "are laid"
        each = "; ".join(f"{name} {listed(ranks)}" for name, ranks in won.items())
        lines.append(Line(f"Dealt {board.set_word}s {fate}: {each}.", "set"))
    return lines + _lines(rest, board)


def _lines(told: list[tuple[Event, str]], board: Board) -> list[Line]:
    """An ask and its draw share a line. Whatever else follows has its own."""
    lines: list[Line] = []
    you, before = board.you, ""
    for event, text in told:
        if event["type"] == "draw" and before == "ask":
            lines[-1] = Line(f"{lines[-1].text} {text}", "good" if _lucky(event, you) else lines[-1].tone)
        else:
            lines.append(Line(text, _tone(event, you)))
        if event["type"] == "forfeit" and len(board.forfeited) + 2 < len(board.names):
            lines.append(Line("The referee plays that seat at random from here on.", "aside"))
        before = event["type"]
    return lines


def _lucky(event: Event, you: int | None) -> bool:
    return event["type"] == "draw" and event["lucky"] and event["seat"] == you


def _tone(event: Event, you: int | None) -> Tone:
    if event["type"] == "set":
        return "good" if event["seat"] == you else "set"
    if event["type"] == "forfeit":
        return "bad"
    if event["type"] == "ask" and event["cards"] and you in (event["seat"], event["target"]):
        return "good" if event["seat"] == you else "bad"
    return "you" if event["seat"] == you else "plain"


def _clock(settings: Message) -> str:
    return f"{settings['move_ms'] / 1000:g} seconds a move" if settings.get("move_ms") else "no clock"
