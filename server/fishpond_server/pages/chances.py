"""The winning chances through a stored match, and its marks, as the replay's script is given them.

`Review` in scripts/types.d.ts is the same shape. Figures are in whole per cent of a win.
"""

from typing import Any

from fishpond_bots.go_fish.luck.review import Choice, choices_of, course_of
from fishpond_protocol.game.record import Record, share_beaten
from fishpond_protocol.game.telling import seat_names
from fishpond_protocol.games.go_fish.narration import ask_text
from fishpond_protocol.games.go_fish.replay import replay

ReviewData = dict[str, Any]

# The least luck and the least cost that get a mark, in shares of a win.
_LUCKY = 0.05
_COSTLY = 0.03


def review_data(record: Record, seat: int | None) -> ReviewData | None:
    """With a `seat`, only what that seat could have worked out at each move. Raises ValueError."""
    if record.digest:
        return None
    return _with_all_hands(record) if seat is None else _as_seat_knew(record, seat)


def _as_seat_knew(record: Record, seat: int) -> ReviewData:
    choices = choices_of(record, seat)
    points = [(each.turn, round(100 * each.prospect)) for each in choices]
    if record.reason != "aborted":
        points.append((len(record.moves), round(100 * share_beaten(record, seat))))
    return {"lines": [{"seat": seat, "points": points}], "marks": _costly(record, choices)}


def _with_all_hands(record: Record) -> ReviewData:
    course, names = course_of(record), seat_names(record.names)
    lines = [
        {"seat": seat, "points": [(move, round(100 * share)) for move, share in enumerate(shares)]}
        for seat, shares in enumerate(course.shares.T.tolist())
    ]
    askers = [event["seat"] for event in replay(record).events if event["type"] == "ask"]
    marks = []
    for move, seat in enumerate([int(course.luck[0].argmax()), *askers]):
        if abs(luck := float(course.luck[move, seat])) >= _LUCKY:
            kind, change = ("lucky", f"+{luck:.0%}") if luck > 0 else ("unlucky", f"−{-luck:.0%}")
            text = f"{kind.capitalize()} {'draw' if move else 'deal'} for {names[seat]}: {change}."
            marks.append({"move": move, "seat": seat, "kind": kind, "text": text})
    for seat in range(len(names)):
        marks += _costly(record, choices_of(record, seat))
    return {"lines": lines, "marks": marks}


def _costly(record: Record, choices: list[Choice]) -> list[dict[str, Any]]:
    names = seat_names(record.names)
    return [
        {
            "move": each.turn + 1,
            "seat": each.seat,
            "kind": "costly",
            "text": f"Costly move: −{each.loss:.0%}. Better to ask {names[each.best[0]]} for "
            f"{ask_text(each.best[1])}.",
        }
        for each in choices
        if each.loss >= _COSTLY
    ]
