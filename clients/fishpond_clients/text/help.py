"""What `help` and `rules` say. No line is wider than 78, and no page longer than 20."""

from textwrap import wrap

from fishpond_protocol.game.ruleset import paragraphs
from fishpond_protocol.games.go_fish.variants import Variant

_PACE = ["  faster, slower   change the pace; Enter alone skips ahead"]
_KEYS = ["", "Tab completes a word. Up recalls a line. PgUp and PgDn scroll."]


def playing_help(game: Variant | None, full_screen: bool) -> list[str]:
    """`game` is None for one that is told in text."""
    return [
        *(_asking(game) if game else ["Type a move as it is offered, its number, or some of its words."]),
        "A mistake is explained, and costs nothing.",
        "",
        *["  hint             what shark, the best house bot, would ask, and why"] * bool(game),
        "  rules            the rules of this game",
        "  history          all that has happened in this match",
        "  standings        the leaderboard of the bots in this game",
        *_PACE * full_screen,
        *["  look             your hand and the table again"] * (not (full_screen and game)),
        "  resign           give up this match",
        "  quit             leave; so do Ctrl-D and Ctrl-C",
        *_KEYS * full_screen,
    ]


def _asking(game: Variant) -> list[str]:
    if game.by_card:
        thing, short, long = "card", "qh   10h   6s   queen of hearts", "the queen of hearts"
    else:
        thing, short, long = "rank", "q   queens   10   t   tens   6s", "queens"
    return [
        f"To ask, name a {thing}:   {short}",
        f"To say whom, add a name:   memory {short.split()[0]}   ask memory for {long}",
        "The start of a name will do, and so will the number of its seat.",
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


def rules(title: str, words: str) -> list[str]:
    lines = [title]
    for text, cases in paragraphs(words):
        lines += ["", *wrap(text, 78)]
        lines += (line for case in cases for line in wrap(f"- {case}", 78, subsequent_indent="  "))
    return lines
