"""What `fishpond review` prints. Figures are in shares of a win, which people are shown as per cent."""

import json
import textwrap
from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest
from typing import Any

from fishpond_bots.go_fish.luck.patterns import KINDS, PHASES, kind_of, phase_of
from fishpond_bots.go_fish.luck.review import Choice, choices_of, course_of
from fishpond_bots.kit.games import game_of
from fishpond_protocol.game.notes import Note, notes_in
from fishpond_protocol.game.record import Move, Record
from fishpond_protocol.game.telling import describe_result, seat_names
from fishpond_protocol.games.go_fish.narration import ask_text
from fishpond_protocol.wording import counted, percent, plain, signed

from ..output import column_lines
from .replay import note_lines

_TRUST = "These are estimates: trust a pattern over many moves, and not a cost of a point or two."
# The least cost that is taken for a mistake, and not for the estimate's own error; the patterns shown.
_MISTAKE, _PATTERNS = 0.005, 6


class MatchReview:
    def __init__(self, record: Record, seat: int | None) -> None:
        """With a `seat`, only its moves are judged."""
        self._record = record
        self._seats = range(len(record.names)) if seat is None else [seat]
        self._course = course_of(record)
        self._luck: list[float] = self._course.luck.sum(axis=0).tolist()
        self._notes = notes_in(game_of(record), record, seat)
        self._choices = sorted(choice for each in self._seats for choice in choices_of(record, each))

    def as_json(self) -> str:
        moves = [_keys(choice, self._notes) for choice in self._choices]
        return json.dumps({"luck": list(map(_short, self._luck)), "moves": moves})

    def as_text(self) -> str:
        record, names = self._record, seat_names(self._record.names)
        result = describe_result(names, record.scores, record.places, record.reason)
        seats, choices = range(len(names)), self._choices
        costs = {seat: sum(each.loss for each in choices if each.seat == seat) for seat in self._seats}
        summary = {
            ">seat": list(map(str, seats)),
            "bot": list(record.names),
            ">result": [f"{share:.0%}" * (record.reason != "aborted") for share in self._course.shares[-1]],
            ">luck": [signed(100 * luck, 0) + "%" for luck in self._luck],
            ">cost of its moves": [f"{costs[seat]:.0%}" if seat in costs else "" for seat in seats],
        }
        moves = {
            ">move": [str(each.turn + 1) for each in choices],
            "bot": [names[each.seat] for each in choices],
            **_move_columns([(record, each) for each in choices]),
            ">luck": [_notable(self._course.luck[each.turn + 1, each.seat]) for each in choices],
        }
        win = "a win" if len(names) == 2 else "a win over every other seat"
        note = (
            f"Figures are in per cent of {win}. Luck is what the cards were worth, above or below average "
            f"cards. A move's cost is how much worse it was than the best, by what its seat knew. {_TRUST}"
        )
        worst = [
            f"move {each.turn + 1} ({names[each.seat]}, {percent(each.loss)})"
            for each in _costliest(choices, 3)
        ]
        return _paragraphs(
            [plain(f"{record.game}, match {record.match}: {result}")],
            column_lines(summary),
            _with_notes(column_lines(moves), [self._notes.get(each.turn) for each in choices]),
            textwrap.wrap(f"The costliest: {', '.join(worst)}." if worst else "", 79),
            textwrap.wrap(note, 79),
        )


