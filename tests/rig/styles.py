"""Bots that play worse than the house's, or give up."""

from fishpond_bots.go_fish.house import greedy, memory
from fishpond_protocol.games.go_fish.rules import Position


def careless(bot, share):
    """`bot`, but with this share of its moves made at random."""

    class Careless:
        def __init__(self):
            self._choose = bot().choose if isinstance(bot, type) else bot

        def choose(self, turn):
            move = self._choose(turn)
            return turn.random.choice(turn.legal) if turn.random.random() < share else move

    return Careless


#: Eight quick bots, from `random` to `memory`.
FIELD = [careless(greedy.choose, share) for share in (1, 0.5, 0)]
FIELD += [careless(memory.Memory, share) for share in (0.8, 0.5, 0.25, 0.1, 0)]


def resigned(played, seat):
    """The same match, if `seat` had resigned as soon as it was two points behind."""
    position = Position(played.game.name, played.players, played.deck)
    for move in played.moves:
        if position.scores[seat] + 2 <= max(position.scores):
            position.forfeit(seat, "resign")
        if position.reason:
            break
        position.play(move)
    return position
