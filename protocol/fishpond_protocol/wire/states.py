"""Who may send what, and when.

    GREETING --hello--> ADMITTING --welcome--> OPEN --bye--> CLOSED
    any state --a fatal error, or the end of the stream--> CLOSED

Frames that arrive while ADMITTING are held back, so a client need not wait for `welcome`.
"""

from enum import Enum

from ..errors import PeerError
from ..wording import quote
from .codecs import Message
from .messages import CLIENT_MESSAGES, validate


class State(Enum):
    GREETING = "greeting"
    ADMITTING = "admitting"
    OPEN = "open"
    CLOSED = "closed"


# What a client may send in each state, and the state that it leads to.
TRANSITIONS = {
    State.GREETING: {"hello": State.ADMITTING},
    State.OPEN: {kind: State.OPEN for kind in CLIENT_MESSAGES if kind != "hello"} | {"bye": State.CLOSED},
}


def receive(state: State, message: Message) -> tuple[State, Message]:
    """The state after a client's message, and the message validated. Raises PeerError, changing nothing."""
    kind = message.get("type")
    if state is State.GREETING and type(kind) is str and kind != "hello":
        raise PeerError("bad_message", f"The first message must be `hello`, not {quote(kind)}.", fatal=True)
    if state is State.OPEN and kind == "hello":
        raise PeerError("bad_message", "`hello` is sent once, as the first message.")
    try:
        message = validate(message)
    except PeerError as error:
        error.fatal = error.fatal or state is State.GREETING
        raise
    return TRANSITIONS[state][message["type"]], message
