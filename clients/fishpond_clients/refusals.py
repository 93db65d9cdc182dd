"""A server's refusal of a name, with what a user of the command can do about it."""

from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.client import Refused


def name_refused(refusal: Refused, name: str) -> UserError:
    """For `bad_token`. It shows the name, which the user may never have typed."""
    return UserError(
        f"{refusal}\nThe name sent was {name}. A name goes in --name, and its token in FISHPOND_TOKEN."
    )
