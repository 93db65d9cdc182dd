"""A stored match in words, and what a bot now makes of it."""

import sys
from collections import deque
from collections.abc import Iterator

from fishpond_protocol.errors import plain
from fishpond_protocol.events import Move
from fishpond_protocol.record import Record, steps
from fishpond_protocol.view import events_for, sees
from fishpond_protocol.words import ask_text, cards_text, describe, describe_result
from fishpond_server.check.choice import Choice

_MARGIN = " " * 6


def retell(record: Record, seat: int | None) -> Iterator[str]:
    """Its lines. With no `seat`, every card shows."""
    yield from _heading(record, seat)
    for _, line in _story(record, seat):
        yield line
    yield from _ending(record, seat)


class Comparison:
    """Prints one seat's story as a bot is taken through it, marking each move that it now makes otherwise."""

    def __init__(self, record: Record, seat: int, name: str, version: str | None) -> None:
        self.illegal = 0
        self._record = record
        self._seat = seat
        self._bot = plain(f"{name} ({version})" if version else name)
        self._name = name
        self._untold = deque(_story(record, seat))
        self._doing = "as it started"
        self._turns = 0
        self._changed: list[int] = []
        print(*_heading(record, seat), sep="\n", flush=True)

    def asked(self, turn: int | None) -> None:
        self._doing = "at the end" if turn is None else f"at turn {turn}"
        while self._untold and (turn is None or self._untold[0][0] < turn):
            print(self._untold.popleft()[1])
        if turn is None:
            print(*_ending(self._record, self._seat), sep="\n")
        sys.stdout.flush()

    def chose(self, choice: Choice) -> None:
        self._turns += 1
        self.illegal += not choice.legal
        mark = f"{'>>':>4}  Turn {choice.turn}: {self._name}"
        if choice.now != choice.then:
            self._changed.append(choice.turn)
            now = f"asks {self._ask(choice.now)}" if choice.now else "resigns"
            then = f"Then, it asked {self._ask(choice.then)}." if choice.then else "Then, it made no move."
            print(plain(f"{mark} now {now}{'' if choice.legal else ', which is illegal'}. {then}"))
        clock = self._record.move_ms
        if clock and choice.seconds * 1000 > clock:
            print(f"{mark} took {choice.seconds * 1000:,.0f} ms, and the clock was {clock:,} ms.")

    def failed(self) -> None:
        print(f"\n{self._bot} failed {self._doing}:")

    def conclude(self) -> None:
        changed = self._changed
        if not changed:
            print(f"\n{self._bot} chooses the same at all {self._turns} turns.")
            return
        print(f"\n{self._bot} now chooses differently at {len(changed)} of {self._turns} turns: ", end="")
        print(f"{', '.join(map(str, changed))}.")
        if self.illegal:
            print(f"Illegal moves among them: {self.illegal}.")
        print("After each, the match went on as it was stored.")

    def _ask(self, move: Move) -> str:
        target, what = move
        names = _names(self._record)
        if 0 <= target < len(names) and 1 <= len(what) <= 2 and what[1:] in ("", "C", "D", "H", "S"):
            return f"{names[target]} for {ask_text(what, _symbols())}"
        return f"seat {target} for {what[:20]!r}"


def _symbols() -> bool:
    return "utf" in (sys.stdout.encoding or "").lower()


def _names(record: Record) -> list[str]:
    """At a named table, one name may have several seats."""
    names = record.names
    return [plain(name if names.count(name) == 1 else f"{name} (seat {s})") for s, name in enumerate(names)]


def _heading(record: Record, seat: int | None) -> Iterator[str]:
    yield plain(
        f"Match {record.match}: {record.game}, {'rated' if record.rated else 'unrated'}, {record.ended}"
    )
    for at, (name, version) in enumerate(zip(record.names, record.versions, strict=True)):
        yield plain(f"  seat {at}: {name}" + f" ({version})" * bool(version) + ", called you" * (at == seat))
    yield "\nturn"


def _story(record: Record, seat: int | None) -> Iterator[tuple[int, str]]:
    """Each line, with the turn whose move led to it; -1 for the deal."""
    names, symbols = _names(record), _symbols()
    told, turn, hands = 0, -1, ""
    for position in steps(record):
        events = position.events[told:] if seat is None else events_for(position, seat, told)
        told = len(position.events)
        moved, turn = len(position.moves) - 1 > turn, len(position.moves) - 1
        if moved and hands:
            yield turn - 1, hands
        lines = [text for event in events if (text := describe(event, record.game, names, seat, symbols))]
        if moved:
            yield turn, f"{turn:>4}  {' '.join(lines)}"
        else:
            # A forfeit comes after the seat was asked for its move.
            yield from ((turn + (events[0]["type"] == "forfeit"), _MARGIN + line) for line in lines)
        # Before a move, what the mover had to go on.
        mover = position.seat
        shown = [
            at for at in range(position.players) if sees(position.game, mover, at) and position.masks[at]
        ]
        hands = ""
        if seat in (None, mover) and shown:
            held = (
                f"{'you' if at == seat else names[at]}: {cards_text(position.hand(at), symbols)}"
                for at in shown
            )
            hands = f"{_MARGIN}[{'; '.join(held)}; pond: {position.pond}]"


def _ending(record: Record, seat: int | None) -> Iterator[str]:
    names = _names(record)
    yield "\n" + describe_result(names, record.scores, record.places, record.reason, seat)
    yield "Scores: " + ", ".join(f"{name} {score}" for name, score in zip(names, record.scores, strict=True))
