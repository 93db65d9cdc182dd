"""Sorting a bot's costly moves into kinds that its author can act on."""

from .review import Choice

# A chance of a hit this near to 0 or 1 is certain, and two that are this near are alike.
_CERTAIN, _ALIKE = 0.01, 0.05

#: Each kind of mistake, and what to do about it.
KINDS = {
    "missed a sure hit": "Keep track of the cards that asks and draws have shown, and take them.",
    "asked for a sure miss": "Keep track of what each seat is known to lack.",
    "asked the wrong seat": "For the same rank, another seat was the better one to ask.",
    "asked at long odds": "Prefer the ask that is likeliest to hit: Tracker gives the chances.",
    "hit too soon": "The hit could wait. Asking for it early tells the others what to take back.",
    "showed the wrong rank": "Where the odds are alike, weigh what an ask gives away, and what it wins.",
}
PHASES = {
    "early": "the pond is over half full",
    "middle": "the pond is running out",
    "late": "the pond is empty",
}


def kind_of(choice: Choice) -> str:
    """The first that fits."""
    gain = choice.best_chance - choice.chance
    fits = [
        choice.best_chance > 1 - _CERTAIN and gain > _ALIKE,
        choice.chance < _CERTAIN and gain > _ALIKE,
        choice.move[1] == choice.best[1],
        gain > _ALIKE,
        gain < -_ALIKE,
        True,
    ]
    return list(KINDS)[fits.index(True)]


def phase_of(choice: Choice) -> str:
    return "early" if choice.pond > 0.5 else "middle" if choice.pond else "late"
