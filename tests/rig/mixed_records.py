"""A mixed lot of real records, for filling stores."""

import random
from functools import cache

from fishpond_protocol.game.record import FORFEIT_CAUSES
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.variants import GAMES

from .records import played

NAMES = ("random", "ann", "Bob", "cy", "dee", "eve.2")


def aborted(number, **fields):
    """Match `number`, stopped by the server after five moves."""
    record = played(number, **fields)
    position = Position(record.game, len(record.names), record.deck)
    for move in record.moves[:5]:
        position.play(move)
    return record._replace(
        moves=record.moves[:5],
        scores=position.scores,
        places=position.places(),
        reason="aborted",
        rated=False,
    )


@cache
def _match(number):
    dice = random.Random(f"season {number}")
    names = dice.sample(NAMES, (2, 2, 3, 2, 6)[number % 5])
    fields = {
        "names": names,
        "game": list(GAMES)[number % 4],
        "versions": tuple({"ann": "12"[number >= 20], "random": "1"}.get(name) for name in names),
        "think_ms": tuple(dice.randrange(400) / 4 for _ in names),
    }
    if number % 17 == 9:
        return aborted(number, **fields)
    forfeit = (dice.randrange(len(names)), FORFEIT_CAUSES[number % 4], dice.randrange(9))
    return played(number, forfeit=forfeit if number % 3 == 1 else None, rated=number % 11 != 5, **fields)


def mixed_records(count):
    """Every game, three table sizes, two versions of ann, forfeits, and unrated and aborted matches."""
    return [_match(number) for number in range(count)]


def results(a, b, wins, ties, losses, start=0, **fields):
    """Two-player records with these results for `a`. They are one match relabelled, and do not replay."""
    model = played(0, (a, b), **fields)
    # Or those that kept the match's own result would replay, and so have luck.
    model = model._replace(deck=model.deck[::-1])
    places = [(1, 2)] * wins + [(1, 1)] * ties + [(2, 1)] * losses
    return [model._replace(match=f"{a}-{b}-{n}", places=one) for n, one in enumerate(places, start)]
