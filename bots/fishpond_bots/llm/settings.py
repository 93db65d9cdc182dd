"""What `llm:MODEL` is told by whoever starts it. Importing this loads no client."""

from typing import Any, NamedTuple

#: Raise it whenever bot.py would play otherwise, since it is part of every such bot's version.
REVISION = 1
#: The variable that brings the Settings, as JSON.
VARIABLE = "FISHPOND_LLM"
PROMPT = (
    "You are playing a game, and want to win. You are given its rules, the match so far, what you can see, "
    "and your legal moves. Think briefly. Then end with a line of this form, and nothing after it:\n"
    "Move: <one of your legal moves>"
)


class Settings(NamedTuple):
    model: str
    prompt: str
    #: How often it is asked for one move.
    tries: int
    #: Passed on with each request, such as the temperature.
    request: dict[str, Any]
    #: Seconds for one answer, and for which a failing service is tried. They are no part of its version.
    timeout: float
    patience: float
