"""Asking a server for its leaderboard, and showing the answer.

-> standings  of one game and player count
<- ladder     its `leaderboard`; it may come after the answers to later messages
"""

from textwrap import wrap
from time import monotonic

from fishpond_bots.kit.client import Client
from fishpond_protocol.wire.codecs import Message
from fishpond_protocol.wording import LUCK_EXPLAINED, counted, plain, signed

from ..output import column_lines

# Seconds to wait for the answer. A lost connection may take the question with it.
_PATIENCE = 10.0


class Leaderboard:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._until = 0.0

    @property
    def awaited(self) -> bool:
        return monotonic() < self._until

    def ask(self, about: Message) -> None:
        """For the ladder of a `table`, a `start` or a `watching`; with none of them, the server's own."""
        players = about.get("players") or len(about.get("names", ())) or None
        self._client.send({"type": "standings", "game": about.get("game"), "players": players})
        self._until = monotonic() + _PATIENCE

    def answer_in(self, message: Message, most: int | None = None) -> list[str] | None:
        """The lines to show, if this message is the answer."""
        if message.get("type") == "ladder":
            self._until = 0
            return _lines(message, most)
        if self.awaited and message.get("type") == "error" and message.get("code") == "paused":
            self._until = 0
            return [plain(f"The server says: {message.get('message')}")]
        return None


def print_best(client: Client, most: int) -> None:
    """The top of the server's own ladder, if it has one."""
    leaderboard = Leaderboard(client)
    leaderboard.ask({})
    while leaderboard.awaited:
        for message in client.receive(1):
            if message.get("type") == "error":
                return
            if (lines := leaderboard.answer_in(message, most)) and message["rows"]:
                print(*lines, "", sep="\n")


def _lines(ladder: Message, most: int | None) -> list[str]:
    title = plain(
        f"{ladder['game']}, {ladder['players']} players: {counted(ladder['matches'], 'rated match')}"
    )
    every = ladder.get("leaderboard", [])
    if not (rows := every[:most]):
        return [title]
    lines = column_lines(
        {
            ">#": [str(rank) for rank in range(1, len(rows) + 1)],
            "bot": [row["name"] for row in rows],
            "version": [(row.get("version") or "")[:12] for row in rows],
            ">rating": [str(row["rating"]) for row in rows],
            ">95% interval": [f"{row['low']} to {row['high']}" * (row["low"] < row["high"]) for row in rows],
            ">matches": [f"{row['matches']:,}" for row in rows],
            ">luck": [signed(row["luck"], 0) if row.get("luck") else "" for row in rows],
            ">forfeits": [f"{row['forfeited']:,}" if row.get("forfeited") else "" for row in rows],
            "note": ["provisional" if row.get("provisional") else "" for row in rows],
        }
    )
    if len(rows) < len(every):
        title += f"; the best {len(rows)}"
    note = ["", *wrap(LUCK_EXPLAINED, 79)] if any(row.get("luck") for row in rows) else []
    return [title, "", *lines, *note]
