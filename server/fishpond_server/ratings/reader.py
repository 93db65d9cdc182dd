"""Working out a server's answers to `standings`, apart from its loop and its store's thread."""

from collections.abc import Callable
from functools import partial
from threading import Thread

from fishpond_protocol.wire.codecs import Message

from ..store import open_store


class LadderReader:
    def __init__(self, db: str, deliver: Callable[[Callable[[], None]], None]) -> None:
        """`deliver` has a call made in the server's loop."""
        self._db = db
        self._deliver = deliver

    def read(self, game: str, players: int, then: Callable[[Message | Exception], None]) -> None:
        Thread(target=self._work, args=(game, players, then), daemon=True).start()

    def close(self) -> None:
        """Its threads end by themselves."""

    def _work(self, game: str, players: int, then: Callable[[Message | Exception], None]) -> None:
        from .standings import ladder_message

        try:
            with open_store(self._db) as store:
                self._deliver(partial(then, ladder_message(store, game, players)))
        except Exception as error:
            self._deliver(partial(then, error))
