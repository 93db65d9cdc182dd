"""The games of one server. A name from the wire only selects among them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from fishpond_protocol.errors import BadRules, PeerError
from fishpond_protocol.game.ruleset import Ruleset


class Games(NamedTuple):
    #: Those that every bot is taken to know, and what reads their names with any house rules.
    usual: Mapping[str, Ruleset[Any]]
    with_house_rules: Callable[[str], Ruleset[Any]]
    #: The one that the server was started with.
    own: Ruleset[Any]

    @property
    def rated(self) -> list[str]:
        return list({**self.usual, self.own.name: self.own})

    def find(self, message: Mapping[str, Any]) -> Ruleset[Any]:
        """The `game` of a message. Raises PeerError."""
        if (name := message["game"]) is None or "".join(name.split()).lower() == self.own.name.lower():
            return self.own
        try:
            return self.with_house_rules(name)
        except BadRules as error:
            also = f" This server also has {self.own.name}." * bool(self.own.source.digest)
            text = f"In `{message['type']}`, `game` is wrong: {error}{also}"
            raise PeerError("bad_message", text, table=message.get("table")) from None


def table_size(game: Ruleset[Any], message: Mapping[str, Any], usual: int) -> int:
    """The `players` of a message. Raises PeerError if the game does not seat so many."""
    players: int = message["players"] or (usual if usual in game.table_sizes else game.table_sizes[0])
    try:
        game.require_seats(players)
    except BadRules as error:
        raise PeerError("bad_message", str(error), table=message.get("table")) from None
    return players
