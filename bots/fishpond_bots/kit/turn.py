"""What a Python bot is given."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from random import Random
from types import FunctionType
from typing import TYPE_CHECKING, Any, Protocol

from msgpack import Packer, unpackb

from fishpond_protocol.game.record import Forfeit, Move
from fishpond_protocol.games.go_fish.events import AUDIENCES, Event
from fishpond_protocol.games.go_fish.variants import read_game
from fishpond_protocol.wire.codecs import Message

if TYPE_CHECKING:
    from .words import GoFishWords, ListedWords

# Only a key that this version doesn't know can hold a value that can't be packed.
_pack = Packer(default=lambda value: None).pack
_EVENTS = frozenset([*AUDIENCES, "told"])


def known_events(events: Iterable[Event]) -> list[Event]:
    """Without the types that only a later server knows."""
    return [event for event in events if event["type"] in _EVENTS]


class Turn:
    """One seat's view of a match, when it is to move. Tuples of one entry a player go by seat.

    A match has one Turn, brought up to date for each move: copy what you want to keep as it was.
    """

    __slots__ = (
        "match",
        "game",
        "seat",
        "names",
        "time_ms",
        "note",
        "_usage",
        "_start",
        "_seed",
        "_random",
        "_now",
        "_fresh",
        "_packed",
        "_history",
        "_knowledge",
    )

    def __init__(self, start: Message) -> None:
        self.match: str = start["match"]
        self.game: str = start["game"]
        self.seat: int = start["seat"]
        self.names: tuple[str, ...] = start["names"]
        #: Milliseconds left for this move, or None with no clock.
        self.time_ms: int | None = None
        #: Set it to have your reasoning stored with this move.
        self.note: str | None = None
        self._usage: Counter[str] | None = None
        self._start = start
        self._seed: int = start.get("seed") or 0
        self._random: Random | None = None
        self._now: Message = {}
        self._fresh: Sequence[Event] = ()
        # The history stays packed until it is first asked for. For a bot that never asks, keeping thousands
        # of small maps alive would take a fifth of its time.
        self._packed: list[bytes] = []
        self._history: list[Event] | None = None
        # What `env.observe` has worked out so far, so that it reads each event once.
        self._knowledge: Any = None

    @property
    def events(self) -> list[Event]:
        """What has happened since this seat's last turn."""
        return known_events(self._fresh)

    @property
    def history(self) -> list[Event]:
        """Every event of the match so far, as this seat may see it."""
        if self._history is None:
            self._history = [
                event for part in self._packed for event in known_events(unpackb(part, use_list=False))
            ]
        return self._history

    @property
    def legal(self) -> tuple[Move, ...]:
        """The moves to choose from; never empty."""
        return self._now["legal"]  # type: ignore[no-any-return]

    @property
    def number(self) -> int:
        """The moves made so far: by all seats in Go Fish, and in other games by this one."""
        return self._now["turn"]  # type: ignore[no-any-return]

    @property
    def view(self) -> dict[str, Any]:
        """What a game that is not Go Fish shows a bot. It is empty if the game has only `text`."""
        return self._now.get("view") or {}

    @property
    def text(self) -> str:
        """What this seat can see now, in words."""
        return self._in_words().table(self._now)

    @property
    def rules_text(self) -> str:
        return self._in_words().rules

    @property
    def story(self) -> list[str]:
        """The match so far as this seat saw it, in words."""
        return self._in_words().story(self.history)

    @property
    def legal_text(self) -> list[str]:
        """The legal moves, as `parse` reads them."""
        return self._in_words().moves(self._now)

    def parse(self, text: str) -> Move:
        """The legal move that a person would mean by `text`. A ValueError says what is unclear."""
        return self._in_words().parse(text, self._now)

    def _in_words(self) -> "GoFishWords | ListedWords":
        from .words import GoFishWords, ListedWords

        return (ListedWords if "text" in self._start else GoFishWords)(self._start)

    def _of_go_fish(self, key: str) -> Any:
        if key not in self._now and "text" in self._now:
            raise AttributeError(
                f"{self.game} has no `{key}`, which is Go Fish's. See turn.text and turn.view."
            )
        return self._now[key]

    @property
    def hands(self) -> tuple[tuple[str, ...] | None, ...]:
        """Each seat's cards, or None where they are hidden."""
        return self._of_go_fish("hands")  # type: ignore[no-any-return]

    @property
    def hand(self) -> tuple[str, ...]:
        """Your own cards. In Jambo you can't see them, and this is empty."""
        return self.hands[self.seat] or ()

    @property
    def counts(self) -> tuple[int, ...]:
        return self._of_go_fish("counts")  # type: ignore[no-any-return]

    @property
    def sets(self) -> tuple[tuple[str, ...], ...]:
        """The ranks of the sets that each seat has won."""
        return self._of_go_fish("sets")  # type: ignore[no-any-return]

    @property
    def scores(self) -> tuple[int, ...]:
        return self._of_go_fish("scores")  # type: ignore[no-any-return]

    @property
    def pond(self) -> int:
        return self._of_go_fish("pond")  # type: ignore[no-any-return]

    @property
    def usage(self) -> Counter[str]:
        """Add to its `calls`, `tokens` or `random_moves` to have them counted for this move."""
        if self._usage is None:
            self._usage = Counter()
        return self._usage

    @property
    def players(self) -> int:
        return len(self.names)

    @property
    def rules(self) -> dict[str, Any]:
        """The rules in force, as in the `rules` of a `start`, with or without house rules."""
        return (
            read_game(self.game).rules(len(self.names)) if "text" not in self._start else {"game": self.game}
        )

    @property
    def random(self) -> Random:
        """Dice seeded for this seat and match. A bot that uses no others can be replayed exactly."""
        if self._random is None:
            self._random = Random(self._seed)
        return self._random


