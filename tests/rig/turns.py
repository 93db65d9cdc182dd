"""Real turns, each with the position behind it, made with no server."""

import random

from fishpond_bots.go_fish.house.greedy import choose as greedy
from fishpond_bots.go_fish.house.memory import Memory
from fishpond_bots.go_fish.house.shark.bot import Shark
from fishpond_bots.kit.turn import Seat
from fishpond_protocol.games.go_fish.deck import seeded_deal
from fishpond_protocol.games.go_fish.rules import Position
from fishpond_protocol.games.go_fish.variants import GAMES
from fishpond_protocol.games.go_fish.view import turn_for

TABLES = [(game, players) for game in GAMES for players in range(2, 7)]
# Each switch alone, and then several together.
HOUSE_TABLES = [
    ("go-fish:hand=2", 3),
    ("go-fish:hand=13", 4),
    ("go-fish:ranks=6", 2),
    ("go-fish:again=no", 3),
    ("go-fish:lucky=no", 2),
    ("go-fish:give=one", 2),
    ("go-fish:give=one", 4),
    ("go-fish:refill=one", 5),
    ("go-fish:refill=none", 4),
    ("go-fish:end=hand", 3),
    ("go-fish:next=target", 6),
    ("go-fish:hand=3,ranks=7,again=no,lucky=no,give=one,refill=one,next=target", 3),
    ("go-fish-pairs:lucky=no", 3),
    ("go-fish-pairs:hand=2,ranks=5,refill=none", 4),
    ("go-fish-suits:lucky=no", 3),
    ("go-fish-suits:hand=4,ranks=8,refill=none,next=target", 3),
    ("jambo:again=yes,next=target", 3),
    ("jambo:hand=3,ranks=7,end=hand", 2),
]
NAMES = ("ann", "bob", "cy", "di", "ed", "flo")
STYLES = [lambda turn: turn.random.choice(turn.legal), lambda turn: turn.legal[0], greedy, Memory, Shark]


def turns(game, players, seed, deck=None, bots=None, longest=250):
    """Yield (position, turn) for each move of a match. By default styles are mixed, and seats may forfeit."""
    dice = random.Random(f"{game}/{players}/{seed}")
    position = Position(game, players, deck or seeded_deal(seed, game, players, 0).deck)
    start = {"match": "m", "game": game, "names": NAMES[:players]}
    seats = [
        Seat(
            bots[seat] if bots else dice.choice(STYLES), start | {"seat": seat, "seed": dice.getrandbits(30)}
        )
        for seat in range(players)
    ]
    told = [0] * players
    while not position.reason and len(position.moves) < longest:
        seat = position.seat
        move = seats[seat].choose(turn_for(position, "m", told[seat]))
        told[seat] = len(position.events)
        yield position, seats[seat].turn
        position.play(move)
        if not bots and players > 2 and dice.random() < 0.005:
            position.forfeit(dice.randrange(players), "resign")


def turn_after(game, hands, moves=(), pond=""):
    """The turn that follows `moves`, when `hands` are dealt and the pond starts with `pond`."""
    deck = [card for cards in zip(*[hand.split() for hand in hands], strict=True) for card in cards]
    deck += pond.split()
    deck += [card for card in seeded_deal(0, game, 2, 0).deck if card not in deck]
    position = Position(game, len(hands), deck)
    for move in moves:
        position.play(move)
    start = {"match": "m", "game": game, "names": NAMES[: len(hands)], "seat": position.seat}
    seat = Seat(STYLES[1], start)
    seat.choose(turn_for(position, "m"))
    return seat.turn
