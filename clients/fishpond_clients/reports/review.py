"""What `fishpond review` prints. Figures are in shares of a win, which people are shown as per cent."""

import json
import textwrap
from collections.abc import Iterable, Sequence
from heapq import nlargest
from typing import Any

from fishpond_bots.go_fish.luck.review import Choice, choices_of, course_of
from fishpond_protocol.game.record import Move, Record
from fishpond_protocol.game.telling import describe_result, seat_names
from fishpond_protocol.games.go_fish.narration import ask_text
from fishpond_protocol.wording import counted, percent, plain, signed

from ..output import column_lines

_TRUST = "These are estimates: trust a pattern over many moves, and not a cost of a point or two."


class MatchReview:
    def __init__(self, record: Record, seat: int | None) -> None:
        """With a `seat`, only its moves are judged."""
        self._record = record
        self._seats = range(len(record.names)) if seat is None else [seat]
        self._course = course_of(record)
        self._luck: list[float] = self._course.luck.sum(axis=0).tolist()
        self._choices = sorted(choice for each in self._seats for choice in choices_of(record, each))

    def as_json(self) -> str:
        return json.dumps({"luck": list(map(_short, self._luck)), "moves": list(map(_keys, self._choices))})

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
            column_lines(moves),
            textwrap.wrap(f"The costliest: {', '.join(worst)}." if worst else "", 79),
            textwrap.wrap(note, 79),
        )


class BotReview:
    def __init__(self, name: str, version: str | None, most: int) -> None:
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
        both = self._worst + [(record, each) for each in _costliest(choices, self._most)]
        self._worst = nlargest(self._most, both, key=lambda found: found[1].loss)

    @property
    def _loss_per_move(self) -> float:
        """A total for each match would count against a bot that hits often, and so moves often."""
        return self._loss / max(self._moves, 1)

    def as_json(self) -> str:
        about = {"name": self._name, "version": self._version, "matches": self.matches}
        moves = [{"match": record.match} | _keys(choice) for record, choice in self._worst]
        return json.dumps(about | {"loss_per_move": round(self._loss_per_move, 6), "moves": moves})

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
        return _paragraphs(
            textwrap.wrap(total, 79), column_lines(columns), [*textwrap.wrap(_TRUST, 79), *how]
        )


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


def _keys(choice: Choice) -> dict[str, Any]:
    return {key: getattr(choice, key) for key in ("turn", "seat", "move", "best")} | {
        "loss": _short(choice.loss)
    }


def _short(share: float) -> float:
    return round(share, 4) + 0.0


def _paragraphs(*parts: Sequence[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in parts if lines)
