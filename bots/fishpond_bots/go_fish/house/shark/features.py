"""How shark sees its choices: each ask as a few small numbers. bots/training/asks.h must agree with this."""

from bisect import bisect

from fishpond_bots import Move, Tracker, Turn

from .hunches import KNOWN, Hunches

# How many values each feature has: first those of the whole turn, then those of one ask.
TURN_SIZES = (9, 5, 12, 14, 4, 7, 6, 16)
ASK_SIZES = (12, 12, 12, 12, 21, 14, 12, 28, 42, 24, 5, 12, 14, 8, 10, 12, 36)

# The edges avoid round fractions, so that a rounding error never moves a value to another bucket.
_UNSURE = (0.0471, 0.0971, 0.1471, 0.1971, 0.2631, 0.3371, 0.4171, 0.5071, 0.6171, 0.7471, 0.8771)
_CHANCES = (1e-9, *_UNSURE, 1 - 1e-9)
_RATIOS = (1e-9, 0.3031, 0.5031, 0.6531, 0.8031, 0.9031, 0.9931)
_ROOMS = (0.0131, 0.4131, 1.2131, 2.3131, 4.1131)
_PONDS = (0.5, 1.5, 3.5, 6.5, 10.5, 15.5, 21.5, 29.5)
_COPIES = (0.0131, 0.3131, 0.6631, 1.0531, 1.5531, 2.1531)
_SURE = len(_CHANCES)

Features = tuple[int, ...]


class Observer:
    """Follows one match for shark."""

    def __init__(self, hunches: Hunches | None = None) -> None:
        self.tracker = Tracker()
        self._hunches = hunches

    def describe(self, turn: Turn) -> tuple[Features, dict[Move, Features]]:
        """The features of the turn, and those of each ask worth weighing."""
        guesses = self._hunches = self._hunches or Hunches(turn)
        guesses.update(turn)
        self.tracker.update(turn)
        tracker, me, players, counts = self.tracker, turn.seat, turn.players, turn.counts
        shown, room, jambo = tracker.shown, tracker.room, turn.hands[turn.seat] is None
        asks, best, sure = self._shortlist(turn)
        in_sight = "".join([card[0] for hand in turn.hands if hand for card in hand])

        of_rank, exposed = {}, 0
        for rank in best:
            seen = min(in_sight.count(rank), 3) - 1
            told = [shown(seat, rank) for seat in range(players)]
            mine = told[me]
            exposed += mine > 0
            of_rank[rank] = (
                seen,
                told,
                seen * 4 + mine,
                (mine > 0) * 6 + bisect(_ROOMS, room(me, rank)),
                seen * 4 + min(sum(told) - mine, 3),
                seen * 7 + bisect(_COPIES, tracker.in_pond(rank)),
                seen * 4 + min(sure.count(rank), 3),
            )

        # A hunch is the chance of a hit, if those who seem careful are.
        hunches = {}
        for (target, rank), (move, chance, level) in asks.items():
            holder = me if jambo else target
            fresh, space = guesses.fresh(holder, rank), room(holder, move[1])
            doubted = level < _SURE and not guesses.strays[target] and fresh < space
            hunches[move] = chance * (fresh / space) if doubted else chance, fresh, space
        best_hunch = max(*hunches.values(), (1e-9, 0, 0))[0]
        secrets = [min(guesses.secrets(seat), 5) for seat in range(players)]

        features: dict[Move, Features] = {}
        for (target, rank), (move, _, level) in asks.items():
            hunch, fresh, space = hunches[move]
            # How the same ask looks from the other side.
            lured = target if jambo else me
            lure = guesses.promise(lured, move[1])
            seen, told, given_away, my_room, theirs, in_pond, sure_hits = of_rank[rank]
            owner = guesses.owner.get(rank)
            if rank in guesses.last_ask:
                asker, hit, then = guesses.last_ask[rank]
                last, since = 1 + hit + (0 if asker == me else 2 if asker == target else 4), then[target]
            else:
                last = since = 0
            features[move] = (
                given_away,
                my_room,
                seen * 4 + (0 if owner is None else 1 if owner == me else 2 if owner == target else 3),
                theirs,
                in_pond,
                best[rank],
                sure_hits,
                last * 4 + min(guesses.misses[target] - since, 3),
                seen * 14 + level,
                told[target] * 6 + bisect(_ROOMS, room(target, rank) if jambo else space),
                (target - me) % players - 1,
                min(counts[target], 11),
                bisect(_CHANCES, hunch),
                bisect(_RATIOS, hunch / best_hunch),
                guesses.strays[target] * 5 + min(fresh, 4),
                (theirs % 4 > 0) * 6 + (5 if lure == KNOWN else 4 if lure == counts[lured] else min(lure, 3)),
                secrets[me] * 6 + secrets[target],
            )
        of_turn = (
            bisect(_PONDS, turn.pond),
            players - 2,
            min(counts[me], 11),
            max(best.values()),
            min(len(set(sure)), 3),
            min(exposed, 6),
            # Who is likely to have the turn when the pond runs dry, and every hand can be worked out.
            turn.pond % players,
            min(turn.pond, 15),
        )
        return of_turn, features

    def _shortlist(
        self, turn: Turn
    ) -> tuple[dict[tuple[int, str], tuple[Move, float, int]], dict[str, int], str]:
        """The likeliest ask for each target and rank, each rank's best level, and the ranks of sure hits."""
        chance_of, me, jambo, pond = self.tracker.chance, turn.seat, turn.hands[turn.seat] is None, turn.pond
        asks: dict[tuple[int, str], tuple[Move, float, int]] = {}
        best: dict[str, int] = {}
        sure = ""
        for move in turn.legal:
            target, what = move
            rank = what[0]
            chance = chance_of(me if jambo else target, what)
            level = bisect(_CHANCES, chance)
            # With nothing to draw, a miss must at least rule something out, or the match could stall.
            if not (level or pond):
                continue
            if level == _SURE:
                sure += rank
            if level >= best.get(rank, 0):
                best[rank] = level
            rival = asks.get((target, rank))
            if rival is None or chance > rival[1] + 1e-9:
                asks[target, rank] = move, chance, level
        return asks, best, sure
