"""Each of shark's asks as a few small numbers. bots/training/features.h must agree with this."""

from bisect import bisect
from operator import truediv

from fishpond_bots import Move, Turn

from .notes import CARD, KNOWN, STRAY, Notes
from .odds import Odds

# How many values each feature has: first those that all the asks of one target share, then those of one ask.
TABLE_SIZES = (9, 16, 30, 12, 14, 16, 8, 12, 21, 21, 32, *[6] * 6, 5, 12, 8, 32, *[6] * 6)
ASK_SIZES = (48, 48, 21, 48, 81, 20, 22, 42, 88, 24, 14, 8, 32, 13, 16, 28)

Features = tuple[int, ...]
#: For each target: the features of the table, and for each rank its likeliest asks and their features.
Choices = list[tuple[Features, list[tuple[list[Move], Features]]]]

# The edges avoid round fractions, so that a rounding error seldom moves a value to another bucket.
_UNSURE = (0.0471, 0.0971, 0.1471, 0.1971, 0.2631, 0.3371, 0.4171, 0.5071, 0.6171, 0.7471, 0.8771)
_CHANCES = (1e-9, *_UNSURE, 0.9991)
_RATIOS = (1e-9, 0.3031, 0.5031, 0.6531, 0.8031, 0.9031, 0.9931)
_PONDS = (0.5, 1.5, 3.5, 6.5, 10.5, 15.5, 21.5, 29.5)
_COPIES = (0.0131, 0.3131, 0.6631, 1.0531, 1.5531, 2.1531)
_SURE = len(_CHANCES)

# Tables, which are quicker than calls. A promise is how good a guess a rank looks to a bot that only counts
# the cards drawn since it was last missing, for each size of hand.
_ROOMS = [bisect((0.5, 6.5, 19.5, 36.5, 65.5), room) for room in range(256)]
_PROMISES = [bytes([*[min(since, cards) for since in range(KNOWN)], 10]) for cards in range(10)]
_UP_TO_2, _UP_TO_3, _UP_TO_4, _UP_TO_7, _UP_TO_11 = (
    [min(n, most) for n in range(256)] for most in (2, 3, 4, 7, 11)
)


def _by_rank(by_unit: bytearray) -> bytearray:
    return by_unit if len(by_unit) == 13 else bytearray(map(max, *[by_unit[suit::4] for suit in range(4)]))


def _lead(points: int) -> int:
    return 0 if points < -10 else 20 if points > 10 else points + 10


