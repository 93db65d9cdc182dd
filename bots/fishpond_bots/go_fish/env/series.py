"""Matches one after another, for an environment or to measure a bot: their decks, and who sits where."""

from collections.abc import Mapping, Sequence
from typing import Any

from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.variants import DEFAULT_GAME
from fishpond_protocol.wording import counted

from ...arrays import Floats, np
from ...kit.turn import Bot, kind_of
from ..house import house_bot
from ..local_play import LocalMatch, is_one_bot
from .encoding import encoding_for
from .episode import Episode, shares_of

#: One bot for all the other seats, or one for each, in the order of play from the learner's.
Against = Bot | str | Sequence[Bot | str]
Options = Mapping[str, Any] | None

_MOST_DEALS = 1000


class Series:
    """A seed decides each match's deck, dice and seating. The first deck is that of `play_match`."""

    def __init__(self, game: str, players: int) -> None:
        self.encoding = encoding_for(game, players)
        self.seed: int | None = None
        self._played = 0

    def restart(self, seed: int) -> None:
        self.seed, self._played = seed, 0

    def among_learners(self, names: Sequence[str], options: Options) -> Episode:
        # With small hands, the deal itself can finish a match.
        while (episode := self._next(names, range(len(names)), options)).mover is None:
            if "deck" in (options or {}):
                raise ValueError("with this deck, the match is over before anyone has a move")
        return episode

    def against(self, opponents: Sequence[Bot | str], options: Options = None) -> tuple[Episode, int]:
        """A match in which the learner has a move to make, and its seat. It takes the seats in turn."""
        assert self.seed is not None
        players, options = self.encoding.players, options or {}
        for _ in range(_MOST_DEALS):
            seat = options.get("seat", (self.seed + self._played) % players)
            if seat not in range(players):
                raise ValueError(f"{seat!r:.60} is not a seat: this table's are 0 to {players - 1}")
            episode = self._next(seated("you", opponents, seat), (seat,), options)
            if episode.mover is not None:
                return episode, episode.mover
            if "deck" in options:
                raise ValueError(f"with this deck, the match is over before seat {seat} has a move")
        raise ValueError(f"under these rules, seat {seat} had no move in {_MOST_DEALS} matches")

    def _next(self, bots: Sequence[Bot | str], learners: Sequence[int], options: Options) -> Episode:
        assert self.seed is not None
        game, players = self.encoding.game.name, self.encoding.players
        deal = seeded_deal(self.seed, game, players, self._played)
        position = Position(game, players, (options or {}).get("deck", deal.deck))
        self._played += 1
        return Episode(position, bots, deal.seeds, learners)


def opponents_of(against: Against, players: int | None) -> list[Bot | str]:
    """One for each other seat. Raises ValueError for an unknown house bot, or the wrong number of bots."""
    given: Any = against
    if isinstance(against, int):
        raise TypeError(
            f"`against` is a bot, not {kind_of(against)}. For a table size, give players={against}"
        )
    opponents = [given] * ((2 if players is None else players) - 1) if is_one_bot(given) else list(given)
    if players not in (None, len(opponents) + 1):
        raise ValueError(f"players={players} does not fit the learner and {counted(len(opponents), 'bot')}")
    for bot in opponents:
        if isinstance(bot, str):
            house_bot(bot)
    return opponents


def seated(bot: Bot | str, opponents: Sequence[Bot | str], seat: int) -> list[Bot | str]:
    """By seat, with `bot` in `seat` and the opponents after it."""
    order = [bot, *opponents]
    return order[-seat:] + order[:-seat]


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
