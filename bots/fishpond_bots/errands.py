"""What a client has asked of a server and not yet had, so that it can ask again after a lost connection."""

from fishpond_protocol.frames import Message


class Errands:
    def __init__(self) -> None:
        #: The `start` of each match believed to be running.
        self.open: dict[str, Message] = {}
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

    def heard(self, message: Message) -> bool:
        """Take note of a message. False if it only repeats what the client has been told."""
        kind, table = message.get("type"), message.get("table")
        if kind == "start":
            self.open[message["match"]] = message
        elif kind == "end":
            start = self.open.pop(message["match"], None)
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
        """For a server that remembers nothing: the requests to send, and the news to give the client."""
        news = [self.abandon(match) for match in list(self.open)]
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

    def abandon(self, match: str) -> Message:
        """An `end` to stand in for one that will never come. It has no deck to show."""
        players = len(self.open.pop(match)["names"])
        result = {"scores": (0,) * players, "places": (1,) * players, "reason": "aborted", "forfeits": ()}
        return {"type": "end", "match": match, "events": (), **result, "deck": (), "salt": ""}

    def _forget(self, table: str | None) -> None:
        self._unanswered.discard(table)
        self._undone.discard(table)
        # A finished queue is kept: it may still offer the bot as a guest.
        if table is not None:
            self._leaving.discard(table)
            del self._requests[table], self._played[table]
