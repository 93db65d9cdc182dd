"""A stored match's decisions as CSV, in the observation and actions of the training environments."""

import csv
import io
from collections.abc import Container, Iterator
from functools import cache
from operator import getitem

from fishpond_bots.go_fish.env.encoding import encoding_for
from fishpond_bots.go_fish.env.episode import reward_for
from fishpond_bots.go_fish.env.observers import Observer
from fishpond_protocol.game.record import Record, share_beaten
from fishpond_protocol.games.go_fish.replay import steps

from ..output import inert

_COLUMNS = (
    "turn",
    "target",
    "what",
    "action",
    "match",
    "seat",
    "name",
    "version",
    "reward",
    "score",
    "place",
)


class DecisionsCsv:
    """For one game and table size."""

    def __init__(self, game: str, players: int) -> None:
        encoding = self._encoding = encoding_for(game, players)
        numbers = [f"obs_{name}" for name in encoding.number_names]
        self.header = ",".join([*_COLUMNS, *numbers, *(f"legal_{name}" for name in encoding.action_names)])
        # For each of those columns, the text of each byte.
        self._texts = [*map(_texts, encoding.divisors), *[_texts(1)] * len(encoding.action_names)]

    def rows(self, record: Record, seats: Container[int]) -> Iterator[str]:
        """A line for each move that one of `seats` chose itself, and so none after its forfeit."""
        results = [_result(record, seat) for seat in range(len(record.names))]
        ends = {forfeit["seat"]: forfeit["turn"] for forfeit in record.forfeits}
        observer, last = None, -1
        for position in steps(record):
            observer = observer or Observer(position)
            seat, turn = position.seat, len(position.moves)
            if seat in seats and last < turn < ends.get(seat, len(record.moves)):
                target, what = move = record.moves[turn]
                seen = ",".join(map(getitem, self._texts, observer.facts(seat) + observer.allowed(seat)))
                yield f"{turn},{target},{what},{self._encoding.action(seat, move)},{results[seat]},{seen}\n"
            last = turn


def _result(record: Record, seat: int) -> str:
    who = record.match, seat, record.names[seat], record.versions[seat]
    result = round(reward_for(share_beaten(record, seat)), 6), record.scores[seat], record.places[seat]
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(map(inert, (*who, *result)))
    return text.getvalue()


@cache
def _texts(divisor: int) -> list[str]:
    """They are exact, because a divisor is a small power of two."""
    return [f"{number / divisor:g}" for number in range(256)]
