"""What version 2 also sees at two-seat go-fish: the score, each seat's habits, and how its own play looks
from the other side. bots/training/habits.h must agree with this."""

from fishpond_bots import Event, Move, Turn

from .features import ASK_SIZES, TURN_SIZES, Features, Observer
from .hunches import KNOWN, Hunches

# What a seat is counted doing. It takes a known hit; asks for a rank that it had not shown; repeats one that
# it had; does so with poor odds while it has three cards unshown; passes over a better ask in plain view; or
# is found with a rank that it could have asked for.
_HABITS = _TAKE, _REVEAL, _REPEAT, _HIDE, _STRAY, _FOUND_OUT = range(6)

ALL_TURN_SIZES = (*TURN_SIZES, 13, 15, 12, 10, 4, 32, 32, *[6] * 2 * len(_HABITS))
ALL_ASK_SIZES = (*ASK_SIZES, 48, 22, 22, 13, 16, 32, 20, 81)


class Habits(Hunches):
    """Counts how each of two seats chooses, which soon tells a careful player from one that hides cards."""

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn)
        #: By seat: how often it has shown each habit, and the copies of each rank that it is known to hold.
        self.counts = [[0] * len(_HABITS) for _ in range(2)]
        self.shown: list[dict[str, int]] = [{}, {}]
        # By seat: how many cards it had taken when it last made an ask with poor odds.
        self._repeated = [0, 0]

    def promises(self, seat: int) -> list[int]:
        """Of the asks that `seat` is known to be able to make."""
        return [self.promise(1 - seat, rank) for rank in self.shown[seat]]

    def unshown(self, seat: int) -> int:
        return self._count[seat] - sum(self.shown[seat].values())

    def since_poor_ask(self, seat: int) -> int:
        return self._taken[seat] - self._repeated[seat]

    def note(self, event: Event) -> None:
        seat = event["seat"]
        if event["type"] == "ask":
            rank, cards = event["what"], len(event["cards"])
            self._note_habit(seat, rank, cards > 0)
            self.shown[seat][rank] = self.shown[seat].get(rank, 1) + cards
            self.shown[1 - seat].pop(rank, None)
        elif event["type"] == "draw" and event["lucky"] and event["card"]:
            self.shown[seat][event["card"][0]] += 1
        elif event["type"] == "set":
            self.shown[seat].pop(event["cards"][0][0], None)
        super().note(event)

    def _note_habit(self, seat: int, rank: str, hit: bool) -> None:
        chosen, told = self.promise(1 - seat, rank), rank in self.shown[seat]
        poor = chosen < self._count[1 - seat]
        if chosen == KNOWN:
            habit = _TAKE
        elif max(self.promises(seat), default=0) > chosen:
            habit = _STRAY
        elif not told:
            habit = _REVEAL
        else:
            habit = _HIDE if poor and self.unshown(seat) >= 3 else _REPEAT
        self.counts[seat][habit] += 1
        self.counts[1 - seat][_FOUND_OUT] += told and chosen > 1 and hit
        if poor:
            self._repeated[seat] = self._taken[seat]


class HabitObserver(Observer):
    """Gives the features of version 1, followed by more."""

    def __init__(self, turn: Turn) -> None:
        self._habits = Habits(turn)
        super().__init__(self._habits)

    def describe(self, turn: Turn) -> tuple[Features, dict[Move, Features]]:
        of_turn, asks = super().describe(turn)
        habits = self._habits
        me, you = turn.seat, 1 - turn.seat
        strays, caught = min(habits.counts[you][_STRAY], 3), habits.counts[me][_STRAY] > 0
        my_asks, your_asks = habits.promises(me), habits.promises(you)
        hand, sure, books = [card[0] for card in turn.hand], 0, 0
        for move in asks:
            rank = move[1]
            held, mine, theirs = (
                hand.count(rank),
                habits.shown[me].get(rank, 0),
                habits.shown[you].get(rank, 0),
            )
            told, known = mine > 0, theirs > 0
            hope, lure = habits.promise(you, rank), habits.promise(me, rank)
            sure += known
            books += held + theirs == 4
            # How soon a careful opponent will ask for this rank again, and find a card that shark hides.
            ahead, tied = sum(other > lure for other in your_asks), your_asks.count(lure) - 1
            asks[move] += (
                ((held - 1) * 4 + mine) * 4 + theirs,
                told * 11 + (10 if hope == KNOWN else min(hope, 9)),
                known * 11 + (10 if lure == KNOWN else min(lure, 9)),
                min(ahead, 3) * 3 + min(tied, 2) if known else 12,
                (min(sum(other > hope for other in my_asks), 3) * 2 + told) * 2 + caught,
                (strays * 2 + told) * 4 + min(habits.fresh(you, rank), 3),
                (caught * 2 + known) * 5 + min(habits.fresh(me, rank), 4),
                ((held - 1) * 3 + (2 if known else told)) * 9 + of_turn[0],
            )
        lead = len(turn.sets[me]) - len(turn.sets[you])
        of_turn += (
            max(-6, min(lead, 6)) + 6,
            max(-7, min(lead + sure - 1, 7)) + 7,
            min(len(asks), 11),
            min(len(your_asks), 9),
            min(books, 3),
            *[min(habits.unshown(seat), 7) * 4 + min(habits.since_poor_ask(seat), 3) for seat in (me, you)],
            *[min(count, 5) for seat in (me, you) for count in habits.counts[seat]],
        )
        return of_turn, asks
