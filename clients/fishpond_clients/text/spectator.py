"""A spectator's side of the protocol. SPEC.md describes each message.

-> list       what is going on?
<- listing    the tables, the bots and the running matches
-> watch      a `match`, or the current or next match of a `name`
<- watching   who is playing what
<- events     everything so far, then each move; no hand is in them
<- end        the result. To follow a name, send `watch` again
"""

from time import monotonic

from fishpond_bots.kit.client import Client
from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.client import TIMEOUT, Refused
from fishpond_protocol.wire.codecs import Message

from .narration import Narration


def ask_for_listing(client: Client) -> Message:
    client.send({"type": "list"})
    until = monotonic() + TIMEOUT
    while monotonic() < until:
        for message in client.receive(1):
            if message.get("type") == "listing":
                return message
            if message.get("type") == "error":
                raise Refused(message)
    raise UserError(f"the server at {client.address} did not say what is running.")


class Spectator:
    def __init__(self, client: Client, narration: Narration, subject: Message) -> None:
        """`subject` is the one field of `watch`: `match` or `name`."""
        #: Whether the last `watch` has had all its answers: an `end`, or else a `refusal`.
        self.done = True
        self.refusal: Message | None = None
        self._client = client
        self._narration = narration
        self._subject = subject

    def watch(self) -> None:
        self.done, self.refusal = False, None
        self._client.send({"type": "watch", **self._subject})

    def listen(self, messages: list[Message]) -> None:
        for message in messages:
            match message.get("type"):
                case "watching":
                    self._narration.begin(message)
                case "events":
                    self._narration.tell(message)
                case "end":
                    self._narration.end(message)
                    self.done = True
                case "error":
                    self.done, self.refusal = True, message
