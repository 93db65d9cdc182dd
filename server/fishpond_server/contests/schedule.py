"""Who plays whom, in which seats. Bots are numbers here, and how busy they are plays no part."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, permutations
from math import gcd, lcm, sqrt
from random import Random
from statistics import NormalDist

#: Bots by seat.
Lineup = tuple[int, ...]

# Lineups are shuffled so many at a time, so that a run of any length takes little memory.
_SHUFFLED = 20_000
#: A runner keeps only so many bots running, and a random table of three or more would need as many starts.
GROUP = 24
# In one group each bot has this many matches, if the run is that long.
_GROUP_MATCHES = 24


def round_robin(bots: int, players: int, matches: int) -> Iterator[Lineup]:
    """The same schedule for all: each round takes one pattern of seats once around the circle of bots.

    Bots' counts of matches differ by one at most, and so do a bot's counts of each seat.
    """
    # By distance around the circle: how often two bots have met, and how often one sat on the other's left.
    met, followed = [0] * bots, [0] * bots

    def next_offset(offsets: list[int]) -> int:
        def cost(offset: int) -> tuple[int, int]:
            # Opposite bots meet twice in one round.
            meetings = sum(met[offset - other] + (2 * (offset - other) % bots == 0) for other in offsets)
            return meetings, followed[offset - offsets[-1]]

        return min((offset for offset in range(bots) if offset not in offsets), key=cost)

    for _ in range(matches // bots):
        offsets = [0]
        while len(offsets) < players:
            offsets.append(next_offset(offsets))
            followed[offsets[-1] - offsets[-2]] += 1
        # Two players follow each other either way, and there it is who moves first that has to alternate.
        followed[-offsets[-1]] += players > 2
        for one, other in permutations(offsets, 2):
            met[one - other] += 1
        for first in range(bots):
            yield tuple([(first + offset) % bots for offset in offsets])

    # What is short of a round is cut from a walk that visits each bot in turn.
    stride = next_offset([0])
    loops = gcd(stride, bots)
    walk = [(loop + step * stride) % bots for loop in range(loops) for step in range(bots // loops)]
    for start in range(0, matches % bots * players, players):
        shift = start // lcm(bots, players)
        yield tuple(walk[(start + (seat + shift) % players) % bots] for seat in range(players))


def in_groups(bots: int, players: int, matches: int, dice: Random) -> Iterator[Lineup]:
    """A round robin. Many bots at a larger table play it in small groups, which are drawn again and again."""
    if players > 2 and bots > GROUP:
        while rounds := min(matches // bots, _GROUP_MATCHES // players):
            order, groups = dice.sample(range(bots), bots), -(-bots // GROUP)
            for group in (order[at::groups] for at in range(groups)):
                lineups = shuffled(round_robin(len(group), players, rounds * len(group)), dice)
                yield from (tuple([group[bot] for bot in lineup]) for lineup in lineups)
            matches -= rounds * bots
    yield from round_robin(bots, players, matches)


def against(opponents: int, players: int, matches: int) -> Iterator[Lineup]:
    """One entrant, which is bot 0, against bots 1 to `opponents`, of which there are enough to fill a table.

    It takes the seats in turn, and after each round of them the opponents move up by one.
    """
    for match in range(matches):
        first, seat = divmod(match, players)
        table = (0, *(1 + (first + other) % opponents for other in range(players - 1)))
        yield table[players - seat :] + table[: players - seat]


def shuffled(lineups: Iterable[Lineup], dice: Random) -> Iterator[Lineup]:
    """In a regular schedule, a bot could tell its opponent by counting matches."""
    upcoming = iter(lineups)
    while block := list(islice(upcoming, _SHUFFLED)):
        dice.shuffle(block)
        yield from block


def by_quota(quotas: Sequence[int], players: int, dice: Random, sat: list[list[int]]) -> Iterator[Lineup]:
    """As few matches as give each bot its quota. Where they can't be filled exactly, some bots play more.

    `sat` counts each bot's matches in each seat, and is kept up to date.
    """
    left = list(quotas)
    bots = range(len(left))
    matches = max(*left, -(-sum(left) // players))
    for _ in range(matches * players - sum(left)):
        left[min(bots, key=lambda bot: (left[bot] == matches, left[bot] - quotas[bot]))] += 1
    for to_go in range(matches, 0, -1):
        table = [bot for bot in bots if left[bot] == to_go] if to_go in left else []
        weights = left.copy()
        for bot in table:
            weights[bot] = 0
        while len(table) < players:
            table += dice.choices(bots, weights)
            weights[table[-1]] = 0
        for bot in table:
            left[bot] -= 1
        yield _seated(table, sat)


def _seated(table: list[int], sat: list[list[int]]) -> Lineup:
    """Swap seats until no swap gives two bots seats that they have had less."""
    swapped = True
    while swapped:
        swapped = False
        for seat in range(1, len(table)):
            for other in range(seat):
                here, there = sat[table[seat]], sat[table[other]]
                if here[other] + there[seat] < here[seat] + there[other]:
                    table[seat], table[other] = table[other], table[seat]
                    swapped = True
    for seat, bot in enumerate(table):
        sat[bot][seat] += 1
    return tuple(table)


def uncertainties(ratings: Sequence[float], played: Sequence[int], players: int) -> list[float]:
    """How uncertain each bot's place is: from having played little, and from rivals too close to tell."""
    # The variance of a rating in Elo, after so many matches against equals.
    variances = [347**2 * (players + 1) / 3 / (players - 1) / (count + 0.1) for count in played]
    total, normal = sum(variances), NormalDist()
    found = []
    for bot, (rating, variance) in enumerate(zip(ratings, variances, strict=True)):
        misplaced = sum(
            normal.cdf(-abs(rating - theirs) / sqrt(variance + spread)) * variance / (variance + spread)
            for other, (theirs, spread) in enumerate(zip(ratings, variances, strict=True))
            if other != bot
        )
        found.append(variance / total + 2 * misplaced)
    return found


def share_out(weights: Sequence[float], players: int, matches: int) -> list[int]:
    """The seats of `matches` matches, in proportion to `weights`, but for no bot more than one a match."""
    quotas = [0] * len(weights)
    seats = matches * players
    heaviest = sorted(range(len(weights)), key=lambda bot: -weights[bot])
    for place, bot in enumerate(heaviest):
        rest = heaviest[place:]
        share = round(seats * weights[bot] / sum(weights[other] for other in rest))
        quotas[bot] = min(matches, max(share, seats - matches * (len(rest) - 1)))
        seats -= quotas[bot]
    return quotas