class Result:
    """How a match ended, for a bot's optional `end` method."""

    __slots__ = ("match", "seat", "history", "scores", "places", "reason", "forfeits", "deck")

    def __init__(self, turn: Turn, end: Message) -> None:
        self.match = turn.match
        self.seat = turn.seat
        self.history = turn.history
        self.scores: tuple[int, ...] = end["scores"]
        self.places: tuple[int, ...] = end["places"]
        self.reason: str = end["reason"]
        self.forfeits: tuple[Forfeit, ...] = end["forfeits"]
        self.deck: tuple[str, ...] = end["deck"]


class Chooser(Protocol):
    def choose(self, turn: Turn, /) -> Move: ...


#: A function from a turn to a move, or a class with such a `choose` method, made anew for each match.
#: Either may be given its arguments by `functools.partial`.
Bot = Callable[[Turn], Move] | type[Chooser] | partial[Chooser]

_TAKES_ANY_ARGUMENTS = 0x04


def require_turn(turn: object, user: str) -> None:
    """Raises TypeError, for the author, unless `turn` is a Turn or can stand in for one."""
    if not hasattr(turn, "history") or isinstance(turn, Result):
        hint = " A Position hides nothing: see its hand(seat)." if hasattr(turn, "masks") else ""
        raise TypeError(f"{user} needs the turn that `choose` is given, not {kind_of(turn)}.{hint}")


def kind_of(value: object) -> str:
    """For a message about an argument of the wrong type."""
    name = type(value).__name__
    return "None" if value is None else f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"


def _player_of(bot: Any) -> Any:
    """What plays one match. Raises TypeError if `bot` is not one."""
    inner = bot
    while isinstance(inner, partial):
        inner = inner.func
    player = bot() if isinstance(inner, type) else bot
    if not callable(getattr(player, "choose", player)):
        what = f"the class {inner.__name__}" if isinstance(inner, type) else kind_of(bot)
        raise TypeError(f"{what} is not a bot: it has no `choose(turn)`, and is no such function itself")
    if type(bot) is FunctionType and not (
        bot.__code__.co_argcount or bot.__code__.co_flags & _TAKES_ANY_ARGUMENTS
    ):
        raise TypeError(
            f"{bot.__name__} is not a bot: it takes no turn. "
            "To give a bot's class its arguments, use functools.partial(Bot, ...)"
        )
    return player


class Seat:
    """A bot in one match: give it that match's messages, from a socket or from anywhere else."""

    __slots__ = ("turn", "_choose", "_end", "_heard")

    def __init__(self, bot: Bot, start: Message) -> None:
        player = _player_of(bot)
        self.turn = Turn(start)
        self._choose: Callable[[Turn], Move] = getattr(player, "choose", player)
        self._end: Callable[[Result], None] | None = getattr(player, "end", None)
        self._heard: Sequence[Event] = ()

    def receive(self, message: Message) -> None:
        """Take in the events of a message."""
        turn, events = self.turn, message["events"]
        self._heard = (*self._heard, *events) if self._heard else events
        if turn._history is None:
            turn._packed.append(_pack(events))
        else:
            turn._history += known_events(events)

    def choose(self, message: Message, time_ms: int | None = None) -> Move:
        """The bot's answer to a `turn` message. Whatever the bot raises passes through."""
        self.receive(message)
        turn = self.turn
        turn._now, turn._fresh, turn.time_ms, self._heard = message, self._heard, time_ms, ()
        turn.note = turn._usage = None
        return self._choose(turn)

    @property
    def wants_end(self) -> bool:
        return self._end is not None

    def end(self, message: Message) -> None:
        if self._end is not None:
            self.receive(message)
            self._end(Result(self.turn, message))
