"""Telling a match in words, a move at a time, at a pace that can be followed."""

from collections import deque
from collections.abc import Callable, Sequence
from time import monotonic
from typing import NamedTuple

from fishpond_protocol.events import Event
from fishpond_protocol.frames import Message
from fishpond_protocol.words import ask_text, describe, describe_result

from .board import Board, board_for, game_called
from .console import Console, Line, Seating, Tone
from .fairness import fault_in_deal

# A later server may tell of other things, which are skipped.
_KNOWN = ("deal", "ask", "draw", "set", "out", "forfeit")


class _Beat(NamedTuple):
    """Words, the table after them, and how long they are left to sink in, in paces."""

    lines: list[Line]
    table: Board | Seating | None = None
    pause: float = 0.0
    #: The result of a match.
    last: bool = False


class Story:
    """Hears messages as fast as they come, and passes them to the console when `advance` finds them due."""

    def __init__(self, console: Console, pace: float, replay: Callable[[str], str]) -> None:
        """`pace` is seconds a move. `replay` says how to see a match again, given its id."""
        self.pace = pace if console.full else 0.0
        #: The latest match: its `start`, its events, and the table after them, however little has been told.
        self.start: Message = {}
        self.history: list[Event] = []
        self.board: Board | None = None
        #: When the clock of the seat to move runs out.
        self.deadline: float | None = None
        #: The `table` message, until a match starts, and whether it waits for more than our own guests.
        self.table: Message | None = None
        self.needs_people = False
        #: What has been told of the latest match.
        self.told: list[str] = []
        self._console = console
        self._replay = replay
        self._beats: deque[_Beat] = deque()
        self._next_at = 0.0
        self._heard = 0
        self._turn = -1

    @property
    def caught_up(self) -> bool:
        return not self._beats

    def advance(self) -> float | None:
        """Tell what is due. Returns the seconds until more is, or None if all is told."""
        while self._beats:
            if (wait := self._next_at - monotonic()) > 0:
                return wait
            self._next_at = monotonic() + self._tell_beat() * self.pace
        return None

    def catch_up(self) -> None:
        while self._beats:
            self._tell_beat()
        self._next_at = 0.0

    def remark(self, text: str, tone: Tone = "aside") -> None:
        self._beats.append(_Beat([Line(text, tone)]))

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
            seating = Seating(game_called(table["game"]).name, names, players)
            self._beats.append(_Beat([Line(text)], seating))

    def begin(self, start: Message) -> None:
        """For a match that is being told already, skip the part of its history that comes again."""
        self._heard, self.table = 0, None
        if start["match"] == self.start.get("match"):
            return
        self.start, self.history, self.told, self._turn = start, [], [], -1
        self.board = board = board_for(start)
        others = [name for seat, name in enumerate(board.names) if seat != board.you]
        if board.you is None:
            text = f"{_listed(others)} play {board.game.name}, in match {start['match']}."
        else:
            clock = f", with {_clock(start)}" if start.get("move_ms") else ""
            text = f"You play {board.game.name} against {_listed(others)}{clock}."
        self._beats.append(_Beat([Line(text)], board))

    def tell(self, message: Message) -> None:
        """Take in a `turn` or an `events`, or the events of an `end`."""
        if self.board is None or message["match"] != self.start["match"]:
            return
        known = [event for event in message["events"] if event["type"] in _KNOWN]
        events = known[max(0, len(self.history) - self._heard) :]
        self._heard += len(known)
        board, moves = self.board, _by_move(events)
        for index, move in enumerate(moves):
            opening = not self.history and move[0]["type"] == "deal"
            lines = self._opening(move, board) if opening else self._words(move, board)
            board = board._replace(fresh=())
            for event in move:
                board = board.after(event)
            self.history += move
            last = index == len(moves) - 1
            board = board.as_in(message) if last else board._replace(mover=moves[index + 1][0]["seat"])
            self._beats.append(_Beat(lines, board, min(2.0, 0.5 + 0.5 * len(lines))))
        self.board = board.as_in(message)
        if message["events"] and not moves:
            self._beats.append(_Beat([], self.board))
        clock = self.start.get("move_ms")
        if message.get("time_ms") is not None:
            self.deadline = monotonic() + message["time_ms"] / 1000
        elif message.get("turn") != self._turn:
            self.deadline = monotonic() + clock / 1000 if clock and "turn" in message else None
        self._turn = message.get("turn", -1)

    def end(self, end: Message) -> None:
        if self.board is None or end["match"] != self.start["match"]:
            return
        self.tell(end)
        board, aborted = self.board, end["reason"] == "aborted"
        names, scores, places, you = board.names, end["scores"], end["places"], board.you
        won = you is not None and places[you] == 1 and not aborted
        lines = [Line(describe_result(names, scores, places, end["reason"], you), "good" if won else "set")]
        if not aborted:
            order = sorted(range(len(names)), key=lambda seat: places[seat])
            each = (f"{'you' if seat == you else names[seat]} {scores[seat]}" for seat in order)
            lines.append(Line(f"Scores: {', '.join(each)}."))
        # A server that was restarted has no deck to show, and did not store the match.
        if end["deck"]:
            fault = fault_in_deal(self.start, self.history, end)
            checked = Line("The deal matched its commitment.", "aside")
            lines.append(Line(f"WARNING: {fault}.", "bad") if fault else checked)
            lines.append(Line(self._replay(end["match"]), "aside"))
        self.board, self.deadline = board._replace(mover=None, places=() if aborted else places), None
        self._beats.append(_Beat(lines, self.board, last=True))

    def _tell_beat(self) -> float:
        beat = self._beats.popleft()
        for line in beat.lines:
            self._console.say(line)
            self.told.append(line.text)
        if beat.table:
            self._console.show(beat.table)
        if beat.last:
            self._console.keep([line.text for line in beat.lines])
        return beat.pause

    def _opening(self, events: Sequence[Event], board: Board) -> list[Line]:
        """The deal in brief: told in full, six hands and their pairs would fill the screen."""
        lines = [Line(f"Everyone is dealt {board.game.hand_size(len(board.names))} cards.")]
        rest, won = list(events[len(board.names) :]), dict[str, list[str]]()
        while rest and (event := rest[0])["type"] == "set":
            name = "you" if event["seat"] == board.you else board.names[event["seat"]]
            won.setdefault(name, []).append(ask_text(event["cards"][0][0]))
            del rest[0]
        if won:
            fate = "go to the next player" if board.game.blind else "are laid"
            each = "; ".join(f"{name} {_listed(ranks)}" for name, ranks in won.items())
            lines.append(Line(f"Dealt {board.set_word}s {fate}: {each}.", "set"))
        return lines + self._words(rest, board)

    def _words(self, move: Sequence[Event], board: Board) -> list[Line]:
        """An ask and its draw share a line. Whatever else follows has its own."""
        lines: list[Line] = []
        you, before = board.you, ""
        for event in move:
            text = describe(event, board.game.name, board.names, you, self._console.symbols) or ""
            if event["type"] == "draw" and before == "ask":
                lines[-1] = Line(f"{lines[-1].text} {text}", "good" if _lucky(event, you) else lines[-1].tone)
            else:
                forced = "Nobody else holds a card. " * (event["type"] == "draw")
                lines.append(Line(forced + text, _tone(event, you)))
            if event["type"] == "forfeit" and len(board.forfeited) + 2 < len(board.names):
                lines.append(Line("The referee plays that seat at random from here on.", "aside"))
            before = event["type"]
        return lines


def _by_move(events: Sequence[Event]) -> list[list[Event]]:
    moves: list[list[Event]] = []
    for event in events:
        if not moves or event["type"] == "ask":
            moves.append([])
        moves[-1].append(event)
    return moves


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


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
