"""Values, counts and lists in text for people."""

from collections.abc import Sequence

LIKENESS_EXPLAINED = (
    "The same turns, with the same dice, were put to every bot. These made the same move on at least 85% of "
    "those where good play does not explain it. Two honest students can have one idea."
)
SHARE_EXPLAINED = (
    "A share is of the points against the gauntlet's opponents, with the luck taken out, and depends on no "
    "other entrant. A benched bot loses the matches that it did not play."
)
#: To go with any table of ratings that has a column for luck.
LUCK_EXPLAINED = (
    "Luck is how many wins a bot's cards were worth, above or below average cards. The ratings leave it out."
)
SCORES_EXPLAINED = (
    "This game is rated by its scores, so the size of a win counts, and not how often a bot wins."
)


def quote(value: object, width: int = 48) -> str:
    """Someone else's value, short and free of control characters, for use in a message."""
    if value is None:
        return "nil"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return "a map"
    if isinstance(value, list | tuple):
        flat = len(value) <= 4 and not any(isinstance(item, list | tuple) for item in value)
        return f"[{', '.join(quote(item, 16) for item in value)}]" if flat else f"an array of {len(value)}"
    text = repr(value[: width + 1] if isinstance(value, str | bytes) else value)
    return text if len(text) <= width else text[: width - 3] + "..."


def plain(text: str) -> str:
    """Text with whatever a terminal or a log could take for a command replaced by `?`."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def nearest(word: str, choices: list[str] | tuple[str, ...]) -> str:
    """A hint to end a message with, or nothing when no choice is close."""
    from difflib import get_close_matches

    close = get_close_matches(word[:64].lower(), choices, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def counted(count: int, noun: str) -> str:
    """Such as "1 match" and "2,000 matches"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def percent(share: float) -> str:
    """Give it the share unrounded: 14 in 27 is 51.9%, but 0.5185 is 51.8%."""
    return f"{share:.1%}"


def signed(number: float, digits: int = 1) -> str:
    """Such as "+1.5" and "-0.3", and "0.0" with no sign."""
    rounded = round(number, digits) + 0.0
    return f"{rounded:{'+' if rounded else ''},.{digits}f}"


def listed(words: Sequence[str], last: str = "and") -> str:
    """Such as "a, b and c"."""
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def ordinal(place: int) -> str:
    """For a place at a table."""
    return f"{place}{({1: 'st', 2: 'nd', 3: 'rd'}).get(place, 'th')}"


PLACE_EXPLAINED = (
    "A provisional bot has no place yet: that takes {} finished matches, with few left unfinished. "
    "A benched one comes last."
)
