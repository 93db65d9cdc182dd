"""Matches inside one process, with no server and no clock: for training, search and tests."""

from collections.abc import Container, Iterable, Sequence
from random import Random
from typing import Any, cast

from fishpond_protocol.errors import IllegalMove
from fishpond_protocol.game.deal import Deal, seeded_deal
from fishpond_protocol.game.record import Move
from fishpond_protocol.game.referee import Referee
from fishpond_protocol.game.ruleset import Ruleset
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.ruleset import go_fish

from ..kit.games import load_game
from ..kit.house import require_house_bot
from ..kit.turn import Bot, Seat, kind_of
from .house import house_bot


def play_match(bots: Sequence[Bot | str], game: str = "go-fish", seed: int = 0) -> Position:
    """Play one match, with a bot or a house bot's name for each seat, and return its final position.

    The seed, the game and the number of seats decide the deck and each seat's dice. Whatever a bot raises
    passes through, and an illegal move raises IllegalMove.
    """
    if is_one_bot(bots):
        raise TypeError('play_match needs a bot for each seat, as in [choose, "memory"]')
    bots, rules = list(bots), load_game(game)
    for name in (bot for bot in bots if isinstance(bot, str)):
        # A misspelt name gets this one's error, which has a guess.
        house_bot(name)
        require_house_bot(name, rules)
    deal = seeded_deal(seed, rules, len(bots), 0)
    position = LocalMatch(rules.open(len(bots), deal.deck), bots, deal.seeds, game=rules).finish()
    if position.crash:
        raise RuntimeError(f"{rules.name} raised {position.crash.text}")
    return position


def play_out(position: Position, bots: Bot | str | Sequence[Bot | str] = "random", seed: int = 0) -> Position:
    """Play `position` to its end, changing it, and return it. Give one bot for all seats, or one for each.

    Each bot starts with the whole history as its seat saw it. As on a server, a seat that has forfeited
    moves at random. Errors are as for `play_match`.
    """
    if not isinstance(position, Position):
        raise TypeError(
            f"play_out needs a Position, not {kind_of(position)}. Sampler(turn).sample() makes one."
        )
    if not hasattr(seed, "__index__"):
        raise TypeError(f"a seed is a whole number, not {kind_of(seed)}")
    players, first = position.players, int(seed) * position.players
    each: list[Any] = [bots] * players if is_one_bot(bots) else list(cast("Iterable[Bot]", bots))
    if len(each) != players:
        raise ValueError(f"this position has {players} seats, but there are bots for {len(each)}")
    seeds, game = range(first, first + players), position.game
    if each.count("random") == players:
        position.play_at_random(list(map(Random, seeds)))
    elif each.count("memory") == players and not position.forfeits and (game.again or game.name == game.base):
        _play_by_memory(position, list(map(Random, seeds)))
    else:
        LocalMatch(position, each, seeds).finish()
    return position


def _play_by_memory(position: Position, dice: Sequence[Random]) -> None:
    """The moves of `memory` in every seat, without the cost of a view and a memory for each."""
    from .house.memory import TableMemory

    table = TableMemory(position.game.rules(position.players), position.players)
    events, read = position.events, 0
    while not position.reason:
        table.note(events[read:])
        read, seat = len(events), position.seat
        position.play_legal(dice[seat].choice(table.best(seat, position.legal())))


def is_one_bot(bots: object) -> bool:
    """Rather than one for each seat."""
    return isinstance(bots, str) or callable(bots) or not hasattr(bots, "__iter__")


class LocalMatch:
    """A position and the bots at it. The caller moves for the seats that are `open`, on `position`."""

    __slots__ = ("position", "names", "_referee", "_seeds", "_seats", "_dice")

    def __init__(
        self,
        position: Position,
        bots: Sequence[Bot | str],
        seeds: Sequence[int],
        open: Container[int] = (),
        game: Ruleset[Any] | None = None,
    ) -> None:
        """An open seat has a name in place of its bot."""
        self.position, self._seeds = position, seeds
        self.names = [bot if isinstance(bot, str) else getattr(bot, "__name__", "bot") for bot in bots]
        deal = Deal(position.deck, "", tuple(seeds))
        self._referee = Referee(game or go_fish(position.game.name), "practice", position, deal, self.names)
        self._seats: dict[int, Seat] = {}
        self._dice: dict[int, Random] = {}
        for number, bot in enumerate(bots):
            # `random` looks at nothing but the legal moves, so it can be spared the cost of a view.
            if bot == "random" or position.forfeited(number):
                self._dice[number] = Random(seeds[number])
            elif number not in open:
                player = house_bot(bot) if isinstance(bot, str) else bot
                self._seats[number] = Seat(player, self._referee.start(number))

    def play_on(self) -> int | None:
        """Let the bots move. Returns the open seat that is to move, or None once they are told the end."""
        position, referee, seats, dice = self.position, self._referee, self._seats, self._dice
        while (seat := referee.advance(self._at_random)) is not None:
            if seat in dice:
                position.play(dice[seat].choice(position.legal()))
            elif seat in seats:
                move = seats[seat].choose(referee.turn())
                if not (isinstance(move, (tuple, list)) and len(move) == 2):
                    raise IllegalMove(f"the bot in seat {seat} returned {move!r:.60}, not one of turn.legal")
                position.play(move)
            else:
                return seat
        for number, player in seats.items():
            if player.wants_end:
                player.end(referee.end(number))
        return None

    def finish(self) -> Position:
        """For a match with no open seat."""
        self.play_on()
        return self.position

    def forfeit(self, seat: int, why: str) -> None:
        self.position.forfeit(seat, why)
        self._dice[seat] = Random(self._seeds[seat])

    def _at_random(self, legal: tuple[Move, ...]) -> Move:
        return self._dice[self.position.seat].choice(legal)
