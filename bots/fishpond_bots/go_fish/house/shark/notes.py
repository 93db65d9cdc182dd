"""What shark notes of a match. bots/training/notes.h must agree with this."""

from functools import cache
from itertools import compress

from fishpond_bots import Turn
from fishpond_protocol import CARDS, RANKS

#: In `since`, for what a seat surely holds.
KNOWN = 255
#: In `room`, for one card.
CARD = 16
#: Of a rank or a card.
INDEX = {what: index for names in (RANKS, CARDS) for index, what in enumerate(names)}

# What a seat is counted doing. It takes a known hit; asks for a rank that it had not shown; repeats one that
# it had; does so with poor odds while it has three cards unshown; passes over a better ask in plain view; or
# is found with a rank that it could have asked for.
_HABITS = _TAKE, _REVEAL, _REPEAT, _HIDE, STRAY, _FOUND_OUT = range(6)

# Tables for `translate`, which changes all of a seat's numbers at once.
_ONE_MORE = bytes([*range(1, KNOWN), KNOWN - 1, KNOWN])
_CARD_MORE = bytes(min(room + CARD, 255) for room in range(256))


@cache
def _card_less(size: int) -> bytes:
    """A spare card turns out to be a unit that had this much room, and so takes a share of every unit's."""
    whole = max(size, CARD)
    return bytes(
        [0, *[room - (room if room < size else size) * CARD // whole or 1 for room in range(1, 256)]]
    )


@cache
def _above(least: int) -> bytes:
    return bytes(since > least for since in range(256))


class Notes:
    """Lists go by seat. A unit is what an ask names: a rank, or in go-fish-suits a card.

    `fresh` and `habits` are hunches: a careful player makes the most promising ask that it can, so one that
    it passed over was not open to it. The rest is what the whole table knows.
    """

    def __init__(self, turn: Turn) -> None:
        rules, seats = turn.rules, range(turn.players)
        self.jambo, self.by_card = rules["game"] == "jambo", rules["game"] == "go-fish-suits"
        self.set_size = 2 if self.jambo or rules["game"] == "go-fish-pairs" else 4
        self._gives_one, self._lucky = rules["give"] == "one", rules["lucky"]
        self._read = self._asked = 0
        units = 52 if self.by_card else 13
        #: By unit, the copies that are in no set, and in go-fish-suits not known to be in a hand.
        self.loose = [13 * 4 // units * (unit < rules["ranks"] * units // 13) for unit in range(units)]
        #: By rank, who won its last set.
        self.owner: list[int | None] = [None] * 13
        self._count = [0] * turn.players
        #: By rank, the copies that the seat is known to hold.
        self.shown: list[dict[int, int]] = [{} for _ in seats]
        #: In go-fish-suits, by rank: cards of which the seat holds at least one.
        self.owed: list[dict[int, set[int]]] = [{} for _ in seats]
        #: By unit, the cards that the seat has taken unseen since it was found without it.
        self.since = [bytearray(units) for _ in seats]
        #: By unit, about how many of the seat's unshown cards could be it. It is 0 only when none can.
        self.room = [bytearray(units) for _ in seats]
        #: By rank, the cards that the seat has taken unseen since it seemed to be without it.
        self.fresh = [bytearray(13) for _ in seats]
        self.habits = [[0] * len(_HABITS) for _ in seats]
        self.since_poor_ask = [0] * turn.players
        self.misses = [0] * turn.players
        #: By rank: who last asked for it, whether that hit, and everyone's misses by then.
        self.last_ask: dict[int, tuple[int, bool, list[int]]] = {}

    def spare(self, seat: int) -> int:
        return self._count[seat] - sum(self.shown[seat].values())

    def update(self, turn: Turn) -> None:
        history, dealt, drawn = turn.history, False, 0
        for index in range(self._read, len(history)):
            event = history[index]
            seat = event["seat"]
            if event["type"] == "ask":
                dealt, drawn = False, 0
                self._ask(seat, event["target"], INDEX[event["what"]], event["cards"])
            elif event["type"] == "draw":
                dealt, drawn = False, 0
                if event["lucky"]:
                    self._gain(seat, self._asked, 1)
                    continue
                self._take_unseen(seat, 1)
                # A card that makes a set at once never joins the spare ones.
                if index + 1 < len(history) and history[index + 1]["type"] == "set":
                    drawn = 1
                    continue
                before = self.room[seat]
                self.room[seat] = before.translate(_CARD_MORE)
                if self._lucky:
                    self.room[seat][self._asked] = before[self._asked]
            elif event["type"] == "deal":
                dealt, drawn = True, 0
                self._take_unseen(seat, event["count"])
                self.room[seat][:] = [min(CARD * event["count"], 255)] * len(self.loose)
            elif event["type"] == "set":
                self._lay(event["source"], event["cards"], dealt, drawn)
                self.owner[INDEX[event["cards"][0][0]]] = seat
        self._read = len(history)

    def _ask(self, seat: int, target: int, unit: int, cards: tuple[str, ...]) -> None:
        # An ask is chosen from the ranks of one hand, and is a guess about another.
        source, guessed = (target, seat) if self.jambo else (seat, target)
        self._asked, rank = unit, unit // 4 if self.by_card else unit
        self._note_choice(seat, source, guessed, unit, rank, bool(cards))
        self.misses[seat] += not cards
        self.last_ask[rank] = seat, bool(cards), self.misses.copy()
        if self.by_card:
            self._rule_out(seat, unit)
        else:
            self.since[source][rank] = KNOWN
        if rank not in self.shown[source]:
            self.shown[source][rank], room = 1, self.room[source]
            if self.by_card:
                self.owed[source][rank] = {card for card in range(4 * rank, 4 * rank + 4) if room[card]}
            self.room[source] = room.translate(_card_less(self._most(room, rank)))
        if not cards:
            self._rule_out(guessed, unit)
            return
        self._lose(target, rank, cards, self.room[target][unit], 0)
        self._gain(seat, unit, len(cards))
        if not self._gives_one:
            self._rule_out(target, unit)
        elif rank not in self.shown[target]:
            self.since[target][rank] = self.room[target][rank] // CARD

    def _note_choice(self, seat: int, source: int, guessed: int, unit: int, rank: int, hit: bool) -> None:
        since, count, habits = self.since[guessed], self._count[guessed], self.habits
        chosen, own = since[unit], self.shown[source]
        poor = chosen < count
        if chosen == KNOWN:
            habit = _TAKE
        else:
            better: list[int] = []
            for other, ranks in enumerate(self.shown):
                if other == guessed if self.jambo else other != source:
                    better += self._named_ranks(other) if self.by_card else ranks
            if poor and not self.by_card:
                better += compress(range(13), since.translate(_above(chosen)))
            fresh = self.fresh[source]
            for other in better:
                fresh[other] = 0
            if not own.keys().isdisjoint(better):
                habit = STRAY
            elif rank not in own:
                habit = _REVEAL
            else:
                habit = _HIDE if poor and self.spare(source) >= 3 else _REPEAT
        habits[seat][habit] += habits[seat][habit] < 5
        if hit and rank in own and (chosen == KNOWN or min(chosen, count) > 1):
            habits[guessed][_FOUND_OUT] += habits[guessed][_FOUND_OUT] < 5
        if poor:
            self.since_poor_ask[seat] = 0

    def _named_ranks(self, seat: int) -> list[int]:
        return [rank for rank in self.shown[seat] if self._most(self.since[seat], rank) == KNOWN]

    def _take_unseen(self, seat: int, cards: int) -> None:
        self._count[seat] += cards
        self.since_poor_ask[seat] += cards
        for _ in range(cards):
            self.since[seat] = self.since[seat].translate(_ONE_MORE)
            self.fresh[seat] = self.fresh[seat].translate(_ONE_MORE)

    def _gain(self, seat: int, unit: int, copies: int) -> None:
        rank = unit // 4 if self.by_card else unit
        self._count[seat] += copies
        self.shown[seat][rank] = self.shown[seat].get(rank, 0) + copies
        self.since[seat][unit] = KNOWN
        if self.by_card:
            self.loose[unit] = 0

    def _lose(self, seat: int, rank: int, cards: tuple[str, ...], size: int, drawn: int) -> None:
        """Those of `cards` that were neither shown nor just drawn had been spare."""
        self._count[seat] -= len(cards)
        had = self.shown[seat].pop(rank, 0)
        known = min(had, len(cards))
        if self.by_card:
            units = [INDEX[card] for card in cards]
            known = sum([self.since[seat][unit] == KNOWN for unit in units])
            if not self.owed[seat].get(rank, set()).isdisjoint(units):
                del self.owed[seat][rank]
                known += 1
        if had > known:
            self.shown[seat][rank] = had - known
        for _ in range(len(cards) - known - drawn):
            self.room[seat] = self.room[seat].translate(_card_less(size))

    def _lay(self, seat: int, cards: tuple[str, ...], dealt: bool, drawn: int) -> None:
        rank = INDEX[cards[0][0]]
        self._lose(seat, rank, cards, self._most(self.room[seat], rank), drawn)
        for unit in range(4 * rank, 4 * rank + 4) if self.by_card else (rank,):
            self.loose[unit] = max(self.loose[unit] - len(cards), 0)
            self.since[seat][unit] = 0
            # A dealt pair can leave a third card behind.
            if not dealt:
                self.room[seat][unit] = 0

    def _rule_out(self, seat: int, unit: int) -> None:
        self.since[seat][unit] = self.room[seat][unit] = 0
        if self.by_card and unit // 4 in self.owed[seat]:
            self.owed[seat][unit // 4].discard(unit)

    def _most(self, by_unit: bytearray, rank: int) -> int:
        return max(by_unit[4 * rank : 4 * rank + 4]) if self.by_card else by_unit[rank]
