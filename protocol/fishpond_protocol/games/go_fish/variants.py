"""The table of what differs between the games."""

from ...errors import UserError
from ...wording import quote

MIN_PLAYERS = 2
MAX_PLAYERS = 6
DEFAULT_GAME = "go-fish"


class Game:
    __slots__ = ("name", "title", "set_size", "by_card", "blind", "large_table_hand", "bonus")

    def __init__(
        self,
        name: str,
        title: str,
        set_size: int,
        by_card: bool = False,
        blind: bool = False,
        large_table_hand: int = 5,
        bonus: int = 0,
    ) -> None:
        self.name = name
        self.title = title
        self.set_size = set_size
        #: An ask names one card, not a rank.
        self.by_card = by_card
        #: Jambo's way: you see every hand but your own, and so ask for what the target holds. Pairs that
        #: you did not ask for go to another seat, the turn always passes, and hands are not refilled.
        self.blind = blind
        #: The hand dealt to four players or more; two or three always get seven.
        self.large_table_hand = large_table_hand
        #: Extra points for winning both pairs of a rank.
        self.bonus = bonus

    def hand_size(self, players: int) -> int:
        return 7 if players <= 3 else self.large_table_hand


GAMES = {
    game.name: game
    for game in (
        Game("go-fish", "Go Fish", set_size=4),
        Game("go-fish-pairs", "Go Fish in pairs", set_size=2),
        Game("go-fish-suits", "Go Fish by suit", set_size=4, by_card=True),
        Game("jambo", "Jambo", set_size=2, blind=True, large_table_hand=7, bonus=2),
    )
}


def game_called(name: str) -> Game:
    """For a name from a server or a store, which may be of a later version. Raises UserError."""
    if name not in GAMES:
        raise UserError(f"this version of fishpond does not know the game {quote(name)}. Upgrade it.")
    return GAMES[name]
