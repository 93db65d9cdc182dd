"""The `queue`, `join` and `leave` messages that a client may have to send again after a lost connection."""

from .codecs import Message


class Requests:
    def __init__(self) -> None:
        # By table, with None for the queue: the request, the matches it has brought, and what it awaits.
        self._requests: dict[str | None, Message] = {}
        self._played: dict[str | None, int] = {}
        self._unanswered: set[str | None] = set()
        self._undone: set[str | None] = set()
        self._leaving: set[str] = set()

    def sending(self, message: Message) -> Message:
        """Take note of a message, and return it as it should go out."""
        kind = message.get("type")
        table = None if kind == "queue" else message.get("table")
        if kind == "queue" or (kind == "join" and isinstance(table, str)):
            if message.get("same_count") and table in self._requests:
                # The count may have been cut to what a restarted server still owes.
                message = {**message, "matches": self._requests[table].get("matches")}
            if not (message.get("same_count") or (table is not None and table in self._requests)):
                self._played[table] = 0
            self._requests[table] = message
            self._unanswered.add(table)
            self._undone.add(table)
        elif kind == "leave" and isinstance(table, str) and table in self._requests:
            self._leaving.add(table)
        return message

    def receive(self, message: Message, start: Message | None) -> bool:
        """False if a message only repeats what the client has had. `start` is that of its match, if any."""
        kind, table = message.get("type"), message.get("table")
        if kind == "end":
            if start and message["reason"] != "aborted" and start.get("table") in self._played:
                self._played[start.get("table")] += 1
        elif kind in ("queued", "table"):
            self._unanswered.discard(table)
        elif kind == "error" and table in self._unanswered and table is not None:
            self._forget(table)
        elif kind == "done":
            if table not in self._undone:
                return False
            self._forget(table)
        return True

    def after_resuming(self) -> list[Message]:
        """The requests that may not have arrived. Each is harmless if it did."""
        again = [self._requests[table] for table in self._unanswered]
        again = [
            {**request, "same_count": True} if request["type"] == "queue" else request for request in again
        ]
        return again + [{"type": "leave", "table": table} for table in self._leaving]

    def after_starting_afresh(self) -> tuple[list[Message], list[Message]]:
        """For a server that remembers nothing: the requests to send, and each `done` to give the client."""
        news: list[Message] = []
        again = []
        for table, request in list(self._requests.items()):
            matches = request.get("matches")
            if matches is None and table is not None:
                matches = 1
            left = None if matches is None else max(0, matches - self._played[table])
            if table is not None and (table in self._leaving or not left):
                self._forget(table)
                news.append({"type": "done", "table": table})
            else:
                self._requests[table] = {**request, "matches": left}
                self._played[table] = 0
                self._unanswered.add(table)
                again.append(self._requests[table])
        return again, news

    def _forget(self, table: str | None) -> None:
        self._unanswered.discard(table)
        self._undone.discard(table)
        # A finished queue is kept: it may still offer the bot as a guest.
        if table is not None:
            self._leaving.discard(table)
            del self._requests[table], self._played[table]
