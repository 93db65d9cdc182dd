"""Remembers what was asked and shown. It takes a known hit, or else the ask with most cards not ruled out."""

from collections.abc import Iterable
from typing import Any

from fishpond_bots import Event, Move, Turn
from fishpond_protocol import SUITS

from .repetition import new_moves

_KNOWN = 99


class Memory:
    def __init__(self) -> None:
        self._table: TableMemory | None = None

    def choose(self, turn: Turn) -> Move:
        table = self._table = self._table or TableMemory(turn.rules, turn.players)
        table.note(turn.events)
        return turn.random.choice(table.best(turn.seat, new_moves(turn)))


class TableMemory:
    """It reads only the part of an event that every seat is told, so one can serve a whole table."""

    def __init__(self, rules: dict[str, Any], players: int) -> None:
        # By seat: the ranks and cards that it is known to hold,
        self._holds: list[set[str]] = [set() for _ in range(players)]
        # its number of cards, and how many it has taken unseen,
        self._counts, self._taken = [0] * players, [0] * players
        # and for each rank or card that it was found without, how many it had taken by then.
        self._lacked: list[dict[str, int]] = [{} for _ in range(players)]
        # Only where a hit may leave cards behind: by seat and rank, how many it is known to hold.
        self._copies: dict[tuple[int, str], int] | None = {} if rules["give"] == "one" else None
        self._jambo, self._by_card = rules["game"] == "jambo", rules["game"] == "go-fish-suits"

    def best(self, seat: int, moves: Iterable[Move]) -> list[Move]:
        best, choices, last = -1, [], -1
        for move in moves:
            target, what = move
            if target != last:
                # A hit depends on the one hand that is hidden: the target's, or in Jambo your own.
                last, holder = target, seat if self._jambo else target
                holds, lacked = self._holds[holder], self._lacked[holder]
                taken, count = self._taken[holder], self._counts[holder]
            if what in holds:
                worth = _KNOWN
            # Only a card taken since the seat was found without it can be the one.
            elif (worth := taken - lacked.get(what, 0)) > count:
                worth = count
            if worth > best:
                best, choices = worth, [move]
            elif worth == best:
                choices.append(move)
        return choices

    def note(self, events: Iterable[Event]) -> None:
        holds, copies, counts = self._holds, self._copies, self._counts
        for event in events:
            seat = event["seat"]
            if event["type"] == "ask":
                target, what, cards = event["target"], event["what"], event["cards"]
                if cards:
                    counts[seat] += len(cards)
                    counts[target] -= len(cards)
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
                counts[seat] += 1
                if event["lucky"] and (card := event["card"]):
                    holds[seat].add(card if self._by_card else card[0])
                    if copies is not None:
                        copies[seat, card[0]] += 1
                else:
                    self._taken[seat] += 1
            elif event["type"] == "deal":
                counts[seat] += event["count"]
                self._taken[seat] += event["count"]
            elif event["type"] == "set":
                counts[event["source"]] -= len(event["cards"])
                for suit in SUITS if self._by_card else ("",):
                    self._rule_out(event["source"], event["cards"][0][0] + suit)

    def _rule_out(self, seat: int, what: str) -> None:
        self._holds[seat].discard(what)
        self._lacked[seat][what] = self._taken[seat]
