"""A gauntlet: every entrant plays the same decks, in the same seats, against the same bots."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from random import Random

from fishpond_protocol.errors import UserError

from ..projects import Program, free_name, resolve, with_unique_names
from ..ratings import Results
from .config import LadderConfig
from .entries import Say, build_all, enter, require_able
from .schedule import against, shuffled

MAX_OPPONENTS = 32


async def enter_gauntlet(
    config: LadderConfig, say: Say
) -> tuple[list[Program], list[list[Program]], Results]:
    """As `enter`, and between its two results, each opponent under a name for each seat that it may need."""
    if len(config.against) > MAX_OPPONENTS:
        raise UserError(f"a gauntlet takes at most {MAX_OPPONENTS} opponents, not {len(config.against):,}.")
    opponents = with_unique_names(
        resolve(text, config.against_base, config.confinement) for text in config.against
    )
    require_able(opponents, config)
    has_entrants = bool(config.bots or config.bots_folder)
    if not (has_entrants or config.house):
        raise UserError("the gauntlet has no entrants. Add some with --bot or --bots, or let the house in.")
    opponents = await build_all(opponents, say)
    entrants, results = await enter(replace(config, house=not has_entrants), say)
    if not has_entrants:
        entrants = [bot for bot in entrants if all(bot.name != other.name for other in opponents)]
    taken = {bot.name.lower() for bot in entrants} | {bot.name.lower() for bot in results.benched}
    clashing = [opponent for opponent in opponents if opponent.name.lower() in taken]
    taken |= {opponent.name.lower() for opponent in opponents}
    named = []
    for opponent in opponents:
        names = [] if opponent in clashing else [opponent.name]
        while len(names) < _seats_each(len(opponents), config.largest_table):
            names.append(free_name(opponent.name, taken))
        if opponent in clashing:
            say(f"An entrant is called {opponent.name}, so the opponent of that name plays as {names[0]}.")
        named.append([replace(opponent, name=name) for name in names])
    return entrants, named, results


def seated(opponents: Sequence[Sequence[Program]], players: int) -> list[Program]:
    """Enough to fill a table. They take turns in this list, so that each gets as many seats as any other."""
    return [named[seat] for seat in range(_seats_each(len(opponents), players)) for named in opponents]


def gauntlet_tables(
    entrants: Sequence[str], opponents: Sequence[str], players: int, decks: range, dice: Random | None
) -> list[tuple[int, tuple[str, ...]]]:
    """For these of the run's decks, each with its number. With `dice`, their order tells a bot nothing."""
    lineups = islice(against(len(opponents), players, decks.stop), decks.start, None)
    by_deck = list(zip(decks, shuffled(lineups, dice) if dice else lineups, strict=True))
    return [
        (deck, tuple([opponents[bot - 1] if bot else entrant for bot in lineup]))
        for entrant in entrants
        for deck, lineup in by_deck
    ]


def _seats_each(opponents: int, players: int) -> int:
    return -(-(players - 1) // opponents)
