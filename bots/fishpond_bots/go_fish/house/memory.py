"""Remembers what was asked and shown. It takes a known hit, or else the ask with most cards not ruled out."""

from fishpond_bots import Event, Move, Turn
from fishpond_protocol import SUITS

from .repetition import new_moves


class Memory:
    def __init__(self) -> None:
        # By seat: the ranks and cards that it is known to hold,
        self._holds: list[set[str]] = []
        # how many cards it has taken unseen,
        self._taken: list[int] = []
        # and for each rank or card that it was found without, how many it had taken by then.
        self._lacked: list[dict[str, int]] = []
        # Only where a hit may leave cards behind: by seat and rank, how many it is known to hold.
        self._copies: dict[tuple[int, str], int] | None = None

    def choose(self, turn: Turn) -> Move:
        if not self._holds:
            self._holds = [set() for _ in turn.names]
            self._taken = [0] * turn.players
            self._lacked = [{} for _ in turn.names]
            self._copies = {} if turn.rules["give"] == "one" else None
        jambo = turn.hands[turn.seat] is None
        for event in turn.events:
            self._note(event, jambo)
        moves, worth = new_moves(turn), []
        for target, what in moves:
            # A hit depends on the one hand that is hidden: the target's, or in Jambo your own.
            holder = turn.seat if jambo else target
            if what in self._holds[holder]:
                worth.append(99)
            else:
                # Only a card taken since the seat was found without it can be the one.
                since = self._taken[holder] - self._lacked[holder].get(what, 0)
                worth.append(min(since, turn.counts[holder]))
        best = max(worth)
        return turn.random.choice([move for move, its in zip(moves, worth, strict=True) if its == best])

    def _note(self, event: Event, jambo: bool) -> None:
        copies = self._copies
        if event["type"] == "ask":
            seat, target, what, cards = event["seat"], event["target"], event["what"], event["cards"]
            if copies is not None:
                copies[seat, what] = (copies.get((seat, what)) or 1) + len(cards)
                copies[target, what] = max(copies.get((target, what), 0) - 1, 0)
            if copies is not None and cards:
                self._holds[seat].add(what)
                if not copies[target, what]:
                    self._holds[target].discard(what)
            elif not jambo:
                self._holds[seat].update((what[0], *cards))
                self._rule_out(target, what)
                if len(what) == 2 and not cards:
                    self._rule_out(seat, what)
            elif cards:
                self._rule_out(target, what)
            else:
                self._holds[target].add(what)
                self._rule_out(seat, what)
        elif event["type"] == "draw" and event["card"]:
            self._holds[event["seat"]].update((event["card"], event["card"][0]))
            if copies is not None and event["lucky"]:
                copies[event["seat"], event["card"][0]] += 1
        elif event["type"] == "draw":
            self._taken[event["seat"]] += 1
        elif event["type"] == "deal":
            self._taken[event["seat"]] += event["count"]
        elif event["type"] == "set":
            rank = event["cards"][0][0]
            for what in (rank, *(rank + suit for suit in SUITS)):
                self._rule_out(event["source"], what)

    def _rule_out(self, seat: int, what: str) -> None:
        self._holds[seat].discard(what)
        self._lacked[seat][what] = self._taken[seat]
