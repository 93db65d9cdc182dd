"""Measuring a bot on fixed decks, in this process."""

from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.variants import DEFAULT_GAME

from ...arrays import Floats, np
from ...kit.turn import Bot
from ..local_play import LocalMatch
from .episode import shares_of
from .series import Against, opponents_of, seated


def evaluate(
    bot: Bot | str,
    game: str = DEFAULT_GAME,
    against: Against = "memory",
    *,
    players: int | None = None,
    decks: int = 100,
    seed: int = 0,
    adjusted: bool = True,
) -> Floats:
    """For each deck, the bot's mean share of a win from every seat, with the luck taken out if `adjusted`.

    The seed decides the decks and the dice, so two bots' results can be compared deck by deck. Errors are
    as for `play_match`.
    """
    opponents = opponents_of(against, players)
    size, results = len(opponents) + 1, np.zeros(decks)
    for number in range(decks):
        deal = seeded_deal(seed, game, size, number)
        ends = [
            LocalMatch(Position(game, size, deal.deck), seated(bot, opponents, seat), deal.seeds).finish()
            for seat in range(size)
        ]
        results[number] = shares_of(ends, adjusted).diagonal().mean()
    return results
