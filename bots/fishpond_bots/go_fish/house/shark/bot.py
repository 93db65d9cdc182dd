"""Tracks every card, and lets a net learned by self-play weigh each ask. See docs/strategy.md."""

from fishpond_bots import Move, Tracker, Turn

from ..repetition import new_moves
from .features import Observer
from .habits import HabitObserver
from .net import league_net, net_for, odds_of

_RANK_WORDS = {"A": "ace", "T": "10", "J": "jack", "Q": "queen", "K": "king"}
_SUIT_WORDS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}


class SharkVersion1:
    """Always makes an ask of the highest worth. It is kept to measure other bots against."""

    def __init__(self) -> None:
        self._observer = Observer()

    def choose(self, turn: Turn) -> Move:
        best = _best(_worths(self._observer, turn))
        return best[0] if len(best) == 1 else turn.random.choice(best)


class Shark(SharkVersion1):
    """Version 2. At two-seat go-fish it draws its ask by chance, so that its choices give less away."""

    def choose(self, turn: Turn) -> Move:
        if not _has_league_net(turn):
            return super().choose(turn)
        if not isinstance(self._observer, HabitObserver):
            self._observer = HabitObserver(turn)
        worths = _worths(self._observer, turn)
        return turn.random.choices(list(worths), odds_of(list(worths.values())))[0]


def advise(turn: Turn) -> tuple[Move, str]:
    """Shark's move for a turn with a complete history, and what is known about it, in a sentence or two.

    It is the first of shark's likeliest moves, so asking twice gives the same advice and `turn.random` is
    untouched.
    """
    observer = HabitObserver(turn) if _has_league_net(turn) else Observer()
    move = _best(_worths(observer, turn))[0]
    return move, _reason(observer.tracker, turn, move)


def _has_league_net(turn: Turn) -> bool:
    return turn.game == "go-fish" and turn.players == 2


def _worths(observer: Observer, turn: Turn) -> dict[Move, int]:
    if len(turn.legal) == 1:
        observer.tracker.update(turn)
        return {turn.legal[0]: 0}
    of_turn, asks = observer.describe(turn)
    net = (
        league_net()
        if isinstance(observer, HabitObserver)
        else net_for(turn.game.partition(":")[0], turn.players > 2)
    )
    if (moves := new_moves(turn)) is not turn.legal:
        asks = {move: its for move, its in asks.items() if move in moves} or asks
    return dict(zip(asks, net.worths(of_turn, list(asks.values())), strict=True))


def _best(worths: dict[Move, int]) -> list[Move]:
    top = max(worths.values())
    return [move for move, worth in worths.items() if worth == top]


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
