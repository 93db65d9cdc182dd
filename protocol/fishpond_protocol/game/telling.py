"""A match of any game in words: how it ended, and for a game with no table of its own, all of it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..wording import counted, listed, plain
from .authored import AuthoredGame
from .record import Move, Record
from .replay import steps

CAUSES = {
    "timeout": "out of time",
    "illegal": "three illegal moves",
    "disconnect": "crashed or cut off",
    "resign": "resigned",
}


class Frame(NamedTuple):
    """The start, or a move with all that followed."""

    #: The seat that moved and its move, or None at the start.
    moved: tuple[int, Move] | None
    #: What was told, each with the seats that alone heard it.
    told: list[tuple[frozenset[int] | None, str]]
    #: By seat, what it could then see.
    texts: list[str]

    def words_for(self, viewer: int | None) -> list[str]:
        moved = self._choice() if self.moved and self.moved[0] == viewer else []
        return moved + [text for seats, text in self.told if seats is None or viewer in seats]

    def all_words(self) -> list[str]:
        return self._choice() + [
            text if seats is None else f"(To {seat_list(seats)}) {text}" for seats, text in self.told
        ]

    def _choice(self) -> list[str]:
        return [f"Seat {self.moved[0]} chooses [{self.moved[1][1]}]."] if self.moved else []


def frames_of(game: AuthoredGame, record: Record) -> Iterator[Frame]:
    """Number N is the match after N moves. Raises ValueError where the record breaks the rules."""
    frame, heard, mover, made = None, 0, 0, 0
    for position in steps(game, record):
        if frame and len(position.moves) > made:
            yield frame
        if not frame or len(position.moves) > made:
            texts = [position.tables[seat]["text"] for seat in range(position.players)]
            frame = Frame((mover, position.moves[-1]) if position.moves else None, [], texts)
        frame.told.extend((seats, sentence_for(event)) for seats, event in position.told_since(heard))
        heard, mover, made = len(position.events), position.seat, len(position.moves)
    assert frame
    yield frame


def sentences_for(events: Sequence[Mapping[str, Any]]) -> list[str]:
    """Types of event that only a later server knows are left out."""
    return [sentence_for(event) for event in events if event["type"] in ("told", "forfeit")]


def sentence_for(event: Mapping[str, Any]) -> str:
    if event["type"] == "told":
        return str(event["text"])
    return f"Seat {event['seat']} forfeits: {CAUSES.get(event['why'], 'no reason given')}."


def seat_list(seats: frozenset[int]) -> str:
    return (
        f"seat{'s' * (len(seats) > 1)} {listed([str(seat) for seat in sorted(seats)])}" if seats else "nobody"
    )


def seat_names(names: Sequence[str], you: int | None = None, form: str = "{} (seat {})") -> tuple[str, ...]:
    """Names that tell the seats apart: one name may have several, and somebody may be called "you"."""
    others = ["you", *(name.lower() for seat, name in enumerate(names) if seat != you)]
    return tuple(
        plain(form.format(name, seat) if seat != you and others.count(name.lower()) > 1 else name)
        for seat, name in enumerate(names)
    )


def describe_forfeits(record: Record, names: Sequence[str]) -> str:
    """Who forfeited a match, when and why, and any crash of the game; nothing if all went well."""
    sentences = []
    for forfeit in record.forfeits:
        when = f"after move {forfeit['turn']}" if forfeit["turn"] else "before the first move"
        sentences.append(f"{names[forfeit['seat']]} forfeited {when}: {CAUSES[forfeit['why']]}.")
    if record.forfeits and record.forfeits[0]["turn"] < len(record.moves):
        sentences.append("The referee played on, at random.")
    if record.crash is not None:
        when = f"after a move by {names[record.crash]}" if record.crash >= 0 else "before the first move"
        sentences.append(f"The game's own code failed {when}.")
    return " ".join(sentences)


def describe_result(
    names: Sequence[str], scores: Sequence[int], places: Sequence[int], reason: str, you: int | None = None
) -> str:
    """How a match ended, in a sentence or two."""
    if reason == "aborted":
        return "The server stopped the match. It does not count."
    winners = [seat for seat, place in enumerate(places) if place == 1]
    called = ["You" if seat == you else names[seat] for seat in sorted(winners, key=lambda seat: seat != you)]
    if len(winners) > 1:
        text = f"{listed(called)} share first place"
    else:
        text = f"{called[0]} {'win' if winners[0] == you else 'wins'}"
    if reason == "forfeit":
        return f"{text} by forfeit."
    text += f" with {counted(scores[winners[0]], 'point')}."
    return f"Nobody could make progress, so the match stops here. {text}" if reason == "stalled" else text
