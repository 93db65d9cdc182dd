"""Each game's rules for a person who is about to play, in the terminal and on the pages."""

from typing import NamedTuple

from .variants import Game


class Paragraph(NamedTuple):
    text: str
    #: A list that follows the text.
    cases: tuple[str, ...] = ()


def rules_of(game: Game) -> list[Paragraph]:
    if game.blind:
        return _JAMBO
    goal = "books: all four cards" if game.set_size == 4 else "pairs: two cards"
    if game.by_card:
        ask = "one card that you lack, of a rank you hold"
        hit, lucky = "If they have it, they hand it over", "that very card"
    else:
        ask = "a rank that you hold"
        hit, lucky = "If they have any, they hand them all over", "the rank you asked for"
    cases = (
        f"{hit}, and you go again.",
        "If not, go fish: you draw a card from the pond, and the turn passes.",
        f"If you draw {lucky}, you show it and go again.",
    )
    return [
        Paragraph(f"Collect {goal} of a rank. Each is laid at once, for 1 point."),
        Paragraph(f"On your turn, ask a player for {ask}.", cases),
        Paragraph(
            "With an empty hand you draw a new one. With the pond empty too, you are out. "
            "When every card is laid, the highest score wins."
        ),
        Paragraph("Everyone hears each ask, so it shows what the asker holds. Listen."),
    ]


_JAMBO = [
    Paragraph(
        "You see every hand but your own. Win pairs: each is 1 point, and both pairs of one rank are worth "
        "4 together."
    ),
    Paragraph(
        'On your turn, pick a rank in another player\'s hand: "Do I have any 2s?"',
        (
            "If you do, you take their card and win the pair.",
            'If not, "Jambo!": you draw a card, which everyone sees but you. If it pairs with a card of '
            "yours, the player you asked wins that pair.",
            "Either way, the turn passes.",
        ),
    ),
    Paragraph(
        "A pair that you are dealt goes to the next player. If nobody else holds a card, you just draw, and "
        "a pair made so goes to the next player too. When every card is paired, the highest score wins."
    ),
    Paragraph("Others can only ask about ranks that they see, so an ask shows you a card."),
    Paragraph("Jambo is by Alex Chase and Ankit Vohra."),
]
