"""What shark reads into the others' choices. Unlike the tracker's facts, these are only hunches."""

from fishpond_bots import Event, Turn
from fishpond_protocol import RANKS, SUITS

KNOWN = 99


class Hunches:
    """A careful player makes the most promising ask it can, so one that it passed over was not open to it."""

    def __init__(self, turn: Turn) -> None:
        rules = turn.rules
        self._jambo, self._by_card = rules["game"] == "jambo", rules["game"] == "go-fish-suits"
        self._gives_one = rules["give"] == "one"
        self._read = 0
        seats = range(turn.players)
        # By seat: its number of cards, how many it has taken unseen, and what it is known to hold.
        self._count = [0] * turn.players
        self._taken = [0] * turn.players
        self._holds: list[set[str]] = [set() for _ in seats]
        # By seat: how many it had taken when it was last found without something, or seemed to be.
        self._lacked: list[dict[str, int]] = [{} for _ in seats]
        self._passed: list[dict[str, int]] = [{} for _ in seats]
        #: By seat: whether it has passed over an ask that it could have made, so that hunches are no use.
        self.strays = [False] * turn.players
        self.misses = [0] * turn.players
        #: By rank: who last asked for it, whether that hit, and everyone's misses by then.
        self.last_ask: dict[str, tuple[int, bool, list[int]]] = {}
        #: By rank: who won a set of it.
        self.owner: dict[str, int] = {}

    def update(self, turn: Turn) -> None:
        for event in turn.history[self._read :]:
            self.note(event)
        self._read = len(turn.history)

    def promise(self, seat: int, what: str) -> int:
        """How good a guess it looks that `seat` holds `what`: KNOWN, or how many cards could be it."""
        if what in self._holds[seat]:
            return KNOWN
        since, count = self._taken[seat] - self._lacked[seat].get(what, 0), self._count[seat]
        return since if since < count else count

    def fresh(self, seat: int, rank: str) -> int:
        """How many cards `seat` has taken since it seemed to have none of `rank`."""
        return self._taken[seat] - self._passed[seat].get(rank, 0)

    def secrets(self, seat: int) -> int:
        return self._count[seat] - len(self._holds[seat])

    def note(self, event: Event) -> None:
        seat = event["seat"]
        if event["type"] == "ask":
            self._note_choice(seat, event["target"], event["what"])
            self._note_answer(seat, event["target"], event["what"], event["cards"])
        elif event["type"] == "draw":
            self._count[seat] += 1
            if not event["lucky"]:
                self._taken[seat] += 1
            elif self._by_card and event["card"]:
                self._holds[seat].add(event["card"])
        elif event["type"] == "deal":
            self._count[seat] += event["count"]
            self._taken[seat] += event["count"]
        elif event["type"] == "set":
            rank = event["cards"][0][0]
            self.owner[rank] = seat
            self._count[event["source"]] -= len(event["cards"])
            for what in [rank + suit for suit in SUITS] if self._by_card else [rank]:
                self._rule_out(event["source"], what)

    def _note_choice(self, seat: int, target: int, what: str) -> None:
        # An ask is chosen from the ranks of one hand, and is a guess about another.
        source, guessed = (target, seat) if self._jambo else (seat, target)
        chosen = self.promise(guessed, what)
        if chosen == KNOWN:
            return
        holds = self._holds
        hands = [holds[guessed]] if self._jambo else holds[:source] + holds[source + 1 :]
        better = {known[0] for hand in hands for known in hand}
        if not self._by_card and chosen < self._count[guessed]:
            lacked, before = self._lacked[guessed], self._taken[guessed] - chosen
            better.update([rank for rank in RANKS if lacked.get(rank, 0) < before])
        self._passed[source].update(dict.fromkeys(better, self._taken[source]))
        if not (self.strays[seat] or better.isdisjoint([known[0] for known in holds[source]])):
            self.strays[seat] = True

    def _note_answer(self, seat: int, target: int, what: str, cards: tuple[str, ...]) -> None:
        self.misses[seat] += not cards
        self.last_ask[what[0]] = seat, bool(cards), self.misses.copy()
        self._count[seat] += len(cards)
        self._count[target] -= len(cards)
        if self._jambo and not cards:
            self._holds[target].add(what)
            self._rule_out(seat, what)
            return
        if cards and self._gives_one:
            self._holds[target].discard(what)
        else:
            self._rule_out(target, what)
        if self._by_card and not cards:
            self._rule_out(seat, what)
        elif not self._jambo:
            self._holds[seat].add(what)

    def _rule_out(self, seat: int, what: str) -> None:
        self._holds[seat].discard(what)
        self._lacked[seat][what] = self._taken[seat]
