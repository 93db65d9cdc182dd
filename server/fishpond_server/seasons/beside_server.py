"""The worker that `serve` keeps running, in a process of its own, once its store has a season."""

import logging

import trio

from fishpond_protocol.errors import UserError

from ..ladder.portable.child import Call, call_in_child
from ..launch.supervisor import BackOff
from ..server import Server

_LOOK_EVERY = 1.0
# Seconds between starts of a worker that keeps failing, as it does with no sandbox.
_LONGEST_WAIT = 300

log = logging.getLogger("fishpond")


async def keep_worker(server: Server, work: Call[None]) -> None:
    """Until it is cancelled."""
    while not await _has_season(server):
        await trio.sleep(_LOOK_EVERY)
    back_off, said = BackOff(_LONGEST_WAIT), ""
    while True:
        try:
            await call_in_child(work)
            why = "it was stopped"
        except UserError as error:
            why = str(error)
        if why != said:
            log.error("the seasons' worker is not running, so uploads wait for their check: %s", why)
        said = why
        await trio.sleep(max(back_off.next(), _LOOK_EVERY))


async def _has_season(server: Server) -> bool:
    if server.status().store_trouble:
        return False
    try:
        return bool(await server.ask_store(lambda store: store.seasons()))
    except UserError as error:
        # What happened to a store's files is told once, to whichever call comes first.
        log.error("can't look for seasons yet: %s", error)
        return False