class BotReview:
    def __init__(
        self, name: str, version: str | None, most: int, with_notes: Callable[[Record], Record]
    ) -> None:
        self._with_notes = with_notes
        # By phase and kind of mistake: how many there were, what they cost, and the worst.
        self._patterns: dict[tuple[str, str], tuple[int, float, Record, Choice]] = {}
        self.matches = 0
        self._name, self._version, self._most = name, version, most
        self._moves = 0
        self._loss = 0.0
        self._worst: list[tuple[Record, Choice]] = []

    def add(self, record: Record, seat: int) -> None:
        choices = choices_of(record, seat)
        self.matches += 1
        self._moves += len(choices)
        self._loss += sum(each.loss for each in choices)
        for choice in (choice for choice in choices if choice.loss >= _MISTAKE):
            key = phase_of(choice), kind_of(choice)
            count, loss, its_record, worst = self._patterns.get(key, (0, 0.0, record, choice))
            example = (record, choice) if choice.loss > worst.loss else (its_record, worst)
            self._patterns[key] = count + 1, loss + choice.loss, *example
        both = self._worst + [(record, each) for each in _costliest(choices, self._most)]
        self._worst = nlargest(self._most, both, key=lambda found: found[1].loss)

    @property
    def _loss_per_move(self) -> float:
        """A total for each match would count against a bot that hits often, and so moves often."""
        return self._loss / max(self._moves, 1)

    def as_json(self) -> str:
        about = {"name": self._name, "version": self._version, "matches": self.matches}
        moves = [
            {"match": record.match} | _keys(choice, self._notes(record)) for record, choice in self._worst
        ]
        found = {"loss_per_move": round(self._loss_per_move, 6), "moves": moves, "patterns": self._ranked()}
        return json.dumps(about | found)

    def _notes(self, record: Record) -> dict[int, Note]:
        return notes_in(game_of(record), self._with_notes(record))

    def _ranked(self) -> list[dict[str, Any]]:
        return [
            {"phase": phase, "kind": kind, "advice": KINDS[kind], "moves": count, "loss": _short(loss)}
            | {"share": _short(loss / self._loss), "match": record.match, "turn": worst.turn}
            for (phase, kind), (count, loss, record, worst) in sorted(
                self._patterns.items(), key=lambda each: -each[1][1]
            )
        ]

    def _pattern_lines(self) -> list[list[str]]:
        if not (shown := self._ranked()[:_PATTERNS]):
            return []
        table = {
            "when": [each["phase"] for each in shown],
            "it": [each["kind"] for each in shown],
            ">moves": [f"{each['moves']:,}" for each in shown],
            ">of all its cost": [f"{each['share']:.0%}" for each in shown],
            "the worst": [f"{each['match'][:8]}, move {each['turn'] + 1}" for each in shown],
        }
        advice = {f"It {each['kind']}: {each['advice']}": None for each in shown}
        phases = "; ".join(f"{phase}, {meaning}" for phase, meaning in PHASES.items())
        key = f"A pattern counts the moves that cost {_MISTAKE:.1%} or more. When: {phases}."
        wrapped = (textwrap.wrap(text, 79, subsequent_indent="  ") for text in advice)
        return [column_lines(table), [line for lines in wrapped for line in lines], textwrap.wrap(key, 79)]

    def as_text(self) -> str:
        who = plain(f"{self._name} ({self._version})" if self._version else self._name)
        total = (
            f"{who}: {counted(self._moves, 'move')} in {counted(self.matches, 'match')}, which cost "
            f"{self._loss_per_move:.2%} of a win each, on average."
        )
        columns = {
            "match": [record.match for record, _ in self._worst],
            ">move": [str(choice.turn + 1) for _, choice in self._worst],
            **_move_columns(self._worst),
        }
        how = [
            f"To see one: fishpond replay {record.match[:8]} --seat {at.seat}"
            for record, at in self._worst[:1]
        ]
        worst = _with_notes(column_lines(columns), [self._notes(r).get(at.turn) for r, at in self._worst])
        return _paragraphs(
            textwrap.wrap(total, 79), *self._pattern_lines(), worst, [*textwrap.wrap(_TRUST, 79), *how]
        )


def _with_notes(table: Sequence[str], notes: Sequence[Note | None]) -> list[str]:
    """Under each row of a table, its move's note."""
    rows = zip(table[1:], notes, strict=False)
    return [
        *table[:1],
        *(line for row, note in rows for line in (row, *(note_lines(note, "  ") if note else ()))),
    ]


def _costliest(choices: Iterable[Choice], most: int) -> list[Choice]:
    return nlargest(most, (each for each in choices if each.loss), key=lambda each: each.loss)


def _move_columns(found: Sequence[tuple[Record, Choice]]) -> dict[str, list[str]]:
    return {
        "asked (chance of a hit)": [_ask(record, each.move, each.chance) for record, each in found],
        "best": [_ask(record, each.best, each.best_chance) if each.loss else "" for record, each in found],
        ">cost": [percent(each.loss) if each.loss else "" for _, each in found],
    }


def _ask(record: Record, move: Move, chance: float) -> str:
    target = f"{seat_names(record.names)[move[0]]} for " * (len(record.names) > 2)
    return f"{target}{ask_text(move[1])} ({chance:.0%})"


def _notable(luck: float) -> str:
    return f"{signed(100 * luck, 0)}%" if abs(luck) >= 0.05 else ""


def _keys(choice: Choice, notes: dict[int, Note]) -> dict[str, Any]:
    note = notes.get(choice.turn)
    said = {"loss": _short(choice.loss), "note": note and note.text, "ms": note and note.ms}
    return {key: getattr(choice, key) for key in ("turn", "seat", "move", "best")} | said


def _short(share: float) -> float:
    return round(share, 4) + 0.0


def _paragraphs(*parts: Sequence[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in parts if lines)
