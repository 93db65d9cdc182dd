"""A game that is written to the public interface, as the referee plays it."""

import re
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import cleandoc
from typing import Any, NamedTuple

from msgpack import packb

from ..errors import BadRules, IllegalMove
from ..wording import quote
from .interface import Chance, Game, State, in_order
from .position import BasePosition, Crash
from .record import MAX_PLAYERS, MIN_PLAYERS, Move
from .ruleset import SPECTATOR, Ruleset, Source
from .values import MAX_INTEGER, for_wire

#: A match is stalled after so many moves.
MOST_MOVES = 10_000
_LONGEST_MOVE = 200
# Bytes: of a seat's text and view, or its legal moves; and of all that a match tells.
_LARGEST_PART, _LARGEST_HISTORY = 2**18, 2**23
_KEY_BYTES = 32


class AuthoredGame(Ruleset["AuthoredPosition"]):
    def __init__(self, game: Game, name: str, source: Source) -> None:
        """Raises BadRules if what the game declares is wrong."""
        self.name = self.title = name
        self.source, self.start = source, game.start
        self.rules = for_wire(cleandoc(game.__doc__ or f"The rules of {name} are not written down."), "")
        sizes = list(game.players) if isinstance(game.players, Iterable) else [game.players]
        if not sizes or any(
            type(size) is not int or not MIN_PLAYERS <= size <= MAX_PLAYERS for size in sizes
        ):
            raise BadRules(
                f"`players` of {name} must be a number from {MIN_PLAYERS} to {MAX_PLAYERS}, or several "
                f"of them, as in range(2, 5), not {game.players!r:.40}."
            )
        self.table_sizes = tuple(dict.fromkeys(sizes))
        if game.rated_by not in ("places", "scores"):
            raise BadRules(f'`rated_by` of {name} must be "places" or "scores", not {quote(game.rated_by)}.')
        self.rated_by_scores = game.rated_by == "scores"
        match game.score_range:
            case (int(least), int(most)) if -MAX_INTEGER <= least < most <= MAX_INTEGER:
                self.score_range = least, most
            case given if given is not None or self.rated_by_scores:
                raise BadRules(
                    f"`score_range` of {name} must be the least and the most that a seat can score, as "
                    f"in (-13, 13), not {given!r:.40}."
                )

    def deck_from(self, entropy: bytes) -> tuple[str, ...]:
        return (entropy[:_KEY_BYTES].hex(),)

    def open(self, players: int, deck: Sequence[str]) -> "AuthoredPosition":
        self.require_seats(players)
        if len(deck) != 1 or not re.fullmatch("[0-9a-f]{64}", deck[0]):
            raise ValueError(f"the `deck` of {self.name} is one key of 64 hex digits")
        return AuthoredPosition(self, players, deck[0])

    def introduction(self, players: int) -> dict[str, Any]:
        return {"text": self.rules}

    def shown(
        self,
        viewer: int | None,
        position: "AuthoredPosition",
        match: str,
        told: int,
        legal: object,
        time_ms: object,
    ) -> dict[str, Any]:
        # Who else is to move, and how often the others have, are the game's to tell.
        return {
            "type": "turn",
            "match": match,
            "turn": 0 if viewer is SPECTATOR else position.made[viewer],
            "seat": viewer if viewer == position.seat else None,
            **self.shown_at_end(viewer, position, told),
            "legal": legal,
            "time_ms": time_ms,
        }

    def shown_at_end(self, viewer: int | None, position: "AuthoredPosition", told: int) -> dict[str, Any]:
        return {"events": position.events_for(viewer, told), **position.tables.get(viewer, {})}


class _Private(NamedTuple):
    seats: frozenset[int]
    #: None if only their table has changed.
    event: dict[str, Any] | None


