"""A sample's cost, and how near the sampler and tracker are to exact odds: python benchmarks/sampler.py

For turns from all through a match, it compares the chance that each hidden hand holds each rank with that
among exactly uniform deals. Those come from rejection: decks are drawn uniformly with each card in one of its
possible spots, and kept if they meet every other clue. Turns where that is too slow are left out and counted.
"""

import argparse
import gc
import time
from functools import cache
from math import sqrt
from random import Random

from fishpond_bots import Sampler, Tracker, Turn, play_match
from fishpond_bots.go_fish.inference.constraints import Constraints
from fishpond_bots.kit.turn import Seat
from fishpond_protocol import CARDS, RANKS, Position
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import turn_for

MOST_STATES = 60_000
MOST_TRIES = 100


def replayed(game: str, players: int, deck: list[str], moves: list) -> Position:
    position = Position(game, players, deck)
    for move in moves:
        position.play(move)
    return position


def turn_of(position: Position) -> Turn:
    start = {
        "match": "",
        "game": position.game.name,
        "seat": position.seat,
        "names": ("",) * position.players,
    }
    seat = Seat(lambda turn: turn.legal[0], start)
    seat.choose(turn_for(position, ""))
    return seat.turn


def uniform_decks(turn: Turn, count: int, dice: Random) -> list[list[str]] | None:
    constraints = Constraints(GAMES[turn.game], turn.players, turn.history)
    # Spots that admit the same cards are alike, so decks can be counted by how many of each kind are left.
    kinds: dict[tuple[int, ...], list[int]] = {}
    for spot in range(52):
        kinds.setdefault(tuple(card for card in range(52) if constraints.spots[card] >> spot & 1), []).append(
            spot
        )
    fits = [[kind for kind, cards in enumerate(kinds) if card in cards] for card in range(52)]
    # The fewer kinds that are partly filled at once, the fewer states there are to count.
    order: list[int] = []
    begun: set[int] = set()
    while waiting := [card for card in range(52) if card not in order]:
        order.append(
            min(waiting, key=lambda card: (len(set(fits[card]) - begun), len(fits[card]), fits[card]))
        )
        begun.update(fits[order[-1]])

    @cache
    def ways(left: tuple[int, ...]) -> tuple[int, list[tuple[int, tuple[int, ...]]], list[int]]:
        if not any(left):
            return 1, [], []
        if ways.cache_info().currsize > MOST_STATES:
            raise OverflowError
        steps = [
            (k, (*left[:k], left[k] - 1, *left[k + 1 :])) for k in fits[order[52 - sum(left)]] if left[k]
        ]
        weights = [left[kind] * ways(rest)[0] for kind, rest in steps]
        return sum(weights), steps, weights

    start = tuple(map(len, kinds.values()))
    try:
        ways(start)
    except OverflowError:
        return None
    decks, tries = [], 0
    while len(decks) < count:
        if (tries := tries + 1) > MOST_TRIES * (len(decks) + 3):
            return None
        left, free, spot_of = start, [dice.sample(spots, len(spots)) for spots in kinds.values()], [0] * 52
        for card in order:
            kind, left = dice.choices(*ways(left)[1:])[0]
            spot_of[card] = free[kind].pop()
        if all(any(spots >> spot_of[card] & 1 for card, spots in clause) for clause in constraints.clauses):
            decks.append([card for _, card in sorted(zip(spot_of, CARDS, strict=True))])
    return decks


def holds(positions: list[Position], seat: int, rank: str) -> float:
    return sum(position.masks[seat] >> 4 * RANKS.index(rank) & 15 > 0 for position in positions) / len(
        positions
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=8, help="for each game, at 2 to 6 seats")
    parser.add_argument("--samples", type=int, default=500, help="for each turn")
    options = parser.parse_args()
    dice, n = Random(0), options.samples
    print("Errors are root mean square, in points of per cent, less what the number of samples explains.")
    for game in GAMES:
        times, sampler_errors, tracker_errors, compared = [], [], [], 0
        for seed in range(options.turns):
            players = 2 + seed % 5
            end = play_match([dice.choice(["random", "memory", "shark"]) for _ in range(players)], game, seed)
            moves = end.moves[: int((seed + 0.5) / options.turns * len(end.moves))]
            turn = turn_of(replayed(game, players, list(end.deck), moves))
            sampler, tracker, sampled = Sampler(turn), Tracker(turn), []
            # Collecting the counts of the turn before would be charged to a sample.
            gc.collect()
            for _ in range(n):
                started = time.process_time()
                sampled.append(sampler.sample(dice))
                times.append(1000 * (time.process_time() - started))
            if (decks := uniform_decks(turn, n, dice)) is None:
                continue
            compared += 1
            exact = [replayed(game, players, deck, moves) for deck in decks]
            for seat in [seat for seat, hand in enumerate(turn.hands) if hand is None]:
                for rank in RANKS:
                    truth, guess = holds(exact, seat, rank), holds(sampled, seat, rank)
                    if 0 < truth + guess < 2:
                        noise = truth * (1 - truth) / (n - 1)
                        sampler_errors.append((guess - truth) ** 2 - noise - guess * (1 - guess) / (n - 1))
                        tracker_errors.append((tracker.chance(seat, rank) - truth) ** 2 - noise)
        errors = [
            100 * sqrt(max(0, sum(each)) / max(1, len(each))) for each in (sampler_errors, tracker_errors)
        ]
        print(
            f"{game:14} a sample: {sum(times) / len(times):.2f} ms, at worst {max(times):.0f}; "
            f"error of the sampler {errors[0]:.1f}, of the tracker {errors[1]:.1f}; "
            f"{compared} of {options.turns} turns compared",
            flush=True,
        )


if __name__ == "__main__":
    main()
