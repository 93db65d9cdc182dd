"""The table of what differs between the games."""

from typing import NamedTuple

MIN_PLAYERS = 2
MAX_PLAYERS = 6


class Game(NamedTuple):
    name: str
    set_size: int
    # An ask names one card, not a rank.
    by_card: bool = False
    # Jambo's way: you see every hand but your own, and so ask for what the target holds. Pairs that
    # you did not ask for go to another seat, the turn always passes, and hands are not refilled.
    blind: bool = False
    # The hand dealt to four players or more; two or three always get seven.
    crowded_hand: int = 5
    # Extra points for winning both pairs of a rank.
    bonus: int = 0

    def hand_size(self, players: int) -> int:
        return 7 if players <= 3 else self.crowded_hand


GAMES = {
    game.name: game
    for game in (
        Game("go-fish", set_size=4),
        Game("go-fish-pairs", set_size=2),
        Game("go-fish-suits", set_size=4, by_card=True),
        Game("jambo", set_size=2, blind=True, crowded_hand=7, bonus=2),
    )
}
