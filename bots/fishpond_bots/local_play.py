"""Matches inside one process, with no server and no clock: for training, search and tests."""

from collections.abc import Sequence
from importlib import import_module
from random import Random

from fishpond_protocol.errors import IllegalMove
from fishpond_protocol.game.deck import Deal, seeded_deal
from fishpond_protocol.game.events import Move
from fishpond_protocol.game.referee import Referee
from fishpond_protocol.game.rules import Position
from fishpond_protocol.wording import nearest, quote

from .house import HOUSE_VERSIONS
from .turn import Bot, Seat


def play_match(bots: Sequence[Bot | str], game: str = "go-fish", seed: int = 0) -> Position:
    """Play one match, with a bot or a house bot's name for each seat, and return its final position.

    The seed, the game and the number of seats decide the deck and each seat's dice. Whatever a bot raises
    passes through, and an illegal move raises IllegalMove.
    """
    if isinstance(bots, str) or callable(bots):
        raise TypeError('play_match needs a bot for each seat, as in [choose, "memory"]')
    deal = seeded_deal(seed, game, len(bots), 0)
    return _play(Position(game, len(bots), deal.deck), bots, deal.seeds)


def play_out(position: Position, bots: Bot | str | Sequence[Bot | str] = "random", seed: int = 0) -> Position:
    """Play `position` to its end, changing it, and return it. Give one bot for all seats, or one for each.

    Each bot starts with the whole history as its seat saw it. As on a server, a seat that has forfeited
    moves at random. Errors are as for `play_match`.
    """
    players = position.players
    if isinstance(bots, str) or callable(bots):
        bots = [bots] * players
    if len(bots) != players:
        raise ValueError(f"this position has {players} seats, but there are bots for {len(bots)}")
    return _play(position, bots, range(seed * players, (seed + 1) * players))


def _play(position: Position, bots: Sequence[Bot | str], seeds: Sequence[int]) -> Position:
    names = tuple([bot if isinstance(bot, str) else getattr(bot, "__name__", "bot") for bot in bots])
    referee = Referee("practice", position, Deal(position.deck, "", tuple(seeds)), names)
    seats: dict[int, Seat] = {}
    dice: dict[int, Random] = {}
    for number, bot in enumerate(bots):
        # `random` looks at nothing but the legal moves, so it can be spared the cost of a view.
        if bot == "random" or position.forfeited(number):
            dice[number] = Random(seeds[number])
        else:
            seats[number] = Seat(_house_bot(bot) if isinstance(bot, str) else bot, referee.start(number))

    def at_random(legal: tuple[Move, ...]) -> Move:
        return dice[position.seat].choice(legal)

    while (seat := referee.advance(at_random)) is not None:
        if seat in dice:
            position.play(dice[seat].choice(position.legal()))
        else:
            move = seats[seat].choose(referee.turn())
            if not (isinstance(move, (tuple, list)) and len(move) == 2):
                raise IllegalMove(f"the bot in seat {seat} returned {move!r:.60}, not one of turn.legal")
            position.play(move)
    for number, player in seats.items():
        player.end(referee.end(number))
    return position


def _house_bot(name: str) -> Bot:
    if name not in HOUSE_VERSIONS:
        names = list(HOUSE_VERSIONS)
        raise ValueError(
            f"no house bot is called {quote(name)}; there are {', '.join(names)}.{nearest(name, names)}"
        )
    module = import_module(f"{__package__}.house.{name}")
    bot: Bot = getattr(module, "choose", None) or getattr(module, name.capitalize())
    return bot
