"""The table of what differs between the games."""

MIN_PLAYERS = 2
MAX_PLAYERS = 6


class Game:
    __slots__ = ("name", "set_size", "by_card", "blind", "crowded_hand", "bonus")

    def __init__(
        self,
        name: str,
        set_size: int,
        by_card: bool = False,
        blind: bool = False,
        crowded_hand: int = 5,
        bonus: int = 0,
    ) -> None:
        self.name = name
        self.set_size = set_size
        #: An ask names one card, not a rank.
        self.by_card = by_card
        #: Jambo's way: you see every hand but your own, and so ask for what the target holds. Pairs that
        #: you did not ask for go to another seat, the turn always passes, and hands are not refilled.
        self.blind = blind
        #: The hand dealt to four players or more; two or three always get seven.
        self.crowded_hand = crowded_hand
        #: Extra points for winning both pairs of a rank.
        self.bonus = bonus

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
