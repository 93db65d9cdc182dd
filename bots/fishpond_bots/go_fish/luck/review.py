"""Where a match was won and lost: the luck of its cards, and what each choice cost."""

from collections.abc import Sequence
from typing import NamedTuple

from fishpond_protocol.game.record import Move, Record, share_beaten
from fishpond_protocol.games.go_fish.cards import RANKS
from fishpond_protocol.games.go_fish.replay import messages_for, replay

from ...arrays import Floats, Singles, np
from ...kit.turn import Seat, Turn
from ..inference.tracker import Tracker
from .estimate import card_luck, estimates
from .features import Features
from .net import net_for, squashed
from .states import ASK, History, States, as_mover_sees, states_of


class Choice(NamedTuple):
    """A move, judged by what its seat knew. Worth and loss are in shares of a win."""

    #: The moves made before it.
    turn: int
    seat: int
    move: Move
    best: Move
    loss: float
    #: What the seat could expect from the match, if it made the best move.
    prospect: float
    #: The chance of a hit, for the move and for the best one.
    chance: float
    best_chance: float
    #: The share of the pond that was left.
    pond: float


class Course(NamedTuple):
    """A match with every hand in view. Both go by the moves made, from none to all, and then by seat."""

    #: The share of a win that it could expect. The last is the result, unless the match was aborted.
    shares: Floats
    #: The luck of the cards that came with that move, and first that of the deal.
    luck: Floats


def course_of(record: Record) -> Course:
    """Raises ValueError if the record does not replay."""
    position, players = replay(record), len(record.names)
    history = History(position, asks=True)
    states, turns = states_of([history], players), np.array(history.turns)
    asking = states["kind"] == ASK
    luck = np.zeros((len(record.moves) + 1, players))
    np.add.at(luck, turns[~asking], card_luck(position.game.base, states[~asking]).shares)
    shares = estimates(position.game.base, states[asking]).shares
    if record.reason != "aborted":
        shares = np.vstack([shares, [share_beaten(record, seat) for seat in range(players)]])
    return Course(shares, luck)


def choices_of(record: Record, seat: int) -> list[Choice]:
    """The moves that a seat chose itself. Raises ValueError if the record does not replay."""
    position = replay(record)
    forfeits = (forfeit["turn"] for forfeit in record.forfeits if forfeit["seat"] == seat)
    last = next(forfeits, len(record.moves))
    options = [each for each in _options(record, seat) if each.turn < last]
    if not options:
        return []
    states = states_of([History(position, asks=True)], position.players)
    before = states[states["kind"] == ASK][[each.turn for each in options]]
    choices = []
    for (turn, legal, chances, pond), worths in zip(
        options,
        worths_of(position.game.base, as_mover_sees(before, position.game.blind), options),
        strict=True,
    ):
        made = legal.index(record.moves[turn])
        best = made if worths[made] == worths.max() else int(worths.argmax())
        loss, prospect = float(worths[best] - worths[made]), float(worths[best])
        choices.append(
            Choice(turn, seat, legal[made], legal[best], loss, prospect, chances[made], chances[best], pond)
        )
    return choices


class Options(NamedTuple):
    """The legal moves of one turn, and the chance that each hits."""

    turn: int
    legal: Sequence[Move]
    chances: Sequence[float]
    pond: float

    @classmethod
    def of(cls, turn: Turn, tracker: Tracker) -> "Options":
        tracker.update(turn)
        blind = turn.hands[turn.seat] is None
        chances = [tracker.chance(turn.seat if blind else target, what) for target, what in turn.legal]
        rules = turn.rules
        dealt = 4 * rules["ranks"] - rules["hand"] * turn.players
        return cls(turn.number, turn.legal, chances, turn.pond / max(dealt, 1))


def worths_of(game: str, seen: States, options: Sequence[Options]) -> list[Singles]:
    """For each state as its mover sees it, the share of a win to expect after each move."""
    asks = [
        (at, target, RANKS.index(what[0])) for at, each in enumerate(options) for target, what in each.legal
    ]
    state, target, rank = np.array(asks).T
    features, net = Features(seen), net_for("judge", game, seen["size"].shape[1])
    common = net.sum(features.common_rows())[state, seen["mover"][state]]
    hit, miss = net.outputs(common + net.sum(features.ask_rows(state, target, rank)))
    chances = np.concatenate([each.chances for each in options], dtype=np.float32)
    worths = squashed(chances * hit + (1 - chances) * miss)
    return np.split(worths, np.cumsum([len(each.legal) for each in options[:-1]], dtype=int))


def _options(record: Record, seat: int) -> list[Options]:
    """From the messages that the seat was sent, and nothing else."""
    start, *turns, _ = messages_for(record, seat)
    tracker, found = Tracker(), []

    def note(turn: Turn) -> Move:
        found.append(Options.of(turn, tracker))
        return turn.legal[0]

    player = Seat(note, start)
    for message in turns:
        player.choose(message)
    return found
