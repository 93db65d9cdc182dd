"""A game for fishpond. After each change, test it with: fishpond games game.py"""

from fishpond_protocol import Chance, Game, State

RANKS = "23456789TJQKA"
DECK = [rank + suit for suit in "CDHS" for rank in RANKS]
HAND = 5


class Tricks(Game):
    """Take the most tricks.

    Everyone is dealt five cards, and the next is turned up: its suit is trumps. A card is a rank,
    from 2 up to T, J, Q, K and A, and then one of the suits C, D, H and S.

    In turn, each plays a card to the trick.
    - You must follow the suit that was led, if you can.
    - The highest trump takes the trick, or else the highest card of the suit led.
    - Whoever takes it scores 1, and leads to the next.
    """

    name = "tricks"
    players = range(2, 7)
    score_range = (0, HAND)

    def start(self, players: int, chance: Chance) -> State:
        return Match(players, chance)


class Match(State):
    def __init__(self, players: int, chance: Chance) -> None:
        # All chance must come from `chance`, or a match could not be replayed.
        deck = chance.shuffle(list(DECK))
        self.hands = [sorted((deck.pop() for _ in range(HAND)), key=DECK.index) for _ in range(players)]
        self.trumps = deck[-1][1]
        self.trick: list[str] = []
        self.taken = [0] * players
        self.seat = 0  # The seat to move, or None once the match is over.
        self.tell(f"{deck[-1]} is turned up, so trumps are {self.trumps}.", turned=deck[-1])
        for seat, hand in enumerate(self.hands):
            self.tell(f"You are dealt {' '.join(hand)}.", to=seat)

    def legal(self) -> list[str]:
        """The moves of the seat to move. There must be one at least."""
        hand = self.hands[self.seat]
        return [card for card in hand if self.trick and card[1] == self.trick[0][1]] or list(hand)

    def play(self, card: str) -> None:
        """Make one of those moves. Nobody hears of it unless you tell them."""
        self.hands[self.seat].remove(card)
        self.trick.append(card)
        self.tell(f"Seat {self.seat} plays {card}.", seat=self.seat, card=card)
        self.seat = (self.seat + 1) % len(self.hands)
        if len(self.trick) == len(self.hands):
            best = self.trick.index(max(self.trick, key=self.strength))
            winner = (self.seat + best) % len(self.hands)
            self.tell(f"Seat {winner} takes the trick.", winner=winner)
            self.taken[winner] += 1
            self.trick = []
            self.seat = winner if self.hands[winner] else None

    def strength(self, card: str) -> tuple[bool, bool, int]:
        return card[1] == self.trumps, card[1] == self.trick[0][1], RANKS.index(card[0])

    def scores(self) -> list[int]:
        """By seat, once the match is over. The highest wins."""
        return self.taken

    def text(self, viewer: int) -> str:
        """What one seat can see, for a person. Leave out whatever is hidden from it."""
        return (
            f"Trumps: {self.trumps}. Tricks taken, by seat: {', '.join(map(str, self.taken))}.\n"
            f"On the table: {' '.join(self.trick) or 'nothing'}.\n"
            f"Your hand: {' '.join(self.hands[viewer]) or 'empty'}."
        )

    def view(self, viewer: int) -> dict[str, object]:
        """The same, for a bot."""
        return {"hand": self.hands[viewer], "trumps": self.trumps, "trick": self.trick, "taken": self.taken}
