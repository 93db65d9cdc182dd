"""`plays_like`: the same turns, with the same dice, are put to every bot, and their choices are compared.

Each turn is a match of its own, so one other choice, or one more roll of the dice, changes no later turn.
"""

import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from fishpond_bots.arrays import np
from fishpond_bots.kit.house import copy_name
from fishpond_bots.starters import first_choices
from fishpond_protocol.game.deal import seeded_deal
from fishpond_protocol.game.record import Move, Record
from fishpond_protocol.game.ruleset import Ruleset

from ..projects import Program, house_program
from ..runner import Display, Fixture, match_id, open_runner
from .config import LadderConfig

TURNS = 300
#: Two bots play alike if they agree on this share of the turns that count, and so many count.
ALIKE, FEWEST = 0.85, 30
#: No bot's name has a space.
STARTER = "the starter"
# It is fixed, so that a run's counts can be had again. No rated match is dealt from it.
SEED = -1
_LONGEST_OPENING = 300
_PATIENCE_MS = 60_000
_NO_ANSWER = -1

#: By entry, each bot that it plays like, with the counts `same` and `turns`.
Likeness = dict[str, dict[str, dict[str, int]]]


class Question(NamedTuple):
    deck: int
    opening: tuple[Move, ...]
    seat: int
    legal: tuple[Move, ...]
    dice: int


def questions(game: Ruleset[Any], players: int) -> Iterator[Question]:
    """From each of many matches of random moves, one turn that has a choice."""
    for deck in range(2 * TURNS):
        deal, dice = seeded_deal(SEED, game, players, deck), Random(deck)
        position, turns = game.open(players, deal.deck), []
        while not position.reason and (made := len(position.moves)) < _LONGEST_OPENING:
            if len(legal := position.legal()) > 1:
                turns.append((made, position.seat, legal))
            position.play(dice.choice(legal))
        if turns:
            made, seat, legal = dice.choice(turns)
            yield Question(deck, tuple(position.moves[:made]), seat, legal, deal.seeds[seat])


def compare(
    asked: Sequence[Question], answers: Mapping[str, Sequence[int]], entries: Collection[str]
) -> Likeness:
    """An answer is a move's position in `legal`.

    Good play explains a move that most bots make, so a turn counts for two bots unless both made that move.
    Bots that agree everywhere have one vote between them, and twenty copies can't make their moves usual.
    """
    starters = list(zip(*(first_choices(each.dice, len(each.legal)) for each in asked), strict=True))
    names, table = [*[STARTER] * len(starters), *answers], np.array([*starters, *answers.values()])
    voters = np.unique(table, axis=0)
    usual = np.array([2 * (voters == row).sum(axis=0) > len(voters) for row in table])
    found: Likeness = {}
    for at in (at for at, name in enumerate(names) if name in entries):
        counts = ~(usual & usual[at]) & (table != _NO_ANSWER) & (table[at] != _NO_ANSWER)
        turns, same = counts.sum(axis=1), (counts & (table == table[at])).sum(axis=1)
        alike = np.flatnonzero((turns >= FEWEST) & (same >= ALIKE * turns))
        found[names[at]] = {
            names[other]: {"same": int(same[other]), "turns": int(turns[other])}
            for other in sorted(
                alike, key=lambda other: (names[other] in entries, -same[other] / turns[other])
            )
            if other != at
        }
    return found


async def plays_like(
    config: LadderConfig, programs: Sequence[Program], entries: Collection[str], display: Display
) -> tuple[Likeness, list[str]]:
    """In the run's first game. Also the entries that failed at too many of the turns to be compared."""
    game, players = config.kinds[0]
    asked = list(islice(questions(game, players), TURNS))
    bots = {name: house_program(name) for name in game.house_bots}
    bots |= {bot.name: bot for bot in programs if not (bot.house or bot.remote)}
    others = [copy_name("random", copy) for copy in range(2, players + 1)]
    answers = {name: [_NO_ANSWER] * len(asked) for name in bots}
    due = {match_id(name, at): (name, at) for name in bots for at in range(len(asked))}
    fixtures = [
        Fixture(match, (*others[: each.seat], name, *others[each.seat :]), each.deck, opening=each.opening)
        for match, (name, at) in due.items()
        for each in [asked[at]]
    ]

    def keep(record: Record) -> None:
        name, at = due.pop(record.match)
        if not record.forfeits and record.moves and record.moves[-1] in asked[at].legal:
            answers[name][at] = asked[at].legal.index(record.moves[-1])
        display.show("Comparing how the entries play", len(fixtures) - len(due), len(fixtures))

    # Even a run with no clock must not wait for ever on a bot that is lost in the middle of a match.
    clocked = replace(config, move_ms=config.clock or _PATIENCE_MS)
    rules = clocked.rules(game, players, bots.values(), anonymous=True, seed=SEED)
    # What a bot prints or does wrong here is no part of its results.
    with tempfile.TemporaryDirectory(prefix="fishpond-logs-") as logs:
        machines = config.machines._replace(logs=Path(logs))
        async with open_runner(rules, machines, _Quiet(), None, untrusted=True) as runner:
            runner.bots |= bots | {name: house_program(name) for name in others}
            await runner.play(fixtures, keep)
    failed = [name for name, its in answers.items() if 2 * its.count(_NO_ANSWER) > len(asked)]
    for name in failed:
        del answers[name]
    return compare(asked, answers, entries) if asked else {}, [name for name in failed if name in entries]


class _Quiet:
    def say(self, text: str) -> None:
        pass

    def show(self, text: str, done: int, total: int) -> None:
        pass
