"""What `help` and `rules` say. No line is wider than 78, and no page longer than 20."""

from textwrap import wrap

from fishpond_protocol.games.go_fish.rules_text import rules_of
from fishpond_protocol.games.go_fish.variants import Game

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
    lines = [game.title]
    for text, cases in rules_of(game):
        lines += ["", *wrap(text, 78)]
        lines += (line for case in cases for line in wrap(f"- {case}", 78, subsequent_indent="  "))
    return lines
