"""A server's standings and luck, worked out in child processes. In a thread, that would delay every move."""

import logging
from collections.abc import Callable
from contextlib import aclosing
from functools import cache, lru_cache, partial

import trio

from fishpond_protocol.errors import UserError
from fishpond_protocol.wire.codecs import Message

from .store import LuckBatch, Store, StoreError, StoreThread, open_store
from .system.child import Caller, Died

# When the cores are busy the matches come first, and yet a child gets about a quarter of one.
_NICENESS = 5
# Seconds after which a child that is not asked gives its memory back, and one that is silent is killed.
_IDLE = _PATIENCE = 60.0
# Seconds between looks for new matches, and after a failure.
_PAUSE, _PAUSE_AFTER_FAILURE = 2.0, 30.0
# A run works out what is left at its end. For one shorter than this, that costs less than a child does.
_SHORT_RUN = 10.0

Then = Callable[[Message | Exception], None]

log = logging.getLogger("fishpond")


class Standings:
    def __init__(self, db: str, jobs: StoreThread) -> None:
        self._db, self._jobs = db, jobs
        self._asking, self._asked = trio.open_memory_channel[tuple[str, int, Then]](float("inf"))

    def ask(self, game: str, players: int, then: Then) -> None:
        """The server's loop later gives `then` the `ladder` message, or what was raised."""
        self._asking.send_nowait((game, players, then))

    async def answer(self) -> None:
        """Until it is cancelled."""
        async with aclosing(Caller(_NICENESS)) as child:
            while True:
                with trio.move_on_after(_IDLE) as idle:
                    game, players, then = await self._asked.receive()
                if idle.cancelled_caught:
                    await child.aclose()
                    continue
                answer: Message | Exception
                try:
                    answer = await child.call(partial(_ladder_message, self._db, game, players), _PATIENCE)
                except UserError as error:
                    answer = error
                    if isinstance(error, Died):
                        log.warning("the standings could not be worked out: %s", error)
                self._jobs.deliver(partial(then, answer))


async def keep_luck(db: str, jobs: StoreThread, behind: bool, told: Callable[[], int], in_run: bool) -> None:
    """Until it is cancelled. `told` counts the server's stored matches, and `behind` is for older ones."""
    await trio.sleep(_SHORT_RUN * in_run)
    done, busy_at = None if behind else 0, trio.current_time()
    async with aclosing(Caller(_NICENESS)) as child:
        while True:
            await trio.sleep(_PAUSE)
            if done == (now := told()):
                if trio.current_time() > busy_at + _IDLE:
                    await child.aclose()
                continue
            try:
                more = True
                while more:
                    batch, more = await child.call(partial(_next_luck, db), _PATIENCE)
                    if batch:
                        await jobs.run(partial(Store.add_luck, batch=batch))
                done, busy_at = now, trio.current_time()
            except UserError as error:
                # What happened to a store's files is told once, to whichever write comes first.
                log.log(
                    logging.ERROR if isinstance(error, StoreError) else logging.WARNING,
                    "can't store the luck of matches yet: %s",
                    error,
                )
                await trio.sleep(_PAUSE_AFTER_FAILURE)


# These run in the child, so that the server's process never loads numpy.
_store_at = cache(open_store)


async def _ladder_message(db: str, game: str, players: int) -> Message:
    return _ladder_at(db, game, players, _store_at(db).changes())


# Room for the four games at every table size. House rules make too many ladders to keep them all.
@lru_cache(maxsize=32)
def _ladder_at(db: str, game: str, players: int, changes: int) -> Message:
    from .ratings import ladder_message

    return ladder_message(_store_at(db), game, players)


async def _next_luck(db: str) -> tuple[LuckBatch | None, bool]:
    """With whether many more matches are waiting."""
    from .ratings import BATCH, next_batch

    return next_batch(_store_at(db)), _store_at(db).count_luck_due() > BATCH
