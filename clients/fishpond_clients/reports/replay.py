"""A stored match in words, and what a bot now makes of it."""

import sys
from collections import deque
from collections.abc import Iterator

from fishpond_bots.kit.games import game_of
from fishpond_protocol.game.authored import AuthoredGame
from fishpond_protocol.game.notes import Note, notes_in
from fishpond_protocol.game.record import Move, Record
from fishpond_protocol.game.telling import describe_forfeits, describe_result, frames_of, seat_names
from fishpond_protocol.games.go_fish.narration import ask_text, cards_text, narrate_position
from fishpond_protocol.games.go_fish.replay import replay
from fishpond_protocol.games.go_fish.view import sees
from fishpond_protocol.wording import plain

from ..check.rerun import Choice

_MARGIN = " " * 6


def replay_lines(record: Record, seat: int | None) -> Iterator[str]:
    """Its lines. With no `seat`, every card shows."""
    yield from _heading(record, seat)
    yield from match_lines(record, seat)


def match_lines(record: Record, seat: int | None) -> Iterator[str]:
    for _, line in _moves(record, seat):
        yield line
    yield from _ending(record, seat)


class Comparison:
    """Prints one seat's moves as a bot is taken through it, marking each move that it now makes otherwise."""

    def __init__(self, record: Record, seat: int, name: str, version: str | None) -> None:
        self.illegal = 0
        self._record = record
        self._seat = seat
        self._bot = plain(f"{name} ({version})" if version else name)
        self._name = name
        self._unprinted = deque(_moves(record, seat))
        self._doing = "as it started"
        self._turns = 0
        self._changed: list[int] = []
        print(*_heading(record, seat), sep="\n", flush=True)

    def asked(self, turn: int | None) -> None:
        self._doing = (
            "at the end"
            if turn is None
            else f"at move {turn + 1}" + f" (its `turn` {turn})" * (not self._record.digest)
        )
        while self._unprinted and (turn is None or self._unprinted[0][0] < turn):
            print(self._unprinted.popleft()[1])
        if turn is None:
            print(*_ending(self._record, self._seat), sep="\n")
        sys.stdout.flush()

    def chose(self, choice: Choice) -> None:
        self._turns += 1
        self.illegal += not choice.legal
        mark = f"{'>>':>4}  Move {choice.turn + 1}: {self._name}"
        if choice.now != choice.then:
            self._changed.append(choice.turn + 1)
            now = self._said(choice.now, "s") if choice.now else "resigns"
            stored = self._record.names[self._seat]
            did = self._said(choice.then, "ed") if choice.then else "made no move"
            then = f"Then, {'it' if stored == self._name else stored} {did}."
            print(plain(f"{mark} now {now}{'' if choice.legal else ', which is illegal'}. {then}"))
        clock = self._record.move_ms
        if clock and choice.seconds * 1000 > clock:
            print(f"{mark} took {choice.seconds * 1000:,.0f} ms, and the clock was {clock:,} ms.")

    def failed(self) -> None:
        print(f"\n{self._bot} failed {self._doing}:")

    def conclude(self) -> None:
        changed = self._changed
        if not changed:
            print(f"\n{self._bot} chooses the same at all {self._turns} moves.")
            return
        print(f"\n{self._bot} now chooses differently at {len(changed)} of {self._turns} moves: ", end="")
        print(f"{', '.join(map(str, changed))}.")
        if self.illegal:
            print(f"Illegal moves among them: {self.illegal}.")
        print("After each, the match went on as it was stored.")

    def _said(self, move: Move, ending: str) -> str:
        return f"play{ending} {move[1][:200]!r}" if self._record.digest else f"ask{ending} {self._ask(move)}"

    def _ask(self, move: Move) -> str:
        target, what = move
        names = seat_names(self._record.names)
        if 0 <= target < len(names) and 1 <= len(what) <= 2 and what[1:] in ("", "C", "D", "H", "S"):
            return f"{names[target]} for {ask_text(what, _symbols())}"
        return f"seat {target} for {what[:20]!r}"


