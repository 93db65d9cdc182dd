"""Go Fish's repeatable deals, by a game's name."""

from ...game import deal
from .ruleset import go_fish


def seeded_deal(seed: int, game: str, players: int, index: int) -> deal.Deal:
    return deal.seeded_deal(seed, go_fish(game), players, index)
