"""The four games, their house rules, and the names that stand for them: `go-fish:hand=5,lucky=no`."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ...errors import BadRules
from ...game.record import MAX_PLAYERS, MIN_PLAYERS
from ...wording import listed, nearest, quote
from .cards import CARDS

DEFAULT_GAME = "go-fish"
_LONGEST_NAME = 200


class Switch(NamedTuple):
    about: str
    #: Each value, and what it means to a player.
    values: dict[str, str]


#: In the order of a canonical name.
SWITCHES = {
    "hand": Switch("Cards dealt", {str(cards): str(cards) for cards in range(1, 27)}),
    "ranks": Switch("Ranks in the deck", {str(ranks): str(ranks) for ranks in range(3, 14)}),
    "again": Switch("After a hit", {"yes": "you go again", "no": "the turn passes"}),
    "lucky": Switch("If you draw what you asked for", {"yes": "you go again", "no": "the turn passes"}),
    "give": Switch("A hit hands over", {"all": "every card of the rank", "one": "one card"}),
    "refill": Switch(
        "An empty hand", {"full": "draws a new hand", "one": "draws one card", "none": "is out"}
    ),
    "end": Switch("The match ends", {"sets": "when every set is laid", "hand": "when a hand is empty"}),
    "next": Switch("After a miss the turn goes", {"left": "to the left", "target": "to the player asked"}),
}

# The hand has no one usual value, since it depends on the size of the table.
_USUAL = {"hand": "", "ranks": "13", "again": "yes", "lucky": "yes", "give": "all", "refill": "full"}
_USUAL |= {"end": "sets", "next": "left"}
_ONE_CARD = {"give": "a hit is always one card"}


class _Base(NamedTuple):
    title: str
    set_size: int
    by_card: bool = False
    blind: bool = False
    bonus: int = 0
    usual: Mapping[str, str] = {}
    #: The switches that it has no use for, and why.
    lacks: Mapping[str, str] = {}


_BASES = {
    "go-fish": _Base("Go Fish", 4),
    "go-fish-pairs": _Base("Go Fish in pairs", 2, lacks=_ONE_CARD),
    "go-fish-suits": _Base("Go Fish by suit", 4, by_card=True, lacks=_ONE_CARD),
    "jambo": _Base(
        "Jambo",
        2,
        blind=True,
        bonus=2,
        usual={"hand": "7", "again": "no"},
        lacks=_ONE_CARD | {"lucky": "you don't see what you draw", "refill": "an empty hand plays on"},
    ),
}


class Variant:
    """One of the four games, under some house rules. `read_game` makes it."""

    def __init__(self, base: str, switches: dict[str, str]) -> None:
        kind = _BASES[base]
        #: The switches that this game has, each with its usual value.
        self.usual = {key: value for key, value in {**_USUAL, **kind.usual}.items() if key not in kind.lacks}
        self._values = values = self.usual | switches
        changed = [f"{key}={value}" for key, value in values.items() if value != self.usual[key]]
        self.base = base
        self.name = f"{base}:{','.join(changed)}" if changed else base
        self.title = f"{kind.title} ({', '.join(changed)})" if changed else kind.title
        self.set_size = kind.set_size
        #: An ask names one card, not a rank.
        self.by_card = kind.by_card
        #: Jambo's way: you see every hand but your own, and so ask for what the target holds. Pairs that
        #: you did not ask for go to another seat, and hands are not refilled.
        self.blind = kind.blind
        #: Extra points for winning both pairs of a rank.
        self.bonus = kind.bonus
        self.hand = int(values["hand"] or 0)
        self.ranks = int(values["ranks"])
        self.cards = CARDS[: 4 * self.ranks]
        self.again = values["again"] == "yes"
        self.lucky = values.get("lucky") == "yes"
        self.gives_one = values.get("give") == "one"
        self.refill = values.get("refill")
        self.ends_with_hand = values["end"] == "hand"
        self.target_is_next = values["next"] == "target"
        #: A hit can be undone by the next move.
        self.can_repeat = not self.again and (self.by_card or self.gives_one)
        #: An ask names a rank that the asker holds.
        self.by_own_rank = not (self.by_card or self.blind)

    def hand_size(self, players: int) -> int:
        return self.hand or (7 if players <= 3 else 5)

    def is_out(self, cards: int, pond: int) -> bool:
        """Of a seat that holds so many cards."""
        return not cards and (not pond or self.refill == "none")

    def seats(self, players: int) -> bool:
        return MIN_PLAYERS <= players <= MAX_PLAYERS and self.hand_size(players) * players <= len(self.cards)

    def require_seats(self, players: int) -> None:
        """Raises BadRules unless so many can play."""
        if not MIN_PLAYERS <= players <= MAX_PLAYERS:
            raise BadRules(f"a match has {MIN_PLAYERS} to {MAX_PLAYERS} players, not {players}.")
        if not self.seats(players):
            raise BadRules(
                f"You can't deal {self.hand_size(players)} cards each to {players} players from a deck "
                f"of {len(self.cards)}. Deal fewer, as with hand={len(self.cards) // players}."
            )

    def rules(self, players: int) -> dict[str, Any]:
        """The `rules` of a `start`."""
        typed = {"hand": self.hand_size(players), "ranks": self.ranks, "again": self.again}
        values = {key: self._values.get(key) for key in SWITCHES}
        return {"game": self.base, **values, **typed, "lucky": self.lucky}


#: The four games, with no house rules.
GAMES = {name: Variant(name, {}) for name in _BASES}


def read_game(text: str) -> Variant:
    """Switches may come in any order and letter case. Raises BadRules."""
    if not isinstance(text, str) or len(text) > _LONGEST_NAME:
        raise BadRules(f"no game is called {quote(text)}.")
    return GAMES.get(text) or _read(text)


@lru_cache(maxsize=256)
def _read(text: str) -> Variant:
    base, _, rest = "".join(text.lower().split()).partition(":")
    if base not in GAMES:
        raise BadRules(
            f"no game is called {quote(base)}; the games are {', '.join(GAMES)}.{nearest(base, list(GAMES))}"
        )
    switches: dict[str, str] = {}
    for key, _, value in (part.partition("=") for part in rest.split(",") if part):
        if key not in SWITCHES:
            hint = nearest(key, list(SWITCHES))
            raise BadRules(f"there is no switch {quote(key)}; there are {', '.join(SWITCHES)}.{hint}")
        if why := _BASES[base].lacks.get(key):
            raise BadRules(f"{base} has no switch `{key}`, because {why}.")
        if value not in SWITCHES[key].values:
            raise BadRules(f"the switch `{key}` takes {values_of(key)}, not {quote(value)}.")
        if switches.setdefault(key, value) != value:
            raise BadRules(f"the switch `{key}` is given twice.")
    game = Variant(base, switches)
    game.require_seats(MIN_PLAYERS)
    return game


def values_of(switch: str) -> str:
    values = list(SWITCHES[switch].values)
    return f"{values[0]} to {values[-1]}" if values[0].isdigit() else listed(values, "or")
