"""A spectator's side of the protocol. SPEC.md describes each message.

-> list       what is going on?
<- listing    the tables, the bots and the running matches
-> watch      a `match`, or the current or next match of a `name`
<- watching   who is playing what
<- events     everything so far, then each move; no hand is in them
<- end        the result. To follow a name, send `watch` again
"""

from time import monotonic

from fishpond_bots.link import Link
from fishpond_bots.wire import TIMEOUT
from fishpond_protocol.errors import UserError, plain
from fishpond_protocol.frames import Message

from .story import Story


def ask_for_listing(link: Link) -> Message:
    link.send({"type": "list"})
    until = monotonic() + TIMEOUT
    while monotonic() < until:
        for message in link.receive(1):
            if message.get("type") == "listing":
                return message
            if message.get("type") == "error":
                raise UserError(f"the server says: {plain(str(message.get('message')))}")
    raise UserError(f"the server at {link.address} did not say what is running.")


class Spectator:
    def __init__(self, link: Link, story: Story, subject: Message) -> None:
        """`subject` is the one field of `watch`: `match` or `name`."""
        #: Whether the last `watch` has had all its answers: an `end`, or else a `refusal`.
        self.done = True
        self.refusal: Message | None = None
        self._link = link
        self._story = story
        self._subject = subject
        self._welcome = link.welcome

    def watch(self) -> None:
        self.done, self.refusal = False, None
        self._link.send({"type": "watch", **self._subject})

    def listen(self, messages: list[Message]) -> None:
        for message in messages:
            match message.get("type"):
                case "watching":
                    self._story.begin(message)
                case "events":
                    self._story.tell(message)
                case "end":
                    self._story.end(message)
                    self.done = True
                case "error":
                    self.done, self.refusal = True, message
        if self._link.welcome is not self._welcome:
            # Unlike a seat, a place in the gallery is lost with the connection.
            self._welcome = self._link.welcome
            if not self.done:
                self.watch()