def _symbols() -> bool:
    return "utf" in (sys.stdout.encoding or "").lower()


def _heading(record: Record, seat: int | None) -> Iterator[str]:
    yield plain(
        f"Match {record.match}: {record.game}, {'rated' if record.rated else 'unrated'}, {record.ended}"
    )
    for at, (name, version) in enumerate(zip(record.names, record.versions, strict=True)):
        yield plain(f"  seat {at}: {name}" + f" ({version})" * bool(version) + ", called you" * (at == seat))
    yield "\nmove"


def _moves(record: Record, seat: int | None) -> Iterator[tuple[int, str]]:
    """Each line, with the turn whose move led to it; -1 for the deal. People count moves from 1."""
    game = game_of(record)
    notes = notes_in(game, record, seat)
    for turn, line in (
        _moves_in_text(game, record, seat) if isinstance(game, AuthoredGame) else _asks(record, seat)
    ):
        yield turn, line
        # A move's own line is the one with its number.
        if line[:4].strip() and turn in notes:
            yield from ((turn, said) for said in note_lines(notes.pop(turn), _MARGIN))


def note_lines(note: Note, margin: str) -> list[str]:
    """Each is marked, so that no note can pass for a move."""
    lines = [f"Its note, after {note.ms:,} ms:", *note.text.expandtabs().splitlines()]
    return [plain(f"{margin}# {line}").rstrip() for line in lines]


def _moves_in_text(game: AuthoredGame, record: Record, seat: int | None) -> Iterator[tuple[int, str]]:
    frames = list(frames_of(game, record))
    for turn, (frame, following) in enumerate(zip(frames, [*frames[1:], None], strict=True), -1):
        words = "\n".join(frame.all_words() if seat is None else frame.words_for(seat)).splitlines()
        for at, line in enumerate(words):
            yield turn, plain(f"{turn + 1:>4}  {line}" if turn >= 0 and not at else _MARGIN + line)
        # Before a move, what the mover had to go on.
        viewer = following.moved[0] if following and following.moved else seat or 0
        if seat in (None, viewer):
            lines = frame.texts[viewer].expandtabs().strip("\n").splitlines()
            yield from (
                (turn, plain(f"{_MARGIN}seat {viewer} | {line}" if seat is None else f"{_MARGIN}| {line}"))
                for line in lines
            )


def _asks(record: Record, seat: int | None) -> Iterator[tuple[int, str]]:
    names, symbols, position = seat_names(record.names), _symbols(), replay(record)
    steps = narrate_position(position, names, seat, all_hands=seat is None, symbols=symbols)
    for turn, (events, sentences, board) in enumerate(steps, -1):
        played = sum(event["type"] != "forfeit" for event in events)
        if turn < 0:
            yield from ((turn, _MARGIN + line) for line in sentences[:played])
        else:
            yield turn, f"{turn + 1:>4}  {' '.join(sentences[:played])}"
        # A forfeit comes after the seat was asked for its move.
        yield from ((turn + 1, _MARGIN + line) for line in sentences[played:])
        # Before a move, what the mover had to go on.
        if board.mover is not None and seat in (None, board.mover):
            held = [
                f"{'you' if at == seat else names[at]}: {cards_text(hand, symbols)}"
                for at, hand in enumerate(board.hands)
                if hand and sees(board.game, board.mover, at)
            ]
            yield turn, f"{_MARGIN}[{'; '.join(held)}; pond: {board.pond}]"


def _ending(record: Record, seat: int | None) -> Iterator[str]:
    names = seat_names(record.names)
    yield "\n" + describe_result(names, record.scores, record.places, record.reason, seat)
    if record.crash is not None:
        yield describe_forfeits(record, names)
    if not record.has_scores:
        return
    yield "Scores: " + ", ".join(f"{name} {score}" for name, score in zip(names, record.scores, strict=True))
