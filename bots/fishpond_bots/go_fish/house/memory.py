"""Remembers what was asked and shown. It takes a known hit, or else the ask with most cards not ruled out."""

from fishpond_bots import Event, Move, Turn
from fishpond_protocol import SUITS


class Memory:
    def __init__(self) -> None:
        # By seat: the ranks and cards that it is known to hold,
        self._holds: list[set[str]] = []
        # how many cards it has taken unseen,
        self._taken: list[int] = []
        # and for each rank or card that it was found without, how many it had taken by then.
        self._lacked: list[dict[str, int]] = []

    def choose(self, turn: Turn) -> Move:
        if not self._holds:
            self._holds = [set() for _ in turn.names]
            self._taken = [0] * turn.players
            self._lacked = [{} for _ in turn.names]
        jambo = turn.game == "jambo"
        for event in turn.events:
            self._note(event, jambo)
        worth = []
        for target, what in turn.legal:
            # A hit depends on the one hand that is hidden: the target's, or in Jambo your own.
            holder = turn.seat if jambo else target
            if what in self._holds[holder]:
                worth.append(99)
            else:
                # Only a card taken since the seat was found without it can be the one.
                since = self._taken[holder] - self._lacked[holder].get(what, 0)
                worth.append(min(since, turn.counts[holder]))
        best = max(worth)
        return turn.random.choice([move for move, its in zip(turn.legal, worth, strict=True) if its == best])

    def _note(self, event: Event, jambo: bool) -> None:
        if event["type"] == "ask":
            seat, target, what, cards = event["seat"], event["target"], event["what"], event["cards"]
            if not jambo:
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