class AuthoredPosition(BasePosition):
    """No fault of the game's is raised: it aborts the match, and is kept as its `crash`.

    The game is asked everything after every move, whoever is looking, so that a replay goes the same way.
    """

    def __init__(self, game: AuthoredGame, players: int, key: str) -> None:
        super().__init__(players, (key,))
        self.game = game
        #: By seat: its moves so far, and its `text` and any `view`.
        self.made = [0] * players
        self.tables: dict[int | None, dict[str, Any]] = {seat: {"text": ""} for seat in range(players)}
        # By number, each legal move: as the wire has it, and as the game does.
        self._choices: dict[int, tuple[Move, object]] = {}
        self._told_bytes = 0
        # The game's method whose answer is being checked.
        self._asked: object = game.start
        self._step(-1, lambda: self._begin(Chance(key)))

    def legal(self) -> tuple[Move, ...]:
        return () if self.reason else tuple([move for move, _ in self._choices.values()])

    def play(self, move: Move) -> None:
        """A move is judged by its number alone."""
        if self.reason:
            raise IllegalMove("the match is over")
        if (choice := self._choices.get(move[0])) is None:
            shapeless = "a move is a number and a text, such as (0, 'pass')"
            raise IllegalMove(
                shapeless if move[0] == -1 else f"no legal move has the number {quote(move[0])}"
            )
        self.moves.append(choice[0])
        self.made[self.seat] += 1
        self._step(self.seat, lambda: self._ask("play", choice[1]))

    def allows(self, move: Move) -> bool:
        return not self.reason and move[0] in self._choices

    def forfeit(self, seat: int, why: str) -> bool:
        if forfeits := super().forfeit(seat, why):
            self._score(self.scores)
        return forfeits

    def has_news(self, viewer: int | None, told: int) -> bool:
        return any(type(each) is dict or viewer in each.seats for each in self.events[told:])

    def events_for(self, viewer: int | None, told: int = 0) -> list[dict[str, Any]]:
        heard = (e if type(e) is dict else viewer in e.seats and e.event for e in self.events[told:])
        return [event for event in heard if event]

    def told_since(self, told: int) -> list[tuple[frozenset[int] | None, dict[str, Any]]]:
        """Every event, with the seats that alone heard it. It is for a match that is over."""
        return [(None, e) if type(e) is dict else e for e in self.events[told:] if type(e) is dict or e.event]

    def _begin(self, chance: Chance) -> None:
        self._state = self.game.start(self.players, chance)
        if not isinstance(self._state, State):
            raise TypeError(f"start must return a State, not {self._state!r:.40}")

    def _ask(self, method: str, *args: object) -> Any:
        self._asked = asked = getattr(self._state, method)
        return asked(*args)

    def _step(self, mover: int, change: Callable[[], object]) -> None:
        try:
            change()
            self._hear()
            seat = self._state.seat
            if seat is not None and seat not in range(self.players):
                raise ValueError(f"`seat` must be from 0 to {self.players - 1} or None, not {seat!r:.40}")
            self._look()
            if seat is None:
                self._score(self._final_scores())
                self.reason = "finished"
            else:
                self.seat = int(seat)
                self._list_moves()
                self.reason = "stalled" if len(self.moves) >= MOST_MOVES else None
        except (Exception, SystemExit) as error:
            self.reason, self.crash = "aborted", crash_of(error, self._asked, mover)

    def _hear(self) -> None:
        for seats, event in vars(self._state).pop("_told", ()):
            if seats is not None and not seats <= set(range(self.players)):
                raise ValueError(f"tell was given `to` {quote(list(seats))}, but those are not all seats")
            self.events.append(event if seats is None else _Private(seats, event))
            self._told_bytes += len(packb(event))
        if self._told_bytes > _LARGEST_HISTORY:
            raise ValueError(f"a match may tell {_LARGEST_HISTORY // 2**20} MiB in all")

    def _look(self) -> None:
        changed = []
        for seat in range(self.players):
            if not isinstance(text := self._ask("text", seat), str):
                raise TypeError(f"text must return a string, not {text!r:.40}")
            table = {"text": _bounded(for_wire(text, "the text"), "a text")}
            if (view := self._ask("view", seat)) is not None:
                if not isinstance(view, Mapping):
                    raise TypeError(f"view must return a dict, not {view!r:.40}")
                table["view"] = _bounded(for_wire(view, "view"), "a view")
            if table != self.tables[seat]:
                self.tables[seat] = table
                changed.append(seat)
        self.events.append(_Private(frozenset(changed), None))

    def _list_moves(self) -> None:
        legal = self._ask("legal")
        if isinstance(legal, str) or not isinstance(legal, Iterable):
            raise TypeError(f"legal must return a list of moves, not {legal!r:.40}")
        if isinstance(legal, Mapping):
            moves = [(number, str(text), number) for number, text in legal.items()]
        else:
            moves = [(number, str(move), move) for number, move in enumerate(in_order(legal))]
        if not moves:
            raise ValueError(
                f"seat {self.seat} has no legal move. Give it one, such as a pass, or set `seat` to None"
            )
        for number, text, _ in moves:
            if type(number) is not int or not 0 <= number <= MAX_INTEGER:
                raise ValueError(f"a move's number must be whole, and 0 or more, not {number!r:.40}")
            if len(text) > _LONGEST_MOVE:
                raise ValueError(f"a move's text has at most {_LONGEST_MOVE} characters, not {len(text):,}")
        self._choices = {number: ((number, text), move) for number, text, move in moves}
        _bounded(self.legal(), "the list of legal moves")

    def _final_scores(self) -> tuple[int, ...]:
        given = self._ask("scores")
        scores = () if isinstance(given, Mapping) or not isinstance(given, Iterable) else tuple(given)
        if len(scores) != self.players:
            raise ValueError(f"scores must return a list with a number for each seat, not {given!r:.60}")
        least, most = self.game.score_range or (-MAX_INTEGER, MAX_INTEGER)
        for score in scores:
            if isinstance(score, str) or score != int(score) or not least <= score <= most:
                raise ValueError(f"a score must be a whole number from {least} to {most}, not {score!r:.40}")
        return tuple(map(int, scores))

    def _score(self, scores: Sequence[int]) -> None:
        """Where scores are rated, a forfeit gets the worst, and the last seat left the best."""
        self.scores = tuple(scores)
        if self.game.rated_by_scores and self.game.score_range:
            least, most = self.game.score_range
            self.scores = tuple(
                least if self.forfeited(seat) else most if self.reason == "forfeit" else score
                for seat, score in enumerate(scores)
            )


def _bounded(value: Any, what: str) -> Any:
    if (size := len(packb(value))) > _LARGEST_PART:
        raise ValueError(f"{what} may take {_LARGEST_PART // 2**10} KiB, and this takes {size // 2**10:,}")
    return value


def crash_of(error: BaseException, asked: object = None, seat: int = -1) -> Crash:
    """With the game's own frames, or else the first line of the function that was `asked`."""
    frames = [
        traceback.FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not str(frame.f_globals.get("__name__")).startswith(("fishpond_", "importlib"))
    ]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append(traceback.FrameSummary(error.filename, error.lineno, "<module>"))
    if (
        not frames
        and (code := getattr(asked, "__code__", None))
        and not isinstance(error, NotImplementedError)
    ):
        frames = [traceback.FrameSummary(code.co_filename, code.co_firstlineno, code.co_name)]
    where = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
    said = f"{type(error).__name__}: {getattr(error, 'msg', None) or error}".rstrip(": ")[:500]
    lines = "".join(traceback.format_list(frames[-8:])).rstrip()
    return Crash(seat, where, f"{said} (at {where})\n{lines}" if frames else said)
