"""One person's side of the protocol, from `join` to `done`. SPEC.md describes each message.

The client session has said `hello` with `live`, so the moves of others arrive as they are made:

    -> join     sit at a named table, and invite bots to it
    <- table    who is seated; again whenever that changes
    <- presence someone at the table has lost the connection, or is back
    <- start    the table is full, and a match begins
    <- events   what has happened, and the table as this seat may see it
    <- turn     the same, with the `legal` moves: it is our turn
    -> move     one of them
    <- end      the result, with the deck, so that the deal can be checked
    <- done     the table has closed; `join` again for another match
"""

from time import monotonic

from fishpond_bots.kit.client import Client
from fishpond_protocol.errors import UserError
from fishpond_protocol.game.record import Move
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wording import plain

from .narration import Narration

_SETTINGS = ("game", "players", "move_ms")


class Player:
    def __init__(self, client: Client, narration: Narration, chosen: Message, usual: Message) -> None:
        """`chosen` is the fields of `join` that the user chose, `usual` those for a table that is new."""
        #: The id of the running match, and the `turn` message that awaits an answer.
        self.match: str | None = None
        self.turn: Message | None = None
        #: Whether the table has closed.
        self.done = False
        self._client = client
        self._narration = narration
        self._chosen = chosen
        self._request = usual | chosen
        self._ever_seated = False

    def join(self) -> None:
        self.done = False
        self._client.send({"type": "join", **self._request})

    def move(self, move: Move) -> None:
        assert self.turn
        self._client.send({"type": "move", "match": self.match, "turn": self.turn["turn"], "move": move})
        self.turn = None

    def resign(self) -> None:
        self._client.send({"type": "resign", "match": self.match})
        self.turn = None

    def leave(self) -> None:
        """Give up the seat. Messages are answered in order, so `pong` shows that the server has heard."""
        self._client.send({"type": "leave", "table": self._request["table"]}, {"type": "ping"})
        until = monotonic() + 1
        while monotonic() < until:
            if any(message.get("type") == "pong" for message in self._client.receive(0.1)):
                return

    def receive(self, message: Message) -> None:
        """Types that are not listed here belong to a later server, and are skipped."""
        match message.get("type"):
            case "table":
                self._seated(message)
            case "presence":
                self._narration.presence(message)
            case "start":
                self.match, self.turn = message["match"], None
                self._narration.begin(message)
            case "events":
                self._narration.tell(message)
                if self.turn and self.turn["turn"] != message["turn"]:
                    # Our time ran out, and the referee moved for us.
                    self.turn = None
            case "turn":
                self._narration.tell(message)
                self.turn = message
            case "end":
                self.match = self.turn = None
                self._narration.end(message)
            case "done":
                self.done = True
            case "error":
                self._refused(message)

    def _seated(self, table: Message) -> None:
        self._ever_seated = True
        if self.match is None:
            self._narration.wait(table, expected=1 + len(self._chosen.get("invite", ())))
        # Joining twice does no harm. The last `join` is repeated to a restarted server, and with every
        # setting spelt out, the table comes back the same whoever returns first.
        request = self._request | {key: table.get(key) or 0 for key in _SETTINGS}
        if request != self._request:
            self._request = request
            self.join()

    def _refused(self, error: Message) -> None:
        """An error that is fatal never gets here: the client raises it."""
        text = plain(str(error.get("message")))
        if error.get("table") is None:
            self._narration.remark(f"The server says: {text}")
        elif self._ever_seated:
            self._narration.remark(f"The server says: {text}")
            self.done = True
        elif error.get("code") == "bad_table" and self._request != self._chosen:
            # The table is there already, with settings of its own. Fields left out accept them.
            self._request = self._chosen
            self.join()
        else:
            raise UserError(f"the server says: {text}")
