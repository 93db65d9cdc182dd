"""Notes every card, and lets a net learned by self-play weigh each ask. See docs/strategy.md."""

from fishpond_bots import Move, Tracker, Turn

from ..repetition import new_moves
from .features import describe
from .net import net_for
from .notes import Notes

_RANK_WORDS = {"A": "ace", "T": "10", "J": "jack", "Q": "queen", "K": "king"}
_SUIT_WORDS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}


class Shark:
    """It draws its ask by chance, so that its choices give less away."""

    def __init__(self) -> None:
        self._notes: Notes | None = None

    def choose(self, turn: Turn) -> Move:
        if len(turn.legal) == 1:
            return turn.legal[0]
        self._notes = self._notes or Notes(turn)
        [moves] = turn.random.choices(*_weigh(self._notes, turn))
        return moves[0] if len(moves) == 1 else turn.random.choice(moves)


def advise(turn: Turn) -> tuple[Move, str]:
    """Shark's move for a turn with a complete history, and what is known about it, in a sentence or two.

    It is the first of shark's likeliest moves, so asking twice gives the same advice and `turn.random` is
    untouched.
    """
    groups, odds = _weigh(Notes(turn), turn)
    move = groups[odds.index(max(odds))][0]
    return move, _reason(Tracker(turn), turn, move)


def _weigh(notes: Notes, turn: Turn) -> tuple[list[list[Move]], list[float]]:
    notes.update(turn)
    return net_for(turn.game, turn.players > 2).weigh(describe(notes, turn, new_moves(turn)))


def _reason(tracker: Tracker, turn: Turn, move: Move) -> str:
    target, what = move
    jambo, rank = turn.hands[turn.seat] is None, what[0]
    chances = {ask: tracker.chance(turn.seat if jambo else ask[0], ask[1]) for ask in turn.legal}
    chance, word = chances[move], _RANK_WORDS.get(rank, rank)
    one = f"{'an' if rank in 'A8' else 'a'} {word}"
    thing = one if what == rank else f"the {word} of {_SUIT_WORDS[what[1]]}"
    holder = "you" if jambo else turn.names[target]
    if chance == 1:
        text = f"A sure hit: {holder} must hold {thing}."
    elif chance == 0:
        text = f"A sure miss, to draw a card: {holder} can't hold {thing}."
    else:
        percent = min(max(round(100 * chance), 1), 99)
        text = f"The chance that {holder} hold{'s' * (not jambo)} {thing} is about {percent}%."

    held = sum(card[0] == rank for card in turn.hand)
    likelier = max(chances.values()) > chance + 0.05
    if chance and jambo and rank in turn.sets[turn.seat]:
        text += f" You won the other pair of {word}s, so this one is worth 3."
    elif chance and held == 3:
        text += f" You hold three {word}s, so a hit makes the book."
    elif jambo and likelier and tracker.shown(target, rank):
        text += f" It tells {turn.names[target]} nothing new, as a likelier ask might."
    elif not jambo and chance < 1 and tracker.shown(turn.seat, rank):
        text += f" The table knows that you have {one}, so asking gives little away."
    elif held == 2:
        text += f" You hold two {word}s."
    if chance < 1 and max(chances.values()) == 1:
        text += " There is a sure hit too, but shark would leave it for now."
    return text
