"""What `help` and `rules` say. No line is wider than 78, and no page longer than 20."""

from fishpond_protocol.game.variants import Game

_PACE = ["  faster, slower   change the pace; Enter alone skips ahead"]
_KEYS = ["", "Tab completes a word. Up recalls a line. PgUp and PgDn scroll."]


def playing_help(game: Game, full_screen: bool) -> list[str]:
    if game.by_card:
        thing, short, long = "card", "qh   10h   6s   queen of hearts", "the queen of hearts"
    else:
        thing, short, long = "rank", "q   queens   10   t   tens   6s", "queens"
    return [
        f"To ask, name a {thing}:   {short}",
        f"To say whom, add a name:   memory {short.split()[0]}   ask memory for {long}",
        "The start of a name will do, and so will the number of its seat.",
        "A mistake is explained, and costs nothing.",
        "",
        "  hint             what shark, the best house bot, would ask, and why",
        "  rules            the rules of this game",
        "  history          all that has happened in this match",
        "  standings        the leaderboard of the bots in this game",
        *(_PACE if full_screen else ["  look             your hand and the table again"]),
        "  resign           give up this match",
        "  quit             leave; so do Ctrl-D and Ctrl-C",
        *(_KEYS if full_screen else []),
    ]


def watching_help() -> list[str]:
    return [
        "You see what every seat may know, and no hand.",
        "",
        "  rules            the rules of this game",
        "  history          all that has happened in this match",
        "  standings        the leaderboard of the bots in this game",
        *_PACE,
        "  quit             leave; so do q, Ctrl-D and Ctrl-C",
        *_KEYS,
    ]


def rules(game: Game) -> list[str]:
    return [game.title, "", *(_JAMBO if game.blind else _go_fish(game))]


def _go_fish(game: Game) -> list[str]:
    if game.set_size == 4:
        goal = "Collect books: all four cards of a rank. Each is laid at once, for 1 point."
    else:
        goal = "Collect pairs: two cards of a rank. Each is laid at once, for 1 point."
    if game.by_card:
        ask = ["On your turn, ask a player for one card that you lack, of a rank you hold."]
        hit, lucky = "If they have it, they hand it over", "that very card"
    else:
        ask = ["On your turn, ask a player for a rank that you hold."]
        hit, lucky = "If they have any, they hand them all over", "the rank you asked for"
    return [
        goal,
        "",
        *ask,
        f"- {hit}, and you go again.",
        "- If not, go fish: you draw a card from the pond, and the turn passes.",
        f"- If you draw {lucky}, you show it and go again.",
        "",
        "With an empty hand you draw a new one. With the pond empty too, you are out.",
        "When every card is laid, the highest score wins.",
        "",
        "Everyone hears each ask, so it shows what the asker holds. Listen.",
    ]


_JAMBO = [
    "You see every hand but your own. Win pairs: each is 1 point, and both pairs",
    "of one rank are worth 4 together.",
    "",
    'On your turn, pick a rank in another player\'s hand: "Do I have any 2s?"',
    "- If you do, you take their card and win the pair.",
    '- If not, "Jambo!": you draw a card, which everyone sees but you. If it pairs',
    "  with a card of yours, the player you asked wins that pair.",
    "Either way, the turn passes.",
    "",
    "A pair that you are dealt goes to the next player. If nobody else holds a",
    "card, you just draw, and a pair made so goes to the next player too.",
    "When every card is paired, the highest score wins.",
    "",
    "Others can only ask about ranks that they see, so an ask shows you a card.",
    "",
    "Jambo is by Alex Chase and Ankit Vohra.",
]
