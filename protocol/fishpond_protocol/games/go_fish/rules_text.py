"""Each game's rules for a person who is about to play, in the terminal and on the pages."""

from collections.abc import Sequence

from ...wording import counted
from .cards import RANKS
from .narration import ask_text
from .variants import Variant

_ENDS_WITH_HAND = "As soon as a move leaves any hand empty, the highest score wins."


def rules_of(game: Variant) -> str:
    deal = f"Everyone is dealt {counted(game.hand, 'card')}. " * (str(game.hand or "") != game.usual["hand"])
    deck = f"The deck has only the aces to the {ask_text(RANKS[game.ranks - 1])}." * (game.ranks < len(RANKS))
    return "\n\n".join([(deal + deck).strip(), *(_jambo(game) if game.blind else _go_fish(game))]).strip()


def _paragraph(text: str, cases: Sequence[str]) -> str:
    return "\n- ".join([text, *cases])


def _go_fish(game: Variant) -> list[str]:
    goal = "books: all four cards" if game.set_size == 4 else "pairs: two cards"
    if game.by_card:
        ask = "one card that you lack, of a rank you hold"
        hit, lucky = "If they have it, they hand it over", "that very card"
    else:
        ask = "a rank that you hold"
        hit = f"If they have any, they hand {'one' if game.gives_one else 'them all'} over"
        lucky = "the rank you asked for"
    cases = (
        f"{hit}, and {_after_hit(game)}.",
        f"If not, go fish: you draw a card from the pond, and {_after_miss(game)}.",
        *[f"If you draw {lucky}, you show it and go again."] * game.lucky,
    )
    if game.ends_with_hand:
        ending = _ENDS_WITH_HAND
    elif game.refill == "none":
        ending = "With an empty hand you are out. When one player is left, the highest score wins."
    else:
        ending = (
            f"With an empty hand you draw {'one card' if game.refill == 'one' else 'a new one'}. "
            "With the pond empty too, you are out. When every card is laid, the highest score wins."
        )
    return [
        f"Collect {goal} of a rank. Each is laid at once, for 1 point.",
        _paragraph(f"On your turn, ask a player for {ask}.", cases),
        ending,
        "Everyone hears each ask, so it shows what the asker holds. Listen.",
    ]


def _jambo(game: Variant) -> list[str]:
    if game.again or game.target_is_next:
        then = f"After a hit {_after_hit(game)}. After a miss {_after_miss(game)}."
    else:
        then = "Either way, the turn passes."
    ending = _ENDS_WITH_HAND if game.ends_with_hand else "When every card is paired, the highest score wins."
    return [
        (
            "You see every hand but your own. Win pairs: each is 1 point, and both pairs of one rank are "
            "worth 4 together."
        ),
        _paragraph(
            'On your turn, pick a rank in another player\'s hand: "Do I have any 2s?"',
            (
                "If you do, you take their card and win the pair.",
                'If not, "Jambo!": you draw a card, which everyone sees but you. If it pairs with a card of '
                "yours, the player you asked wins that pair.",
                then,
            ),
        ),
        (
            "A pair that you are dealt goes to the next player. If nobody else holds a card, you just draw, "
            f"and a pair made so goes to the next player too. {ending}"
        ),
        "Others can only ask about ranks that they see, so an ask shows you a card.",
        "Jambo is by Alex Chase and Ankit Vohra.",
    ]


def _after_hit(game: Variant) -> str:
    return "you go again" if game.again else "the turn passes"


def _after_miss(game: Variant) -> str:
    return "it is their turn" if game.target_is_next else "the turn passes"
