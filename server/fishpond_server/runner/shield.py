"""Pausing the bots that share a core with one that is thinking or starting, so that none takes its time."""

from collections.abc import Collection
from itertools import count

import trio

from ..projects import Supervisor
from ..server import Server
from .entrant import Entrant
from .matchmaker import FixtureMatchmaker

# Seconds between looks. A move that is open at two looks in a row has the core to itself.
_LOOK = 0.005
# The same while a bot at the table is paused, since its clock may start at any moment.
_CLOSE_LOOK = 0.002
# A paused bot that is found running this often in a row has a way of waking itself.
_WAKINGS = 3


async def shield(server: Server, matchmaker: FixtureMatchmaker) -> None:
    """Until it is cancelled. The matchmaker must play one match at a time."""
    before: tuple[str, int] | None = None
    wakings: dict[Supervisor, int] = {}
    for look in count():
        everyone = [copy for entrant in matchmaker.entrants for copy in entrant.copies if copy.process]
        seated: list[Supervisor] = []
        needed = everyone
        if matches := server.running(1):
            seats = matchmaker.running[matches[0].match][0]
            seated, movers = (
                [copy for entrant in seats for copy in entrant.copies],
                seats[matches[0].seat].copies,
            )
            for copy in movers:
                copy.resume()
            needed = movers if before == (before := matches[0].open_turn) else everyone
        elif arriving := [copy for copy in everyone if not copy.queued]:
            needed = []
            # One that is only waiting holds nobody up.
            for copy in arriving:
                needed.append(copy)
                copy.resume()
                if copy.process and copy.process.is_busy():
                    break
        paused = [copy for copy in everyone if copy.paused and copy not in needed]
        for copy in (*seated, *everyone):
            if not copy.paused and copy not in needed:
                copy.pause()
        for copy in {*wakings, *paused[look // 4 % len(paused) :][:1]} if paused and not look % 4 else ():
            wakings[copy] = wakings.get(copy, 0) + 1
            if not (copy in paused and copy.pause()):
                del wakings[copy]
            elif wakings[copy] >= _WAKINGS:
                copy.stop("kept running while it was paused for another bot's move")
        await trio.sleep(_CLOSE_LOOK if any(copy.paused for copy in seated) else _LOOK)


def pause_all(entrants: Collection[Entrant]) -> None:
    for entrant in entrants:
        for copy in entrant.copies:
            copy.pause()