def describe(notes: Notes, turn: Turn, moves: tuple[Move, ...]) -> Choices:
    odds = Odds(notes, turn)
    asks, me, counts, scores, pond = odds.asks(moves), turn.seat, turn.counts, turn.scores, turn.pond
    players, in_sight, shown, habits = len(counts), odds.in_sight, notes.shown, notes.habits
    since, rooms, pool = notes.since, notes.room, odds.pool
    shares = list(map(truediv, pool, odds.totals))
    if notes.by_card:
        pool = [sum(pool[first : first + 4]) for first in range(0, 52, 4)]
        shares = [sum(shares[first : first + 4]) for first in range(0, 52, 4)]
    others, rival = [0] * 13, 0
    for seat in range(players):
        if seat != me:
            rival = max(rival, scores[seat])
            for rank, copies in shown[seat].items():
                others[rank] += copies

    # A hunch is the chance of a hit, if a target that seems careful is.
    best: dict[int, int] = {}
    hits: dict[int, int] = {}
    hunches, best_hunch = [], 1e-9
    for you, of_target in asks.items():
        guessed = me if notes.jambo else you
        fresh, room, careful = notes.fresh[guessed], rooms[guessed], not habits[you][STRAY]
        for rank, (hunch, unit, its) in of_target.items():
            if (level := bisect(_CHANCES, hunch)) >= best.get(rank, 0):
                best[rank] = level
            if level == _SURE:
                hits[rank] = hits.get(rank, 0) + len(its)
            if careful and CARD * fresh[rank] < room[unit] and rank not in shown[guessed]:
                hunch *= CARD * fresh[rank] / room[unit]
            if hunch > best_hunch:
                best_hunch = hunch
            hunches.append((level, hunch))
    sure = [in_sight[rank] + others[rank] >= 4 for rank in hits]

    phase, caught, mine, my_fresh = bisect(_PONDS, pond), habits[me][STRAY] > 0, shown[me], notes.fresh[me]
    lures = since[me].translate(_PROMISES[min(counts[me], 9)])
    appeals, misses, last_ask = _by_rank(lures), notes.misses, notes.last_ask
    of_turn = (
        phase,
        min(pond, 15),
        # Who is likely to have the turn when the pond runs dry, and every hand can be worked out.
        (players - 2) * 6 + pond % players,
        _UP_TO_11[counts[me]],
        max(best.values()),
        _UP_TO_3[len(sure)] * 4 + _UP_TO_3[sum(sure)],
        _UP_TO_7[len(mine)],
        _UP_TO_11[len(best)],
        _lead(scores[me] - rival + len(sure)),
    )
    my_secrets = _UP_TO_7[notes.spare(me)] * 4 + _UP_TO_3[notes.since_poor_ask[me]]
    choices: Choices = []
    chances = iter(hunches)
    for you, of_target in asks.items():
        yours, room, fresh, strays = shown[you], rooms[you], notes.fresh[you], _UP_TO_3[habits[you][STRAY]]
        hopes = since[you].translate(_PROMISES[min(counts[you], 9)])
        # How the asks that each seat is known to have look to a careful player.
        by_rank = _by_rank(hopes)
        my_asks, your_asks = (
            sorted([by_rank[rank] for rank in mine]),
            sorted([appeals[rank] for rank in yours]),
        )
        described: list[tuple[list[Move], Features]] = []
        for (rank, (_, unit, its)), (level, hunch) in zip(of_target.items(), chances, strict=False):
            seen, given, theirs = _UP_TO_3[in_sight[rank]] - 1, mine.get(rank, 0), yours.get(rank, 0)
            told, known = 1 if given else 0, 1 if others[rank] else 0
            hope, owner, soon = hopes[unit], notes.owner[rank], 12
            if theirs:
                # How soon a careful target will ask for this rank again, and find a card that shark hides.
                ahead = len(your_asks) - bisect(your_asks, appeals[rank])
                soon = _UP_TO_3[ahead] * 3 + _UP_TO_2[your_asks.count(appeals[rank]) - 1]
            if rank in last_ask:
                asker, hit, then = last_ask[rank]
                last = (1 + hit + (0 if asker == me else 2 if asker == you else 4)) * 4
                last += 3 if misses[you] > then[you] + 3 else misses[you] - then[you]
            else:
                last = 3 if misses[you] > 3 else misses[you]
            features = (
                (seen * 4 + given) * 4 + _UP_TO_3[others[rank]],
                (seen * 4 + pool[rank]) * 4
                + (0 if owner is None else 1 if owner == me else 3 - (owner == you)),
                seen * 7 + bisect(_COPIES, odds.pond * shares[rank]),
                seen * 16 + (_SURE - 1 + _UP_TO_3[hits[rank]] if rank in hits else best[rank]),
                (seen * 3 + (2 if known else told)) * 9 + phase,
                (caught * 2 + known) * 5 + _UP_TO_4[my_fresh[rank]],
                known * 11 + lures[unit],
                seen * 14 + level,
                (told * 4 + theirs) * 11 + hope,
                theirs * 6 + _ROOMS[room[unit]],
                bisect(_CHANCES, hunch),
                bisect(_RATIOS, hunch / best_hunch),
                (strays * 2 + told) * 4 + _UP_TO_3[fresh[rank]],
                soon,
                (_UP_TO_3[len(my_asks) - bisect(my_asks, hope)] * 2 + told) * 2 + caught,
                last,
            )
            described.append((its, features))
        of_table = (
            *of_turn,
            _lead(scores[me] - scores[you]),
            my_secrets,
            *habits[me],
            (you - me) % players - 1,
            _UP_TO_11[counts[you]],
            _UP_TO_7[len(yours)],
            _UP_TO_7[notes.spare(you)] * 4 + _UP_TO_3[notes.since_poor_ask[you]],
            *habits[you],
        )
        choices.append((of_table, described))
    return choices
