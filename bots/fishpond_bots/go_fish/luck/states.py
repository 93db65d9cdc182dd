"""The states that a match went through, as the nets read them: who holds what, and what the table knows.

A state has no trace of the order of the pond. bots/training/states.h keeps the same books.
"""

from collections.abc import Iterable
from functools import cache
from itertools import compress
from typing import Any

from fishpond_protocol.games.go_fish.cards import CARDS, RANKS
from fishpond_protocol.games.go_fish.events import AskEvent, SetEvent
from fishpond_protocol.games.go_fish.rules import Position

from ...arrays import np

#: An array with the fields of `_layout`, and one element for each state.
States = np.ndarray[Any, np.dtype[np.void]]

#: What comes next in a state: an ask, the draw after a miss, or any other card.
ASK, DRAW, DEAL = range(3)
#: A card that comes is one of 14 options: its rank, or this if it is the card that was asked for.
LUCKY = 13

_RANK = {what: RANKS.index(what[0]) for what in (*RANKS, *CARDS)}


@cache
def _layout(players: int) -> np.dtype[np.void]:
    shapes = {
        # Cards held, those that the table knows of, and `taken` when the seat last had none.
        ("count", "known", "lacked"): (players, 13),
        # `owner` won the rank's last set, or is -1.
        ("pond", "owner"): (13,),
        # `taken` counts cards that came unseen. The last three count asks, up to 3, and so tell how careful a
        # seat is: known hits passed over, known hits taken, and asks for what was just ruled out.
        ("size", "taken", "score", "slips", "takes", "stale"): (players,),
        # `lucky` counts the cards of the pond that would be, `came` is an option, and `gone` has a bit for
        # each seat that has forfeited.
        ("kind", "mover", "target", "asked", "lucky", "came", "gone"): (),
    }
    return np.dtype([(field, np.int8, shape) for fields, shape in shapes.items() for field in fields])


class History:
    """Of one match: the state before each card that came, and with `asks` before each ask too."""

    def __init__(self, position: Position, asks: bool = False) -> None:
        players = self.players = position.players
        #: For each state, the moves that had been made by then.
        self.turns: list[int] = []
        self._packed: list[bytes] = []
        self._game, self._deck = position.game, position.deck
        self._count, self._known, self._lacked = by_rank = [bytearray(13 * players) for _ in range(3)]
        self._pond, self._owner = bytearray([4] * position.game.ranks).ljust(13, b"\0"), bytearray([255] * 13)
        by_seat = [bytearray(players) for _ in range(6)]
        self._size, self._taken, self._score, self._slips, self._takes, self._stale = by_seat
        self._fields = [*by_rank, self._pond, self._owner, *by_seat]
        self._top = self._turn = self._gone = 0
        self._read(position, asks)

    def _read(self, position: Position, asks: bool) -> None:
        players = self.players
        for card in range(self._game.hand_size(players) * players):
            self._card(card % players)
        missed = None
        for event in position.events[players:]:
            if event["type"] == "ask":
                if asks:
                    self._keep(ASK, event["seat"], event["seat"])
                self._ask(event)
                missed = None if event["cards"] else event
            elif event["type"] == "draw":
                self._card(event["seat"], missed, event["lucky"])
                missed = None
            elif event["type"] == "deal":
                # In the deck's order: the event's cards are sorted, and so are not a fair series of draws.
                for _ in range(event["count"]):
                    self._card(event["seat"])
            elif event["type"] == "set":
                self._set(event)
            elif event["type"] == "forfeit":
                self._gone |= 1 << event["seat"]
        if asks and position.reason in (None, "aborted"):
            self._keep(ASK, position.seat, position.seat)

    def _keep(
        self, kind: int, mover: int, target: int, asked: int = 0, lucky: int = 0, came: int = 0
    ) -> None:
        self._packed += b"".join(self._fields), bytes((kind, mover, target, asked, lucky, came, self._gone))
        self.turns.append(self._turn)

    def _card(self, seat: int, missed: AskEvent | None = None, lucky: bool = False) -> None:
        rank = _RANK[self._deck[self._top]]
        if missed is None:
            self._keep(DEAL, seat, (seat + 1) % self.players, came=rank)
        else:
            asked, game = _RANK[missed["what"]], self._game
            wanted = missed["what"] in self._deck[self._top :] if game.by_card else self._pond[asked]
            self._keep(DRAW, seat, missed["target"], asked, wanted * game.lucky, LUCKY if lucky else rank)
        self._top += 1
        self._pond[rank] -= 1
        self._count[13 * seat + rank] += 1
        self._size[seat] += 1
        if lucky:
            self._known[13 * seat + rank] += 1
        else:
            self._taken[seat] += 1

    def _ask(self, event: AskEvent) -> None:
        seat, target, rank, cards = event["seat"], event["target"], _RANK[event["what"]], len(event["cards"])
        game, known, mine, theirs = self._game, self._known, 13 * seat + rank, 13 * target + rank
        self._note_habit(seat, seat if game.blind else target, rank)
        self._turn += 1
        if cards:
            self._count[mine] += cards
            self._count[theirs] -= cards
            self._size[seat] += cards
            self._size[target] -= cards
        if not game.blind:
            known[mine] = (known[mine] or 1) + cards
        if game.blind and not cards:
            known[theirs] = 1
            self._rule_out(seat, rank)
        elif not (game.by_card or (cards and game.gives_one)):
            self._rule_out(target, rank)
        elif cards:
            known[theirs] -= known[theirs] > 0
        else:
            self._lacked[theirs] = self._taken[target]

    def _note_habit(self, seat: int, holder: int, rank: int) -> None:
        """`holder` has the hand that the asker is guessing at."""
        if self._known[13 * holder + rank]:
            habit = self._takes
        elif self._has_known_hit(seat):
            habit = self._slips
        elif self._taken[holder] - self._lacked[13 * holder + rank] <= 1:
            habit = self._stale
        else:
            return
        habit[seat] += habit[seat] < 3

    def _has_known_hit(self, seat: int) -> bool:
        mine, theirs = (self._known, self._count) if self._game.blind else (self._count, self._known)
        own = mine[13 * seat : 13 * seat + 13]
        for first in range(0, len(theirs), 13):
            if first != 13 * seat and any(compress(own, theirs[first : first + 13])):
                return True
        return False

    def _set(self, event: SetEvent) -> None:
        source, winner, rank = event["source"], event["seat"], _RANK[event["cards"][0]]
        self._count[13 * source + rank] -= self._game.set_size
        self._size[source] -= self._game.set_size
        self._score[winner] += 1 + self._game.bonus * (self._owner[rank] == winner)
        self._owner[rank] = winner
        self._rule_out(source, rank)

    def _rule_out(self, seat: int, rank: int) -> None:
        self._known[13 * seat + rank] = 0
        self._lacked[13 * seat + rank] = self._taken[seat]


def states_of(histories: Iterable[History], players: int) -> States:
    """One history's after another's."""
    return np.frombuffer(b"".join([part for each in histories for part in each._packed]), _layout(players))


def as_mover_sees(states: States, blind: bool) -> States:
    """The cards that the seat to move can't place go back among those of the pond."""
    seen = states.copy()
    is_mover = np.arange(states["size"].shape[1]) == states["mover"][:, None]
    unseen = (states["count"] - states["known"]) * (is_mover == blind)[:, :, None]
    seen["count"] -= unseen
    seen["pond"] += unseen.sum(axis=1, dtype=np.int8)
    # Whether a seat passed over a hit depends on its hand.
    for habit in ("slips", "takes", "stale"):
        seen[habit] = 0
    return seen
