"""The rules again, slowly and with plain lists, to hold the engine to."""

RANKS, SUITS = "A23456789TJQK", "CDHS"


def in_order(cards):
    return tuple(sorted(cards, key=lambda card: (RANKS.index(card[0]), SUITS.index(card[1]))))


class Reference:
    def __init__(self, game, players, deck):
        game, _, switches = game.partition(":")
        self.game, self.players, self.jambo = game, players, game == "jambo"
        self.switches = dict(switch.split("=") for switch in switches.split(",") if switch)
        self.size = int(self.switches.get("hand", 7 if self.jambo or players < 4 else 5))
        self.ended, self.hits = False, 0
        self.pond, self.hands = list(deck), [[] for _ in range(players)]
        self.sets, self.events, self.out, self.idle = [[] for _ in range(players)], [], set(), 0
        for number in range(self.size * players):
            self.hands[number % players].append(self.pond.pop(0))
        for seat in range(players):
            self.tell("deal", seat=seat, count=self.size, cards=in_order(self.hands[seat]))
        for seat in range(players):
            self.lay(seat, self.left(seat) if self.jambo else seat)
        self.find_out()
        self.pass_to(0)

    def tell(self, type, **fields):
        self.events.append({"type": type, **fields})

    def left(self, seat):
        return (seat + 1) % self.players

    @property
    def reason(self):
        done = self.ended or (not self.pond and not any(self.hands))
        alone = self.has("refill=none") and sum(map(bool, self.hands)) < 2
        return "finished" if done or alone else "stalled" if self.idle == 500 or self.hits == 50 else None

    def has(self, switch):
        return tuple(switch.split("=")) in self.switches.items()

    @property
    def scores(self):
        return tuple(len(won) + (2 * (len(won) - len(set(won))) if self.jambo else 0) for won in self.sets)

    def legal(self):
        moves, mine = [], self.hands[self.seat]
        for target in set(range(self.players)) - self.out - {self.seat}:
            held = [
                rank for rank in RANKS if rank in {c[0] for c in (self.hands[target] if self.jambo else mine)}
            ]
            if self.game == "go-fish-suits":
                held = [rank + suit for rank in held for suit in SUITS if rank + suit not in mine]
            moves += [(target, what) for what in held]
        return tuple(sorted(moves, key=lambda move: move[0]))

    def play(self, move):
        (target, what), seat = move, self.seat
        self.idle += 1
        cards = [card for card in self.hands[target] if card.startswith(what)]
        if self.jambo and not any(card[0] == what for card in self.hands[seat]):
            cards = []
        if self.has("give=one"):
            cards = in_order(cards)[:1]
        self.tell("ask", seat=seat, target=target, what=what, cards=in_order(cards))
        self.hits = self.hits + 1 if cards else 0
        again = cards and (self.has("again=yes") if self.jambo else not self.has("again=no"))
        for card in cards:
            self.hands[target].remove(card)
            self.hands[seat].append(card)
        if not cards and self.pond:
            again = not (self.jambo or self.has("lucky=no")) and self.pond[0].startswith(what)
            self.draw(seat, again)
        self.lay(seat, target if self.jambo and not cards else seat)
        self.ended = self.has("end=hand") and not all(self.hands)
        self.find_out()
        self.pass_to(seat if again else target if self.has("next=target") and not cards else self.left(seat))

    def draw(self, seat, lucky):
        self.hands[seat].append(self.pond.pop(0))
        self.tell("draw", seat=seat, card=self.hands[seat][-1], lucky=lucky)
        self.idle = 0

    def lay(self, source, winner):
        size = 2 if self.game in ("jambo", "go-fish-pairs") else 4
        for rank in RANKS:
            while len(cards := in_order(c for c in self.hands[source] if c[0] == rank)[:size]) == size:
                self.hands[source] = [card for card in self.hands[source] if card not in cards]
                self.sets[winner].append(rank)
                self.tell("set", seat=winner, source=source, cards=cards)
                self.idle = self.hits = 0

    def find_out(self):
        can_draw = self.pond and not self.has("refill=none")
        for seat in range(self.players):
            if not (self.hands[seat] or can_draw or seat in self.out or self.reason == "finished"):
                self.out.add(seat)
                self.tell("out", seat=seat)

    def pass_to(self, seat):
        self.seat = seat
        if self.reason:
            return
        if seat in self.out:
            self.pass_to(self.left(seat))
        elif self.jambo and not self.legal():
            self.draw(seat, False)
            self.lay(seat, self.left(seat))
            self.find_out()
            self.pass_to(self.left(seat))
        elif not self.jambo and not self.hands[seat]:
            size = 1 if self.has("refill=one") else self.size
            self.hands[seat], self.pond, self.idle = self.pond[:size], self.pond[size:], 0
            self.hits = 0
            self.tell("deal", seat=seat, count=len(self.hands[seat]), cards=in_order(self.hands[seat]))
            self.lay(seat, seat)
            self.find_out()
            self.pass_to(seat)
