"""A server's task of getting its matches' luck into the store, some seconds after they are told.

A child process reads the matches and works the luck out, and the store's thread writes a batch of it.
"""

import logging
import os
from collections.abc import Callable
from contextlib import closing
from functools import partial

import trio

from fishpond_protocol.wire.codecs import Message

from ..store import StoreError
from ..store.luck import LuckBatch
from ..store.thread import StoreThread
from .worker import Worker, answer_to

# Seconds between looks for new matches, and after a failure.
_PAUSE = 2.0
_PAUSE_AFTER_FAILURE = 30.0

log = logging.getLogger("fishpond")


async def keep_luck(db: str, jobs: StoreThread, behind: bool, told: Callable[[], int]) -> None:
    """Until it is cancelled. `told` counts the server's stored matches, and `behind` is for older ones."""
    done = None if behind else 0
    with closing(Worker("the luck")) as worker:
        while True:
            await trio.sleep(_PAUSE)
            if done == (now := told()):
                continue
            try:
                while await _store_batch(worker, db, jobs):
                    pass
                done = now
            except (StoreError, OSError):
                await trio.sleep(_PAUSE_AFTER_FAILURE)


async def _store_batch(worker: Worker, db: str, jobs: StoreThread) -> bool:
    """Returns whether many more matches are waiting."""
    answer: Message = await answer_to(partial(worker.ask, {"for": "stored luck", "db": os.fsencode(db)}))
    if answer["batch"] is None:
        return False
    batch = LuckBatch._make(answer["batch"])
    try:
        await answer_to(partial(jobs.submit, lambda store: store.add_luck(batch)))
    except StoreError as error:
        # What happened to a store's files is told once, to whichever write comes first.
        log.error("can't store the luck of matches yet: %s", error)
        raise
    return bool(answer["more"])
