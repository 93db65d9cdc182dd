"""Which rows of a net describe a state, as each seat stands in it. bots/training/states.h has the same.

A table has a row for each combination of a few small features, and a state picks one row of each table.
"""

from math import prod

from ...arrays import Ints, np
from .states import LUCKY, States

# A feature's values, and how many it can take.
Feature = tuple[Ints, int]

#: A net's first rows are its upper layers. Those for ranks come four times: once for the state, and once
#: for an option of each role.
UPPER_ROWS = 35
_RANK_ROWS, _FIRST_RANK_ROW = 2800, UPPER_ROWS + 1004
_FIRST_OPTION_ROW = _FIRST_RANK_ROW + 4 * _RANK_ROWS
ROWS = _FIRST_OPTION_ROW + 1548

# By the cards that a seat has taken since it last had none of a rank, and by the size of the pond.
_FRESH = np.array([0, 1, 2, 3, 3, 4, 4, 4, 5], np.int16)
_STAGES = np.searchsorted([0, 4, 10, 18, 28], np.arange(53)).astype(np.int16)


class Features:
    """Arrays go by state, then by seat, then by rank."""

    def __init__(self, states: States) -> None:
        self._field = field = {name: states[name].astype(np.int16) for name in states.dtype.names or ()}
        players = self._players = field["size"].shape[1]
        self._seats = np.arange(players, dtype=np.int16)
        # Turns until each seat's own.
        self._order = (self._seats - field["mover"][:, None]) % players
        # As a seat sees a state, `pond` also has the cards that it can't place in the hands.
        unplaced = field["size"].sum(axis=1) - field["count"].sum(axis=(1, 2))
        self._pond = (field["pond"].sum(axis=1) - unplaced).astype(np.int16)[:, None]
        self._stage = _STAGES[self._pond]
        self._held = held = np.minimum(field["count"], 3)
        known = np.minimum(field["known"], held)
        self._cell = held * (held + 1) // 2 + known
        self._shown = (held > 0).astype(np.int16) + (known > 0)
        since = np.minimum(field["taken"][:, :, None] - field["lacked"], field["size"][:, :, None])
        self._fresh = _FRESH[np.minimum(since, 8)]
        self._rank_rows = self._rows_of_ranks()

    def common_rows(self) -> list[Ints]:
        """What does not depend on the option, each by state and seat."""
        return [*self._rows_of_seats(), *(rows[:, :, rank] for rows in self._rank_rows for rank in range(13))]

    def card_rows(self, state: Ints, option: Ints) -> list[Ints]:
        """For cards that could come in some of the states: each by card and seat."""
        field, seats = self._field, self._seats
        rank = np.where(option == LUCKY, field["asked"][state], option)
        drawer, target = field["mover"][state], field["target"][state]
        how = np.where(option == LUCKY, 0, field["kind"][state])[:, None]
        role = np.where(seats == drawer[:, None], 0, np.where(seats == target[:, None], 1, 2))
        held = self._held[state, drawer, rank][:, None]
        rest = np.minimum(field["size"][state, drawer][:, None] - held, 2)
        cell = self._cell[state, drawer, rank][:, None]
        mine, owner = self._held[state, :, rank], self._owner[state, :, rank]
        return self._rows_for_rank(state, drawer, rank) + _rows(
            _FIRST_OPTION_ROW,
            [(how, 3), (role, 3), (cell, 10), (mine, 4), (owner, 4)],
            [(how, 3), (role, 3), (held, 4), (rest, 3)],
        )

    def ask_rows(self, state: Ints, target: Ints, rank: Ints) -> list[Ints]:
        """For asks that could be made in some of the states: each by ask, for the seat that makes it."""
        field, asked = self._field, (state, target, rank)
        me = field["mover"][state]
        lead = field["score"][state, me] - field["score"][state, target]
        by_seat = self._rows_for_rank(state, target, rank)
        return [rows[np.arange(len(state)), me] for rows in by_seat] + _rows(
            _FIRST_OPTION_ROW,
            [
                (self._cell[asked], 10),
                (self._fresh[asked], 6),
                (self._held[state, me, rank], 4),
                (self._order[state, target], 6),
            ],
            [(np.minimum(field["size"][state, target], 11), 12), _around(lead, 4)],
        )

    def _rows_for_rank(self, state: Ints, actor: Ints, rank: Ints) -> list[Ints]:
        """`actor` draws a card of the rank, or is asked for it."""
        is_rival = self._rival[state, :, rank] == actor[:, None]
        offset = np.where(self._seats == actor[:, None], 1, np.where(is_rival, 2, 3)) * _RANK_ROWS
        return [rows[state, :, rank] + offset for rows in self._rank_rows]

    def _rows_of_seats(self) -> list[Ints]:
        field, order, pond = self._field, self._order, self._pond
        kind, size, score = field["kind"][:, None], field["size"], field["score"]
        habits = [field[habit] for habit in ("slips", "takes", "stale")]
        is_target = field["target"][:, None] == self._seats
        return _rows(
            UPPER_ROWS,
            [(np.broadcast_to(pond, size.shape), 53)],
            [(kind, 3), (order, 6), (np.full_like(pond, self._players - 2), 5), (is_target, 2)],
            [(np.minimum(size, 15), 16), (order == 0, 2), (pond == 0, 2)],
            [(np.minimum(_mean_of_others(size), 15), 16), (np.minimum(-_most_of_others(-size), 7), 8)],
            [(np.minimum(pond, 12), 13), (order, 6), (kind, 3)],
            [(habit, 4) for habit in habits],
            [(_mean_of_others(habit), 4) for habit in habits],
            [_around(score - _mean_of_others(score), 15), (self._stage, 6)],
            [_around(score - _most_of_others(score), 15)],
        )

    def _rows_of_ranks(self) -> list[Ints]:
        """A seat's rival for a rank is the other seat that has shown it, holds most of it, or moves first."""
        field, held, shown, cell, fresh = self._field, self._held, self._shown, self._cell, self._fresh
        order, seats = self._order[:, :, None], self._seats[:, None]
        place = 7 - _most_of_others((shown * 4 + held) * 8 + 7 - order) % 8
        self._rival = rival = (place + field["mover"][:, None, None]) % self._players
        at_rival = (np.arange(len(rival))[:, None, None] * self._players + rival) * 13 + np.arange(13)
        its_held, its_shown, its_cell, its_fresh = (
            each.take(at_rival) for each in (held, shown, cell, fresh)
        )
        holds = held > 0
        more_holders = (holds.sum(axis=1, keepdims=True, dtype=np.int16) - holds - 1).clip(0, 2)
        won = field["owner"][:, None]
        self._owner = owner = np.where(won < 0, 0, np.where(won == seats, 1, np.where(won == rival, 2, 3)))
        return _rows(
            _FIRST_RANK_ROW,
            [(cell, 10), (its_cell, 10), (field["pond"][:, None], 5), (order < place, 2)],
            [(shown, 3), (its_shown, 3), (fresh, 6), (its_fresh, 6), (held + its_held > 2, 2)],
            [(held, 4), (its_held, 4), (more_holders, 3), (owner, 4), (self._stage[:, :, None], 6)],
        )


def _rows(first: int, *tables: list[Feature]) -> list[Ints]:
    """The row of each table, where the tables follow each other from row `first`."""
    found = []
    for (row, _), *rest in tables:
        for values, size in rest:
            row = row * size + values
        found.append(row + first)
        first += prod(size for _, size in tables[len(found) - 1])
    return found


def _around(values: Ints, most: int) -> Feature:
    return values.clip(-most, most) + most, 2 * most + 1


def _mean_of_others(values: Ints) -> Ints:
    mean: Ints = (values.sum(axis=1, keepdims=True, dtype=np.int16) - values) // (values.shape[1] - 1)
    return mean


def _most_of_others(values: Ints) -> Ints:
    seats = range(values.shape[1])
    return np.stack([np.delete(values, seat, axis=1).max(axis=1) for seat in seats], axis=1)
