"""Remembers what was asked and shown. It takes a known hit, or else the ask with most cards not ruled out."""

from fishpond_bots import Move, Turn
from fishpond_protocol import SUITS

from .repetition import new_moves

_KNOWN = 99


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
        self._jambo = self._by_card = False

    def choose(self, turn: Turn) -> Move:
        if not self._holds:
            rules = turn.rules
            self._holds = [set() for _ in turn.names]
            self._taken = [0] * turn.players
            self._lacked = [{} for _ in turn.names]
            self._copies = {} if rules["give"] == "one" else None
            self._jambo, self._by_card = rules["game"] == "jambo", rules["game"] == "go-fish-suits"
        self._note(turn)
        counts, best, choices = turn.counts, -1, []
        for move in new_moves(turn):
            target, what = move
            # A hit depends on the one hand that is hidden: the target's, or in Jambo your own.
            holder = turn.seat if self._jambo else target
            if what in self._holds[holder]:
                worth = _KNOWN
            # Only a card taken since the seat was found without it can be the one.
            elif (worth := self._taken[holder] - self._lacked[holder].get(what, 0)) > counts[holder]:
                worth = counts[holder]
            if worth > best:
                best, choices = worth, [move]
            elif worth == best:
                choices.append(move)
        return turn.random.choice(choices)

    def _note(self, turn: Turn) -> None:
        holds, copies = self._holds, self._copies
        for event in turn.events:
            seat = event["seat"]
            if event["type"] == "ask":
                target, what, cards = event["target"], event["what"], event["cards"]
                if copies is not None:
                    copies[seat, what] = (copies.get((seat, what)) or 1) + len(cards)
                    copies[target, what] = max(copies.get((target, what), 0) - 1, 0)
                if copies is not None and cards:
                    holds[seat].add(what)
                    if not copies[target, what]:
                        holds[target].discard(what)
                elif self._jambo and not cards:
                    holds[target].add(what)
                    self._rule_out(seat, what)
                else:
                    self._rule_out(target, what)
                    if self._by_card and not cards:
                        self._rule_out(seat, what)
                    elif not self._jambo:
                        holds[seat].add(what)
            elif event["type"] == "draw":
                if card := event["card"]:
                    holds[seat].add(card if self._by_card else card[0])
                    if copies is not None and event["lucky"]:
                        copies[seat, card[0]] += 1
                else:
                    self._taken[seat] += 1
            elif event["type"] == "deal":
                self._taken[seat] += event["count"]
            elif event["type"] == "set":
                for suit in SUITS if self._by_card else ("",):
                    self._rule_out(event["source"], event["cards"][0][0] + suit)

    def _rule_out(self, seat: int, what: str) -> None:
        self._holds[seat].discard(what)
        self._lacked[seat][what] = self._taken[seat]
