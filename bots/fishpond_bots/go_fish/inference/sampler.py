"""Whole deals that agree with all that one seat has seen."""

from itertools import count
from random import Random
from typing import Protocol

from fishpond_protocol.games.go_fish.cards import CARDS
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.variants import read_game

from ...kit.turn import Turn, kind_of, require_turn
from .constraints import EVERY, Clause, Constraints, members

# Times that each card is offered a swap, once a deck is found. benchmarks/sampler.py measures the effect.
_SWEEPS = 12
# Steps that a search gets before it starts again, with twice as many.
_FIRST_STEP_LIMIT = 64


class Dice(Protocol):
    """A `random.Random`, or one of numpy's generators."""

    def random(self) -> float: ...


class Sampler:
    """Draws positions that this seat could not tell from the real one, as it stood when `turn` was given."""

    def __init__(self, turn: Turn) -> None:
        require_turn(turn, "Sampler")
        self._turn, self._history = turn, turn.history.copy()
        self._game = read_game(turn.game)
        constraints = Constraints(self._game, turn.players, self._history)
        self._spots, self._clauses = constraints.spots, constraints.clauses
        # For each card that has a choice: its spots, and the clauses that it is in.
        self._choices = {
            card: list(members(its)) for card, its in enumerate(constraints.spots) if its & its - 1
        }
        self._clauses_of: list[list[Clause]] = [[] for _ in CARDS]
        for clause in constraints.clauses:
            for card, _ in clause:
                self._clauses_of[card].append(clause)

    def sample(self, random: Dice | None = None) -> Position:
        """A position of your own to play on, with this seat to move. The dice default to `turn.random`."""
        dice = _as_random(random or self._turn.random)
        spot_of = _Search(self._spots, self._clauses, dice).run()
        self._shuffle(spot_of, dice)
        deck = [card for _, card in sorted(zip(spot_of, CARDS, strict=True))]
        position = Position(self._turn.game, self._turn.players, deck[: len(self._game.cards)])
        for event in self._history:
            if event["type"] == "ask":
                position.play((event["target"], event["what"]))
            elif event["type"] == "forfeit":
                position.forfeit(event["seat"], event["why"])
        return position

    def _shuffle(self, spot_of: list[int], dice: Random) -> None:
        """Swap cards where the constraints allow. A swap is as likely as its undoing, so odds even out."""
        spots, clauses_of, random = self._spots, self._clauses_of, dice.random
        card_at = sorted(range(52), key=spot_of.__getitem__)
        for card, choices in list(self._choices.items()) * _SWEEPS:
            here, there = spot_of[card], choices[int(random() * len(choices))]
            other = card_at[there]
            if not spots[other] >> here & 1:
                continue
            spot_of[card], spot_of[other] = there, here
            if _first_broken(clauses_of[card] + clauses_of[other], spot_of) is None:
                card_at[here], card_at[there] = other, card
            else:
                spot_of[card], spot_of[other] = here, there


def _as_random(dice: Dice) -> Random:
    if hasattr(dice, "randrange"):
        return dice  # type: ignore[return-value]
    if not callable(getattr(dice, "random", None)):
        raise TypeError(
            f"sample draws one position, and takes a random.Random or a numpy generator, not {kind_of(dice)}"
        )
    return Random(float(dice.random()))


def _first_broken(clauses: list[Clause], spot_of: list[int]) -> Clause | None:
    for clause in clauses:
        for card, spots in clause:
            if spots >> spot_of[card] & 1:
                break
        else:
            return clause
    return None


class _Search:
    """Finds one deck. Cards are matched to spots, and a broken clause is repaired in each way in turn.

    No possibility is skipped, so the search finds a deck whenever there is one, and the real deck is one.
    """

    def __init__(self, spots: list[int], clauses: list[Clause], random: Random) -> None:
        self._spots, self._clauses, self._random = spots, clauses.copy(), random
        self._step_limit = 0
        self.steps = 0

    def run(self) -> list[int]:
        """The spot of each card."""
        for attempt in count():
            self._step_limit = self.steps + (_FIRST_STEP_LIMIT << attempt)
            spot_of, card_at, free = [-1] * 52, [-1] * 52, EVERY
            order = sorted(range(52), key=lambda card: self._spots[card].bit_count() + self._random.random())
            for card in order:
                if (spot := self._place(card, self._spots, spot_of, card_at, free)) < 0:
                    break
                free ^= 1 << spot
            found = None if free else self._repair(self._spots.copy(), spot_of, card_at)
            if found:
                return found
            if self.steps < self._step_limit:
                break
        raise ValueError(
            "no deal agrees with this turn's history: events are missing from it, or were changed"
        )

    def _repair(self, spots: list[int], spot_of: list[int], card_at: list[int]) -> list[int] | None:
        clause = _first_broken(self._clauses, spot_of)
        if clause is None:
            return spot_of
        self.steps += 1
        first = self._random.randrange(len(clause) or 1)
        for card, its in clause[first:] + clause[:first]:
            if self.steps >= self._step_limit:
                return None
            narrowed, new_spot_of, new_card_at = spots.copy(), spot_of.copy(), card_at.copy()
            narrowed[card] &= its
            placed = self._place(card, narrowed, new_spot_of, new_card_at, 1 << spot_of[card]) >= 0
            if placed and (found := self._repair(narrowed, new_spot_of, new_card_at)):
                return found
            spots[card] &= ~its
        # Clauses that lead to dead ends go first from now on, or every unrelated choice would be retried.
        self._clauses.remove(clause)
        self._clauses.insert(0, clause)
        return None

    def _place(self, card: int, spots: list[int], spot_of: list[int], card_at: list[int], free: int) -> int:
        """Find `card` a spot, moving others along if need be. Returns the free spot now filled, or -1."""
        reached, queue = 0, [card]
        pushed_by: dict[int, int] = {}
        for mover in queue:
            if options := spots[mover] & free:
                filled = spot = self._one_of(options)
                while True:
                    card_at[spot], spot_of[mover], spot = mover, spot, spot_of[mover]
                    if mover == card:
                        return filled
                    mover = pushed_by[mover]
            others = [card_at[spot] for spot in members(spots[mover] & ~reached)]
            reached |= spots[mover]
            pushed_by |= dict.fromkeys(others, mover)
            offset = int(self._random.random() * len(others))
            queue += others[offset:] + others[:offset]
        return -1

    def _one_of(self, spots: int) -> int:
        for _ in range(int(self._random.random() * spots.bit_count())):
            spots &= spots - 1
        return (spots & -spots).bit_length() - 1
